/* The cases of mpibench.c with -DLOCAL: calls that do not communicate. Ranks 0 and 1 make them. */

#define N (bytes / 8)
#define S ((double *)sbuf)
#define R ((double *)rbuf)

/* Queries. A step makes REPEATS of them, so that the loop around it counts for little. */

enum { REPEATS = 64 };
#define QUERY(name, call, right)                 \
    static void name(long i) {                   \
        int a = 0, b = 0, list[3] = {0}, *value; \
        MPI_Aint lower, extent;                  \
        for (int k = 0; k < REPEATS; k++) call;  \
        CHECK(right);                            \
    }

static MPI_Comm grid;
static MPI_Group everyone, backwards;
static MPI_Status status;
static int key;

static void queries_setup(void) {
    MPI_Cart_create(WORLD, 3, (int[]){size, 1, 1}, (int[]){1, 0, 1}, 0, &grid);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(grid, key, &key);
    MPI_Comm_group(WORLD, &everyone);
    MPI_Group_range_incl(everyone, 1, (int[][3]){{size - 1, 0, -1}}, &backwards);
    MPI_Sendrecv(S, 3, MPI_DOUBLE, rank, 0, R, 3, MPI_DOUBLE, rank, 0, WORLD, &status);
    MPI_Type_vector(3, 1, 2, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
}
static void queries_teardown(void) {
    MPI_Comm_free(&grid), MPI_Comm_free_keyval(&key);
    MPI_Group_free(&everyone), MPI_Group_free(&backwards);
}

QUERY(query_thread, MPI_Query_thread(&a), a >= MPI_THREAD_SINGLE) /* does nothing but enter the library */
QUERY(comm_rank, MPI_Comm_rank(WORLD, &a), a == rank)
QUERY(comm_size, MPI_Comm_size(grid, &a), a == size)
QUERY(comm_compare, MPI_Comm_compare(WORLD, grid, &a), a == MPI_CONGRUENT)
QUERY(test_inter, MPI_Comm_test_inter(grid, &a), !a)
QUERY(tag_bound, MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &value, &a), a && *value >= 32767)
QUERY(get_attr, MPI_Comm_get_attr(grid, key, &value, &a), a && value == &key)
QUERY(type_size, MPI_Type_size(MPI_DOUBLE, &a), a == 8)
QUERY(type_extent, MPI_Type_get_extent(type, &lower, &extent), extent == 40)
QUERY(type_envelope, MPI_Type_get_envelope(type, list, list + 1, list + 2, &a), a == MPI_COMBINER_VECTOR)
QUERY(pack_size, MPI_Pack_size(2, type, WORLD, &a), a >= 48)
QUERY(get_count, MPI_Get_count(&status, MPI_DOUBLE, &a), a == 3)
QUERY(get_elements, MPI_Get_elements(&status, type, &a), a == 3)
QUERY(wtime, *R = MPI_Wtime(), *R >= 0)
QUERY(cart_shift, MPI_Cart_shift(grid, 0, 1, &a, &b), b == (rank + 1) % size)
QUERY(cart_coords, MPI_Cart_coords(grid, rank, 3, list), *list == rank)
QUERY(cart_rank, MPI_Cart_rank(grid, list, &a), a == 0)
QUERY(group_rank, MPI_Group_rank(backwards, &a), a == size - 1 - rank)
QUERY(group_translate, MPI_Group_translate_ranks(backwards, 1, &rank, everyone, &a), a == size - 1 - rank)

static void set_attr(long i) { MPI_Comm_set_attr(grid, key, (void *)i); }
static void comm_group(long i) {
    MPI_Group made;
    MPI_Comm_group(grid, &made), MPI_Group_free(&made);
}
static void group_incl(long i) {
    MPI_Group made;
    MPI_Group_incl(everyone, 2, (int[]){1, 0}, &made), MPI_Group_free(&made);
}

/* Datatypes are made, committed, perhaps used once, and freed. Each step's differs from
 * those of the steps before it. */

static void make_contiguous(long i, MPI_Datatype *made) { MPI_Type_contiguous(N + i % 100003, MPI_DOUBLE, made); }
static void make_vector(long i, MPI_Datatype *made) { MPI_Type_vector(N, 1, 2 + i % 100003, MPI_DOUBLE, made); }
static void make_subarray(long i, MPI_Datatype *made) {
    MPI_Type_create_subarray(3, (int[]){4, 5, 9 + i % 100003}, (int[]){2, 2, N / 4}, (int[]){1, 1, 1}, MPI_ORDER_C, MPI_DOUBLE, made);
}
static void make_struct(long i, MPI_Datatype *made) {
    MPI_Datatype fields;
    MPI_Type_create_struct(3, (int[]){1, 3, 1}, (MPI_Aint[]){0, 8, 32 + i % 100003}, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE, MPI_CHAR}, &fields);
    MPI_Type_create_resized(fields, 0, 40 + i % 100003, made);
    MPI_Type_free(&fields);
}

static int blocks, lengths[1 << 17], starts[1 << 17];
static void blocks_setup(void) {
    blocks = 0;
    for (unsigned left = N, at = 0, seed = 1; left > 0; left -= lengths[blocks++]) {
        seed = seed * 1103515245 + 12345;
        lengths[blocks] = 1 + (seed >> 16) % (left < 7 ? left : 7), starts[blocks] = at;
        at += lengths[blocks] + (seed >> 24) % 3;
    }
}
static void make_indexed(long i, MPI_Datatype *made) {
    starts[blocks - 1] = 2 * N + i % 100003;
    MPI_Type_indexed(blocks, lengths, starts, MPI_DOUBLE, made);
}
static void make_scattered(long i, MPI_Datatype *made) {
    starts[blocks - 1] = 2 * N + i % 100003;
    MPI_Type_create_indexed_block(blocks, 1, starts, MPI_DOUBLE, made);
}

static void pack_and_unpack(MPI_Datatype shape) {
    int packed = 0, unpacked = 0;
    MPI_Pack(S, 1, shape, R, BUF, &packed, WORLD);
    MPI_Unpack(R, packed, &unpacked, S, 1, shape, WORLD);
    CHECK(packed > 0 && unpacked == packed);
}
static void pack(long i) { pack_and_unpack(type); }

#define SHAPE(name)                                          \
    static void name##_made(long i) {                        \
        MPI_Datatype made;                                   \
        make_##name(i, &made), MPI_Type_commit(&made);       \
        MPI_Type_free(&made);                                \
    }                                                        \
    static void name##_used(long i) {                        \
        MPI_Datatype made;                                   \
        make_##name(i % 61, &made), MPI_Type_commit(&made);  \
        pack_and_unpack(made), MPI_Type_free(&made);         \
    }                                                        \
    static void name##_kept(void) { blocks_setup(), make_##name(1, &type), MPI_Type_commit(&type); }
SHAPE(contiguous) SHAPE(vector) SHAPE(subarray) SHAPE(struct) SHAPE(indexed) SHAPE(scattered)

static void nested_kept(void) {
    MPI_Datatype inner, middle;
    MPI_Type_vector(5, 3, 4, MPI_DOUBLE, &inner);
    MPI_Type_create_hvector(5, 1, 200, inner, &middle);
    MPI_Type_create_hvector(N / 75, 1, 1104, middle, &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&inner), MPI_Type_free(&middle);
}

/* Operators. Each value is 1, or the pair of 1 and an index, so nothing overflows. */

static void add(void *in, void *inout, int *count, MPI_Datatype *of) {
    for (int k = 0, n = *count; k < n; k++) ((double *)inout)[k] += ((double *)in)[k];
}
static MPI_Op own_sum;
static void operator_setup(void) { MPI_Op_create(add, 1, &own_sum), fill(S, N, 1), fill(R, N, 1); }
static void operator_teardown(void) { MPI_Op_free(&own_sum); }
static void own_operator(long i) { MPI_Reduce_local(S, R, N, MPI_DOUBLE, own_sum); }

#define PAIR(value, index) struct { value v; index i; }
#define ONE(element) 1
#define PLACED(element) (element){1 + k % 3, k % 5}
#define OPERATORS(X)                                                                                              \
    X(SUM, INT8_T, int8_t, ONE) X(SUM, INT, int, ONE) X(SUM, FLOAT, float, ONE) X(SUM, DOUBLE, double, ONE)        \
    X(SUM, LONG_DOUBLE, long double, ONE) X(SUM, C_DOUBLE_COMPLEX, double _Complex, ONE)                           \
    X(PROD, INT8_T, int8_t, ONE) X(PROD, LONG, long, ONE) X(PROD, DOUBLE, double, ONE)                             \
    X(PROD, LONG_DOUBLE, long double, ONE) X(PROD, C_FLOAT_COMPLEX, float _Complex, ONE)                           \
    X(PROD, C_DOUBLE_COMPLEX, double _Complex, ONE) X(PROD, C_LONG_DOUBLE_COMPLEX, long double _Complex, ONE)      \
    X(MAX, SHORT, short, ONE) X(MAX, UNSIGNED_LONG, unsigned long, ONE) X(MAX, FLOAT, float, ONE)                  \
    X(MAX, DOUBLE, double, ONE) X(MIN, DOUBLE, double, ONE) X(MAX, LONG_DOUBLE, long double, ONE)                  \
    X(BXOR, BYTE, char, ONE) X(LAND, INT, int, ONE) X(LOR, C_BOOL, _Bool, ONE)                                     \
    X(MAXLOC, DOUBLE_INT, PAIR(double, int), PLACED) X(MINLOC, FLOAT_INT, PAIR(float, int), PLACED)                \
    X(MAXLOC, 2INT, PAIR(int, int), PLACED) X(MINLOC, LONG_INT, PAIR(long, int), PLACED)                           \
    X(MAXLOC, SHORT_INT, PAIR(short, int), PLACED) X(MINLOC, LONG_DOUBLE_INT, PAIR(long double, int), PLACED)      \
    X(MAXLOC, 2DOUBLE_PRECISION, PAIR(double, double), PLACED) X(MINLOC, 2REAL, PAIR(float, float), PLACED)
#define OPERATOR(op, name, c, value)                                                                 \
    typedef c op##_##name##_element;                                                                 \
    static void op##_##name##_setup(void) {                                                          \
        op##_##name##_element *s = sbuf, *r = rbuf;                                                  \
        for (size_t k = 0; k < bytes / sizeof *s; k++) s[k] = r[bytes / sizeof *s - 1 - k] = value(op##_##name##_element); \
    }                                                                                                \
    static void op##_##name(long i) { MPI_Reduce_local(sbuf, rbuf, bytes / sizeof(op##_##name##_element), MPI_##name, MPI_##op); }
OPERATORS(OPERATOR)

#define QUERY_CASE(name, step) {name, queries_setup, step, REPEATS, 1, {0}, queries_teardown}
#define SHAPE_CASES(name, ...)                                    \
    {"make-" #name, blocks_setup, name##_made, 1, 1, {__VA_ARGS__}}, \
    {"use-" #name, blocks_setup, name##_used, 1, 1, {__VA_ARGS__}},  \
    {"pack-" #name, name##_kept, pack, 1, 1, {__VA_ARGS__}}
#define OPERATOR_CASE(op, name, c, value) {#op "-" #name, op##_##name##_setup, op##_##name, 1, 1, {32, 16000}},
static const Case cases[] = {
    QUERY_CASE("query-thread", query_thread),
    QUERY_CASE("comm-rank", comm_rank),
    QUERY_CASE("comm-size", comm_size),
    QUERY_CASE("comm-compare", comm_compare),
    QUERY_CASE("test-inter", test_inter),
    QUERY_CASE("tag-bound", tag_bound),
    QUERY_CASE("get-attr", get_attr),
    QUERY_CASE("type-size", type_size),
    QUERY_CASE("type-extent", type_extent),
    QUERY_CASE("type-envelope", type_envelope),
    QUERY_CASE("pack-size", pack_size),
    QUERY_CASE("get-count", get_count),
    QUERY_CASE("get-elements", get_elements),
    QUERY_CASE("wtime", wtime),
    QUERY_CASE("cart-shift", cart_shift),
    QUERY_CASE("cart-coords", cart_coords),
    QUERY_CASE("cart-rank", cart_rank),
    QUERY_CASE("group-rank", group_rank),
    QUERY_CASE("group-translate", group_translate),
    {"set-attr", queries_setup, set_attr, 1, 1, {0}, queries_teardown},
    {"comm-group", queries_setup, comm_group, 1, 1, {0}, queries_teardown},
    {"group-incl", queries_setup, group_incl, 1, 1, {0}, queries_teardown},

    SHAPE_CASES(contiguous, 80),
    SHAPE_CASES(vector, 80, 8000),
    SHAPE_CASES(subarray, 96),
    SHAPE_CASES(struct, 32),
    SHAPE_CASES(indexed, 80, 2000, 60000),
    SHAPE_CASES(scattered, 2000, 60000),
    {"pack-nested", nested_kept, pack, 1, 1, {600, 60000}},

    {"operator", operator_setup, own_operator, 1, 1, {8}, operator_teardown},
    OPERATORS(OPERATOR_CASE)
};
