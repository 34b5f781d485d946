// A send's buffer has been unmapped, so the fault is inside the library, on either of its paths.
//
// run: -n 2 {}
// status: 139
// > weft:   process ...: ...address 0x...; that was inside MPI_Send, so check the buffers and counts of that call and of pending ones
// > weft:   stack:
// > weft:     MPI_Send
// > weft:     pass ({send})
// > weft:     main ({pass})
// > weft:     MPI_Send at {send}
//
// run: -n 2 --mca fast_calls false {}
// status: 1
// > weft: rank 0 (unmapped) aborted the job with code 1: MPI_Send: no memory at address 0x...
// > weft:     MPI_Send
// > weft:     pass ({send})
// > weft:     main ({pass})
#include <mpi.h>
#include <sys/mman.h>

static void pass(int rank, int *data) {
    if (rank == 0) MPI_Send(data, 4, MPI_INT, 1, 0, MPI_COMM_WORLD); // @send
    else MPI_Recv(data, 4, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(void) {
    int rank, *data = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) munmap(data, 4096);
    pass(rank, data); // @pass
    return MPI_Finalize();
}
