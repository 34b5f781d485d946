/* Prints "ok" only as one of several ranks on Weft. With an argument it spawns that program first. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int hello(int argc, char **argv) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int size, sum = 1, length;
    MPI_Comm other;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Get_library_version(version, &length);
    MPI_Comm_get_parent(&other);
    if (argc > 1) MPI_Comm_spawn(argv[1], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
    if (other != MPI_COMM_NULL) MPI_Comm_disconnect(&other);
    puts(size > 1 && sum == size && !strncmp(version, "Weft", 4) ? "ok" : version);
    return MPI_Finalize();
}
