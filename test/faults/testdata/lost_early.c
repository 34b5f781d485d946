// A rank is lost that nobody needs.
//
// run: --survive -n 2 {}
// > weft: rank 1 (lost_early) was killed by SIGKILL (killed); the job goes on
#include <mpi.h>
#include <signal.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1) raise(SIGKILL);
    return MPI_Finalize();
}
