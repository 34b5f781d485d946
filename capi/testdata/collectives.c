/* Every collective in each of its six forms. Each runs twice, since a blocking
 * call takes the trampoline only once its plan is cached. */
#include "check.h"

enum { MOST = 8, ROOT = 0 };
static int out[2 * MOST], in[2 * MOST], counts[MOST], at[MOST], bytes_at[MOST];
static MPI_Count counts_c[MOST];
static MPI_Aint at_c[MOST], bytes_at_c[MOST];
static MPI_Datatype types[MOST];

/* The "v" forms put the blocks in reverse order. */
static void reset(void) {
    for (int i = 0; i < 2 * MOST; i++) out[i] = 100 * rank + i, in[i] = -1;
    for (int i = 0; i < size; i++) {
        counts[i] = counts_c[i] = 1;
        at[i] = at_c[i] = size - 1 - i;
        bytes_at[i] = bytes_at_c[i] = at[i] * sizeof(int);
        types[i] = MPI_INT;
    }
}

#define LIST(...) __VA_ARGS__
#define FORM(n, expected, ...)                                  \
    for (int round = 0; round < 2; round++) {                   \
        MPI_Request r = MPI_REQUEST_NULL;                       \
        reset();                                                \
        __VA_ARGS__;                                            \
        MPI_Wait(&r, MPI_STATUS_IGNORE);                        \
        if (r != MPI_REQUEST_NULL) MPI_Request_free(&r);        \
        for (int i = 0; i < (n); i++) CHECK(in[i] == (expected)); \
        CHECK(in[size] == -1);                                  \
    }
/* The first n results are as expected. */
#define IRREGULAR(Name, name, n, expected, small, large)                                    \
    FORM(n, expected, MPI_##Name(LIST small, WORLD))                                        \
    FORM(n, expected, MPI_##Name##_c(LIST large, WORLD))                                    \
    FORM(n, expected, MPI_I##name(LIST small, WORLD, &r))                                   \
    FORM(n, expected, MPI_I##name##_c(LIST large, WORLD, &r))                               \
    FORM(n, expected, MPI_##Name##_init(LIST small, WORLD, MPI_INFO_NULL, &r); MPI_Start(&r)) \
    FORM(n, expected, MPI_##Name##_init_c(LIST large, WORLD, MPI_INFO_NULL, &r); MPI_Start(&r))
#define REGULAR(Name, name, n, expected, ...) IRREGULAR(Name, name, n, expected, (__VA_ARGS__), (__VA_ARGS__))

#define OUT out, 1, MPI_INT
#define IN in, 1, MPI_INT
#define AT_ROOT(n) (rank == ROOT ? (n) : 0)
#define SUM_BELOW(n) (100 * (n) * ((n) - 1) / 2)

CASE(moving) {
    FORM(0, 0, MPI_Ibarrier(WORLD, &r))
    FORM(0, 0, MPI_Barrier_init(WORLD, MPI_INFO_NULL, &r); MPI_Start(&r))
    REGULAR(Bcast, bcast, rank != size - 1, 100 * (size - 1), rank == size - 1 ? out : in, 1, MPI_INT, size - 1)
    REGULAR(Gather, gather, AT_ROOT(size), 100 * i, OUT, IN, ROOT)
    REGULAR(Scatter, scatter, 1, rank, OUT, IN, ROOT)
    REGULAR(Allgather, allgather, size, 100 * i, OUT, IN)
    REGULAR(Alltoall, alltoall, size, 100 * i + rank, OUT, IN)
}

CASE(moving_irregularly) {
    IRREGULAR(Gatherv, gatherv, AT_ROOT(size), 100 * at[i], (OUT, in, counts, at, MPI_INT, ROOT), (OUT, in, counts_c, at_c, MPI_INT, ROOT))
    IRREGULAR(Scatterv, scatterv, 1, at[rank], (out, counts, at, MPI_INT, IN, ROOT), (out, counts_c, at_c, MPI_INT, IN, ROOT))
    IRREGULAR(Allgatherv, allgatherv, size, 100 * at[i], (OUT, in, counts, at, MPI_INT), (OUT, in, counts_c, at_c, MPI_INT))
    IRREGULAR(Alltoallv, alltoallv, size, 100 * at[i] + at[rank], (out, counts, at, MPI_INT, in, counts, at, MPI_INT),
              (out, counts_c, at_c, MPI_INT, in, counts_c, at_c, MPI_INT))
    IRREGULAR(Alltoallw, alltoallw, size, 100 * at[i] + at[rank], (out, counts, bytes_at, types, in, counts, bytes_at, types),
              (out, counts_c, bytes_at_c, types, in, counts_c, bytes_at_c, types))
}

CASE(reducing) {
    REGULAR(Reduce, reduce, AT_ROOT(1), SUM_BELOW(size), out, IN, MPI_SUM, ROOT)
    REGULAR(Allreduce, allreduce, 1, SUM_BELOW(size), out, IN, MPI_SUM)
    REGULAR(Scan, scan, 1, SUM_BELOW(rank + 1), out, IN, MPI_SUM)
    REGULAR(Exscan, exscan, rank > 0, SUM_BELOW(rank), out, IN, MPI_SUM)
    REGULAR(Reduce_scatter_block, reduce_scatter_block, 1, SUM_BELOW(size) + size * rank, out, IN, MPI_SUM)
    IRREGULAR(Reduce_scatter, reduce_scatter, 1, SUM_BELOW(size) + size * rank, (out, in, counts, MPI_INT, MPI_SUM), (out, in, counts_c, MPI_INT, MPI_SUM))
}

/* What does not count at a rank may be anything. */
CASE(ignored_arguments) {
    MPI_Datatype junk = (MPI_Datatype)0xdeadbeef;
    bool root = rank == ROOT;
    FORM(AT_ROOT(size), i ? 100 * i : -1, root ? MPI_Gather(MPI_IN_PLACE, -5, junk, IN, ROOT, WORLD) : MPI_Gather(OUT, NULL, -5, junk, ROOT, WORLD))
    FORM(!root, rank, root ? MPI_Scatter(OUT, MPI_IN_PLACE, -5, junk, ROOT, WORLD) : MPI_Scatter(NULL, -5, junk, IN, ROOT, WORLD))
    FORM(1, at[rank], MPI_Scatterv(out, root ? counts : NULL, root ? at : NULL, root ? MPI_INT : junk, IN, ROOT, WORLD))
    FORM(1, size - 1, in[0] = rank; MPI_Allreduce(MPI_IN_PLACE, IN, MPI_MAX, WORLD))
}

/* Appends decimal digits, which does not commute, and asks the library about its datatype. */
static void append(void *first, void *second, MPI_Count *count, MPI_Datatype *type) {
    int bytes, *a = first, *b = second;
    MPI_Datatype copy;
    MPI_Type_dup(*type, &copy);
    MPI_Type_commit(&copy);
    MPI_Type_size(copy, &bytes);
    MPI_Type_free(&copy);
    CHECK(bytes == 2 * sizeof(int));
    for (int i = 0; i < 2 * *count; i += 2) b[i] += a[i] * b[i + 1], b[i + 1] *= a[i + 1];
}

static void append_small(void *first, void *second, int *count, MPI_Datatype *type) {
    append(first, second, &(MPI_Count){*count}, type);
}

CASE(own_operators) {
    MPI_Op ops[2];
    MPI_Op_create(append_small, 0, &ops[0]);
    MPI_Op_create_c(append, 0, &ops[1]);
    for (int i = 0; i < 2; i++) {
        int digit[2] = {rank + 1, 10}, digits[2], expected = 0, commutes;
        for (int r = 1; r <= size; r++) expected = 10 * expected + r;
        MPI_Op_commutative(MPI_Op_fromint(MPI_Op_toint(ops[i])), &commutes);
        CHECK(!commutes);

        int low[2] = {7, 10};
        MPI_Reduce_local(digit, low, 1, MPI_2INT, ops[i]);
        MPI_Reduce_local_c(digit, low, 1, MPI_2INT, ops[i]);
        CHECK(low[0] == 110 * (rank + 1) + 7);

        MPI_Allreduce(digit, digits, 1, MPI_2INT, ops[i], WORLD);
        CHECK(digits[0] == expected);
        digits[0] = 0;

        /* The reduction outlives both of its handles. */
        MPI_Datatype pair;
        MPI_Request request;
        MPI_Type_contiguous(2, MPI_INT, &pair);
        MPI_Type_commit(&pair);
        MPI_Iallreduce(digit, digits, 1, pair, ops[i], WORLD, &request);
        MPI_Type_free(&pair);
        MPI_Op_free(&ops[i]);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(digits[0] == expected && ops[i] == MPI_OP_NULL);
    }
}
