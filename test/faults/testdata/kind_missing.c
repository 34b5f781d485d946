// Only the root calls a broadcast.
//
// run: -n 2 {}
// status: 40
// > weft: rank ...: ranks disagree on which collective to call: rank 0 calls MPI_Bcast and rank 1 finalizes (collective call 1 on MPI_COMM_WORLD; rank 0 at {bcast}) (MPI_ERR_...)
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) MPI_Bcast(&rank, 1, MPI_INT, 0, MPI_COMM_WORLD); // @bcast
    return MPI_Finalize();
}
