/* Empty and overlapping arguments, and the order of transfers that take different ways. */

static void empties(void) {
    static long sync[SHMEM_SYNC_SIZE], joined[64], own = 7;
    static uint64_t signal;
    shmem_team_t world = SHMEM_TEAM_WORLD;
    CHECK(!shmem_int_broadcast(world, NULL, NULL, 0, 0) && !shmem_int_fcollect(world, NULL, NULL, 0) && !shmem_int_collect(world, NULL, NULL, 0));
    CHECK(!shmem_int_sum_reduce(world, NULL, NULL, 0) && !shmem_int_alltoall(world, NULL, NULL, 0) && !shmem_int_alltoalls(world, NULL, NULL, 2, 3, 0));
    shmem_broadcast32(NULL, NULL, 0, 0, 0, 0, n, sync), shmem_collect64(NULL, NULL, 0, 0, 0, n, sync);
    shmem_int_max_to_all(NULL, NULL, 0, 0, 0, n, NULL, sync), shmem_barrier(me, 13, 1, sync);
    CHECK(!shmem_long_collect(world, joined, me % 2 ? &own : NULL, me % 2) && joined[0] == (n > 1 ? 7 : 0) && joined[n / 2] == 0);
    shmem_long_iput(NULL, NULL, 2, 1, 0, next), shmem_long_iget(NULL, NULL, 1, 2, 0, next);
    shmem_long_put_nbi(NULL, NULL, 0, next), shmem_long_get_nbi(NULL, NULL, 0, next);
    shmem_long_put_signal(NULL, NULL, 0, &signal, 3, SHMEM_SIGNAL_ADD, next);
    CHECK(shmem_signal_wait_until(&signal, SHMEM_CMP_NE, 0) == 3);
    shmem_int_wait_until_all(NULL, 0, NULL, SHMEM_CMP_EQ, 1);
    CHECK(shmem_int_test_all(NULL, 0, NULL, SHMEM_CMP_EQ, 1) == 1 && shmem_int_test_any_vector(NULL, 0, NULL, SHMEM_CMP_EQ, NULL) == SIZE_MAX);
    CHECK(shmem_int_test_some(NULL, 0, NULL, NULL, SHMEM_CMP_EQ, 1) == 0);
    own = me;
    CHECK(!shmem_long_broadcast(world, &own, &own, 1, n - 1) && own == n - 1);
    CHECK(shmem_long_sum_reduce(SHMEM_TEAM_INVALID, &own, &own, 1) && shmem_team_sync(SHMEM_TEAM_INVALID) && own == n - 1);
    for (int i = 0; i < SHMEM_SYNC_SIZE; i++) CHECK(sync[i] == SHMEM_SYNC_VALUE);
}

/* Each round overwrites the last, so whatever overtakes a fence or a signal shows. */
static void order(void) {
    enum { MOST = 70000 };
    static const size_t counts[] = {2, 300, 3000, MOST, 5};
    static uint64_t arrived, checked;
    long *a = shmem_calloc(MOST, 8), *own = malloc(MOST * 8), round = 0;
    for (size_t k = 0; k < 2 * sizeof counts / sizeof *counts; k++) {
        size_t count = counts[k / 2];
        round++;
        for (size_t i = 0; i < count; i++) own[i] = round;
        shmem_long_atomic_set(a + count - 1, -1, next), shmem_fence();
        if (k % 2) {
            shmem_quiet();
            shmem_long_put_signal_nbi(a, own, count, &arrived, 1, SHMEM_SIGNAL_ADD, next);
        } else {
            shmem_long_put_nbi(a, own, count, next), shmem_fence();
            shmem_long_atomic_add(a, 0, next), shmem_fence();
            shmem_uint64_p(&arrived, round, next);
        }
        shmem_signal_wait_until(&arrived, SHMEM_CMP_EQ, round);
        for (size_t i = count; i-- > 0;) CHECK(a[i] == round);
        shmem_quiet();
        shmem_uint64_atomic_set(&checked, round, previous), shmem_uint64_wait_until(&checked, SHMEM_CMP_GE, round);
    }
    shmem_free(a), free(own);
}
