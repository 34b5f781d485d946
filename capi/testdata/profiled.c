/* A profiler replaces MPI_ functions, and sees the program's calls and no others. */
#include "check.h"

static int sends, barriers;

int MPI_Send(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm) {
    sends++;
    return PMPI_Send(buf, count, type, dest, tag, comm);
}

int MPI_Barrier(MPI_Comm comm) {
    barriers++;
    return PMPI_Barrier(comm);
}

BARE_CASE(counted) {
    int got;
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Send(&rank, 1, MPI_INT, next, 0, WORLD);
    MPI_Recv(&got, 1, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Bcast(&size, 1, MPI_INT, 0, WORLD);
    MPI_Barrier(WORLD);
    MPI_Finalize();
    CHECK(got == previous && sends == 1 && barriers == 1);
}
