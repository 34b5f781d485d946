// Ranks disagree on a window, and on a communicator that has a name.
//
// run: -n 2 {} window
// status: 40
// > weft: rank ...: rank 0 frees the window and rank 1 calls MPI_Win_fence (a call on the window from MPI_Win_create at {create}...
//
// run: -n 2 {} named
// status: 40
// > weft: rank ...: rank 0 gives 1 and rank 1 gives 0 (collective call 1 on the communicator "halo"; ...
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, x = 0;
    MPI_Win window;
    MPI_Comm halo;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argv[1][0] == 'w') {
        MPI_Win_create(&x, sizeof x, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window); // @create
        if (rank == 1) MPI_Win_fence(0, window);
        MPI_Win_free(&window);
    } else {
        MPI_Comm_dup(MPI_COMM_WORLD, &halo);
        MPI_Comm_set_name(halo, "halo");
        MPI_Bcast(&x, 1, MPI_INT, 1 - rank, halo);
    }
    return MPI_Finalize();
}
