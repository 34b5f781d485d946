// One rank asks for the maximum, where the others add.
//
// run: -n 3 {}
// status: 40
// > weft: rank ...: ranks disagree on the operator of MPI_Allreduce: rank ... gives MPI_SUM and rank 2 gives MPI_MAX (collective call 1 on MPI_COMM_WORLD; ...) (MPI_ERR_...)
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(MPI_IN_PLACE, &rank, 1, MPI_INT, rank == 2 ? MPI_MAX : MPI_SUM, MPI_COMM_WORLD);
    return MPI_Finalize();
}
