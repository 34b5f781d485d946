// Correct: in each form of each collective, the ranks describe the same data in different ways,
// and give rubbish for what the standard says is not significant. The last rank is slow.
//
// run: -n 5 {}
// only
// run: --check -n 5 {}
// only
// run: --mca transports tcp -n 4 {}
// only
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST = 40000, RANKS = 8 };
static int rank, size, form, in[MOST * RANKS], out[MOST * RANKS];
static MPI_Request request;

#define CALL(name, iname, ...)                                                  \
    do {                                                                        \
        if (form == 0) MPI_##name(__VA_ARGS__);                                 \
        if (form == 1) MPI_##iname(__VA_ARGS__, &request);                      \
        if (form == 2) MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, &request); \
        if (form == 2) MPI_Start(&request);                                     \
        if (form > 0) MPI_Wait(&request, MPI_STATUS_IGNORE);                    \
        if (form == 2) MPI_Request_free(&request);                              \
    } while (0)

static void keep(void *in, void *inout, int *count, MPI_Datatype *type) {}

static void within(MPI_Comm c, int n, MPI_Op op) {
    MPI_Datatype block;
    MPI_Type_contiguous(n, MPI_INT, &block);
    MPI_Type_commit(&block);
    int k = rank % 2 ? 1 : n, root = rank == 1, counts[RANKS], places[RANKS];
    MPI_Datatype t = rank % 2 ? block : MPI_INT;
    for (int i = 0; i < size; i++) counts[i] = k, places[i] = i * k;
    CALL(Bcast, Ibcast, in, k, t, 1, c);
    CALL(Bcast, Ibcast, in, rank == 2 ? 4 * n : k, rank == 2 ? MPI_PACKED : t, 2, c);
    CALL(Bcast, Ibcast, in, rank == 2 ? 4 * n : k, rank == 2 ? MPI_PACKED : t, 0, c);
    CALL(Gather, Igather, root ? MPI_IN_PLACE : in, root ? 7 : k, root ? MPI_DATATYPE_NULL : t, out, root ? n : 3, root ? MPI_INT : MPI_DATATYPE_NULL, 1, c);
    CALL(Scatter, Iscatter, in, root ? n : 3, root ? MPI_INT : MPI_DOUBLE, root ? MPI_IN_PLACE : out, root ? 7 : k, t, 1, c);
    CALL(Gatherv, Igatherv, in, n, MPI_INT, out, root ? counts : 0, root ? places : 0, t, 1, c);
    CALL(Scatterv, Iscatterv, in, root ? counts : 0, root ? places : 0, t, out, n, MPI_INT, 1, c);
    CALL(Allgather, Iallgather, MPI_IN_PLACE, rank, MPI_DOUBLE, out, k, t, c);
    CALL(Allgather, Iallgather, in, n, MPI_INT, out, k, t, c);
    CALL(Allgatherv, Iallgatherv, in, n, MPI_INT, out, counts, places, t, c);
    CALL(Alltoall, Ialltoall, MPI_IN_PLACE, rank, MPI_DOUBLE, out, k, t, c);
    CALL(Alltoall, Ialltoall, in, k, t, out, n, MPI_INT, c);
    CALL(Alltoallv, Ialltoallv, in, counts, places, t, out, counts, places, t, c);
    CALL(Reduce, Ireduce, root ? MPI_IN_PLACE : in, root ? out : 0, n, MPI_INT, op, 1, c);
    CALL(Reduce, Ireduce, in, root ? out : in, n, MPI_INT, MPI_SUM, 1, c);
    CALL(Exscan, Iexscan, in, rank ? out : 0, n, MPI_INT, MPI_SUM, c);
    CALL(Reduce_scatter_block, Ireduce_scatter_block, MPI_IN_PLACE, out, n, MPI_INT, op, c);
    for (int i = 0; i < size; i++) counts[i] = i % 2 * n;
    CALL(Reduce_scatter, Ireduce_scatter, in, rank % 2 ? out : 0, counts, MPI_INT, MPI_SUM, c);
    MPI_Type_free(&block);
}

static void between(MPI_Comm c, int n) {
    int few = rank < 2, local, remote, counts[RANKS];
    MPI_Comm_size(c, &local);
    MPI_Comm_remote_size(c, &remote);
    int root = !few ? 1 : rank ? MPI_ROOT : MPI_PROC_NULL, idle = rank == 0;
    CALL(Bcast, Ibcast, in, idle ? 5 : n, MPI_INT, root, c);
    CALL(Gather, Igather, in, few ? n + 9 : n, MPI_INT, out, rank == 1 ? n : n + 3, MPI_INT, root, c);
    CALL(Scatter, Iscatter, in, rank == 1 ? n : n + 3, MPI_INT, out, few ? n + 9 : n, MPI_INT, root, c);
    CALL(Reduce, Ireduce, few ? 0 : in, few ? out : 0, idle ? 0 : n, MPI_INT, idle ? MPI_MAX : MPI_SUM, root, c);
    CALL(Allgather, Iallgather, in, few ? n : 0, MPI_INT, out, few ? 0 : n, MPI_INT, c);
    CALL(Alltoall, Ialltoall, in, few ? n : 1, MPI_INT, out, few ? 1 : n, MPI_INT, c);
    CALL(Allreduce, Iallreduce, in, out, n, MPI_INT, MPI_SUM, c);
    CALL(Reduce_scatter_block, Ireduce_scatter_block, in, out, n * remote, MPI_INT, MPI_SUM, c);
    for (int i = 0; i < local; i++) counts[i] = i == few ? n : 0;
    CALL(Reduce_scatter, Ireduce_scatter, in, out, counts, MPI_INT, MPI_SUM, c);
}

// Nonblocking collectives end in any order, and persistent ones start in any.
static void mingle(MPI_Comm c) {
    MPI_Request r[5];
    MPI_Comm copy, some;
    MPI_Bcast_init(in, 1, MPI_INT, 0, c, MPI_INFO_NULL, r);
    MPI_Allreduce_init(in + 1, out, 1, MPI_INT, MPI_SUM, c, MPI_INFO_NULL, r + 1);
    MPI_Comm_idup(c, &copy, r + 2);
    MPI_Ibcast(in + 2, 1, MPI_INT, 1, c, r + 3);
    if (rank == size - 1) usleep(250000);
    if (rank % 2) MPI_Wait(r + 2, MPI_STATUS_IGNORE);
    MPI_Start(r + rank % 2);
    MPI_Bcast(in + 3, 1, MPI_INT, 2, c);
    MPI_Ibarrier(c, r + 4);
    MPI_Start(r + 1 - rank % 2);
    MPI_Comm_split_type(c, rank ? MPI_COMM_TYPE_SHARED : MPI_UNDEFINED, 0, MPI_INFO_NULL, &some);
    if (rank) MPI_Comm_free(&some);
    MPI_Waitall(5, r, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 2; i++) MPI_Request_free(r + i);
    MPI_Comm_free(&copy);
}

int main(void) {
    MPI_Comm part, inter;
    MPI_Op op;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Op_create(keep, 0, &op);
    MPI_Comm_split(MPI_COMM_WORLD, rank < 2, 0, &part);
    MPI_Intercomm_create(part, 0, MPI_COMM_WORLD, rank < 2 ? 2 : 0, 0, &inter);
    for (form = 0; form < 3; form++)
        for (int *n = (int[]){0, 3, MOST, -1}; *n >= 0; n++) within(MPI_COMM_WORLD, *n, op), between(inter, *n);
    if (rank == size - 1) usleep(250000);
    MPI_Barrier(inter);
    mingle(MPI_COMM_WORLD);
    MPI_Op_free(&op);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&part);
    return MPI_Finalize();
}
