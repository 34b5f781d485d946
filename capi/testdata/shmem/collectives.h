/* Collectives, on the reversed team and on the active set of this PE's parity. */

static long sync_array[SHMEM_SYNC_SIZE];
static int rank, size; /* in the team or set under test */

#define ON_TEAM(N, op, ...) CHECK(shmem_##N##_##op(reversed, __VA_ARGS__) == 0)
#define ON_TEAM_GENERIC(N, op, ...) CHECK(shmem_##op(reversed, __VA_ARGS__) == 0)
#define ON_TEAM_BYTES(N, op, ...) CHECK(shmem_##op##mem(reversed, __VA_ARGS__) == 0)
#define ON_SET(N, op, ...) shmem_##op##N(__VA_ARGS__, me % 2, 1, size, sync_array)
#define EACH(count) for (int i = 0; i < (count); i++)

#define MOVES(T, N, CALL, root_gets)                                                             \
    {                                                                                            \
        T *from = area, *to = from + 64;                                                         \
        memset(area, 0, AREA);                                                                   \
        EACH(64) from[i] = (rank * 8 + i) % 100;                                                 \
        CALL(N, broadcast, to, from, 2, size - 1);                                               \
        CHECK(to[1] == (T)(root_gets || rank != size - 1 ? size * 8 - 7 : 0) && to[2] == 0);     \
        CALL(N, fcollect, to, from, 2);                                                          \
        EACH(2 * size) CHECK(to[i] == (T)(i / 2 * 8 + i % 2));                                   \
        CALL(N, collect, to, from, rank % 3);                                                    \
        for (int r = 0, k = 0; r < size; r++) EACH(r % 3) CHECK(to[k++] == (T)(r * 8 + i));      \
        CALL(N, alltoall, to, from, 2);                                                          \
        EACH(2 * size) CHECK(to[i] == (T)(i / 2 * 8 + 2 * rank + i % 2));                        \
        to += 64;                                                                                \
        CALL(N, alltoalls, to, from, 2, 3, 2);                                                   \
        EACH(2 * size) CHECK(to[2 * i] == (T)((i / 2 * 8 + 3 * (2 * rank + i % 2)) % 100) && to[2 * i + 1] == 0); \
    }

#define TERM(T, r, i) ((T)((r) == (i) ? -2 : (r) % 4 == 1 ? 3 : 1))
#define FOLD(T, expression, call)                                                                \
    {                                                                                            \
        T *from = area, *to = from + 4;                                                          \
        EACH(2) from[i] = TERM(T, rank, i), to[i] = 0;                                           \
        call;                                                                                    \
        EACH(2) {                                                                                \
            T a = TERM(T, 0, i), b;                                                              \
            for (int r = 1; r < size; r++) b = TERM(T, r, i), a = expression;                    \
            CHECK(to[i] == a);                                                                   \
        }                                                                                        \
    }
#define REDUCTION(T, N, op, expression)                                                          \
    use_team();                                                                                  \
    FOLD(T, expression, ON_TEAM(N, op##_reduce, to, from, 2))                                    \
    FOLD(T, expression, memcpy(to, from, 2 * sizeof *to); ON_TEAM_GENERIC(N, op##_reduce, to, to, 2)) \
    use_set();                                                                                   \
    FOLD(T, expression, shmem_##N##_##op##_to_all(to, from, 2, me % 2, 1, size, from + 8, sync_array))

static void use_team(void) { rank = n - 1 - me, size = n; }
static void use_set(void) { rank = me / 2, size = (n + 1 - me % 2) / 2; }

/* Each PE but the first finds the put of the one before it. */
#define ORDERS(count, stride, call)                                                              \
    fresh();                                                                                     \
    if (me + stride < n) shmem_int_p(area, count, me + stride);                                  \
    call;                                                                                        \
    CHECK(*(int *)area == (me >= stride ? count : 0));

static void collectives(void) {
    use_set();
    ORDERS(1, 1, shmem_barrier_all())
    ORDERS(2, 2, shmem_barrier(me % 2, 1, size, sync_array))
    ORDERS(3, 2, (shmem_quiet(), shmem_sync(me % 2, 1, size, sync_array)))
    ORDERS(4, 1, (shmem_quiet(), shmem_sync(reversed)))
    ORDERS(5, 1, (shmem_quiet(), shmem_sync_all()))
    ORDERS(6, 1, (shmem_quiet(), CHECK(shmem_team_sync(SHMEM_TEAM_WORLD) == 0)))
    MOVES(int32_t, 32, ON_SET, 0)
    MOVES(int64_t, 64, ON_SET, 0)
    use_team();
    MOVES(char, mem, ON_TEAM_BYTES, 1)
#define X(T, N) MOVES(T, N, ON_TEAM, 1) MOVES(T, N, ON_TEAM_GENERIC, 1)
    STANDARD_TYPES(X)
#undef X
#define X(T, N) REDUCTION(T, N, and, a & b) REDUCTION(T, N, or, a | b) REDUCTION(T, N, xor, a ^ b)
    INTEGER_TYPES(X)
#undef X
#define X(T, N) REDUCTION(T, N, max, a > b ? a : b) REDUCTION(T, N, min, a < b ? a : b)
    STANDARD_TYPES(X)
#undef X
#define X(T, N) REDUCTION(T, N, sum, a + b) REDUCTION(T, N, prod, a * b)
    STANDARD_TYPES(X) COMPLEX_TYPES(X)
#undef X
    EACH(SHMEM_SYNC_SIZE) CHECK(sync_array[i] == SHMEM_SYNC_VALUE);
    CHECK(shmem_team_sync(SHMEM_TEAM_INVALID) != 0);
}
