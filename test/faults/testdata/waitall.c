// Of three requests, one completes and two cannot.
//
// run: -n 2 {}
// status: 111
// > weft: rank 0 waits in MPI_Waitany at {any}
// > weft:   for a message from rank 1 with tag 2 on MPI_COMM_WORLD
// > weft:   or for a send of 4 bytes to rank 1 with tag 3 on MPI_COMM_WORLD
// > weft: rank 1 waits in MPI_Waitall at {all}
// > weft:   for a message from rank 0 with tag 2 on MPI_COMM_WORLD
// > weft:   near miss: it holds a message from rank 0 with tag 3 on MPI_COMM_WORLD
// never: buffer
// never: tag 1
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, size, x = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int in[2];
    MPI_Request requests[3];
    MPI_Irecv(&in[0], 1, MPI_INT, 1 - rank, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(&in[1], 1, MPI_INT, 1 - rank, 2, MPI_COMM_WORLD, &requests[1]);
    MPI_Issend(&x, 1, MPI_INT, 1 - rank, 3, MPI_COMM_WORLD, &requests[2]);
    MPI_Send(&x, 1, MPI_INT, 1 - rank, 1, MPI_COMM_WORLD);
    while (rank == 0) MPI_Waitany(3, requests, &size, MPI_STATUS_IGNORE); // @any
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE); // @all
    return MPI_Finalize();
}
