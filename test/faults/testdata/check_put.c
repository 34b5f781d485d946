// One variable is the origin of two puts in an epoch.
//
// run: --check -n 2 {}
// status: 1
// > weft: rank ...: --check: a buffer was modified in flight: the origin buffer of MPI_Put at {put} changed before MPI_Win_fence at {fence} completed it
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int *cells;
    MPI_Win win;
    MPI_Win_allocate(2 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < 2; i++) MPI_Put(&i, 1, MPI_INT, 1 - rank, i, 1, MPI_INT, win); // @put
    MPI_Win_fence(0, win); // @fence
    MPI_Win_free(&win);
    return MPI_Finalize();
}
