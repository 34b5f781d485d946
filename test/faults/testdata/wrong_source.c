// A probe names the wrong sender.
//
// run: -n 3 {}
// status: 111
// > weft: rank 0 waits in MPI_Probe at {probe}
// > weft:   for a message from rank 1 with any tag on MPI_COMM_WORLD
// > weft:   near miss: it holds a message from rank 2 with tag 4 on MPI_COMM_WORLD
// > weft: ranks 1-2 wait in MPI_Finalize at {finalize}
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, size, x = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 2) MPI_Send(&x, 1, MPI_INT, 0, 4, MPI_COMM_WORLD);
    if (rank == 0) MPI_Probe(1, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // @probe
    return MPI_Finalize(); // @finalize
}
