// The operators of a persistent reduction differ, and the ranks only ever test it.
//
// run: -n 2 {}
// status: 40
// > weft: rank ...: ranks disagree on the operator of MPI_Allreduce_init: rank 0 gives MPI_MIN and rank 1 gives MPI_PROD (...) (MPI_ERR_...)
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Request request;
    MPI_Allreduce_init(MPI_IN_PLACE, &rank, 1, MPI_INT, rank ? MPI_PROD : MPI_MIN, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
