// Two receives in flight share an element.
//
// run: --check -n 2 {}
// status: 1
// > weft: rank ...: --check: buffers overlap: the receive buffer of MPI_Irecv at {second} has 4 bytes in common with the receive buffer of MPI_Irecv at {first}, which is still in flight
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int row[7];
    MPI_Request requests[2];
    MPI_Irecv(row, 4, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, requests); // @first
    MPI_Irecv(row + 3, 4, MPI_INT, 1 - rank, 1, MPI_COMM_WORLD, requests + 1); // @second
    for (int tag = 0; tag < 2; tag++) MPI_Send((int[4]){0}, 4, MPI_INT, 1 - rank, tag, MPI_COMM_WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    return MPI_Finalize();
}
