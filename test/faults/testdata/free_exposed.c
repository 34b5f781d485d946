// Memory is freed while a window has it. By default it lasts until the window is freed.
//
// run: --check -n 1 {}
// status: 24
// > weft: ...MPI_Free_mem: the memory at 0x... is part of a window; free the window first, or detach the memory from it (MPI_ERR_BASE), at {call}
//
// run: -n 1 {}
// > kept, then reused
// only
#include <mpi.h>
#include <stdio.h>

int main(void) {
    char *memory, *during, *after;
    MPI_Win win;
    MPI_Init(0, 0);
    MPI_Alloc_mem(100000, MPI_INFO_NULL, &memory);
    MPI_Win_create(memory + 50, 10, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Free_mem(memory); // @call
    MPI_Alloc_mem(100000, MPI_INFO_NULL, &during);
    MPI_Win_free(&win);
    MPI_Alloc_mem(100000, MPI_INFO_NULL, &after);
    printf("%s, then %s\n", during == memory ? "reused" : "kept", after == memory ? "reused" : "kept");
    return MPI_Finalize();
}
