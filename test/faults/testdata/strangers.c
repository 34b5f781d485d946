// A server, or given its port a client. Once they are connected, each waits for the other.
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm other;
    MPI_Init(&argc, &argv);
    if (argc > 1) MPI_Comm_connect(argv[1], MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other);
    else {
        MPI_Open_port(MPI_INFO_NULL, port);
        printf("port %s\n", port);
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other);
    }
    MPI_Recv(port, 1, MPI_CHAR, 0, 2, other, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
