// The root broadcasts less than the other rank expects.
//
// run: -n 2 {}
// status: 40
// > weft: rank ...: ranks disagree on the size of MPI_Bcast: rank 0 gives 16 bytes and rank 1 gives 32 bytes (...) (MPI_ERR_...)
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int values[8] = {0};
    MPI_Bcast(values, rank ? 8 : 4, MPI_INT, 0, MPI_COMM_WORLD);
    return MPI_Finalize();
}
