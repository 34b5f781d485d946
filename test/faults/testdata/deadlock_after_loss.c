// The ranks that survive a loss shrink their communicator, and then wait for each other.
//
// run: -n 3 --survive {}
// status: 111
// > weft: deadlock: no rank can ever go on
// > weft: rank 0 waits in MPI_Recv at {recv}
// > weft:   for a message from rank 2 with tag 0 on the communicator from MPIX_Comm_shrink at {shrink}
// > weft: cycle of 2 ranks: 0 -> 2 -> 0
//
// run: -n 3 --survive --mca btl self,tcp {}
// status: 111
// > weft: cycle of 2 ranks: 0 -> 2 -> 0
#include <mpi.h>
#include <signal.h>

int main(void) {
    int rank;
    MPI_Comm rest;
    MPI_Init(0, 0);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) raise(SIGKILL);
    MPI_Recv(0, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPIX_Comm_shrink(MPI_COMM_WORLD, &rest); // @shrink
    MPI_Recv(0, 0, MPI_INT, rank == 0, 0, rest, MPI_STATUS_IGNORE); // @recv
    return MPI_Finalize();
}
