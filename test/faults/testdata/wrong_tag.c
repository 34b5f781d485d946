// The message that is sent has another tag than the one that is awaited.
//
// run: -n 2 {}
// status: 111
// > weft: deadlock: no rank can ever go on
// > weft: rank 0 waits in MPI_Finalize at {finalize}
// > weft:   for rank 1 to begin this collective on MPI_COMM_WORLD
// > weft: rank 1 waits in MPI_Recv at {recv}
// > weft:   for a message from rank 0 with tag 7 on MPI_COMM_WORLD
// > weft:   near miss: it holds a message from rank 0 with tag 8 on MPI_COMM_WORLD
// > weft: cycle of 2 ranks: 0 -> 1 -> 0
// only
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, size, x = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 0) MPI_Send(&x, 1, MPI_INT, 1, 8, MPI_COMM_WORLD);
    if (rank == 1) MPI_Recv(&x, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // @recv
    return MPI_Finalize(); // @finalize
}
