/* How much of an argument counts at this rank. The rest may not be there to convert. */
#include "glue.h"

static bool is_null(int comm) { return C_HANDLE(Comm, comm) == MPI_COMM_NULL; }

int peers(int comm) {
    int inter, size = 0;
    if (is_null(comm) || PMPI_Comm_test_inter(C_HANDLE(Comm, comm), &inter)) return 0;
    (inter ? PMPI_Comm_remote_size : PMPI_Comm_size)(C_HANDLE(Comm, comm), &size);
    return size;
}

int degree(int comm, bool outgoing) {
    MPI_Comm handle = C_HANDLE(Comm, comm);
    int topology, rank, in = 0, out = 0, weighted;
    if (is_null(comm) || PMPI_Topo_test(handle, &topology)) return 0;
    if (topology == MPI_CART && !PMPI_Cartdim_get(handle, &in)) return 2 * in;
    if (topology == MPI_GRAPH && !PMPI_Comm_rank(handle, &rank) && !PMPI_Graph_neighbors_count(handle, rank, &in)) return in;
    if (topology == MPI_DIST_GRAPH) PMPI_Dist_graph_neighbors_count(handle, &in, &out, &weighted);
    return outgoing ? out : in;
}

bool is_root(int comm, int root) {
    int rank;
    return !is_null(comm) && !PMPI_Comm_rank(C_HANDLE(Comm, comm), &rank) && rank == root;
}
