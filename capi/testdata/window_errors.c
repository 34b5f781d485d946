/* Wrong one-sided calls give errors, and write nothing. */
#include "window.h"

#include <sys/sysinfo.h>

static bool untouched(const struct window *w) {
    for (int i = 0; i < CELLS; i++)
        if (w->cells[i]) return false;
    return true;
}

static void unused_operator(void *in, void *inout, int *count, MPI_Datatype *type) { (void)in, (void)inout, (void)count, (void)type; }

WINDOW_CASE(outside_an_epoch) {
    long v = 1, old;
    int done;
    MPI_Win win = w->win;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK(MPI_Put(&v, 1, MPI_LONG, AT(w, next, 0), 1, MPI_LONG, win) == MPI_ERR_RMA_SYNC);
    CHECK(MPI_Win_flush(next, win) == MPI_ERR_RMA_SYNC && MPI_Win_flush_all(win) == MPI_ERR_RMA_SYNC);
    CHECK(MPI_Win_unlock(next, win) == MPI_ERR_RMA_SYNC && MPI_Win_unlock_all(win) == MPI_ERR_RMA_SYNC);
    CHECK(MPI_Win_complete(win) == MPI_ERR_RMA_SYNC && MPI_Win_wait(win) == MPI_ERR_RMA_SYNC && MPI_Win_test(win, &done) == MPI_ERR_RMA_SYNC);

    CHECK(!MPI_Win_fence(0, win) && !MPI_Win_fence(MPI_MODE_NOSUCCEED, win));
    CHECK(MPI_Fetch_and_op(&v, &old, MPI_LONG, AT(w, next, 0), MPI_SUM, win) == MPI_ERR_RMA_SYNC);
    CHECK(!MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win));
    CHECK(MPI_Put(&v, 1, MPI_LONG, AT(w, next, 0), 1, MPI_LONG, win) == MPI_ERR_RMA_SYNC);
    CHECK(MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win) == MPI_ERR_RMA_SYNC && MPI_Win_lock_all(0, win) == MPI_ERR_RMA_SYNC);
    CHECK(MPI_Win_fence(0, win) == MPI_ERR_RMA_SYNC && MPI_Win_free(&win) == MPI_ERR_RMA_SYNC);
    CHECK(!MPI_Win_unlock(rank, win) && !MPI_Win_lock_all(0, win));
    CHECK(MPI_Win_unlock(rank, win) == MPI_ERR_RMA_SYNC && MPI_Win_start(MPI_GROUP_EMPTY, 0, win) == MPI_ERR_RMA_SYNC);
    CHECK(!MPI_Win_unlock_all(win) && !MPI_Win_start(MPI_GROUP_EMPTY, 0, win));
    CHECK(MPI_Put(&v, 1, MPI_LONG, AT(w, next, 0), 1, MPI_LONG, win) == MPI_ERR_RMA_SYNC && !MPI_Win_complete(win));
    MPI_Barrier(WORLD);
    CHECK(untouched(w));
}

/* Only the target knows what a dynamic window holds, so there the flush may be what fails. */
static int after_flush(struct window *w, int target, int code) {
    int flushed = MPI_Win_flush(target, w->win);
    CHECK(!flushed || (!code && w->flavor == MPI_WIN_FLAVOR_DYNAMIC));
    return code ? code : flushed;
}

WINDOW_CASE(outside_the_window) {
    long v[2] = {1, 1}, old = 7;
    MPI_Datatype backward, vast;
    MPI_Type_vector(2, 1, -1, MPI_LONG, &backward);
    MPI_Type_create_resized(MPI_LONG, 0, 1LL << 62, &vast);
    MPI_Type_commit(&backward);
    MPI_Type_commit(&vast);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, w->win);
    for (int t = 0; t < size; t++) {
        long zero = 0, seen; /* after a first update, later ones take the short cuts */
        CHECK(!after_flush(w, t, MPI_Fetch_and_op(&zero, &seen, MPI_LONG, AT(w, t, 0), MPI_SUM, w->win)));
#define OUT_OF_RANGE(call) CHECK(after_flush(w, t, call) == MPI_ERR_RMA_RANGE)
        OUT_OF_RANGE(MPI_Put(v, 2, MPI_LONG, AT(w, t, CELLS - 1), 2, MPI_LONG, w->win));
        OUT_OF_RANGE(MPI_Put(v, 2, MPI_LONG, AT(w, t, 0), 1, backward, w->win));
        OUT_OF_RANGE(MPI_Put(v, 2, MPI_LONG, AT(w, t, 0), 5, vast, w->win));
        OUT_OF_RANGE(MPI_Put(v, 1, MPI_LONG, t, 1LL << 61, 1, MPI_LONG, w->win));
        OUT_OF_RANGE(MPI_Get(&old, 1, MPI_LONG, AT(w, t, CELLS), 1, MPI_LONG, w->win));
        OUT_OF_RANGE(MPI_Accumulate(v, 1, MPI_LONG, AT(w, t, CELLS), 1, MPI_LONG, MPI_SUM, w->win));
        OUT_OF_RANGE(MPI_Fetch_and_op(v, &old, MPI_LONG, AT(w, t, CELLS), MPI_SUM, w->win));
        OUT_OF_RANGE(MPI_Compare_and_swap(v, v + 1, &old, MPI_LONG, AT(w, t, CELLS), w->win));
        int below = after_flush(w, t, MPI_Put(v, 1, MPI_LONG, AT(w, t, -1), 1, MPI_LONG, w->win));
        CHECK(below == (w->flavor == MPI_WIN_FLAVOR_DYNAMIC ? MPI_ERR_RMA_RANGE : MPI_ERR_DISP));
    }
    CHECK(!MPI_Win_unlock_all(w->win) && old == 7);
    MPI_Barrier(WORLD);
    CHECK(untouched(w));
    MPI_Type_free(&backward);
    MPI_Type_free(&vast);
}

WINDOW_CASE(bad_arguments) {
    long v[2] = {1, 1}, old;
    MPI_Win win = w->win;
    MPI_Datatype pair;
    MPI_Op own;
    MPI_Op_create(unused_operator, 1, &own);
    MPI_Type_contiguous(2, MPI_LONG, &pair);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK(MPI_Win_fence(64, win) == MPI_ERR_ASSERT && MPI_Win_lock(5, 0, 0, win) == MPI_ERR_LOCKTYPE);
    CHECK(MPI_Win_lock(MPI_LOCK_SHARED, size, 0, win) == MPI_ERR_RANK && MPI_Win_post(MPI_GROUP_NULL, 0, win) == MPI_ERR_GROUP);
    MPI_Win_fence(0, win);
    CHECK(MPI_Put(v, 1, MPI_LONG, size, 0, 1, MPI_LONG, win) == MPI_ERR_RANK);
    CHECK(MPI_Put(v, -1, MPI_LONG, AT(w, next, 0), -1, MPI_LONG, win) == MPI_ERR_COUNT);
    CHECK(MPI_Put(NULL, 1, MPI_LONG, AT(w, next, 0), 1, MPI_LONG, win) == MPI_ERR_BUFFER);
    CHECK(MPI_Put(v, 2, MPI_LONG, AT(w, next, 0), 1, pair, win) == MPI_ERR_TYPE);
    CHECK(MPI_Put(v, 2, MPI_LONG, AT(w, next, 0), 1, MPI_LONG, win) == MPI_ERR_TRUNCATE);
    CHECK(MPI_Get(&old, 1, MPI_LONG, AT(w, next, 0), 2, MPI_LONG, win) == MPI_ERR_TRUNCATE);
    CHECK(MPI_Accumulate(v, 1, MPI_LONG, AT(w, next, 0), 1, MPI_DOUBLE, MPI_SUM, win) == MPI_ERR_TYPE);
    CHECK(MPI_Accumulate(v, 1, MPI_DOUBLE, AT(w, next, 0), 1, MPI_DOUBLE, MPI_BOR, win) == MPI_ERR_OP);
    CHECK(MPI_Accumulate(v, 1, MPI_LONG, AT(w, next, 0), 1, MPI_LONG, own, win) == MPI_ERR_OP);
    CHECK(MPI_Accumulate(v, 1, MPI_LONG, AT(w, next, 0), 1, MPI_LONG, MPI_NO_OP, win) == MPI_ERR_OP);
    CHECK(MPI_Fetch_and_op(v, NULL, MPI_LONG, AT(w, next, 0), MPI_SUM, win) == MPI_ERR_BUFFER);
    CHECK(MPI_Compare_and_swap(v, v + 1, &old, MPI_DOUBLE, AT(w, next, 0), win) == MPI_ERR_TYPE);
    CHECK(MPI_Rput(v, 1, MPI_LONG, AT(w, next, 0), 1, MPI_LONG, win, NULL) == MPI_ERR_ARG);
    if (w->flavor == MPI_WIN_FLAVOR_DYNAMIC) {
        CHECK(MPI_Win_attach(win, w->cells + 1, 8) == MPI_ERR_RMA_ATTACH && MPI_Win_detach(win, w->cells + 1) == MPI_ERR_BASE);
    } else {
        CHECK(MPI_Win_attach(win, v, sizeof v) == MPI_ERR_RMA_FLAVOR);
    }
    CHECK(!MPI_Win_fence(0, win) && untouched(w));
    MPI_Type_free(&pair);
    MPI_Op_free(&own);
}

CASE(one_rank_fails_all) {
    struct sysinfo machine;
    MPI_Win win;
    void *base;
    sysinfo(&machine);
    MPI_Aint memory = machine.totalram * machine.mem_unit + machine.totalswap * machine.mem_unit;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK(MPI_Win_allocate(rank ? memory + 1 : 8, 1, MPI_INFO_NULL, WORLD, &base, &win) == MPI_ERR_NO_MEM && win == MPI_WIN_NULL);
    CHECK(MPI_Win_allocate(memory / 2 + 1, 1, MPI_INFO_NULL, WORLD, &base, &win) == MPI_ERR_NO_MEM);
    CHECK(MPI_Win_allocate_shared(INT64_MAX, 1, MPI_INFO_NULL, WORLD, &base, &win) == MPI_ERR_NO_MEM);
    CHECK(MPI_Win_allocate(rank ? -1 : 8, 1, MPI_INFO_NULL, WORLD, &base, &win) == MPI_ERR_SIZE);
    CHECK(MPI_Win_create(&memory, 8, rank, MPI_INFO_NULL, WORLD, &win) == MPI_ERR_DISP);
    CHECK(MPI_Win_create(rank ? NULL : &memory, 8, 1, MPI_INFO_NULL, WORLD, &win) == MPI_ERR_BASE);
    CHECK(MPI_Alloc_mem(memory + 1, MPI_INFO_NULL, &base) == MPI_ERR_NO_MEM);

    CHECK(!MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &base, &win));
    MPI_Win stale = win;
    CHECK(!MPI_Win_free(&win) && MPI_Win_fence(0, stale) == MPI_ERR_WIN && MPI_Win_flush(0, win) == MPI_ERR_WIN);
}

static MPI_Win blamed;
static int heard;

static void take_note(MPI_Win *win, int *code, ...) { blamed = *win, heard = *code; }

CASE(handlers) {
    MPI_Win win;
    MPI_Errhandler handler;
    MPI_Request request;
    long v;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    CHECK(!MPI_Win_get_errhandler(win, &handler) && handler == MPI_ERRORS_ARE_FATAL);
    CHECK(!MPI_Win_create_errhandler(take_note, &handler) && !MPI_Win_set_errhandler(win, handler));
    CHECK(!MPI_Win_call_errhandler(win, MPI_ERR_OTHER) && blamed == win && heard == MPI_ERR_OTHER);
    MPI_Win_lock_all(0, win);
    CHECK(!MPI_Rget(&v, 1, MPI_LONG, next, 1 << 20, 1, MPI_LONG, win, &request));
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_ERR_RMA_RANGE && heard == MPI_ERR_RMA_RANGE);
    CHECK(!MPI_Win_unlock_all(win) && !MPI_Win_free(&win) && !MPI_Errhandler_free(&handler));
}

/* Short cuts list a window by the low byte of its handle, which some of these share. */
CASE(words_reach_their_own_window_and_stay_inside) {
    enum { WINDOWS = 300, BYTES = 19 };
    MPI_Win wins[WINDOWS];
    char *bases[WINDOWS];
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int next = (rank + 1) % size;
    for (long i = 0; i < WINDOWS; i++) {
        CHECK(!MPI_Win_allocate(BYTES, 1, MPI_INFO_NULL, WORLD, &bases[i], &wins[i]));
        CHECK(!MPI_Win_set_errhandler(wins[i], MPI_ERRORS_RETURN) && !MPI_Win_lock_all(0, wins[i]));
    }
    for (long i = 0; i < WINDOWS; i++) {
        CHECK(!MPI_Put(&i, 1, MPI_LONG, next, BYTES - 8, 1, MPI_LONG, wins[i]) && !MPI_Win_flush(next, wins[i]));
        CHECK(MPI_Put(&i, 1, MPI_LONG, next, BYTES - 7, 1, MPI_LONG, wins[i]) == MPI_ERR_RMA_RANGE);
        CHECK(!MPI_Win_unlock_all(wins[i]));
        CHECK(MPI_Put(&i, 1, MPI_LONG, next, 0, 1, MPI_LONG, wins[i]) == MPI_ERR_RMA_SYNC);
    }
    MPI_Barrier(WORLD);
    for (long i = 0; i < WINDOWS; i++) {
        MPI_Win stale = wins[i];
        CHECK(!memcmp(bases[i] + BYTES - 8, &i, 8) && !MPI_Win_fence(0, stale) && !MPI_Win_free(&wins[i]));
        CHECK(MPI_Put(&i, 1, MPI_LONG, next, 0, 1, MPI_LONG, stale) == MPI_ERR_WIN);
    }
}
