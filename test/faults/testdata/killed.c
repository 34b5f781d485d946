// A rank is killed from outside, which no handler sees. Its trail is still there.
//
// run: -n 2 {}
// status: 137
// > weft: rank 1 (killed) was killed by SIGKILL (killed)
// > weft:   process ... on ...
// > weft:   last calls, latest first:
// > weft:     MPI_Iprobe at {poll}, at least 64 times
// > weft: 1 other rank was stopped
// only
#include <mpi.h>
#include <signal.h>

int main(void) {
    int rank, found;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 100; i++) MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE); // @poll
    if (rank == 1) raise(SIGKILL);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
