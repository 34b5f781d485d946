// A filetype has data and no extent.
//
// run: -n 1 {}
// status: 3
// > weft: ...MPI_File_set_view: filetype has data but an extent of zero, so that all its copies would lie in one place (MPI_ERR_TYPE), at {call}
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File file;
    MPI_Datatype flat;
    MPI_Type_create_resized(MPI_INT, 0, 0, &flat);
    MPI_Type_commit(&flat);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "/proc/self/exe", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_INT, flat, "native", MPI_INFO_NULL); // @call
    return MPI_Finalize();
}
