// One rank returns early, while the other waits for it.
//
// run: -n 2 {}
// status: 1
// > weft: rank 1 (unfinalized) exited with status 0 without finalizing
// never: deadlock
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1) return 0;
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
