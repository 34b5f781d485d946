/* shmem_global_exit, whatever the others are doing. The arguments are a case, a status and a folder. */
#include "check.h"

#include <pthread.h>
#include <unistd.h>

static const char *wanted = "";
static FILE *file;
static int status;
static long never;

#define CASE(name) if (!strcmp(wanted, name))

static void handler(void) {
    CASE("from-handler") shmem_global_exit(status);
    fputs(" handled", file);
    CASE("handler-waits") shmem_long_wait_until(&never, SHMEM_CMP_NE, 0);
    shmem_barrier_all(), shmem_finalize();
}

static void *reader(void *unused) {
    flockfile(stdin);
    shmem_long_atomic_inc(&never, 0);
    for (;;) pause();
    return unused;
}

/* It needs no return statement. */
static int leave(void) { shmem_global_exit(status); }

int main(int argc, char **argv) {
    char name[4096];
    int provided;
    pthread_t thread;
    wanted = argv[1], status = atoi(argv[2]);
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    int me = shmem_my_pe(), n = shmem_n_pes();
    snprintf(name, sizeof name, "%s/%d", argv[3], me);
    fputs("written", file = fopen(name, "w"));
    CASE("reading") {
        pthread_create(&thread, NULL, reader, NULL);
        if (me == 0) shmem_long_wait_until(&never, SHMEM_CMP_EQ, n);
    }
    shmem_barrier_all();
    CASE("all") leave();
    if (me == n - 1) {
        atexit(handler);
        CASE("from-handler") return 0;
        leave();
    }
    if (me % 3 == 0) shmem_barrier_all(), abort();
    if (me % 3 == 1) pause();
    for (;;) continue;
}
