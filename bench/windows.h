/* More one-sided cases for mpibench.c. Each runs on a window from MPI_Win_allocate, and
 * with "-own" after its name on the program's own memory, from MPI_Win_create.
 * Rank 0 is the origin and rank 1 the target, unless a case says that all ranks take part. */

static double *cells;
static int passive;

static void make_window(int own, size_t room) {
    if (own) MPI_Win_create(cells = rbuf, room, 8, MPI_INFO_NULL, WORLD, &win);
    else MPI_Win_allocate(room, 8, MPI_INFO_NULL, WORLD, &cells, &win);
}

static void open_window(int own, int lock) {
    size_t room = 2 * bytes + 4096;
    make_window(own, room);
    memset(cells, 0, room);
    fill(sbuf, room / 8, 1);
    MPI_Type_vector(bytes / 8, 1, 2, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    MPI_Barrier(WORLD);
    if ((passive = lock)) MPI_Win_lock_all(0, win);
}
static void allocated(void) { open_window(0, 0); }
static void own(void) { open_window(1, 0); }
static void allocated_locked(void) { open_window(0, 1); }
static void own_locked(void) { open_window(1, 1); }
static void close_window(void) {
    if (passive) MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

/* Now and then the origin reads back the last element that it changed. */
static void check_cell(long i, size_t cell, double want) {
    double back = -1;
    if (i % 64) return;
    MPI_Get(&back, 1, MPI_DOUBLE, 1, cell, 1, MPI_DOUBLE, win);
    MPI_Win_flush(1, win);
    CHECK(back == want);
}

static void put_block(long i) {
    size_t n = bytes / 8;
    if (rank != 0) return;
    ((double *)sbuf)[n - 1] = i;
    MPI_Put(sbuf, n, MPI_DOUBLE, 1, 0, n, MPI_DOUBLE, win);
    MPI_Win_flush(1, win);
    check_cell(i, n - 1, i);
}

static void get_block(long i) {
    size_t n = bytes / 8;
    if (rank != 0) return;
    ((double *)sbuf)[n - 1] = i + 1;
    MPI_Get(sbuf, n, MPI_DOUBLE, 1, 0, n, MPI_DOUBLE, win);
    MPI_Win_flush(1, win);
    CHECK(((double *)sbuf)[n - 1] == 0);
}

static void put_strided(long i) {
    size_t n = bytes / 8;
    if (rank != 0) return;
    ((double *)sbuf)[n - 1] = i;
    MPI_Put(sbuf, n, MPI_DOUBLE, 1, 0, 1, type, win);
    MPI_Win_flush(1, win);
    check_cell(i, 2 * n - 2, i);
}

static void put_many(long i) {
    if (rank != 0) return;
    *(double *)sbuf = i;
    for (int k = 0; k < RATE_WIN; k++) MPI_Put(sbuf, 1, MPI_DOUBLE, 1, k, 1, MPI_DOUBLE, win);
    MPI_Win_flush(1, win);
    check_cell(i, RATE_WIN - 1, i);
}

static void accumulate(long i) {
    size_t n = bytes / 8;
    if (rank != 0) return;
    MPI_Accumulate(sbuf, n, MPI_DOUBLE, 1, 0, n, MPI_DOUBLE, MPI_SUM, win);
    MPI_Win_flush(1, win);
    check_cell(i, n - 1, i + 1);
}

static void accumulate_strided(long i) {
    size_t n = bytes / 8;
    if (rank != 0) return;
    MPI_Accumulate(sbuf, n, MPI_DOUBLE, 1, 0, 1, type, MPI_SUM, win);
    MPI_Win_flush(1, win);
    check_cell(i, 2 * n - 2, i + 1);
}

/* The bits of a positive double rise with it, and those of its upper half as an int too. */
static void accumulate_ints(long i) {
    size_t n = bytes / 8;
    if (rank != 0) return;
    ((double *)sbuf)[n - 1] = i % (1 << 20) + 1;
    MPI_Accumulate(sbuf, 2 * n, MPI_INT, 1, 0, 2 * n, MPI_INT, MPI_MAX, win);
    MPI_Win_flush(1, win);
    check_cell(i, n - 1, i < 1 << 20 ? i + 1 : 1 << 20);
}

static void replace(long i) {
    size_t n = bytes / 8;
    if (rank != 0) return;
    ((double *)sbuf)[n - 1] = i;
    MPI_Accumulate(sbuf, n, MPI_DOUBLE, 1, 0, n, MPI_DOUBLE, MPI_REPLACE, win);
    MPI_Win_flush(1, win);
    check_cell(i, n - 1, i);
}

static void get_accumulate(long i) {
    size_t n = bytes / 8;
    double *old = (double *)sbuf + n;
    if (rank != 0) return;
    MPI_Get_accumulate(sbuf, n, MPI_DOUBLE, old, n, MPI_DOUBLE, 1, 0, n, MPI_DOUBLE, MPI_SUM, win);
    MPI_Win_flush(1, win);
    CHECK(old[0] == i && old[n - 1] == i);
}

static void compare_swap(long i) {
    int64_t expected = i, next = i + 1, old = -1;
    if (rank != 0) return;
    MPI_Compare_and_swap(&next, &expected, &old, MPI_INT64_T, 1, 0, win);
    MPI_Win_flush(1, win);
    CHECK(old == i);
}

static void get_request(long i) {
    double v = i + 1;
    if (rank != 0) return;
    MPI_Rget(&v, 1, MPI_DOUBLE, 1, 0, 1, MPI_DOUBLE, win, reqs);
    MPI_Wait(reqs, MPI_STATUS_IGNORE);
    CHECK(v == 0);
}

/* All ranks add to one counter. */
static void counter(long i) {
    int64_t one = 1, old = -1;
    MPI_Fetch_and_op(&one, &old, MPI_INT64_T, 1, 0, MPI_SUM, win);
    MPI_Win_flush(1, win);
    CHECK(old >= i);
}

/* The target makes no MPI call until the origin has put, flushed and said so. */
static void put_to_busy(long i) {
    if (rank == 0) {
        for (int k = 0; k < RATE_WIN; k++) {
            *(double *)sbuf = i + 1;
            MPI_Put(sbuf, 1, MPI_DOUBLE, 1, k, 1, MPI_DOUBLE, win);
            MPI_Win_flush(1, win);
        }
        recv(NULL, 0, MPI_BYTE);
        return;
    }
    /* A library that needs the target's help gets it after a millisecond. */
    for (double start = MPI_Wtime(); ((volatile double *)cells)[RATE_WIN - 1] != i + 1;)
        if (MPI_Wtime() - start > 1e-3) MPI_Iprobe(0, 9, WORLD, &(int){0}, MPI_STATUS_IGNORE);
    send(NULL, 0, MPI_BYTE);
}

static void lock_put(long i) {
    double v = i;
    if (rank != 0) return;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
    MPI_Put(&v, 1, MPI_DOUBLE, 1, 0, 1, MPI_DOUBLE, win);
    check_cell(i % 1024 != 0, 1, 0);
    MPI_Win_unlock(1, win);
}

static void lock_all_get(long i) {
    double v = i + 1;
    if (rank != 0) return;
    MPI_Win_lock_all(0, win);
    MPI_Get(&v, 1, MPI_DOUBLE, 1, 0, 1, MPI_DOUBLE, win);
    MPI_Win_unlock_all(win);
    CHECK(v == 0);
}

/* All ranks put to the next, from here on. */
static int next_rank(void) { return (rank + 1) % size; }

static void put_and_fence(long i) {
    size_t n = bytes / 8, half = i % 2 * n;
    ((double *)sbuf)[n - 1] = i + 1;
    MPI_Put(sbuf, n, MPI_DOUBLE, next_rank(), half, n, MPI_DOUBLE, win);
    MPI_Win_fence(0, win);
    CHECK(cells[half + n - 1] == i + 1);
}

static void fence(long i) {
    if (i == 0) MPI_Win_fence(0, win);
    put_and_fence(i);
}

static void post_start(long i) {
    static MPI_Group origin = MPI_GROUP_NULL, target;
    double v = i + 1;
    if (origin == MPI_GROUP_NULL) {
        MPI_Comm_group(WORLD, &origin);
        MPI_Group_incl(origin, 1, &(int){next_rank()}, &target);
        MPI_Group_incl(origin, 1, &(int){(rank + size - 1) % size}, &origin);
    }
    MPI_Win_post(origin, 0, win);
    MPI_Win_start(target, 0, win);
    MPI_Put(&v, 1, MPI_DOUBLE, next_rank(), 0, 1, MPI_DOUBLE, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    CHECK(cells[0] == v);
}

/* A window's whole life. */
static void life(long i, int own) {
    make_window(own, 2 * bytes);
    MPI_Win_fence(0, win);
    put_and_fence(i);
    MPI_Win_free(&win);
}
static void life_allocated(long i) { life(i, 0); }
static void life_own(long i) { life(i, 1); }

#define BOTH(name, locked, step, ops, pair, ...)                             \
    {name, allocated##locked, step, ops, pair, {__VA_ARGS__}, close_window}, \
    {name "-own", own##locked, step, ops, pair, {__VA_ARGS__}, close_window}

static const Case cases[] = {
    BOTH("put", _locked, put_block, 1, 1, 8, 1000, 64 << 10, 4 << 20),
    BOTH("get", _locked, get_block, 1, 1, 8, 20000, 4 << 20),
    BOTH("rget", _locked, get_request, 1, 1, 8),
    BOTH("strided", _locked, put_strided, 1, 1, 64 << 10),
    BOTH("acc", _locked, accumulate, 1, 1, 8, 200, 64 << 10, 3000000),
    BOTH("acc-int", _locked, accumulate_ints, 1, 1, 4000),
    BOTH("acc-strided", _locked, accumulate_strided, 1, 1, 20000),
    BOTH("replace", _locked, replace, 1, 1, 20000),
    BOTH("getacc", _locked, get_accumulate, 1, 1, 8, 20000),
    BOTH("cas", _locked, compare_swap, 1, 1, 8),
    BOTH("busy", _locked, put_to_busy, RATE_WIN, 1, 8),
    BOTH("lock", , lock_put, 1, 1, 8),
    BOTH("lockall", , lock_all_get, 1, 1, 8),
    BOTH("counter", _locked, counter, 1, 0, 8),
    BOTH("fence", , fence, 1, 0, 8, 64 << 10),
    BOTH("pscw", , post_start, 1, 0, 8),
    {"life", NULL, life_allocated, 1, 0, {4000}},
    {"life-own", NULL, life_own, 1, 0, {4000}},
    /* On the program's own memory this one crashes Open MPI 5.0.11. */
    {"putrate", allocated_locked, put_many, RATE_WIN, 1, {8}, close_window},
};
