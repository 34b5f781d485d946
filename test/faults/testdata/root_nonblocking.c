// The roots of a nonblocking broadcast differ, and a blocking barrier follows.
//
// run: -n 2 {}
// status: 40
// > weft: rank ...: MPI_Barrier: ranks disagree on the root of MPI_Ibcast: rank 0 gives 0 and rank 1 gives 1 (nonblocking collective call 1 on ...
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Request request;
    MPI_Ibcast(&rank, 1, MPI_INT, rank, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
