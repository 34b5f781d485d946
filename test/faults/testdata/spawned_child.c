// A parent and its child each wait for the other, or the child leaves without a word.
//
// run: -n 1 {}
// status: 111
// > weft: rank 0 waits in MPI_Recv at {recv}
// > weft:   for a message from rank 0 of spawned job 2 with tag 1 on the communicator from MPI_Comm_spawn at {spawn}
// > weft: rank 0 of spawned job 2 waits in MPI_Recv at {recv}
// > weft:   for a message from rank 0 with tag 1 on MPI_COMM_PARENT
// > weft: cycle of 2 ranks: 0 -> 0 of spawned job 2 -> 0
//
// run: -n 1 {} leave
// status: 111
// > weft:   for a message from rank 0 of spawned job 2 (which has ended) with tag 1 on ...
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, size, x = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL)
        MPI_Comm_spawn(argv[0], argv + 1, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE); // @spawn
    else if (argc > 1)
        return MPI_Finalize();
    MPI_Recv(&x, 1, MPI_INT, 0, 1, other, MPI_STATUS_IGNORE); // @recv
    return MPI_Finalize();
}
