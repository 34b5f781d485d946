/* OpenSHMEM in a process: ways out, forks, threads, MPI and bad input. The argument names a case. */
#include "check.h"

#include <mpi.h>
#include <pshmem.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *wanted = "";
static int me, n, quiets;
static long global, lock;

#define CASE(name) if (!strcmp(wanted, name))

/* A profiler's wrapper. */
void shmem_quiet(void) { quiets++, pshmem_quiet(); }

static void use_shmem(void) {
    shmem_long_atomic_inc(&global, 0);
    shmem_barrier_all();
    CHECK(shmem_long_g(&global, 0) == shmem_n_pes());
}

static void use_mpi(void) {
    int rank, count = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(rank == me && count == n);
}

static void leave(void) { use_shmem(), shmem_finalize(); }

__attribute__((destructor)) static void destroy(void) { CASE("destructor") leave(); }

static void *work(void *number) {
    static long syncs[4][SHMEM_SYNC_SIZE], counter, guarded;
    shmem_ctx_t ctx;
    CHECK(shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx) == 0);
    for (int i = 0; i < 500; i++) shmem_ctx_long_atomic_fetch_inc(ctx, &counter, 0);
    for (int i = 0; i < 10; i++) shmem_set_lock(&lock), shmem_long_p(&guarded, shmem_long_g(&guarded, 0) + 1, 0), shmem_clear_lock(&lock);
    shmem_ctx_destroy(ctx);
    shmem_barrier(0, 0, n, syncs[(size_t)number]);
    while (shmem_long_atomic_fetch(&counter, 0) < 2000 * n || shmem_long_g(&guarded, 0) < 40 * n) sched_yield();
    return NULL;
}

static void bad_input(void) {
    long own = 0, *block = shmem_malloc(64);
    shmem_ctx_t ctx;
    shmem_team_t team;
    CASE("double-free") shmem_free(block), shmem_free(block);
    CASE("unequal") shmem_malloc(1000 + 1000 * me);
    CASE("dead-team") {
        shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, n, NULL, 0, &team), shmem_team_create_ctx(team, 0, &ctx);
        shmem_team_destroy(team), shmem_ctx_long_p(ctx, block, 1, 0);
    }
    if (me == 0) {
        CASE("stack") shmem_long_p(&own, 1, 1);
        CASE("past") shmem_getmem(&own, block, (size_t)1 << 31, 1);
        CASE("negative") shmem_long_put(block, &own, -1, 1);
        CASE("stride") shmem_long_iput(&global, &own, 1 << 28, 1, 2, 1);
        CASE("constant") shmem_putmem("text", &own, 1, 1);
        CASE("pe") shmem_long_atomic_inc(block, n);
        CASE("unaligned") shmem_long_atomic_inc((long *)((char *)block + 4), 1);
        CASE("comparison") shmem_long_wait_until(block, 17, 0);
        CASE("unheld") shmem_clear_lock(&lock);
        CASE("outsider") shmem_barrier(1, 0, 1, block);
        CASE("collective") shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &own, block, 1);
        CASE("failure") exit(3);
        CASE("global-exit") printf("last words"), shmem_global_exit(7);
        CASE("dirty-lock") lock = -1, shmem_set_lock(&lock);
        CASE("no-team") shmem_team_split_2d(SHMEM_TEAM_WORLD, 1, NULL, 0, &team, NULL, 0, NULL);
        CASE("no-context") shmem_ctx_create(0, NULL);
    }
    shmem_long_wait_until(block + 1, SHMEM_CMP_EQ, 12345);
}

int main(int argc, char **argv) {
    int provided;
    wanted = argv[argc - 1];
    CASE("early") shmem_barrier_all();
    CASE("atexit") atexit(leave);
    if (!strncmp(wanted, "mpi", 3)) MPI_Init(NULL, NULL);
    CASE("mpi-over") MPI_Finalize();
    start_pes(0);
    shmem_query_thread(&provided), CHECK(provided == SHMEM_THREAD_SERIALIZED);
    CASE("threads") shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    me = shmem_my_pe(), n = shmem_n_pes();
    if (!strncmp(wanted, "shmem-", 6) && strcmp(wanted, "shmem-over")) MPI_Init(NULL, NULL);

    if (argc == 3) bad_input();
    CASE("explicit") leave();
    CASE("implicit") use_shmem();
    CASE("late") leave(), shmem_long_p(&global, 1, 0);
    CASE("again") shmem_finalize(), shmem_finalize(), shmem_init(), leave();
    CASE("mpi-outside") use_mpi(), leave(), use_mpi(), MPI_Finalize();
    CASE("shmem-inside-out") use_mpi(), leave(), use_mpi(), MPI_Finalize();
    CASE("mpi-first") use_mpi(), MPI_Finalize(), leave();
    CASE("shmem-outside") use_mpi(), MPI_Finalize(), use_shmem();
    CASE("mpi-over") leave();
    CASE("shmem-over") leave(), MPI_Init(NULL, NULL), use_mpi(), MPI_Finalize();
    CASE("profile") shmem_quiet(), shmem_barrier_all(), CHECK(quiets == 1);
    /* PE 0 only tests, while the others need it for a collective of MPI's. */
    CASE("shmem-testing") {
        MPI_Request request;
        int count = 1;
        MPI_Iallreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
        while (me == 0 && !shmem_long_test(&global, SHMEM_CMP_EQ, n - 1)) continue;
        MPI_Wait(&request, MPI_STATUS_IGNORE), CHECK(count == n);
        if (me) shmem_long_atomic_inc(&global, 0);
        MPI_Finalize();
    }
    CASE("exhausted") {
        long *kept = shmem_malloc(2 << 20);
        *kept = 5;
        CHECK(!shmem_malloc(2 << 20) && !shmem_calloc(SIZE_MAX / 2, 4) && !shmem_malloc(SIZE_MAX) && !shmem_realloc(kept, 4 << 20));
        CHECK(*kept == 5 && shmem_realloc(kept, 3250586) == kept);
    }
    CASE("fork") {
        int status;
        global = 1;
        pid_t child = fork();
        if (!child) usleep(20000), CHECK(global == 1 && shmem_my_pe() == me), global = 3, exit(0);
        global = 2;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
        shmem_barrier_all();
        CHECK(global == 2 && shmem_long_g(&global, (me + 1) % n) == 2);
    }
    /* PE 0 never calls the library, and adds to its counter by itself while the others do. */
    CASE("computing") {
        long added = 0;
        if (me == 0) {
            while (__atomic_load_n(&lock, __ATOMIC_ACQUIRE) < n - 1) __atomic_fetch_add(&global, 1, __ATOMIC_RELAXED), added++;
            CHECK(global == added + 5000 * (n - 1));
        } else {
            for (int i = 0; i < 5000; i++) shmem_long_atomic_inc(&global, 0);
            shmem_int_p(&quiets, 9, 0), shmem_fence(), CHECK(shmem_int_g(&quiets, 0) == 9);
            shmem_long_atomic_inc(&lock, 0);
        }
    }
    CASE("threads") {
        pthread_t threads[4];
        CHECK(provided == SHMEM_THREAD_MULTIPLE);
        for (size_t i = 0; i < 4; i++) pthread_create(&threads[i], NULL, work, (void *)i);
        for (size_t i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    }
    puts("ok");
}
