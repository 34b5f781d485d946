// A receive buffer is cleared after its receive was posted.
//
// run: --check -n 2 {}
// status: 1
// > weft: rank ...: --check: a buffer was modified in flight: the receive buffer of MPI_Irecv at {receive} changed before MPI_Waitall at {wait} completed it
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int value = 1;
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request); // @receive
    value = 0;
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    MPI_Waitall(1, &request, MPI_STATUSES_IGNORE); // @wait
    return MPI_Finalize();
}
