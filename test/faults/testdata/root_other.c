// Each rank takes the other for the root, so no message is ever sent.
//
// run: -n 2 {}
// status: 40
// > weft: rank ...: ranks disagree on the root of MPI_Bcast: rank 0 gives 1 and rank 1 gives 0 (collective call 1 on MPI_COMM_WORLD; ...) (MPI_ERR_...)
// never: deadlock
//
// run: --mca transports tcp -n 2 {}
// status: 40
// > weft: rank ...: ranks disagree on the root of MPI_Bcast: rank 0 gives 1 and rank 1 gives 0 (collective call 1 on MPI_COMM_WORLD; ...) (MPI_ERR_...)
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Bcast(&rank, 1, MPI_INT, 1 - rank, MPI_COMM_WORLD);
    return MPI_Finalize();
}
