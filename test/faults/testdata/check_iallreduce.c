// The input of a nonblocking reduction is changed before the wait.
//
// run: --check -n 2 {}
// status: 1
// > weft: rank ...: --check: a buffer was modified in flight: the send buffer of MPI_Iallreduce at {sum} changed before MPI_Wait at ... completed it
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int sum;
    MPI_Request request;
    MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request); // @sum
    rank++;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
