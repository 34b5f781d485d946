// One rank adds doubles, and the other longs.
//
// run: --check -n 2 {}
// status: 3
// > weft: rank ...: --check: datatypes do not match: rank ... sends 1 x MPI_... by MPI_Allreduce at {sum}, and rank ... combines that with 1 x MPI_... by MPI_Allreduce at {sum}
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long value = 1;
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, rank ? MPI_LONG : MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); // @sum
    return MPI_Finalize();
}
