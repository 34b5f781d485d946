// An origin starts an epoch on a target that goes to a fence instead.
//
// run: -n 2 {}
// status: 111
// > weft: rank 0 waits in MPI_Win_start at {start}
// > weft:   for rank 1 to post on the window from MPI_Win_create at {window}
// > weft: rank 1 waits in MPI_Win_fence at {fence}
// > weft:   for rank 0 to begin this collective on the window from MPI_Win_create at {window}
// > weft: cycle of 2 ranks: 0 -> 1 -> 0
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, size, x = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win window;
    MPI_Group all, target;
    MPI_Win_create(&x, sizeof x, sizeof x, MPI_INFO_NULL, MPI_COMM_WORLD, &window); // @window
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_incl(all, 1, (int[]){1}, &target);
    if (rank == 0) MPI_Win_start(target, 0, window); // @start
    MPI_Win_fence(0, window); // @fence
    return MPI_Finalize();
}
