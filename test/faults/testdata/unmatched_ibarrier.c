// A nonblocking collective does not match a blocking one.
//
// run: -n 3 {}
// status: 111
// > weft: rank 0 waits in MPI_Wait at {wait}
// > weft:   for ranks 1-2 to begin this collective on MPI_COMM_WORLD
// > weft: ranks 1-2 wait in MPI_Barrier at {barrier}
// > weft:   for rank 0 to begin this collective on MPI_COMM_WORLD
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, size, x = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == x) MPI_Ibarrier(MPI_COMM_WORLD, &request);
    else MPI_Barrier(MPI_COMM_WORLD); // @barrier
    MPI_Wait(&request, MPI_STATUS_IGNORE); // @wait
    return MPI_Finalize();
}
