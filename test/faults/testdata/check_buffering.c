// Both ranks send before they receive, which works only while the messages are small.
//
// run: --check -n 2 {}
// status: 111
// > ...--check buffers no message: a program that runs without it depends on buffering, which MPI does not promise
//
// run: -n 2 {}
// only
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int theirs;
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    MPI_Recv(&theirs, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
