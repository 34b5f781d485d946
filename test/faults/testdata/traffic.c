// A correct program whose traffic is known to the byte, for the profile's tests.
//
// run: -n 3 {}
// only
#include <mpi.h>
#include <shmem.h>
#include <signal.h>

static char data[1 << 20], symmetric[64];

int main(int argc, char **argv) {
    int rank;
    char *base;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    shmem_init();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(sizeof data, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < 5; i++) {
        if (rank == 0) MPI_Send(data, 1000000, MPI_BYTE, 1, 0, MPI_COMM_WORLD); // @send
        if (rank == 1) MPI_Recv(data, 1000000, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // @recv
    }
    if (rank == 1) MPI_Put(data, 300000, MPI_BYTE, 2, 0, 300000, MPI_BYTE, win); // @put
    if (rank == 0) MPI_Get(data, 700000, MPI_BYTE, 2, 300000, 700000, MPI_BYTE, win); // @get
    MPI_Win_fence(0, win);
    for (int i = 0; i < 40000; i++)
        if (rank == 2) shmem_char_p(symmetric, 1, 1); // @p
    shmem_barrier_all();
    if (argc > 1 && rank == 2) raise(SIGKILL);
    MPI_Barrier(MPI_COMM_WORLD); // @last
    MPI_Win_free(&win);
    shmem_finalize();
    return MPI_Finalize();
}
