// A correct program, whose PEs wait for a plain store by another thread, or by a child.
//
// run: -n 2 {} thread
// only
// run: -n 2 {} child
// only
#include <pthread.h>
#include <shmem.h>
#include <unistd.h>

static void *store_late(void *flag) {
    sleep(3);
    __atomic_store_n((long *)flag, 1, __ATOMIC_RELEASE);
    return 0;
}

int main(int argc, char **argv) {
    pthread_t thread;
    shmem_init();
    long *flag = shmem_calloc(1, sizeof *flag);
    if (argv[1][0] == 't') pthread_create(&thread, 0, store_late, flag);
    else if (!fork()) store_late(flag), _exit(0);
    shmem_long_wait_until(flag, SHMEM_CMP_EQ, 1);
    shmem_finalize();
}
