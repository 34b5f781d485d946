// One rank splits a communicator that the other duplicates.
//
// run: -n 2 {}
// status: 40
// > weft: rank ...: ranks disagree on which collective to call: rank 0 calls MPI_Comm_dup and rank 1 calls MPI_Comm_split (...) (MPI_ERR_...)
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm made;
    if (rank == 0) MPI_Comm_dup(MPI_COMM_WORLD, &made);
    else MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &made);
    return MPI_Finalize();
}
