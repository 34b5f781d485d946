// One rank of many has the wrong tag.
//
// run: -n 256 {}
// status: 111
// > weft: deadlock: no rank can ever go on
// > weft: ranks 0-77,79-255 wait in MPI_Allreduce at {sum}
// > weft:   for rank 78 to begin this collective on MPI_COMM_WORLD
// > weft: rank 78 waits in MPI_Sendrecv_replace at {shift}
// > weft:   for a message from rank 77 with tag 1 on MPI_COMM_WORLD
// > weft:   near miss: it holds a message from rank 77 with tag 2 on MPI_COMM_WORLD
// > weft: cycle of 2 ranks: 78 -> 77 -> 78
// only
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, size, x = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Sendrecv_replace(&x, 1, MPI_INT, (rank + 1) % size, rank == 77 ? 2 : 1, (rank + size - 1) % size, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // @shift
    MPI_Allreduce(MPI_IN_PLACE, &x, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // @sum
    return MPI_Finalize();
}
