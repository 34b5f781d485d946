// Correct: the ranks differ in all that they may, and one is slow.
//
// run: -n 4 {}
// only
//
// run: --check -n 4 {}
// only
//
// run: --mca transports tcp --check -n 4 {}
// only
#include <mpi.h>
#include <unistd.h>

static void keep(void *in, void *inout, int *count, MPI_Datatype *type) {}

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int mine[8] = {0}, all[32], counts[] = {1, 2, 3, 4}, places[] = {0, 1, 3, 6};
    MPI_Gatherv(mine, rank + 1, MPI_INT, all, counts, places, MPI_INT, 1, MPI_COMM_WORLD);
    MPI_Allgatherv(mine, rank + 1, MPI_INT, all, counts, places, MPI_INT, MPI_COMM_WORLD);
    MPI_Reduce_scatter(all, mine, counts, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    // What only the root uses may be anything elsewhere.
    MPI_Gather(rank ? mine : MPI_IN_PLACE, rank ? 2 : -1, MPI_INT, all, rank ? 99 : 2, rank ? MPI_DOUBLE : MPI_INT, 0, MPI_COMM_WORLD);

    MPI_Datatype spaced;
    MPI_Type_vector(4, 1, 2, MPI_INT, &spaced);
    MPI_Type_commit(&spaced);
    if (rank == 3) usleep(250000);
    MPI_Bcast(mine, rank % 2 ? 1 : 4, rank % 2 ? spaced : MPI_INT, 3, MPI_COMM_WORLD);
    MPI_Type_free(&spaced);

    MPI_Op ops[2];
    for (int i = 0; i < 2; i++) MPI_Op_create(keep, 1, ops + i);
    MPI_Allreduce(MPI_IN_PLACE, mine, 1, MPI_INT, ops[rank % 2], MPI_COMM_WORLD);
    for (int i = 0; i < 2; i++) MPI_Op_free(ops + i);

    MPI_Comm part, inter;
    int few = rank == 0;
    MPI_Comm_split(MPI_COMM_WORLD, few, -rank, &part);
    MPI_Intercomm_create(part, 0, MPI_COMM_WORLD, few ? 3 : 0, 0, &inter);
    MPI_Bcast(mine, rank == 3 ? 77 : 2, MPI_INT, few ? 1 : rank == 2 ? MPI_ROOT : MPI_PROC_NULL, inter);
    MPI_Reduce(mine, all, 2, MPI_INT, MPI_MAX, few ? MPI_ROOT : 0, inter);
    MPI_Allgather(mine, few ? 1 : 3, MPI_INT, all, few ? 3 : 1, MPI_INT, inter);
    MPI_Barrier(inter);
    if (!few) MPI_Scan(MPI_IN_PLACE, mine, 1, MPI_INT, MPI_SUM, part);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&part);
    return MPI_Finalize();
}
