// Only one rank makes a collective write.
//
// run: -n 3 {}
// status: 111
// > weft: rank 0 waits in MPI_File_write_all at {write}
// > weft:   for ranks 1-2 to begin this collective on the file "results"
// > weft: ranks 1-2 wait in MPI_Barrier at {barrier}
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, size, x = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "results", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    if (rank == 0) MPI_File_write_all(file, &x, 1, MPI_INT, MPI_STATUS_IGNORE); // @write
    MPI_Barrier(MPI_COMM_WORLD); // @barrier
    return MPI_Finalize();
}
