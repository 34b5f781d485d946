// Memory is freed while a window has it.
//
// run: -n 1 {}
// status: 24
// > weft: ...MPI_Free_mem: the memory at 0x... is part of a window; free the window first, or detach the memory from it (MPI_ERR_BASE)
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char *memory;
    MPI_Win win;
    MPI_Alloc_mem(100, MPI_INFO_NULL, &memory);
    MPI_Win_create(memory + 50, 10, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Free_mem(memory);
    return MPI_Finalize();
}
