// One partition of two is never marked as ready.
//
// run: -n 2 {}
// status: 111
// > weft: rank 0 waits in MPI_Wait at {wait}
// > weft:   for a partitioned transfer with rank 1 and tag 6 on MPI_COMM_WORLD
// > weft: cycle of 2 ranks: 0 -> 1 -> 0
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, size, x = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int data[2] = {x, x};
    MPI_Request request;
    if (rank == 0) MPI_Psend_init(data, 2, 1, MPI_INT, 1, 6, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else MPI_Precv_init(data, 2, 1, MPI_INT, 0, 6, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    if (rank == 0) MPI_Pready(0, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); // @wait
    return MPI_Finalize();
}
