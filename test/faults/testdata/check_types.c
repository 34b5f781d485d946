// Integers are received as floats.
//
// run: --check -n 2 {}
// status: 3
// > weft: rank ...: --check: datatypes do not match: rank 0 sends 2 x MPI_INT by MPI_Send at {send}, and rank 1 receives 2 x MPI_FLOAT by MPI_Recv at {receive}
//
// run: --mca transports tcp --check -n 2 {}
// status: 3
// > weft: rank ...: --check: datatypes do not match: rank 0 sends 2 x MPI_INT by MPI_Send at {send}, and rank 1 receives 2 x MPI_FLOAT by MPI_Recv at {receive}
//
// run: -n 2 {}
// only
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int numbers[2] = {1, 2};
    if (rank == 0) MPI_Send(numbers, 2, MPI_INT, 1, 0, MPI_COMM_WORLD); // @send
    else MPI_Recv(numbers, 2, MPI_FLOAT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // @receive
    return MPI_Finalize();
}
