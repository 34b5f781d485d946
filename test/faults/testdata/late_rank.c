// A correct program, in which all wait for a rank that sleeps, polls before it gives up, or
// is stopped in the middle of a wait whose message then comes.
//
// run: -n 3 --mca hang_report_after 0s {} sleep
// only
// run: -n 3 --mca hang_report_after 0s {} test
// only
// run: -n 3 --mca hang_report_after 0s {} frozen
// only
// run: -n 3 --mca hang_report_after 0s --mca btl self,tcp {} frozen
// only
#include <mpi.h>
#include <signal.h>
#include <unistd.h>

enum { LATE = 3 };

int main(int argc, char **argv) {
    int rank, x, done, pid = getpid();
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Bcast(&pid, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (argv[1][0] == 's' && rank == 0) sleep(LATE);
    if (argv[1][0] == 't' && rank == 0) {
        MPI_Irecv(&x, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        for (double end = MPI_Wtime() + LATE; MPI_Wtime() < end; usleep(100)) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        MPI_Cancel(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    if (argv[1][0] == 'f' && rank == 1) {
        usleep(700000);
        kill(pid, SIGSTOP);
        if (!fork()) sleep(LATE), _exit(kill(pid, SIGCONT));
    }
    MPI_Allreduce(&rank, &x, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return MPI_Finalize();
}
