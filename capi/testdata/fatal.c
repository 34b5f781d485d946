/* Ways in which the last rank ends a job while the others wait for it. */
#include "check.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>

static void others_wait(void) {
    if (rank != size - 1) MPI_Recv(NULL, 0, MPI_INT, size - 1, 99, WORLD, MPI_STATUS_IGNORE);
}

CASE(bad_rank) {
    others_wait();
    printf("unfinished line");
    MPI_Send(&rank, 1, MPI_INT, 7, 0, WORLD);
}

CASE(aborts) { others_wait(), MPI_Abort(WORLD, 42); }
CASE(exits) { others_wait(), exit(0); }
CASE(crashes) { others_wait(), *(volatile int *)(uintptr_t)(rank - size + 1) = 0; }

static void *unmapped(void) { return mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

CASE(wild_buffer) { others_wait(), MPI_Pack_external("external32", unmapped(), 1, MPI_INT, &next, 4, &(MPI_Aint){0}); }
CASE(wild_send) { others_wait(), MPI_Send(unmapped(), 1, MPI_INT, 0, 0, WORLD); }

static void abort_now(int number) { MPI_Abort(WORLD, number); }
static void call_mpi(int number) { (void)number, MPI_Comm_dup(MPI_COMM_SELF, &(MPI_Comm){0}); }

static void wait_for_alarm(void (*handler)(int)) {
    others_wait();
    signal(SIGALRM, handler);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100000}, NULL);
    MPI_Probe(0, 0, WORLD, MPI_STATUS_IGNORE);
}

CASE(aborts_in_handler) { wait_for_alarm(abort_now); }
CASE(calls_in_handler) { wait_for_alarm(call_mpi); }

BARE_CASE(before_init) { MPI_Barrier(WORLD); }

BARE_CASE(after_finalize) {
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Finalize();
    if (rank == size - 1) MPI_Comm_rank(WORLD, &rank);
}

BARE_CASE(bad_setting) {
    setenv("WEFT_EAGER_LIMIT", "plenty", 1);
    MPI_Init(NULL, NULL);
}
