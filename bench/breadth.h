/* The cases of mpibench.c with -DBREADTH: all that its own leave out, at sizes that
 * nothing was tuned to and on both sides of each threshold. */
#include <pthread.h>

enum { LARGEST = 256 << 20, MANY = 64, EXCHANGES = 512, PARTITIONS = 8 };
static const double WORK = 200e-6; /* seconds of computing that an operation may overlap */

#define N (bytes / 8)
#define S ((double *)sbuf)
#define R ((double *)rbuf)
#define IGNORE MPI_STATUS_IGNORE
#define RANKS_SUM(i, ranks) ((double)(i) * (ranks) + (ranks) * ((ranks) - 1) / 2)

/* Point to point. */

static void *usual[2];
static void huge_setup(void) {
    usual[0] = sbuf, usual[1] = rbuf;
    if (rank < 2) sbuf = memset(malloc(bytes), 1, bytes), rbuf = memset(malloc(bytes), 1, bytes);
}
static void huge_teardown(void) {
    if (rank < 2) free(sbuf), free(rbuf);
    sbuf = usual[0], rbuf = usual[1];
}

static void bounce_by(long i, void (*out)(void), void (*in)(void)) {
    for (int turn = 0; turn < 2; turn++)
        if (rank == turn) {
            fill(S, N, i);
            out();
        } else {
            in();
            CHECK(all_equal(R, N, i));
        }
}
static void by_send(void) { send(S, N, MPI_DOUBLE); }
static void by_ssend(void) { MPI_Ssend(S, N, MPI_DOUBLE, peer, 0, WORLD); }
static void by_bsend(void) { MPI_Bsend(S, N, MPI_DOUBLE, peer, 0, WORLD); }
static void by_start_send(void) { MPI_Start(&reqs[0]), MPI_Wait(&reqs[0], IGNORE); }
static void by_recv(void) { recv(R, N, MPI_DOUBLE); }
static void by_start_recv(void) { MPI_Start(&reqs[1]), MPI_Wait(&reqs[1], IGNORE); }
static void by_wildcards(void) { MPI_Recv(R, N, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE); }
static void by_probe(void) {
    MPI_Status status;
    int count;
    MPI_Probe(MPI_ANY_SOURCE, 0, WORLD, &status);
    MPI_Get_count(&status, MPI_DOUBLE, &count);
    MPI_Recv(R, count, MPI_DOUBLE, status.MPI_SOURCE, 0, WORLD, IGNORE);
}
static void by_iprobe(void) {
    for (int found = 0; !found;) MPI_Iprobe(peer, 0, WORLD, &found, IGNORE);
    by_recv();
}
static void by_mprobe(void) {
    MPI_Message message;
    MPI_Mprobe(peer, 0, WORLD, &message, IGNORE);
    MPI_Mrecv(R, N, MPI_DOUBLE, &message, IGNORE);
}
static void by_test(void) {
    MPI_Irecv(R, N, MPI_DOUBLE, peer, 0, WORLD, reqs);
    for (int done = 0; !done;) MPI_Test(reqs, &done, IGNORE);
}
static void by_testall(void) {
    MPI_Irecv(R, N, MPI_DOUBLE, peer, 0, WORLD, reqs);
    for (int done = 0; !done;) MPI_Testall(1, reqs, &done, MPI_STATUSES_IGNORE);
}
static void synchronous(long i) { bounce_by(i, by_ssend, by_recv); }
static void buffered(long i) { bounce_by(i, by_bsend, by_recv); }
static void persistent(long i) { bounce_by(i, by_start_send, by_start_recv); }
static void wildcards(long i) { bounce_by(i, by_send, by_wildcards); }
static void probe(long i) { bounce_by(i, by_send, by_probe); }
static void iprobe(long i) { bounce_by(i, by_send, by_iprobe); }
static void mprobe(long i) { bounce_by(i, by_send, by_mprobe); }
static void test(long i) { bounce_by(i, by_send, by_test); }
static void testall(long i) { bounce_by(i, by_send, by_testall); }

static void buffered_setup(void) { MPI_Buffer_attach(malloc(BUF), BUF); }
static void buffered_teardown(void) {
    void *space;
    MPI_Buffer_detach(&space, &(int){0});
    free(space);
}
static void persistent_setup(void) {
    MPI_Send_init(S, N, MPI_DOUBLE, peer % size, 0, WORLD, &reqs[0]);
    MPI_Recv_init(R, N, MPI_DOUBLE, peer % size, 0, WORLD, &reqs[1]);
}
static void persistent_teardown(void) { MPI_Request_free(&reqs[0]), MPI_Request_free(&reqs[1]); }

static void ring(long i) {
    int from = (rank + size - 1) % size;
    fill(S, N, i + rank);
    MPI_Sendrecv(S, N, MPI_DOUBLE, (rank + 1) % size, 0, R, N, MPI_DOUBLE, from, 0, WORLD, IGNORE);
    CHECK(all_equal(R, N, i + from));
}

static void compute(void) {
    double start = seconds(), now;
    while ((now = seconds()) < start + WORK) {}
    computed += now - start;
}

static void exchange_around(long i, void (*between)(void)) {
    fill(S, N, i + rank);
    MPI_Irecv(R, N, MPI_DOUBLE, peer, 0, WORLD, &reqs[0]);
    MPI_Isend(S, N, MPI_DOUBLE, peer, 0, WORLD, &reqs[1]);
    if (between) between();
    MPI_Waitall(2, reqs, MPI_STATUSES_IGNORE);
    CHECK(all_equal(R, N, i + peer));
}
static void exchange(long i) { exchange_around(i, NULL); }
static void exchange_overlap(long i) { exchange_around(i, compute); }

/* Rank 1 receives only once all have come, and the last first. */
static void unexpected_from(long i, int source) {
    if (rank == 0) {
        for (int tag = 1; tag <= DEPTH; tag++) {
            S[tag] = i + tag;
            MPI_Isend(S + tag, 1, MPI_DOUBLE, 1, tag, WORLD, &reqs[tag - 1]);
        }
        send(NULL, 0, MPI_BYTE);
        MPI_Waitall(DEPTH, reqs, MPI_STATUSES_IGNORE);
        return recv(NULL, 0, MPI_BYTE);
    }
    recv(NULL, 0, MPI_BYTE);
    for (int tag = DEPTH; tag > 0; tag--) {
        MPI_Recv(R, 1, MPI_DOUBLE, source, tag, WORLD, IGNORE);
        CHECK(*R == i + tag);
    }
    send(NULL, 0, MPI_BYTE);
}
static void unexpected(long i) { unexpected_from(i, 0); }
static void unexpected_any(long i) { unexpected_from(i, MPI_ANY_SOURCE); }

static void serve_by(long i, int some) {
    int indices[MANY];
    if (rank == 0) {
        for (int k = 0; k < MANY; k++) MPI_Send(&(double){i + k}, 1, MPI_DOUBLE, 1, k + 1, WORLD);
        return recv(NULL, 0, MPI_BYTE);
    }
    for (int k = 0; k < MANY; k++) MPI_Irecv(R + k, 1, MPI_DOUBLE, 0, k + 1, WORLD, &reqs[k]);
    for (int left = MANY, count = 1; left > 0; left -= count) {
        if (some) MPI_Waitsome(MANY, reqs, &count, indices, MPI_STATUSES_IGNORE);
        else MPI_Waitany(MANY, reqs, indices, IGNORE);
        for (int k = 0; k < count; k++) CHECK(R[indices[k]] == i + indices[k]);
    }
    send(NULL, 0, MPI_BYTE);
}
static void waitany(long i) { serve_by(i, 0); }
static void waitsome(long i) { serve_by(i, 1); }

/* Receives from anyone, all posted before their messages come, the last first. */
static void match_any(long i) {
    if (rank == 0) return match(i);
    for (int k = 0; k < DEPTH; k++) MPI_Irecv(R + k, 1, MPI_DOUBLE, MPI_ANY_SOURCE, k + 1, WORLD, &reqs[k]);
    send(NULL, 0, MPI_BYTE);
    MPI_Waitall(DEPTH, reqs, MPI_STATUSES_IGNORE);
    for (int k = 0; k < DEPTH; k++) CHECK(R[k] == i + k + 1);
}

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define MPI_4
static void partitioned_setup(void) {
    MPI_Psend_init(S, PARTITIONS, N / PARTITIONS, MPI_DOUBLE, peer % size, 0, WORLD, MPI_INFO_NULL, &reqs[0]);
    MPI_Precv_init(R, PARTITIONS, N / PARTITIONS, MPI_DOUBLE, peer % size, 0, WORLD, MPI_INFO_NULL, &reqs[1]);
}
static void by_partitions(void) {
    MPI_Start(&reqs[0]);
    for (int k = 0; k < PARTITIONS; k++) MPI_Pready(k, reqs[0]);
    MPI_Wait(&reqs[0], IGNORE);
}
static void partitioned(long i) { bounce_by(i, by_partitions, by_start_recv); }
#endif

/* Each thread at rank 0 has its own partner at rank 1. They share the exchanges. */
static int conversations;
static void *converse(void *tag) {
    for (long k = 0, got; k < EXCHANGES / conversations; k++) {
        MPI_Sendrecv(&k, 1, MPI_LONG, peer, (intptr_t)tag, &got, 1, MPI_LONG, peer, (intptr_t)tag, WORLD, IGNORE);
        CHECK(got == k);
    }
    return NULL;
}
static void converse_in(int count) {
    pthread_t others[MANY];
    conversations = count;
    for (intptr_t k = 1; k < count; k++) pthread_create(&others[k], NULL, converse, (void *)k);
    converse(NULL);
    for (int k = 1; k < count; k++) pthread_join(others[k], NULL);
}
static void two_threads(long i) { (void)i, converse_in(2); }
static void eight_threads(long i) { (void)i, converse_in(8); }

/* Datatypes. Each has its first double at 0, and lies within four times its size. */

static void make_indexed(MPI_Datatype *made) {
    static int lengths[1 << 17], starts[1 << 17];
    int blocks = 0;
    for (unsigned left = N, at = 0, seed = 1; left > 0; left -= lengths[blocks++]) {
        seed = seed * 1103515245 + 12345;
        lengths[blocks] = 1 + (seed >> 16) % (left < 7 ? left : 7), starts[blocks] = at;
        at += lengths[blocks] + (seed >> 24) % 3;
    }
    MPI_Type_indexed(blocks, lengths, starts, MPI_DOUBLE, made);
    MPI_Type_commit(made);
}
static void indexed_setup(void) { make_indexed(&type); }
static void nested_setup(void) {
    MPI_Datatype inner, middle;
    MPI_Type_vector(5, 3, 4, MPI_DOUBLE, &inner);
    MPI_Type_create_hvector(5, 1, 200, inner, &middle);
    MPI_Type_create_hvector(N / 75, 1, 1104, middle, &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&inner), MPI_Type_free(&middle);
}
static void typed(long i) {
    for (int turn = 0; turn < 2; turn++)
        if (rank == turn) {
            *S = i;
            send(S, 1, type);
        } else {
            recv(R, 1, type);
            CHECK(*R == i);
        }
}
static void pack(long i) {
    int packed = 0, unpacked = 0;
    *S = i;
    MPI_Pack(S, 1, type, R, BUF, &packed, WORLD);
    *S = -1;
    MPI_Unpack(R, packed, &unpacked, S, 1, type, WORLD);
    CHECK(*S == i && unpacked == packed);
}
static void commit(long i) {
    MPI_Datatype made;
    int got;
    (void)i;
    make_indexed(&made);
    MPI_Type_size(made, &got);
    CHECK(got == (int)bytes);
    MPI_Type_free(&made);
}

/* Collectives. Roots take turns, so that no rank can run ahead. */

static MPI_Comm grid;
static MPI_Op own_sum;
static MPI_Datatype *doubles;
static int *offsets;

static void reduce(long i) {
    fill(S, N, i + rank);
    MPI_Reduce(S, R, N, MPI_DOUBLE, MPI_SUM, i % size, WORLD);
    CHECK(rank != i % size || all_equal(R, N, RANKS_SUM(i, size)));
}
static void scan(long i) {
    fill(S, N, i + rank);
    MPI_Scan(S, R, N, MPI_DOUBLE, MPI_SUM, WORLD);
    CHECK(all_equal(R, N, RANKS_SUM(i, rank + 1)));
}
static void exscan(long i) {
    fill(S, N, i + rank);
    MPI_Exscan(S, R, N, MPI_DOUBLE, MPI_SUM, WORLD);
    CHECK(rank == 0 || all_equal(R, N, RANKS_SUM(i, rank)));
}
static void fill_blocks(long i) {
    for (int r = 0; r < size; r++) fill(S + r * N, N, i + rank * size + r);
}
static void check_blocks(long i, int column) {
    for (int r = 0; r < size; r++) CHECK(all_equal(R + r * N, counts[r], i + r * size + column));
}
static void blocks_setup(void) {
    doubles = realloc(doubles, size * sizeof *doubles), offsets = realloc(offsets, size * sizeof *offsets);
    for (int r = 0; r < size; r++) counts[r] = N, displs[r] = r * N, offsets[r] = r * bytes, doubles[r] = MPI_DOUBLE;
}
static void gather(long i) {
    fill(S, N, i + rank * size);
    MPI_Gather(S, N, MPI_DOUBLE, R, N, MPI_DOUBLE, i % size, WORLD);
    if (rank == i % size) check_blocks(i, 0);
}
static void gatherv_blocks(long i) {
    fill(S, N, i + rank * size);
    MPI_Gatherv(S, N, MPI_DOUBLE, R, counts, displs, MPI_DOUBLE, i % size, WORLD);
    if (rank == i % size) check_blocks(i, 0);
}
static void scatter_by(long i, int varied) {
    int root = i % size;
    if (rank == root) fill_blocks(i);
    if (varied) MPI_Scatterv(S, counts, displs, MPI_DOUBLE, R, N, MPI_DOUBLE, root, WORLD);
    else MPI_Scatter(S, N, MPI_DOUBLE, R, N, MPI_DOUBLE, root, WORLD);
    CHECK(all_equal(R, N, i + root * size + rank));
}
static void scatter(long i) { scatter_by(i, 0); }
static void scatterv(long i) { scatter_by(i, 1); }
static void allgatherv(long i) {
    fill(S, N, i + rank * size);
    MPI_Allgatherv(S, N, MPI_DOUBLE, R, counts, displs, MPI_DOUBLE, WORLD);
    check_blocks(i, 0);
}
static void alltoallv(long i) {
    fill_blocks(i);
    MPI_Alltoallv(S, counts, displs, MPI_DOUBLE, R, counts, displs, MPI_DOUBLE, WORLD);
    check_blocks(i, rank);
}
static void alltoallw(long i) {
    fill_blocks(i);
    MPI_Alltoallw(S, counts, offsets, doubles, R, counts, offsets, doubles, WORLD);
    check_blocks(i, rank);
}
static void ialltoall(long i) {
    fill_blocks(i);
    MPI_Ialltoall(S, N, MPI_DOUBLE, R, N, MPI_DOUBLE, WORLD, reqs);
    MPI_Wait(reqs, IGNORE);
    check_blocks(i, rank);
}
static void reduce_scatter(long i) {
    fill(S, N * size, i + rank);
    MPI_Reduce_scatter(S, R, counts, MPI_DOUBLE, MPI_SUM, WORLD);
    CHECK(all_equal(R, N, RANKS_SUM(i, size)));
}
static void in_place(long i) {
    fill(R, N, i + rank);
    MPI_Allreduce(MPI_IN_PLACE, R, N, MPI_DOUBLE, own_sum, WORLD);
    CHECK(all_equal(R, N, RANKS_SUM(i, size)));
}
static void add(void *in, void *inout, int *count, MPI_Datatype *of) {
    (void)of;
    for (int k = 0, n = *count; k < n; k++) ((double *)inout)[k] += ((double *)in)[k];
}
static void sum_setup(void) { own_sum = MPI_SUM; }
static void operator_setup(void) { MPI_Op_create(add, 1, &own_sum); }
static void operator_teardown(void) { MPI_Op_free(&own_sum); }
static void maxloc(long i) {
    struct { double value; int rank; } *mine = sbuf, *best = rbuf;
    for (size_t k = 0; k < bytes / 16; k++) mine[k].value = i + rank, mine[k].rank = rank;
    MPI_Allreduce(mine, best, bytes / 16, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD);
    CHECK(best[bytes / 16 - 1].rank == size - 1);
}

static void finish_allreduce(long i, void (*between)(void)) {
    if (between) between();
    MPI_Wait(reqs, IGNORE);
    CHECK(all_equal(R, N, RANKS_SUM(i, size)));
}
static void start_allreduce(long i) {
    fill(S, N, i + rank);
    MPI_Iallreduce(S, R, N, MPI_DOUBLE, MPI_SUM, WORLD, reqs);
}
static void iallreduce(long i) { start_allreduce(i), finish_allreduce(i, NULL); }
static void iallreduce_overlap(long i) { start_allreduce(i), finish_allreduce(i, compute); }
static void ibarrier(long i) { (void)i, MPI_Ibarrier(WORLD, reqs), MPI_Wait(reqs, IGNORE); }
static void ibcast(long i) {
    if (rank == i % size) fill(R, N, i);
    MPI_Ibcast(R, N, MPI_DOUBLE, i % size, WORLD, reqs);
    MPI_Wait(reqs, IGNORE);
    CHECK(all_equal(R, N, i));
}
#ifdef MPI_4
static void allreduce_init_setup(void) { MPI_Allreduce_init(S, R, N, MPI_DOUBLE, MPI_SUM, WORLD, MPI_INFO_NULL, reqs); }
static void init_teardown(void) { MPI_Request_free(reqs); }
static void allreduce_init(long i) { fill(S, N, i + rank), MPI_Start(reqs), finish_allreduce(i, NULL); }
static void alltoall_init_setup(void) {
    blocks_setup();
    MPI_Alltoall_init(S, N, MPI_DOUBLE, R, N, MPI_DOUBLE, WORLD, MPI_INFO_NULL, reqs);
}
static void alltoall_init(long i) { fill_blocks(i), MPI_Start(reqs), MPI_Wait(reqs, IGNORE), check_blocks(i, rank); }
#endif

/* The grid is a line, whose ends have one neighbour. */
static void grid_setup(void) { MPI_Cart_create(WORLD, 1, &size, &(int){0}, 0, &grid); }
static void grid_teardown(void) { MPI_Comm_free(&grid); }
static void check_neighbours(long i) {
    CHECK((rank == 0 || all_equal(R, N, i + rank - 1)) && (rank == size - 1 || all_equal(R + N, N, i + rank + 1)));
}
static void neighbor_allgather(long i) {
    fill(S, N, i + rank);
    MPI_Neighbor_allgather(S, N, MPI_DOUBLE, R, N, MPI_DOUBLE, grid);
    check_neighbours(i);
}
static void neighbor_alltoallv(long i) {
    int both[2] = {N, N}, at[2] = {0, N};
    fill(S, 2 * N, i + rank);
    MPI_Neighbor_alltoallv(S, both, at, MPI_DOUBLE, R, both, at, MPI_DOUBLE, grid);
    check_neighbours(i);
}
static void neighbor_alltoallw(long i) {
    int both[2] = {N, N};
    MPI_Aint at[2] = {0, bytes};
    MPI_Datatype of[2] = {MPI_DOUBLE, MPI_DOUBLE};
    fill(S, 2 * N, i + rank);
    MPI_Neighbor_alltoallw(S, both, at, of, R, both, at, of, grid);
    check_neighbours(i);
}
static void cart_create(long i) { (void)i, grid_setup(), expect_and_free(grid, rank); }

/* Calls that libraries make in their inner loops. */

static void queries(long i) {
    int *bound, found, ranks;
    MPI_Aint lower, extent;
    (void)i;
    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &bound, &found);
    MPI_Comm_size(WORLD, &ranks);
    MPI_Type_get_extent(MPI_DOUBLE, &lower, &extent);
    CHECK(found && ranks == size && extent == 8);
}

#define SMALL_TO_LARGE {8, 3000, 100000, 3000000}
#define BLOCKS {8, 3000, 100000}
static const Case cases[] = {
    {"pingpong", NULL, pingpong, 2, 1, {40, 48, 200, 1024, 1032, 3000, 16384, 16392, 50000, 65536, 65544, 1000000, 20000000}},
    {"huge", huge_setup, pingpong, 2, 1, {100000000, LARGEST}, huge_teardown},
    {"synchronous", NULL, synchronous, 2, 1, {8, 50000}},
    {"buffered", buffered_setup, buffered, 2, 1, {8, 100000}, buffered_teardown},
    {"persistent", persistent_setup, persistent, 2, 1, {8, 100000}, persistent_teardown},
#ifdef MPI_4
    {"partitioned", partitioned_setup, partitioned, 2, 1, {64, 800000}, persistent_teardown},
#endif
    {"wildcards", NULL, wildcards, 2, 1, {8}},
    {"probe", NULL, probe, 2, 1, {8, 50000}},
    {"iprobe", NULL, iprobe, 2, 1, {8}},
    {"mprobe", NULL, mprobe, 2, 1, {8}},
    {"test", NULL, test, 2, 1, {8}},
    {"testall", NULL, testall, 2, 1, {8}},
    {"waitany", NULL, waitany, MANY, 1, {8}},
    {"waitsome", NULL, waitsome, MANY, 1, {8}},
    {"unexpected", NULL, unexpected, DEPTH, 1, {8}},
    {"unexpected-any", NULL, unexpected_any, DEPTH, 1, {8}},
    {"match-any", NULL, match_any, DEPTH, 1, {8}},
    {"exchange", NULL, exchange, 1, 1, SMALL_TO_LARGE},
    {"exchange-overlap", NULL, exchange_overlap, 1, 1, {1000000}},
    {"indexed", indexed_setup, typed, 2, 1, {600, 600000}},
    {"nested", nested_setup, typed, 2, 1, {600, 600000}},
    {"pack", indexed_setup, pack, 1, 1, {80, 60000}},
    {"commit", NULL, commit, 1, 1, {80, 60000}},
    {"queries", NULL, queries, 3, 1, {0}},
    {"threads", NULL, two_threads, EXCHANGES, 1, {8}},
    {"threads-8", NULL, eight_threads, EXCHANGES, 1, {8}},

    {"ring", NULL, ring, 1, 0, SMALL_TO_LARGE},
    {"barrier", NULL, barrier, 1, 0, {0}},
    {"bcast", NULL, bcast, 1, 0, SMALL_TO_LARGE},
    {"allreduce", NULL, allreduce, 1, 0, {8, 200, 3000, 20000, 300000}},
    {"in-place", sum_setup, in_place, 1, 0, SMALL_TO_LARGE},
    {"operator", operator_setup, in_place, 1, 0, {8, 100000}, operator_teardown},
    {"maxloc", NULL, maxloc, 1, 0, {16, 16000}},
    {"reduce", NULL, reduce, 1, 0, SMALL_TO_LARGE},
    {"scan", NULL, scan, 1, 0, {8, 100000}},
    {"exscan", NULL, exscan, 1, 0, {8, 100000}},
    {"reduce-scatter", blocks_setup, reduce_scatter, 1, 0, BLOCKS},
    {"gather", blocks_setup, gather, 1, 0, BLOCKS},
    {"gatherv", blocks_setup, gatherv_blocks, 1, 0, {8, 100000}},
    {"scatter", NULL, scatter, 1, 0, BLOCKS},
    {"scatterv", blocks_setup, scatterv, 1, 0, {8, 100000}},
    {"allgather", NULL, allgather, 1, 0, BLOCKS},
    {"allgatherv", blocks_setup, allgatherv, 1, 0, BLOCKS},
    {"alltoall", NULL, alltoall, 1, 0, {8, 200, 3000, 100000}},
    {"alltoallv", blocks_setup, alltoallv, 1, 0, BLOCKS},
    {"alltoallw", blocks_setup, alltoallw, 1, 0, {8, 100000}},
    {"neighbor-allgather", grid_setup, neighbor_allgather, 1, 0, {8, 100000}, grid_teardown},
    {"neighbor-alltoallv", grid_setup, neighbor_alltoallv, 1, 0, {8, 100000}, grid_teardown},
    {"neighbor-alltoallw", grid_setup, neighbor_alltoallw, 1, 0, {3000}, grid_teardown},
    {"ibarrier", NULL, ibarrier, 1, 0, {0}},
    {"ibcast", NULL, ibcast, 1, 0, {8, 100000}},
    {"iallreduce", NULL, iallreduce, 1, 0, {8, 100000}},
    {"iallreduce-overlap", NULL, iallreduce_overlap, 1, 0, {1000000}},
    {"ialltoall", blocks_setup, ialltoall, 1, 0, {8, 100000}},
#ifdef MPI_4
    {"allreduce-init", allreduce_init_setup, allreduce_init, 1, 0, {8, 100000}, init_teardown},
    {"alltoall-init", alltoall_init_setup, alltoall_init, 1, 0, {8, 100000}, init_teardown},
#endif
    {"dup", NULL, comm_dup, 1, 0, {0}},
    {"split", NULL, comm_split, 1, 0, {0}},
    {"cart-create", NULL, cart_create, 1, 0, {0}},
};
