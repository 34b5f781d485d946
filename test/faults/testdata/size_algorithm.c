// The counts are so different that the ranks choose different algorithms.
//
// run: -n 4 {}
// > stopped
// only
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    static double values[100000];
    char text[MPI_MAX_ERROR_STRING];
    int length, named;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Error_string(MPI_Allreduce(MPI_IN_PLACE, values, rank ? 1 : 100000, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD), text, &length);
    named = strstr(text, "the size of MPI_Allreduce: rank 0 gives 800000 bytes and rank ") && strstr(text, " gives 8 bytes");
    // Every rank has had the error, and the communicator still works.
    MPI_Allreduce(MPI_IN_PLACE, &named, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    if (rank == 0) puts(named ? "stopped" : text);
    return MPI_Finalize();
}
