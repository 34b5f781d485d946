#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length, size;
    MPI_Init(NULL, NULL);
    MPI_Get_library_version(version, &length);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    puts(size == 2 && !strncmp(version, "Weft", 4) ? "ok" : version);
    return MPI_Finalize();
}
