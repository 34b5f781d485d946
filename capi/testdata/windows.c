/* One-sided communication. */
#include "window.h"

#include <pthread.h>

static MPI_Group group_of(MPI_Win win, int member) {
    MPI_Group all, one;
    CHECK(!MPI_Win_get_group(win, &all) && !MPI_Group_incl(all, 1, &member, &one));
    MPI_Group_free(&all);
    return one;
}

WINDOW_CASE(fences) {
    long out[4] = {rank, 10, 20, 30}, in[4] = {0}, old[2];
    MPI_Datatype spaced;
    MPI_Type_vector(4, 1, 2, MPI_LONG, &spaced);
    MPI_Type_commit(&spaced);
    CHECK(!MPI_Win_fence(MPI_MODE_NOPRECEDE, w->win));
    CHECK(!MPI_Put(out, 4, MPI_LONG, AT(w, next, 0), 1, spaced, w->win));
    CHECK(!MPI_Put_c(out + 1, 1, MPI_LONG, AT(w, next, 1), 1, MPI_LONG, w->win));
    CHECK(!MPI_Accumulate(out + 1, 1, MPI_LONG, AT(w, 0, 10), 1, MPI_LONG, MPI_SUM, w->win));
    CHECK(!MPI_Accumulate_c(out, 4, MPI_LONG, AT(w, 0, 20), 1, spaced, MPI_MAX, w->win));
    CHECK(!MPI_Put(out, 4, MPI_LONG, MPI_PROC_NULL, 1 << 20, 4, MPI_LONG, w->win));
    CHECK(!MPI_Win_fence(0, w->win));
    CHECK(w->cells[0] == previous && w->cells[1] == 10 && w->cells[3] == 0 && w->cells[6] == 30);
    CHECK(rank != 0 || (w->cells[10] == 10 * size && w->cells[20] == size - 1 && w->cells[26] == 30));

    CHECK(!MPI_Win_fence(0, w->win));
    CHECK(!MPI_Get(in, 4, MPI_LONG, AT(w, next, 0), 1, spaced, w->win));
    MPI_Type_free(&spaced); /* while the get may be pending */
    CHECK(!MPI_Win_fence(0, w->win) && !memcmp(in, out, sizeof in));
    /* An operand that is shorter than its target changes only the start. */
    CHECK(!MPI_Get_accumulate(out + 2, 1, MPI_LONG, old, 2, MPI_LONG, AT(w, next, 1), 2, MPI_LONG, MPI_PROD, w->win));
    CHECK(!MPI_Get_accumulate_c(NULL, 0, MPI_DATATYPE_NULL, in, 2, MPI_LONG, AT(w, next, 1), 2, MPI_LONG, MPI_NO_OP, w->win));
    CHECK(!MPI_Get_c(in + 2, 1, MPI_LONG, AT(w, next, 6), 1, MPI_LONG, w->win));
    CHECK(!MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win));
    CHECK(old[0] == 10 && old[1] == 10 && in[0] == 200 && in[1] == 10 && in[2] == 30);
}

WINDOW_CASE(post_and_start) {
    MPI_Group origin = group_of(w->win, previous), target = group_of(w->win, next);
    for (long round = 1; round <= 20; round++) {
        int done = 0;
        CHECK(!MPI_Win_post(origin, 0, w->win) && !MPI_Win_start(target, 0, w->win));
        CHECK(!MPI_Put(&round, 1, MPI_LONG, AT(w, next, 0), 1, MPI_LONG, w->win) && !MPI_Win_complete(w->win));
        if (round % 2) CHECK(!MPI_Win_wait(w->win));
        while (round % 2 == 0 && !done) CHECK(!MPI_Win_test(w->win, &done));
        CHECK(w->cells[0] == round);
    }
    MPI_Group_free(&origin);
    MPI_Group_free(&target);
}

WINDOW_CASE(locks_exclude) {
    enum { ROUNDS = 100 };
    for (int i = 0; i < ROUNDS; i++) {
        long pair[2];
        CHECK(!MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win));
        MPI_Get(pair, 1, MPI_LONG, AT(w, 0, 0), 1, MPI_LONG, w->win);
        CHECK(!MPI_Win_flush_local(0, w->win));
        pair[0]++;
        for (int cell = 0; cell < 2; cell++) {
            MPI_Put(pair, 1, MPI_LONG, AT(w, 0, cell), 1, MPI_LONG, w->win);
            CHECK(!MPI_Win_flush(0, w->win));
        }
        CHECK(!MPI_Win_unlock(0, w->win) && !MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win));
        MPI_Get(pair, 2, MPI_LONG, AT(w, 0, 0), 2, MPI_LONG, w->win);
        CHECK(!MPI_Win_unlock(0, w->win) && pair[0] == pair[1]);
    }
    MPI_Barrier(WORLD);
    CHECK(!MPI_Win_sync(w->win) && (rank != 0 || w->cells[0] == ROUNDS * size));
}

WINDOW_CASE(requests) {
    long value = 5, seen[4];
    MPI_Request r[8];
    CHECK(!MPI_Win_lock_all(0, w->win));
    CHECK(!MPI_Rput(&value, 1, MPI_LONG, AT(w, next, 0), 1, MPI_LONG, w->win, &r[0]));
    CHECK(!MPI_Rput_c(&value, 1, MPI_LONG, AT(w, next, 1), 1, MPI_LONG, w->win, &r[1]));
    CHECK(!MPI_Waitall(2, r, MPI_STATUSES_IGNORE) && !MPI_Win_flush_all(w->win));
    CHECK(!MPI_Rget(&seen[0], 1, MPI_LONG, AT(w, next, 0), 1, MPI_LONG, w->win, &r[2]));
    CHECK(!MPI_Rget_c(&seen[1], 1, MPI_LONG, AT(w, next, 1), 1, MPI_LONG, w->win, &r[3]));
    CHECK(!MPI_Raccumulate(&value, 1, MPI_LONG, AT(w, next, 2), 1, MPI_LONG, MPI_REPLACE, w->win, &r[4]));
    CHECK(!MPI_Raccumulate_c(&value, 1, MPI_LONG, AT(w, next, 2), 1, MPI_LONG, MPI_PROD, w->win, &r[5]));
    CHECK(!MPI_Rget_accumulate(&value, 1, MPI_LONG, &seen[2], 1, MPI_LONG, AT(w, next, 2), 1, MPI_LONG, MPI_SUM, w->win, &r[6]));
    CHECK(!MPI_Rget_accumulate_c(&value, 1, MPI_LONG, &seen[3], 1, MPI_LONG, AT(w, next, 2), 1, MPI_LONG, MPI_NO_OP, w->win, &r[7]));
    CHECK(!MPI_Waitall(8, r, MPI_STATUSES_IGNORE));
    CHECK(seen[0] == 5 && seen[1] == 5 && seen[2] == 25 && seen[3] == 30);
    CHECK(!MPI_Win_flush_local_all(w->win) && !MPI_Win_unlock_all(w->win));
}

/* Sizes and operands on both sides of what the short cuts in assembly take. */
CASE(small_puts_and_sums) {
    MPI_Win win;
    unsigned char *bytes, out[20];
    CHECK(!MPI_Win_allocate(64, 1, MPI_INFO_NULL, WORLD, &bytes, &win));
    for (int n = 0; n <= LENGTH(out); n++) {
        memset(bytes, 0, 64);
        for (int i = 0; i < LENGTH(out); i++) out[i] = n + i + 1;
        MPI_Win_fence(0, win);
        CHECK(!MPI_Put(out, n, MPI_BYTE, next, 3, n, MPI_BYTE, win) && !MPI_Put(out, n / 2, MPI_SHORT, next, 64 - n / 2 * 2, n / 2, MPI_SHORT, win));
        MPI_Win_fence(0, win);
        CHECK(!memcmp(bytes + 3, out, n) && !bytes[2] && !bytes[3 + n]);
        CHECK(!memcmp(bytes + 64 - n / 2 * 2, out, n / 2 * 2) && !bytes[63 - n / 2 * 2]);
    }
    memset(bytes, 0, 64);
    MPI_Win_fence(0, win);
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
    for (int i = 0, sum = 0; i < 3000; sum += i++ % 3 - 2) {
        int narrow[2] = {7, 7}, step = i % 3 - 2, at = i < 2000 ? 0 : 33; /* which is not aligned */
        long wide, wide_step = step;
        if (i == 2000) sum = 0;
        CHECK(!MPI_Fetch_and_op(&step, narrow, MPI_INT, next, at, MPI_SUM, win));
        CHECK(!MPI_Fetch_and_op(&wide_step, &wide, MPI_LONG, next, at + 8, MPI_SUM, win) && !MPI_Win_flush(next, win));
        CHECK(narrow[0] == sum && narrow[1] == 7 && wide == sum);
    }
    MPI_Win_unlock(next, win);
    MPI_Barrier(WORLD);
    CHECK(!bytes[4] && !bytes[16] && !MPI_Win_free(&win));
}

/* Rank 0 makes no MPI call until the others have locked, changed and read its part. */
WINDOW_CASE(target_computes) {
    long one = 1, old;
    if (rank == 0) {
        while (__atomic_load_n(&w->cells[0], __ATOMIC_ACQUIRE) < size - 1) usleep(100);
        return;
    }
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
    MPI_Put(&one, 1, MPI_LONG, AT(w, 0, rank), 1, MPI_LONG, w->win);
    MPI_Win_unlock(0, w->win);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
    MPI_Get(&old, 1, MPI_LONG, AT(w, 0, rank), 1, MPI_LONG, w->win);
    MPI_Win_flush(0, w->win);
    CHECK(old == 1);
    MPI_Fetch_and_op(&one, &old, MPI_LONG, AT(w, 0, 0), MPI_SUM, w->win);
    MPI_Win_unlock(0, w->win);
}

enum { THREADS = 2, INCREMENTS = 400 };

/* Halfway, arrays join the counters that were changed one at a time. */
static void *count_up(void *window) {
    struct window *w = window;
    long ones[CELLS], old, expected = 0, more;
    for (int i = 0; i < CELLS; i++) ones[i] = 1;
    for (int i = 0; i < INCREMENTS; i++) {
        if (i > INCREMENTS / 2 && i % 2) CHECK(!MPI_Accumulate(ones, CELLS - 1, MPI_LONG, AT(w, 0, 1), CELLS - 1, MPI_LONG, MPI_SUM, w->win));
        else CHECK(!MPI_Fetch_and_op(ones, &old, MPI_LONG, AT(w, 0, 1), MPI_SUM, w->win));
        MPI_Win_flush(0, w->win);
        for (old = expected, expected = -1; old != expected; MPI_Win_flush(0, w->win)) {
            expected = old, more = old + 1;
            CHECK(!MPI_Compare_and_swap(&more, &expected, &old, MPI_LONG, AT(w, 0, 0), w->win));
        }
    }
    return NULL;
}

static void count_in_threads(struct window *w) {
    pthread_t threads[THREADS];
    MPI_Win_lock_all(0, w->win);
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, count_up, w);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    MPI_Win_unlock_all(w->win);
    MPI_Barrier(WORLD);
    CHECK(rank != 0 || (w->cells[0] == size * THREADS * INCREMENTS && w->cells[1] == w->cells[0]));
}

BARE_CASE(atomics_from_threads) {
    start_mpi(MPI_THREAD_MULTIPLE);
    on_each_flavor(count_in_threads);
    MPI_Finalize();
}

CASE(shared_memory) {
    MPI_Comm host;
    MPI_Win win;
    MPI_Info apart;
    MPI_Aint bytes, wide_unit;
    int *mine, *first, *theirs, unit, me, ranks;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &me);
    MPI_Comm_size(host, &ranks);
    CHECK(!MPI_Win_allocate_shared(me * sizeof(int), sizeof(int), MPI_INFO_NULL, host, &mine, &win));
    for (int i = 0; i < me; i++) mine[i] = me;
    MPI_Win_fence(0, win);
    CHECK(!MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &first) && unit == sizeof(int));
    for (int r = 1, at = 0; r < ranks; at += r++) {
        CHECK(!MPI_Win_shared_query_c(win, r, &bytes, &wide_unit, &theirs));
        CHECK(theirs == first + at && bytes == r * wide_unit && theirs[r - 1] == r);
    }
    MPI_Win_free(&win);

    MPI_Info_create(&apart);
    MPI_Info_set(apart, "alloc_shared_noncontig", "true");
    MPI_Info_set(apart, "mpi_minimum_memory_alignment", "16384");
    CHECK(!MPI_Win_allocate_shared_c(sizeof(int), 1, apart, host, &mine, &win) && (uintptr_t)mine % 16384 == 0);
    *mine = me;
    MPI_Win_fence(0, win);
    CHECK(!MPI_Win_shared_query(win, ranks - 1, &bytes, &unit, &theirs) && *theirs == ranks - 1);
    MPI_Win_free(&win);
    MPI_Info_free(&apart);
    MPI_Comm_free(&host);
}

static int deletions;

static int count_deletion(MPI_Win win, int keyval, void *value, void *state) {
    (void)win, (void)keyval, (void)state;
    deletions += (intptr_t)value;
    return MPI_SUCCESS;
}

CASE(attributes_names_and_hints) {
    MPI_Win win;
    MPI_Info hints;
    MPI_Aint *bytes;
    char memory[24], text[MPI_MAX_OBJECT_NAME];
    int *number, found, keyval, length;
    void *value;
    CHECK(!MPI_Win_create_c(memory, sizeof memory, 3, MPI_INFO_NULL, WORLD, &win));
    CHECK(!MPI_Win_get_attr(win, MPI_WIN_BASE, &value, &found) && found && value == memory);
    CHECK(!MPI_Win_get_attr(win, MPI_WIN_SIZE, &bytes, &found) && *bytes == sizeof memory);
    CHECK(!MPI_Win_get_attr(win, MPI_WIN_DISP_UNIT, &number, &found) && *number == 3);
    CHECK(!MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &number, &found) && *number == MPI_WIN_FLAVOR_CREATE);
    CHECK(!MPI_Win_get_attr(win, MPI_WIN_MODEL, &number, &found) && *number == MPI_WIN_UNIFIED);
    CHECK(MPI_Win_fromint(MPI_Win_toint(win)) == win);

    CHECK(!MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &keyval, NULL));
    CHECK(!MPI_Win_set_attr(win, keyval, (void *)1) && !MPI_Win_delete_attr(win, keyval) && deletions == 1);
    CHECK(!MPI_Win_get_attr(win, keyval, &value, &found) && !found);
    CHECK(!MPI_Win_set_attr(win, keyval, (void *)10) && !MPI_Win_free_keyval(&keyval));

    CHECK(!MPI_Win_get_name(win, text, &length) && length == 0);
    CHECK(!MPI_Win_set_name(win, "halo") && !MPI_Win_get_name(win, text, &length) && !strcmp(text, "halo"));

    MPI_Info_create(&hints);
    MPI_Info_set(hints, "accumulate_ordering", "none");
    MPI_Info_set(hints, "no_locks", "perhaps");
    CHECK(!MPI_Win_set_info(win, hints) && !MPI_Info_free(&hints) && !MPI_Win_get_info(win, &hints));
    CHECK(!MPI_Info_get(hints, "accumulate_ordering", 20, text, &found) && !strcmp(text, "none"));
    CHECK(!MPI_Info_get(hints, "no_locks", 20, text, &found) && !strcmp(text, "false"));
    MPI_Info_free(&hints);
    CHECK(!MPI_Win_free(&win) && deletions == 11);

    CHECK(!MPI_Win_allocate_c(0, 1, MPI_INFO_NULL, WORLD, &value, &win) && !MPI_Win_free(&win));
}

/* Under a shared lock on all, nobody sees the two halves of an exclusive lock's work differ. */
WINDOW_CASE(lock_all_waits_for_exclusive_locks) {
    for (long round = 1; round <= 200; round++) {
        long seen[2] = {0, 1}, mark = round * size + rank;
        int target = round % size;
        CHECK(!MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win));
        for (int i = 0; i < 2; i++) CHECK(!MPI_Put(&mark, 1, MPI_LONG, AT(w, target, i), 1, MPI_LONG, w->win) && !MPI_Win_flush(target, w->win));
        CHECK(!MPI_Win_unlock(target, w->win) && !MPI_Win_lock_all(0, w->win));
        for (int i = 0; i < 2; i++) CHECK(!MPI_Get(&seen[i], 1, MPI_LONG, AT(w, target, i), 1, MPI_LONG, w->win));
        CHECK(!MPI_Win_unlock_all(w->win) && seen[0] == seen[1] && seen[0] != 0);
    }
}
