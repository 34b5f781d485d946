/* A window of each flavor behind one face, so that a case can run on all. */
#include "check.h"

enum { CELLS = 64 };

struct window {
    MPI_Win win;
    int flavor;
    long *cells;
    MPI_Aint starts[16]; /* of each rank's cells, as a displacement */
    MPI_Aint step;
    bool from_heap;
};

#define AT(w, rank, cell) (rank), (w)->starts[rank] + (cell) * (w)->step

static inline void open_window(struct window *w, int flavor, bool from_heap) {
    const MPI_Aint bytes = CELLS * sizeof(long);
    *w = (struct window){.flavor = flavor, .step = 1, .from_heap = from_heap};
    if (from_heap) CHECK(!MPI_Alloc_mem(bytes, MPI_INFO_NULL, &w->cells));
    else if (flavor != MPI_WIN_FLAVOR_ALLOCATE) w->cells = malloc(bytes);
    if (flavor == MPI_WIN_FLAVOR_ALLOCATE) CHECK(!MPI_Win_allocate(bytes, sizeof(long), MPI_INFO_NULL, WORLD, &w->cells, &w->win));
    if (flavor == MPI_WIN_FLAVOR_CREATE) CHECK(!MPI_Win_create(w->cells, bytes, sizeof(long), MPI_INFO_NULL, WORLD, &w->win));
    if (flavor == MPI_WIN_FLAVOR_DYNAMIC) {
        CHECK(!MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &w->win) && !MPI_Win_attach(w->win, w->cells, bytes));
        MPI_Get_address(w->cells, &w->starts[rank]);
        w->step = sizeof(long);
    }
    memset(w->cells, 0, bytes);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, w->starts, 1, MPI_AINT, WORLD);
}

static inline void close_window(struct window *w) {
    MPI_Barrier(WORLD);
    if (w->flavor == MPI_WIN_FLAVOR_DYNAMIC) CHECK(!MPI_Win_detach(w->win, w->cells));
    CHECK(!MPI_Win_free(&w->win) && w->win == MPI_WIN_NULL);
    if (w->from_heap) MPI_Free_mem(w->cells);
    else if (w->flavor != MPI_WIN_FLAVOR_ALLOCATE) free(w->cells);
}

/* In the last window, only rank 0 has memory that others can map. */
static inline void on_each_flavor(void (*run)(struct window *)) {
    const int flavors[] = {MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_DYNAMIC, MPI_WIN_FLAVOR_CREATE};
    for (int i = 0; i < LENGTH(flavors); i++) {
        struct window w;
        open_window(&w, flavors[i], i == 3 && rank == 0);
        run(&w);
        close_window(&w);
    }
}

#define WINDOW_CASE(name)                       \
    static void name##_on(struct window *w);    \
    CASE(name) { on_each_flavor(name##_on); }   \
    static void name##_on(struct window *w)
