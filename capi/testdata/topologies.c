/* Topologies and neighbourhood collectives. */
#include "check.h"

#include <sched.h>

static int kind_of(MPI_Comm comm) {
    int kind;
    MPI_Topo_test(comm, &kind);
    return kind;
}

CASE(grid) {
    int dims[3] = {0, 1, 0}, periods[3] = {1, 0, 0}, got[3], wraps[3], coords[3], again[3], n, behind, ahead;
    MPI_Dims_create(size, 3, dims);
    CHECK(dims[0] * dims[2] == size && dims[0] >= dims[2] && dims[1] == 1);
    MPI_Comm made, grid, row;
    MPI_Cart_create(WORLD, 3, dims, periods, 1, &made);
    MPI_Comm_dup(made, &grid);
    MPI_Comm_free(&made);
    CHECK(kind_of(grid) == MPI_CART && kind_of(WORLD) == MPI_UNDEFINED && !MPI_Cartdim_get(grid, &n) && n == 3);
    MPI_Cart_get(grid, 3, got, wraps, coords);
    CHECK(!memcmp(got, dims, sizeof got) && !memcmp(wraps, periods, sizeof got));
    CHECK(coords[0] == rank / dims[2] && coords[1] == 0 && coords[2] == rank % dims[2]);
    MPI_Cart_coords(grid, rank, 3, again);
    again[0] -= 2 * dims[0];
    CHECK(!MPI_Cart_rank(grid, again, &n) && n == rank);
    MPI_Cart_shift(grid, 0, 1, &behind, &ahead);
    CHECK(ahead == (rank + dims[2]) % size && behind == (rank + size - dims[2]) % size);
    MPI_Cart_shift(grid, 1, -1, &behind, &ahead);
    CHECK(ahead == MPI_PROC_NULL && behind == MPI_PROC_NULL);

    MPI_Cart_sub(grid, (int[]){1, 0, 0}, &row);
    MPI_Cart_get(row, 1, got, wraps, again);
    CHECK(got[0] == dims[0] && wraps[0] && again[0] == coords[0]);
    MPI_Comm_split(grid, 0, 0, &made);
    CHECK(kind_of(made) == MPI_UNDEFINED);

    MPI_Cart_map(WORLD, 1, (int[]){1}, periods, &n);
    MPI_Cart_create(WORLD, 1, (int[]){1}, periods, 0, &made);
    CHECK(n == (rank ? MPI_UNDEFINED : 0) && (made == MPI_COMM_NULL) == (rank > 0));
}

CASE(graph) { /* a star around rank 0 */
    int index[size], edges[2 * size], n, m, got[2 * size], got_index[size];
    for (int i = 0; i < size; i++) index[i] = size - 1 + i, edges[i] = i + 1;
    for (int i = size - 1; i < 2 * size; i++) edges[i] = 0;
    MPI_Comm star;
    MPI_Graph_create(WORLD, size, index, edges, 1, &star);
    CHECK(kind_of(star) == MPI_GRAPH && !MPI_Graph_map(WORLD, size, index, edges, &n) && n == rank);
    CHECK(!MPI_Graphdims_get(star, &n, &m) && n == size && m == 2 * (size - 1));
    MPI_Graph_get(star, n, m, got_index, got);
    CHECK(!memcmp(got_index, index, sizeof index) && !memcmp(got, edges, m * sizeof *got));
    CHECK(!MPI_Graph_neighbors_count(star, rank, &n) && n == (rank ? 1 : size - 1));
    int heard[size];
    MPI_Graph_neighbors(star, rank, n, got);
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, heard, 1, MPI_INT, star);
    for (int i = 0; i < n; i++) CHECK(got[i] == (rank ? 0 : i + 1) && heard[i] == got[i]);
}

CASE(distributed_graph) { /* the last rank describes a ring with doubled edges */
    int sources[size], degrees[size], destinations[2 * size], weights[2 * size];
    for (int i = 0; i < 2 * size; i++) sources[i / 2] = i / 2, degrees[i / 2] = 2, destinations[i] = (i / 2 + 1) % size, weights[i] = i;
    MPI_Comm ring, chain;
    bool last = rank == size - 1;
    MPI_Dist_graph_create(WORLD, last ? size : 0, sources, degrees, destinations, last ? weights : MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, 1, &ring);
    int in, out, weighted, from[2], to[2], in_weights[2], out_weights[2], heard[2];
    MPI_Dist_graph_neighbors_count(ring, &in, &out, &weighted);
    CHECK(kind_of(ring) == MPI_DIST_GRAPH && in == 2 && out == 2 && weighted);
    MPI_Dist_graph_neighbors(ring, 2, from, in_weights, 2, to, out_weights);
    MPI_Neighbor_alltoall(out_weights, 1, MPI_INT, heard, 1, MPI_INT, ring);
    for (int i = 0; i < 2; i++) CHECK(from[i] == previous && to[i] == next && out_weights[i] == 2 * rank + i && heard[i] == in_weights[i]);

    MPI_Dist_graph_create_adjacent(WORLD, rank > 0, &previous, MPI_UNWEIGHTED, !last, &next, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &chain);
    CHECK(!MPI_Dist_graph_neighbors_count(chain, &in, &out, &weighted) && in == (rank > 0) && out == !last && !weighted);
    MPI_Neighbor_allgather(last ? NULL : &rank, 1, MPI_INT, rank ? heard : NULL, 1, MPI_INT, chain);
    CHECK(!rank || heard[0] == previous);
}

/* Runs a collective in its three forms, and checks each. */
#define THREE_FORMS(blocking, nonblocking, persistent, ...)       \
    blocking(__VA_ARGS__, ring), check(got, want);                \
    blocking(__VA_ARGS__, ring), check(got, want);                \
    nonblocking(__VA_ARGS__, ring, &r);                           \
    MPI_Wait(&r, MPI_STATUS_IGNORE), check(got, want);            \
    persistent(__VA_ARGS__, ring, MPI_INFO_NULL, &r);             \
    for (int i = 0; i < 2; i++)                                   \
        MPI_Start(&r), MPI_Wait(&r, MPI_STATUS_IGNORE), check(got, want); \
    MPI_Request_free(&r)

static void check(int *got, const int *want) {
    CHECK(!memcmp(got, want, 4 * sizeof *got));
    memset(got, -1, 4 * sizeof *got);
}

/* In a ring of one or two ranks both neighbours are the same, and only the order tells them apart. */
CASE(neighbourhood_collectives) {
    MPI_Comm ring;
    MPI_Request r;
    MPI_Cart_create(WORLD, 2, (int[]){size, 1}, (int[]){1, 0}, 0, &ring);
    int out[4] = {10 * rank, 10 * rank + 1, 7, 7}, got[4] = {-1, -1, -1, -1}, want[4] = {10 * previous, 10 * next, -1, -1};
    int ones[] = {1, 1, 1, 1}, places[] = {0, 1, 2, 3};
    MPI_Count long_ones[] = {1, 1, 1, 1};
    MPI_Aint long_places[] = {0, 1, 2, 3}, bytes[] = {0, 4, 8, 12};
    MPI_Datatype t = MPI_INT, types[] = {t, t, t, t};
    THREE_FORMS(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, MPI_Neighbor_allgather_init, out, 1, t, got, 1, t);
    THREE_FORMS(MPI_Neighbor_allgather_c, MPI_Ineighbor_allgather_c, MPI_Neighbor_allgather_init_c, out, 1, t, got, 1, t);
    THREE_FORMS(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, MPI_Neighbor_allgatherv_init, out, 1, t, got, ones, places, t);
    THREE_FORMS(MPI_Neighbor_allgatherv_c, MPI_Ineighbor_allgatherv_c, MPI_Neighbor_allgatherv_init_c, out, 1, t, got, long_ones, long_places, t);
    want[0]++;
    THREE_FORMS(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, MPI_Neighbor_alltoall_init, out, 1, t, got, 1, t);
    THREE_FORMS(MPI_Neighbor_alltoall_c, MPI_Ineighbor_alltoall_c, MPI_Neighbor_alltoall_init_c, out, 1, t, got, 1, t);
    THREE_FORMS(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, MPI_Neighbor_alltoallv_init, out, ones, places, t, got, ones, places, t);
    THREE_FORMS(MPI_Neighbor_alltoallv_c, MPI_Ineighbor_alltoallv_c, MPI_Neighbor_alltoallv_init_c, out, long_ones, long_places, t, got, long_ones, long_places, t);
    THREE_FORMS(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, MPI_Neighbor_alltoallw_init, out, ones, bytes, types, got, ones, bytes, types);
    THREE_FORMS(MPI_Neighbor_alltoallw_c, MPI_Ineighbor_alltoallw_c, MPI_Neighbor_alltoallw_init_c, out, long_ones, bytes, types, got, long_ones, bytes, types);
}

CASE(large_halos) {
    enum { N = 100000 };
    static int out[2 * N], got[2 * N];
    MPI_Comm ring;
    MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &ring);
    for (int i = 0; i < 2 * N; i++) out[i] = i * size + rank;
    MPI_Neighbor_alltoall(out, N, MPI_INT, got, N, MPI_INT, ring);
    for (int i = 0; i < N; i++) CHECK(got[i] == (N + i) * size + previous && got[N + i] == i * size + next);
    MPI_Neighbor_allgather(out, N, MPI_INT, got, N, MPI_INT, ring);
    for (int i = 0; i < N; i++) CHECK(got[i] == i * size + previous && got[N + i] == i * size + next);
}

CASE(bad_topologies) {
    MPI_Comm line, made;
    int n, two[2], zero = 0, beyond = size + 1;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Cart_create(WORLD, 1, &size, &zero, 0, &line);
    CHECK(MPI_Cart_create(WORLD, 1, &beyond, &zero, 0, &made) == MPI_ERR_ARG && made == MPI_COMM_NULL);
    CHECK(MPI_Cart_create(WORLD, 1, &zero, &zero, 0, &made) == MPI_ERR_DIMS);
    CHECK(MPI_Cart_create(WORLD, -1, NULL, NULL, 0, &made) == MPI_ERR_DIMS);
    CHECK(MPI_Dims_create(7, 2, (int[]){2, 0}) == MPI_ERR_DIMS);
    CHECK(MPI_Cart_rank(line, &size, &n) == MPI_ERR_ARG && MPI_Cart_coords(line, size, 1, two) == MPI_ERR_RANK);
    CHECK(MPI_Cart_shift(line, 1, 1, &n, &n) == MPI_ERR_DIMS && MPI_Cart_get(line, 0, two, two, two) == MPI_ERR_ARG);
    CHECK(MPI_Cartdim_get(WORLD, &n) == MPI_ERR_TOPOLOGY && MPI_Graphdims_get(line, &n, &n) == MPI_ERR_TOPOLOGY);
    CHECK(MPI_Dist_graph_neighbors_count(line, &n, &n, &n) == MPI_ERR_TOPOLOGY);
    CHECK(MPI_Graph_create(WORLD, 1, (int[]){1}, (int[]){1}, 0, &made) == MPI_ERR_RANK);
    CHECK(MPI_Dist_graph_create_adjacent(WORLD, 1, &size, MPI_UNWEIGHTED, 0, NULL, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &made) == MPI_ERR_RANK);
    CHECK(MPI_Dist_graph_create(WORLD, 1, &zero, (int[]){1}, &zero, (int[]){-1}, MPI_INFO_NULL, 0, &made) == MPI_ERR_ARG);
    CHECK(MPI_Neighbor_allgather(&n, 1, MPI_INT, two, 1, MPI_INT, WORLD) == MPI_ERR_TOPOLOGY);
    CHECK(MPI_Neighbor_alltoall(MPI_IN_PLACE, 1, MPI_INT, two, 1, MPI_INT, line) == MPI_ERR_BUFFER);
}

CASE(hardware) {
    MPI_Info resources, hints;
    MPI_Comm part;
    char key[MPI_MAX_INFO_KEY], value[8];
    int keys, found, n;
    MPI_Get_hw_resource_info(&resources);
    MPI_Info_create(&hints);
    CHECK(!MPI_Info_get_nkeys(resources, &keys) && keys > 1);
    for (int i = 0; i < keys; i++) {
        MPI_Info_get_nthkey(resources, i, key);
        MPI_Info_get(resources, key, 7, value, &found);
        MPI_Info_set(hints, "mpi_hw_resource_type", key);
        MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_HW_GUIDED, 0, hints, &part);
        CHECK((part != MPI_COMM_NULL) == !strcmp(value, "true"));
        if (!i) CHECK(!MPI_Comm_size(part, &n) && n == size);
    }

    /* Rank 0 takes one CPU, and the others all take another if there is one. */
    cpu_set_t allowed, mine;
    sched_getaffinity(getppid(), sizeof allowed, &allowed);
    for (int cpu = 0, skipped = 0; cpu < CPU_SETSIZE && skipped <= (rank > 0); cpu++)
        if (CPU_ISSET(cpu, &allowed)) {
            CPU_ZERO(&mine);
            CPU_SET(cpu, &mine);
            skipped++;
        }
    CHECK(!sched_setaffinity(0, sizeof mine, &mine));
    MPI_Info_delete(hints, "mpi_hw_resource_type");
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_HW_UNGUIDED, 0, hints, &part);
    CHECK((part != MPI_COMM_NULL) == (size > 1 && CPU_COUNT(&allowed) > 1));
    MPI_Info_get_valuelen(hints, "mpi_hw_resource_type", &n, &found);
    if (part != MPI_COMM_NULL) CHECK(found && !MPI_Comm_size(part, &n) && n == (rank ? size - 1 : 1));

    MPI_Info_set(hints, "mpi_pset_name", "mpi://SELF");
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_RESOURCE_GUIDED, 0, hints, &part);
    CHECK(!MPI_Comm_size(part, &n) && n == 1);
    CHECK(!MPIX_Query_cuda_support() && !MPIX_Query_hip_support() && !MPIX_Query_rocm_support() && !MPIX_Query_ze_support());
}
