/* Collectives. In a step each rank posts its part and then reads the others'. Steps use
 * two sets of memory in turn, so none is written before all have read it. */

static uint64_t step;
static Cursor broadcast_cursor;

static inline uint64_t *values(int rank) { return shared->posted[step % 2][rank].values; }
static inline char *block(int rank) { return shared->blocks[step % 2][rank]; }

/* A rank gives up its core only to one that has not yet posted, so with n ranks on a core
 * a step takes n - 1 switches. */
static inline void meet(void) {
    publish(&shared->posted[step % 2][me].count, step);
    for (int r = me % CORES; r < ranks; r += CORES) await(&shared->posted[step % 2][r].count, step);
    for (int r = !(me % CORES); r < ranks; r += CORES)
        while (peek(&shared->posted[step % 2][r].count) < step) {}
}

static inline void MPI_Barrier(MPI_Comm comm) {
    if (crowded()) step++, meet();
    else swap(0);
}

/* Each rank's block for rank r lies r * stride bytes into its buffer. */
static inline void exchange_blocks(const void *from, size_t stride, void *to, size_t n) {
    if (n == 8 && !crowded()) {
        memcpy(to + 8 * !me, &(uint64_t){swap(word(from + stride * !me))}, 8);
        memcpy(to + 8 * me, from + stride * me, 8);
    } else if (n == 8) {
        step++;
        for (int r = 0; r < (stride ? ranks : 1); r++) values(me)[r] = word(from + 8 * r);
        meet();
        for (int r = 0; r < ranks; r++) memcpy(to + 8 * r, &values(r)[stride ? me : 0], 8);
    } else if (way.kernel) {
        step++, *values(me) = (uint64_t)from, meet();
        for (int r = 0; r < ranks; r++)
            if (r == me) copy(to + r * n, from + me * stride, n);
            else through_kernel(false, r, to + r * n, *values(r) + me * stride, n);
        MPI_Barrier(me);
    } else
        for (size_t done = 0, part; done < n; done += part) {
            step++, part = least(n - done, least(crowded() ? piece_bytes() / 2 : 2 * way.piece, RING / ranks));
            for (int r = 0; r < ranks; r++)
                if (stride ? r != me : r == 0) copy(block(me) + r * part, from + r * stride + done, part);
            copy(to + me * n + done, from + me * stride + done, part);
            meet();
            for (int r = 0; r < ranks; r++)
                if (r != me) copy(to + r * n + done, block(r) + (stride ? me * part : 0), part);
        }
}
#define MPI_Allgather(from, count, type, to, ...) exchange_blocks(from, 0, to, 8 * (count))
#define MPI_Alltoall(from, count, type, to, ...) exchange_blocks(from, 8 * (count), to, 8 * (count))

static inline void MPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm *made) {
    int all[MOST_RANKS][2];
    exchange_blocks((int[]){colour, key}, 0, all, 8);
    *made = 0;
    for (int r = 0; r < ranks; r++) *made += all[r][0] == colour && all[r][1] < key;
}

static inline void add_up(double *to, const double *a, const double *b, size_t n) {
#pragma GCC ivdep
    for (size_t k = 0; k < n; k++) to[k] = a[k] + b[k];
}

/* The ranks of a core add to its sum as their turns come, and all then add the two sums. */
static inline void sum_part(const double *from, double *to, size_t n) {
    int core = me % CORES;
    double *own = (double *)block(core);
    while (crowded() && atomic_exchange(&shared->summing[core].held, true)) sched_yield();
    if (shared->summing[core].step == step) add_up(own, own, from, n);
    else copy(own, from, 8 * n);
    shared->summing[core].step = step;
    atomic_store_explicit(&shared->summing[core].held, false, memory_order_release);
    meet();
    if (way.bounce) copy(to, block(!core), 8 * n);
    add_up(to, crowded() ? own : from, way.bounce ? to : (double *)block(!core), n);
}

/* Only the benchmark's own clock takes maxima, in place. */
static inline void MPI_Allreduce(const double *from, double *to, size_t count, MPI_Datatype type, int op, MPI_Comm comm) {
    double all[MOST_RANKS];
    if (op == MPI_MAX)
        for (size_t k = 0; k < count; k++) {
            exchange_blocks(to + k, 0, all, 8);
            for (int r = 0; r < ranks; r++) to[k] = all[r] > to[k] ? all[r] : to[k];
        }
    else if (count == 1) {
        exchange_blocks(from, 0, all, 8);
        double sum = all[0];
        for (int r = 1; r < ranks; r++) sum += all[r];
        *to = sum;
    } else
        for (size_t done = 0, part; done < count; done += part)
            step++, sum_part(from + done, to + done, part = least(count - done, (crowded() ? piece_bytes() : 2 * way.piece) / 8));
}

/* The root rotates, so all have read its last word before it writes the next. Only the
 * next root on a core waits without giving way. */
static inline void broadcast_word(void *buffer, int root) {
    static uint64_t count;
    Note *n = &shared->broadcast_words[root].note;
    if (count++, me == root) return n->value = word(buffer), publish(&n->count, count);
    while (peek(&n->count) < count)
        if (me != (root + 1) % ranks || me % CORES == root % CORES) sched_yield();
    memcpy(buffer, &n->value, 8);
}

static inline void MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm) {
    Shape s = shape(count, type);
    if (!crowded()) me == root ? MPI_Send(buffer, count, type, !me, 0, comm) : receive(buffer, s);
    else if (tiny(s)) broadcast_word(buffer, root);
    else if (me != root) drain(&shared->broadcast, &broadcast_cursor, buffer, s);
    else pour(&shared->broadcast, &broadcast_cursor, buffer, s, 0, ranks - 1), publish(&shared->broadcast.taken[me].count, broadcast_cursor.next);
}

/* The root is rank 0. */
static inline void MPI_Gatherv(const void *from, int count, MPI_Datatype type, void *to, int *counts, int *at, MPI_Datatype same, int root, MPI_Comm comm) {
    Shape s = shape(count, type);
    if (me) return pour(&shared->from[me], &cursors[me], from, s, 0, 0);
    bool bounce = way.bounce;
    way.bounce = false, unpack_from(to, from, s.count, s), way.bounce = bounce;
    for (int r = 1; r < ranks; r++) drain(&shared->from[r], &cursors[r], to + at[r] * s.stride, s);
}
