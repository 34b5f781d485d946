#include <mpi.h>
#include <stdio.h>

int MPI_Finalize(void) {
    puts("ok");
    return PMPI_Finalize();
}
