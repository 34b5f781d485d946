// Each rank sends more than is buffered before it receives.
//
// run: -n 2 {}
// status: 111
// > weft: deadlock: no rank can ever go on
// > weft: rank 0 waits in MPI_Send at {send}
// > weft:   for a send of 4194304 bytes to rank 1 with tag 0 on MPI_COMM_WORLD
// > weft: rank 1 waits in MPI_Send at {send}
// > weft:   for a send of 4194304 bytes to rank 0 with tag 0 on MPI_COMM_WORLD
// > weft: cycle of 2 ranks: 0 -> 1 -> 0
// > weft: a send may wait until its message is received: MPI does not promise to buffer it
// only
//
// run: -n 2 --mca btl self,tcp {}
// status: 111
// > weft: cycle of 2 ranks: 0 -> 1 -> 0
#include <mpi.h>

static int out[1 << 20], in[1 << 20];

int main(int argc, char **argv) {
    int rank, size, x = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Send(out, 1 << 20, MPI_INT, 1 - rank, x, MPI_COMM_WORLD); // @send
    MPI_Recv(in, 1 << 20, MPI_INT, 1 - rank, x, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
