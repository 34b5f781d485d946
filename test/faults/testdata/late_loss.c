// A correct test of resilience: the ranks wait until one is ended by its alarm, its thread or its child.
//
// run: -n 2 --survive --mca hang_report_after 0s {} alarm
// until: runs on
// status: 143
// > weft: the job runs on, since rank 1 has a timer whose signal could end it
// run: -n 2 --survive --mca hang_report_after 0s {} thread
// until: runs on
// status: 143
// > weft: the job runs on, since rank 1 has another thread that could still act
// run: -n 2 --survive --mca hang_report_after 0s {} child
// until: runs on
// status: 143
// > weft: the job runs on, since rank 1 has a child process that could end it
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { LATE = 1000 };
static pid_t victim;

static void *end_late(void *unused) {
    sleep(LATE);
    kill(victim, SIGKILL);
    return unused;
}

int main(int argc, char **argv) {
    int rank, how = argv[1][0];
    pthread_t thread;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    victim = getpid();
    if (rank == 1 && how == 'a') alarm(LATE);
    if (rank == 1 && how == 't') pthread_create(&thread, 0, end_late, 0);
    if (rank == 1 && how == 'c' && !fork()) prctl(PR_SET_PDEATHSIG, SIGKILL), end_late(0), _exit(0);
    MPI_Recv(0, 0, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
