// Two ranks take two locks in opposite orders.
//
// run: -n 2 {}
// status: 111
// > weft: rank 0 waits in MPI_Win_lock at {lock}
// > weft:   for the lock on rank 1 of the window from MPI_Win_allocate at {window}
// > weft:   which is held by rank 1
// > weft: rank 1 waits in MPI_Win_lock at {lock}
// > weft: cycle of 2 ranks: 0 -> 1 -> 0
//
// run: -n 2 --mca btl self,tcp {}
// status: 111
// > weft: cycle of 2 ranks: 0 -> 1 -> 0
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, size, x = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int *part;
    MPI_Win window;
    MPI_Win_allocate(sizeof x, sizeof x, MPI_INFO_NULL, MPI_COMM_WORLD, &part, &window); // @window
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1 - rank, 0, window); // @lock
    return MPI_Finalize();
}
