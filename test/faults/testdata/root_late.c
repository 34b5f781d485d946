// One rank of eight loses count of the root, deep in a loop.
//
// run: --oversubscribe -n 8 {}
// status: 40
// > weft: rank ...: ranks disagree on the root of MPI_Bcast: ...rank 5 gives 5 ...(collective call 701 on MPI_COMM_WORLD...) (MPI_ERR_...)
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double pivot = 0;
    for (int step = 0; step < 1000; step++) MPI_Bcast(&pivot, 1, MPI_DOUBLE, (step + (step == 700 && rank == 5)) % 8, MPI_COMM_WORLD);
    return MPI_Finalize();
}
