// One rank reduces while the other is at a barrier.
//
// run: -n 2 {}
// status: 40
// > weft: rank ...: ranks disagree on which collective to call: rank 0 calls MPI_Allreduce and rank 1 calls MPI_Barrier (collective call 1 on MPI_COMM_WORLD; rank 0 at {sum}, rank 1 at {barrier}) (MPI_ERR_...)
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) MPI_Allreduce(MPI_IN_PLACE, &rank, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // @sum
    MPI_Barrier(MPI_COMM_WORLD); // @barrier
    return MPI_Finalize();
}
