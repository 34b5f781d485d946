// A message is sent on a duplicate, and awaited on a communicator that has a name.
//
// run: -n 2 {}
// status: 111
// > weft: rank 1 waits in MPI_Recv at {recv}
// > weft:   for a message from any rank with tag 3 on the communicator "halo"
// > weft:   near miss: it holds a message from rank 0 with tag 3 on the communicator from MPI_Comm_dup at {dup}
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, size, x = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm copy, halo;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy); // @dup
    MPI_Comm_dup(MPI_COMM_WORLD, &halo);
    MPI_Comm_set_name(halo, "halo");
    if (rank == 0) MPI_Send(&x, 1, MPI_INT, 1, 3, copy);
    if (rank == 1) MPI_Recv(&x, 1, MPI_INT, MPI_ANY_SOURCE, 3, halo, MPI_STATUS_IGNORE); // @recv
    return MPI_Finalize();
}
