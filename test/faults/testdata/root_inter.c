// Two ranks of one group both give MPI_ROOT.
//
// run: -n 4 {}
// status: 40
// > weft: rank ...: ranks disagree on the root of MPI_Bcast: ...rank 1 [1 of one group] gives MPI_ROOT ...(collective call 1 on an intercommunicator of 2 and 2 ranks; ...) (MPI_ERR_...)
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm half, inter;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank < 2 ? 2 : 0, 0, &inter);
    MPI_Bcast(&rank, 1, MPI_INT, rank < 2 ? MPI_ROOT : 0, inter);
    return MPI_Finalize();
}
