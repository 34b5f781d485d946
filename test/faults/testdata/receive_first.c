// Each rank receives before it sends.
//
// run: -n 2 {}
// status: 111
// > weft: deadlock: no rank can ever go on
// > weft: rank 0 waits in MPI_Recv at {recv}
// > weft:   for a message from rank 1 with tag 7 on MPI_COMM_WORLD
// > weft: rank 1 waits in MPI_Recv at {recv}
// > weft:   for a message from rank 0 with tag 7 on MPI_COMM_WORLD
// > weft: cycle of 2 ranks: 0 -> 1 -> 0
// only
//
// run: -n 8 --mca btl self,tcp {}
// status: 111
// > weft: each rank r of 0-7 waits in MPI_Recv at {recv}
// > weft:   for a message from rank r+1 with tag 7 on MPI_COMM_WORLD
//
// run: -n 1 --mca async_progress false {}
// status: 111
// > weft: cycle of 1 rank: 0 -> 0
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, size, x = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Recv(&x, 1, MPI_INT, (rank + 1) % size, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // @recv
    MPI_Send(&x, 1, MPI_INT, (rank + size - 1) % size, 7, MPI_COMM_WORLD);
    return MPI_Finalize();
}
