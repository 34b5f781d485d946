/* A little of each chapter, for building with another library's standard-ABI compiler. */
#include "check.h"

static void messages(MPI_Comm ring) {
    int around[2], got;
    MPI_Request r[2];
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, around, 1, MPI_INT, ring);
    MPI_Psend_init(&rank, 1, 1, MPI_INT, next, 0, ring, MPI_INFO_NULL, &r[0]);
    MPI_Precv_init(&got, 1, 1, MPI_INT, previous, 0, ring, MPI_INFO_NULL, &r[1]);
    MPI_Startall(2, r);
    MPI_Pready(0, r[0]);
    MPI_Status statuses[2];
    MPI_Waitall(2, r, statuses);
    CHECK(around[0] == previous && around[1] == next && got == previous && statuses[1].MPI_SOURCE == previous);
}

static void window(MPI_Comm ring) {
    int *cell;
    MPI_Win win;
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, ring, &cell, &win);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    MPI_Put(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(*cell == previous && !MPI_Win_free(&win));
}

static void file(MPI_Comm ring) {
    char name[4096];
    int got;
    MPI_File f;
    snprintf(name, sizeof name, "%s.data", arguments[0]);
    CHECK(!MPI_File_open(ring, name, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &f));
    MPI_File_write_ordered(f, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(f), MPI_Barrier(ring), MPI_File_sync(f);
    MPI_File_read_at_all(f, next * sizeof got, &got, 1, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(got == next && !MPI_File_close(&f));
}

CASE(every_chapter) {
    MPI_Comm ring, parent;
    int level, index;
    MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &ring);
    messages(ring), window(ring), file(ring);
    CHECK(!MPI_Comm_get_parent(&parent) && parent == MPI_COMM_NULL);
    CHECK(!MPI_T_init_thread(MPI_THREAD_SINGLE, &level) && !MPI_T_cvar_get_index("eager_limit", &index) && !MPI_T_finalize());
}
