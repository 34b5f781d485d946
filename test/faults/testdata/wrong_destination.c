// A message goes to the wrong rank, and its sender leaves the rest waiting.
//
// run: -n 3 {}
// status: 111
// > weft: ranks 0,2 wait in MPI_Barrier at {barrier}
// > weft:   for rank 1 to begin this collective on MPI_COMM_WORLD
// > weft: rank 1 waits in MPI_Recv at {recv}
// > weft:   for a message from rank 0 with tag 5 on MPI_COMM_WORLD
// > weft:   near miss: such a message has gone to rank 2
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, size, x = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 0) MPI_Send(&x, 1, MPI_INT, 2, 5, MPI_COMM_WORLD);
    if (rank == 1) MPI_Recv(&x, 1, MPI_INT, 0, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // @recv
    MPI_Barrier(MPI_COMM_WORLD); // @barrier
    return MPI_Finalize();
}
