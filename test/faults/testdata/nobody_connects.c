// A server waits for a client, which could come from anywhere at any time.
//
// run: -n 2 --mca hang_report_after 1s {}
// until: runs on
// status: 143
// > weft: all ranks have been waiting for 1s, which may be a deadlock
// > weft: rank 0 waits in MPI_Comm_accept at {accept}
// > weft:   for the other side
// > weft: the job runs on, since rank 0 waits for a process that may be outside the job
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, size, x = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm client;
    if (rank == 0) MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Comm_accept(port, MPI_INFO_NULL, x, MPI_COMM_WORLD, &client); // @accept
    return MPI_Finalize();
}
