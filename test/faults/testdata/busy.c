// Rank 0 computes for ever, with a receive under way. The rest wait for it.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static void compute(void) {
    for (volatile unsigned n = 0;; n++) continue; // @loop
}

int main(void) {
    int rank, x;
    MPI_Request request;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        MPI_Irecv(&x, 1, MPI_INT, 2, 9, MPI_COMM_WORLD, &request);
        printf("computing as %d\n", getpid());
        compute(); // @compute
    }
    MPI_Barrier(MPI_COMM_WORLD); // @barrier
    return MPI_Finalize();
}
