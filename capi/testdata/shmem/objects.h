/* Queries, the heap, teams, contexts and locks. */

static void queries(void) {
    static int initialized = 41, mine;
    static const int constant = 43;
    char name[SHMEM_MAX_NAME_LEN];
    int major, minor;
    shmem_info_get_version(&major, &minor), shmem_info_get_name(name);
    CHECK(major == 1 && minor == 5 && !strcmp(name, _SHMEM_VENDOR_STRING) && _my_pe() == me && _num_pes() == n);
    CHECK(shmem_pe_accessible(n - 1) && !shmem_pe_accessible(n) && !shmem_pe_accessible(-1));
    CHECK(shmem_addr_accessible(&mine, next) && !shmem_addr_accessible(&major, next) && !shmem_addr_accessible(&mine, n));
    CHECK(shmem_int_g(&initialized, next) == 41 && shmem_int_g(&constant, next) == 43);
    mine = me;
    shmem_pcontrol(1), shmem_set_cache_inv(), shmem_set_cache_line_inv(&mine), shmem_udcflush();
    shmem_clear_cache_inv(), shmem_clear_cache_line_inv(&mine), shmem_udcflush_line(&mine);
    shmem_barrier_all();
    for (int pe = 0; pe < n; pe++) {
        int *theirs = shmem_ptr(&mine, pe);
        CHECK(shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED) >= 0 ? *theirs == pe : !theirs);
    }
    CHECK(shmem_ptr(&mine, me) == &mine && !shmem_ptr(&major, me) && !shmem_ptr(&mine, n));
    shmem_putmem(NULL, NULL, 0, next), shmem_getmem(NULL, NULL, 0, next);
}

static void heap(void) {
    CHECK(!shmem_malloc(0) && !shmem_calloc(0, 8) && !shmem_align(64, 0));
    shmem_free(NULL);
    long *a = shmem_malloc(800), *b = shmalloc(8), *c = shmem_malloc_with_hints(8, SHMEM_MALLOC_ATOMICS_REMOTE);
    CHECK(a && b >= a + 100 && c > b);
    memset(a, 1, 800);
    shmem_long_p(b, me, next), shmem_long_p(c, -me, next);
    shmem_free(a);
    long *zeros = shmem_calloc(100, 8);
    CHECK(zeros == a && !shmem_long_g(zeros + 99, next) && *c == -previous);
    long *moved = shmem_realloc(b, 1 << 20);
    CHECK(moved != b && shmem_long_g(moved, next) == me && shrealloc(moved, 2 << 20) == moved && *moved == previous);
    char *aligned = shmem_align(1 << 22, 1), *older = shmemalign(4096, 1);
    CHECK(aligned && older && (uintptr_t)aligned % (1 << 22) == 0 && (uintptr_t)older % 4096 == 0);
    shfree(zeros), shmem_free(c), shmem_free(aligned), shmem_free(older);
    CHECK(!shmem_realloc(moved, 0) && shmem_realloc(NULL, 3 << 20) == a);
    shmem_free(a);
}

static void teams(void) {
    shmem_team_t odd, row, column, none = SHMEM_TEAM_WORLD;
    shmem_team_config_t config = {3}, read = {0};
    CHECK(shmem_team_my_pe(reversed) == n - 1 - me && shmem_team_n_pes(reversed) == n);
    CHECK(shmem_team_my_pe(SHMEM_TEAM_INVALID) == -1 && shmem_team_n_pes(SHMEM_TEAM_INVALID) == -1);
    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, n + 1, NULL, 0, &none) != 0 && none == SHMEM_TEAM_INVALID);
    CHECK(shmem_team_split_strided(SHMEM_TEAM_INVALID, 0, 1, 1, NULL, 0, &none) != 0);
    CHECK((shmem_team_split_strided(SHMEM_TEAM_WORLD, 1, 2, n / 2, &config, SHMEM_TEAM_NUM_CONTEXTS, &odd) == 0) == (n > 1));
    CHECK((odd != SHMEM_TEAM_INVALID) == me % 2);
    if (me % 2) {
        CHECK(shmem_team_get_config(odd, SHMEM_TEAM_NUM_CONTEXTS, &read) == 0 && read.num_contexts == 3);
        CHECK(shmem_team_translate_pe(odd, me / 2, reversed) == n - 1 - me && shmem_team_translate_pe(SHMEM_TEAM_WORLD, 0, odd) == -1);
    }
    shmem_team_destroy(odd);
    CHECK(shmem_team_split_2d(SHMEM_TEAM_WORLD, 3, NULL, 0, &row, &config, SHMEM_TEAM_NUM_CONTEXTS, &column) == 0);
    CHECK(shmem_team_my_pe(row) == me % 3 && shmem_team_n_pes(row) == (me / 3 < n / 3 ? 3 : n % 3));
    CHECK(shmem_team_my_pe(column) == me / 3 && shmem_team_n_pes(column) == (n + 2 - me % 3) / 3);
    CHECK(shmem_team_translate_pe(column, 0, SHMEM_TEAM_WORLD) == me % 3 && shmem_team_sync(row) == 0 && shmem_team_sync(column) == 0);
    shmem_team_destroy(row), shmem_team_destroy(column);
}

static void contexts(void) {
    static int value;
    shmem_ctx_t own, none;
    shmem_team_t team;
    CHECK(shmem_ctx_get_team(ctx, &team) == 0 && team == reversed);
    CHECK(shmem_ctx_get_team(SHMEM_CTX_DEFAULT, &team) == 0 && team == SHMEM_TEAM_WORLD);
    CHECK(shmem_ctx_get_team(SHMEM_CTX_INVALID, &team) != 0 && team == SHMEM_TEAM_INVALID);
    CHECK(shmem_team_create_ctx(SHMEM_TEAM_INVALID, 0, &none) != 0 && none == SHMEM_CTX_INVALID);
    shmem_ctx_quiet(none), shmem_ctx_fence(none), shmem_ctx_destroy(none);
    CHECK(shmem_ctx_create(SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE, &own) == 0);
    shmem_put_nbi(own, &value, &n, 1, next);
    shmem_ctx_destroy(own);
    shmem_sync_all();
    CHECK(value == n);
}

static void locks(void) {
    static long lock, guarded, counter;
    for (int i = 0; i < 20; i++) {
        if (i % 2) shmem_set_lock(&lock);
        else while (shmem_test_lock(&lock)) continue;
        shmem_long_p(&guarded, shmem_long_g(&guarded, 0) + 1, 0);
        shmem_clear_lock(&lock);
    }
    for (int i = 0; i < 2000; i++) shmem_long_atomic_inc(&counter, 0);
    shmem_barrier_all();
    CHECK(lock == 0 && shmem_long_g(&guarded, 0) == 20 * n && shmem_long_g(&counter, 0) == 2000 * n);
    shmem_barrier_all();
    if (me == 0) shmem_set_lock(&lock);
    shmem_barrier_all();
    CHECK(me == 0 || shmem_test_lock(&lock) == 1);
    shmem_barrier_all();
    if (me == 0) shmem_clear_lock(&lock);
}

/* Large data takes another way through the network, and must still precede its signal. */
static void large(void) {
    enum { COUNT = 100000 };
    static uint64_t signal;
    long *a = shmem_calloc(COUNT, 8), *own = malloc(COUNT * 8);
    for (int i = 0; i < COUNT; i++) own[i] = i + me;
    shmem_long_put_signal(a, own, COUNT, &signal, 1, SHMEM_SIGNAL_SET, next);
    memset(own, 0, COUNT * 8);
    shmem_signal_wait_until(&signal, SHMEM_CMP_EQ, 1);
    for (int i = COUNT - 1; i >= 0; i--) CHECK(a[i] == i + previous);
    shmem_long_get_nbi(own, a, COUNT, next);
    shmem_barrier_all();
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, a, a, COUNT);
    for (int i = 0; i < COUNT; i++) CHECK(own[i] == i + me && a[i] == (long)i * n + n * (n - 1) / 2);
    shmem_free(a), free(own);
}
