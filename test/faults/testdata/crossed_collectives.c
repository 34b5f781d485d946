// Two ranks take two communicators in opposite orders.
//
// run: -n 2 {}
// status: 111
// > weft: rank 0 waits in MPI_Allreduce at {sum}
// > weft:   for rank 1 to begin this collective on MPI_COMM_WORLD
// > weft: rank 1 waits in MPI_Barrier at {barrier}
// > weft:   for rank 0 to begin this collective on the communicator from MPI_Comm_split at {split}
// > weft: cycle of 2 ranks: 0 -> 1 -> 0
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, size, x = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm row;
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &row); // @split
    if (rank == 1) MPI_Barrier(row); // @barrier
    MPI_Allreduce(MPI_IN_PLACE, &x, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // @sum
    if (rank == 0) MPI_Barrier(row);
    return MPI_Finalize();
}
