// One rank gives constructors no place for what they make, and errors return.
//
// run: -n 2 {}
// > rank 0: 0 0 0 1 1
// only
#include <mpi.h>
#include <stdio.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm comm, *output = rank ? NULL : &comm;
    MPI_Win win;
    MPI_File file;
    void *base;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int codes[] = {
        MPI_Comm_dup(MPI_COMM_WORLD, output),
        MPI_Comm_split(MPI_COMM_WORLD, 0, 0, output),
        MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){2}, (int[]){0}, 0, output),
        MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, rank ? NULL : &win),
        MPI_File_open(MPI_COMM_WORLD, "/dev/null", MPI_MODE_RDONLY, MPI_INFO_NULL, rank ? NULL : &file),
    };
    for (int i = 0; i < 5; i++)
        if (rank == 1 && codes[i] != MPI_ERR_ARG) printf("call %d gave %d\n", i, codes[i]);
    if (rank == 0) printf("rank 0: %d %d %d %d %d\n", codes[0], codes[1], codes[2], codes[3] == MPI_ERR_ARG, codes[4] == MPI_ERR_ARG);
    return MPI_Finalize();
}
