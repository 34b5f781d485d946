// The fields of a struct are described in another order at one rank.
//
// run: --check -n 2 {}
// status: 3
// > weft: rank ...: --check: datatypes do not match: rank 0 sends 1 x (1 x MPI_INT, 2 x MPI_FLOAT) by MPI_Bcast at {bcast}, and rank 1 receives 1 x (1 x MPI_FLOAT, 2 x MPI_INT) by MPI_Bcast at {bcast}
#include <mpi.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int record[3] = {0};
    MPI_Datatype fields[] = {MPI_INT, MPI_FLOAT, MPI_INT}, type;
    MPI_Type_create_struct(2, (int[]){1, 2}, (MPI_Aint[]){0, 4}, fields + rank, &type);
    MPI_Type_commit(&type);
    MPI_Bcast(record, 1, type, 0, MPI_COMM_WORLD); // @bcast
    return MPI_Finalize();
}
