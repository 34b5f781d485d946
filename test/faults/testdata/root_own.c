// Each rank takes itself for the root, so nobody waits.
//
// run: -n 2 {}
// status: 40
// > weft: rank ...: ranks disagree on the root of MPI_Bcast: rank 0 gives 0 and rank 1 gives 1 (collective call 1 on MPI_COMM_WORLD; rank 0 at {bcast}, rank 1 at {bcast}) (MPI_ERR_...)
// never: passed
//
// run: --mca transports tcp -n 2 {}
// status: 40
// > weft: rank ...: ranks disagree on the root of MPI_Bcast: rank 0 gives 0 and rank 1 gives 1 (collective call 1 on MPI_COMM_WORLD; rank 0 at {bcast}, rank 1 at {bcast}) (MPI_ERR_...)
//
// run: --mca check_collectives false -n 2 {}
// > passed
#include <mpi.h>
#include <stdio.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Bcast(&rank, 1, MPI_INT, rank, MPI_COMM_WORLD); // @bcast
    MPI_Barrier(MPI_COMM_WORLD);
    puts("passed");
    return MPI_Finalize();
}
