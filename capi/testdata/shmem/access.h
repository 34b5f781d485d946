/* Puts, gets, atomics and waits. Each PE works on the next one's memory. */

/* Each form of a call has 16 elements and a signal to itself. */
#define TRANSFERS(T, N, CALL, pe, form)                                                          \
    {                                                                                            \
        T *a = (T *)area + 16 * form, from[4] = {me + 1, me + 2, me + 3, me + 4}, to[6] = {0};   \
        uint64_t *signal = (uint64_t *)area + 256 + form;                                        \
        CALL(N, put, a, from, 2, pe);                                                            \
        CALL(N, put_nbi, a + 2, from + 2, 2, pe);                                                \
        CALL(N, put_signal, a + 4, from, 1, signal, 5, SHMEM_SIGNAL_SET, pe);                    \
        shmem_ctx_fence(ctx), shmem_fence();                                                     \
        CALL(N, put_signal_nbi, a + 5, from + 1, 1, signal, 2, SHMEM_SIGNAL_ADD, pe);            \
        CHECK(shmem_signal_wait_until(signal, SHMEM_CMP_GT, 5) == 7 && shmem_signal_fetch(signal) == 7); \
        CHECK(a[3] == (T)(previous + 4) && a[4] == (T)(previous + 1) && a[5] == (T)(previous + 2) && a[6] == 0); \
        CALL(N, get, to, a + 1, 2, pe);                                                          \
        CALL(N, get_nbi, to + 2, a, 1, pe);                                                      \
        shmem_ctx_quiet(ctx), shmem_quiet();                                                     \
        CHECK(to[0] == from[1] && to[1] == from[2] && to[2] == from[0] && to[3] == 0);           \
        STRIDED(N, CALL, pe) SINGLE(N, CALL, pe)                                                 \
    }
#define STRIDED(N, CALL, pe)                                                                     \
    CALL(N, iput, a + 8, from, 3, 2, 2, pe);                                                     \
    shmem_ctx_quiet(ctx), shmem_quiet();                                                         \
    CALL(N, iget, to, a + 8, 5, 3, 2, pe);                                                       \
    CHECK(to[0] == from[0] && to[5] == from[2] && to[1] == from[2] && to[4] == 0);
#define SINGLE(N, CALL, pe)                                                                      \
    CALL(N, p, a + 14, 77, pe);                                                                  \
    shmem_ctx_quiet(ctx), shmem_quiet();                                                         \
    CHECK(CALL(N, g, a + 14, pe) == 77 && CALL(N, g, a + 15, pe) == 0);

#define EVERY_FORM(TEST, T, N) \
    TEST(T, N, TYPED, next, 0) TEST(T, N, TYPED_CTX, NEXT_IN_CTX, 1) TEST(T, N, GENERIC, next, 2) TEST(T, N, GENERIC_CTX, NEXT_IN_CTX, 3)

#define DEFINE(T, N) static void transfer_##N(void) { fresh(); EVERY_FORM(TRANSFERS, T, N) }
STANDARD_TYPES(DEFINE)
#undef DEFINE

#define NAME_put(lead, N) lead##put##N
#define NAME_get(lead, N) lead##get##N
#define NAME_iput(lead, N) lead##iput##N
#define NAME_iget(lead, N) lead##iget##N
#define NAME_put_nbi(lead, N) lead##put##N##_nbi
#define NAME_get_nbi(lead, N) lead##get##N##_nbi
#define NAME_put_signal(lead, N) lead##put##N##_signal
#define NAME_put_signal_nbi(lead, N) lead##put##N##_signal_nbi
#define SIZED(N, op, ...) NAME_##op(shmem_, N)(__VA_ARGS__)
#define SIZED_CTX(N, op, ...) NAME_##op(shmem_ctx_, N)(ctx, __VA_ARGS__)
#define DEFINE(T, N) static void transfer_##N(void) { fresh(); TRANSFERS(T, N, SIZED, next, 0) TRANSFERS(T, N, SIZED_CTX, NEXT_IN_CTX, 1) }
#undef SINGLE
#define SINGLE(N, CALL, pe)
SIZES(DEFINE)
#undef STRIDED
#define STRIDED(N, CALL, pe)
DEFINE(char, mem)
#undef DEFINE

/* Each test has a word to itself, before one that must stay zero. */
#define WORD(T, form) T *a = (T *)area + 2 * form, old = 0
#define FETCHES(CALL, N, op, want, ...) CALL(N, op##_nbi, &old, __VA_ARGS__), shmem_ctx_quiet(ctx), shmem_quiet(), CHECK(old == (want))
#define THEN shmem_ctx_fence(ctx), shmem_fence()

#define EXTENDED(T, N, CALL, pe, form)                                                           \
    {                                                                                            \
        WORD(T, form);                                                                           \
        CALL(N, atomic_set, a, (T)-3, pe), THEN;                                                 \
        CHECK(CALL(N, atomic_fetch, a, pe) == (T)-3 && CALL(N, atomic_swap, a, (T)4.5, pe) == (T)-3); \
        FETCHES(CALL, N, atomic_swap, (T)4.5, a, 9, pe);                                         \
        FETCHES(CALL, N, atomic_fetch, 9, a, pe);                                                \
        CHECK(CALL(N, g, a + 1, pe) == 0);                                                       \
    }
#define ARITHMETIC(T, N, CALL, pe, form)                                                         \
    {                                                                                            \
        WORD(T, (4 + form));                                                                     \
        CALL(N, atomic_add, a, (T)-2, pe), THEN;                                                 \
        CHECK(CALL(N, atomic_compare_swap, a, 1, 8, pe) == (T)-2 && CALL(N, atomic_compare_swap, a, (T)-2, (T)-1, pe) == (T)-2); \
        CALL(N, atomic_inc, a, pe), THEN;                                                        \
        CHECK(CALL(N, atomic_fetch_inc, a, pe) == 0 && CALL(N, atomic_fetch_add, a, 5, pe) == 1); \
        FETCHES(CALL, N, atomic_fetch_inc, 6, a, pe);                                            \
        FETCHES(CALL, N, atomic_fetch_add, 7, a, 3, pe);                                         \
        FETCHES(CALL, N, atomic_compare_swap, 10, a, 10, 20, pe);                                \
        CHECK(CALL(N, g, a, pe) == 20 && CALL(N, g, a + 1, pe) == 0);                            \
    }
#define BITWISE(T, N, CALL, pe, form)                                                            \
    {                                                                                            \
        WORD(T, (8 + form));                                                                     \
        CALL(N, atomic_xor, a, 0x0f, pe), THEN, CALL(N, atomic_or, a, 0x3c, pe), THEN, CALL(N, atomic_and, a, 0xf6, pe), THEN; \
        CHECK(CALL(N, atomic_fetch_xor, a, 0x03, pe) == 0x36 && CALL(N, atomic_fetch_or, a, 0x41, pe) == 0x35); \
        CHECK(CALL(N, atomic_fetch_and, a, 0x6f, pe) == 0x75);                                   \
        FETCHES(CALL, N, atomic_fetch_xor, 0x65, a, 0x11, pe);                                   \
        FETCHES(CALL, N, atomic_fetch_or, 0x74, a, 0x06, pe);                                    \
        FETCHES(CALL, N, atomic_fetch_and, 0x76, a, 0x1f, pe);                                   \
        CHECK(CALL(N, g, a, pe) == 0x16);                                                        \
    }
#define OLDER_EXTENDED(T, N, CALL) \
    CALL(N, set, (T *)area, 3, next), THEN, CHECK(CALL(N, swap, (T *)area, 4, next) == 3 && CALL(N, fetch, (T *)area, next) == 4);
#define OLDER_ARITHMETIC(T, N, CALL)                                                             \
    CALL(N, inc, (T *)area, next), CALL(N, add, (T *)area, 2, next), THEN;                       \
    CHECK(CALL(N, finc, (T *)area, next) == 7 && CALL(N, fadd, (T *)area, 2, next) == 8);        \
    CHECK(CALL(N, cswap, (T *)area, 10, 1, next) == 10 && CALL(N, g, (T *)area, next) == 1);

#define DEFINE(T, N) static void atomic_##N(void) { fresh(); EVERY_FORM(EXTENDED, T, N) EVERY_FORM(ARITHMETIC, T, N) }
ATOMIC_TYPES(DEFINE)
#undef DEFINE

static void accesses(void) {
#define X(T, N) transfer_##N();
    STANDARD_TYPES(X) SIZES(X) transfer_mem();
#undef X
#define X(T, N) atomic_##N();
    ATOMIC_TYPES(X)
#undef X
#define X(T, N) fresh(); EVERY_FORM(BITWISE, T, N)
    BITWISE_TYPES(X) OLDER_TYPES(X)
#undef X
#define X(T, N) fresh(); EVERY_FORM(EXTENDED, T, N) OLDER_EXTENDED(T, N, TYPED) OLDER_EXTENDED(T, N, GENERIC)
    FLOAT_TYPES(X)
#undef X
#define X(T, N) fresh(); OLDER_EXTENDED(T, N, TYPED) OLDER_ARITHMETIC(T, N, TYPED) OLDER_EXTENDED(T, N, GENERIC) OLDER_ARITHMETIC(T, N, GENERIC)
    OLDER_TYPES(X)
#undef X
    fresh();
    CHECK((shmem_swap)(area, 5, next) == 0 && shmem_long_g(area, next) == 5);
}

/* The previous PE makes the array {1, -1, 3, 0}. */
#define WATCHES(T, N, CALL, form)                                                                \
    {                                                                                            \
        T *a = (T *)area + 4 * form, each[4] = {1, 7, 3, 7};                                     \
        size_t at[4];                                                                            \
        const int odd[4] = {0, 1, 0, 1}, even[4] = {1, 0, 1, 0}, all[4] = {1, 1, 1, 1}, is_signed = (T)-1 < (T)1; \
        shmem_##N##_p(a, 1, next), shmem_##N##_p(a + 1, (T)-1, next), shmem_##N##_p(a + 2, 3, next); \
        CHECK(CALL(N, wait_until_any, a, 4, NULL, SHMEM_CMP_EQ, 3) == 2);                        \
        CALL(N, wait_until, a + 1, SHMEM_CMP_EQ, (T)-1);                                         \
        CALL(N, wait_until_all, a, 3, NULL, SHMEM_CMP_NE, 0);                                    \
        CALL(N, wait_until_all_vector, a, 4, odd, SHMEM_CMP_EQ, each);                           \
        CHECK(a[0] == 1 && a[1] == (T)-1 && a[2] == 3);                                          \
        CHECK(CALL(N, test, a + 1, SHMEM_CMP_LT, 0) == is_signed && CALL(N, test, a + 1, SHMEM_CMP_GT, 5) == !is_signed); \
        CHECK(CALL(N, test, a, SHMEM_CMP_LE, 1) && CALL(N, test, a, SHMEM_CMP_GE, 1) && !CALL(N, test, a, SHMEM_CMP_GT, 1)); \
        CHECK(!CALL(N, test_all, a, 4, NULL, SHMEM_CMP_NE, 0) && CALL(N, test_all, a, 4, odd, SHMEM_CMP_NE, 0)); \
        CHECK(CALL(N, test_all_vector, a, 4, odd, SHMEM_CMP_EQ, each) && !CALL(N, test_all_vector, a, 4, NULL, SHMEM_CMP_EQ, each)); \
        CHECK(CALL(N, test_any, a, 4, NULL, SHMEM_CMP_EQ, 0) == 3 && CALL(N, test_any, a, 4, odd, SHMEM_CMP_EQ, 0) == SIZE_MAX); \
        CHECK(CALL(N, test_any_vector, a, 2, NULL, SHMEM_CMP_NE, each) == 1 && CALL(N, wait_until_any_vector, a, 2, NULL, SHMEM_CMP_EQ, each) == 0); \
        CHECK(CALL(N, test_some, a, 4, at, even, SHMEM_CMP_NE, 0) == 1 && at[0] == 1);           \
        CHECK(CALL(N, wait_until_some, a, 4, at, odd, SHMEM_CMP_NE, 0) == 2 && at[0] == 0 && at[1] == 2); \
        CHECK(CALL(N, test_some_vector, a, 4, at, NULL, SHMEM_CMP_NE, each) == 2 && at[0] == 1 && at[1] == 3); \
        CHECK(CALL(N, wait_until_some_vector, a, 4, at, NULL, SHMEM_CMP_EQ, each) == 2 && at[1] == 2); \
        CHECK(CALL(N, wait_until_any, a, 4, all, SHMEM_CMP_EQ, 9) == SIZE_MAX && CALL(N, wait_until_some, a, 0, at, NULL, SHMEM_CMP_EQ, 9) == 0); \
    }

static void watches(void) {
#define X(T, N)                                                                                  \
    fresh();                                                                                     \
    WATCHES(T, N, TYPED, 0) WATCHES(T, N, GENERIC, 1)                                            \
    shmem_##N##_p((T *)area + 9, 2, next), shmem_##N##_wait((T *)area + 9, 0), CHECK(((T *)area)[9] == 2);
    WAIT_TYPES(X)
#undef X
    fresh();
    long *a = area;
    shmem_long_p(a, 1, next), shmem_wait(a, 0), CHECK(a[0] == 1);
    shmem_long_p(a + 1, 2, next), (shmem_wait_until)(a + 1, SHMEM_CMP_GE, 2), CHECK(a[1] == 2);
    int seen = 0;
    for (int i = 0; i < 200; i++) seen |= 1 << shmem_long_test_any(a, 3, NULL, SHMEM_CMP_NE, 0);
    CHECK(seen == 3);
}
