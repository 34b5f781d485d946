// A send buffer is reused before the wait.
//
// run: --check -n 2 {}
// status: 1
// > weft: rank ...: --check: a buffer was modified in flight: the send buffer of MPI_Isend at {send} changed before MPI_Wait at {wait} completed it
//
// run: -n 2 {}
// only
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int value = 1;
    MPI_Request request;
    if (rank == 1) return MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) || MPI_Finalize();
    MPI_Isend(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request); // @send
    value++;
    MPI_Wait(&request, MPI_STATUS_IGNORE); // @wait
    return MPI_Finalize();
}
