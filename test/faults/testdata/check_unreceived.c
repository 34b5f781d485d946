// Nobody receives a message.
//
// run: --check -n 2 {}
// status: 16
// > weft: rank ...: --check: a message was never received: rank 1 finalizes without the 1 x MPI_INT with tag 7 that rank 0 sends by MPI_Send at {send}
//
// run: --mca transports tcp --check -n 2 {}
// status: 16
// > weft: rank ...: --check: a message was never received: rank 1 finalizes without the 1 x MPI_INT with tag 7 that rank 0 sends by MPI_Send at {send}
//
// run: -n 2 {}
// only
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) MPI_Send(&rank, 1, MPI_INT, 1, 7, MPI_COMM_WORLD); // @send
    return MPI_Finalize();
}
