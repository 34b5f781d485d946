// One of most things is never freed.
//
// run: --check -n 2 {}
// > weft: --check: each of ranks 0-1 never freed 1 communicator from MPI_Comm_dup at {dup}
// > weft: --check: each of ranks 0-1 never freed 3 datatypes from MPI_Type_contiguous at {type}
// > weft: --check: rank 1 never freed 1 group from MPI_Comm_group at {group}
// > weft: --check: each of ranks 0-1 never freed 1 memory block (100 bytes) from MPI_Alloc_mem at {memory}
// > weft: --check: each of ranks 0-1 never freed 1 request from MPI_Send_init at {request}
// > weft: --check: each of ranks 0-1 never freed 1 window from MPI_Win_create_dynamic at {window}
// only
//
// run: -n 2 {}
// only
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm dup;
    MPI_Datatype type;
    MPI_Group group;
    MPI_Request request;
    MPI_Win win;
    void *memory;
    MPI_Comm_dup(MPI_COMM_WORLD, &dup); // @dup
    for (int i = 0; i < 4; i++) MPI_Type_contiguous(2, MPI_INT, &type); // @type
    MPI_Type_free(&type);
    if (rank == 1) MPI_Comm_group(MPI_COMM_WORLD, &group); // @group
    MPI_Alloc_mem(100, MPI_INFO_NULL, &memory); // @memory
    MPI_Send_init(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request); // @request
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win); // @window
    return MPI_Finalize();
}
