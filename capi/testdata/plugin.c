/* A library that starts MPI as it is loaded, and ends it as it is unloaded. */
#include <mpi.h>
#include <stdio.h>

__attribute__((constructor)) static void start(void) { MPI_Init(NULL, NULL); }

__attribute__((destructor)) static void end(void) {
    int one = 1, ranks = 0, size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    printf("%s\n", ranks == size && size > 1 ? "ok" : "wrong");
}
