// The roots differ on a communicator that is freed without ever synchronising.
//
// run: -n 4 {}
// status: 40
// > weft: rank ...: ranks disagree on the root of MPI_Gather: rank 1 [0 of the communicator] gives 1 and rank 3 [1 of the communicator] gives 0 (collective call 1 on a communicator of 2 ranks; ...) (MPI_ERR_...)
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm half;
    int all[2];
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
    MPI_Gather(&rank, 1, MPI_INT, all, 1, MPI_INT, rank == 1, half);
    MPI_Comm_free(&half);
    return MPI_Finalize();
}
