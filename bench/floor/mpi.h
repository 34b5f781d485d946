/* Look-alikes of the calls that mpibench.c makes, good for its cases and nothing else. */
#include "memory.h"
#include "pipe.h"

typedef int MPI_Comm; /* the caller's rank in it */
typedef int MPI_Win;
typedef long MPI_Aint;
typedef struct { void *to; Shape shape; int tag; } MPI_Request;
typedef long MPI_Datatype; /* its count of elements, shifted, and their stride */
#define SHAPED(count, stride) ((long)(count) << 16 | (stride))
enum { MPI_DATATYPE_NULL, MPI_BYTE = SHAPED(1, 1), MPI_CHAR = MPI_BYTE, MPI_INT = SHAPED(4, 1), MPI_DOUBLE = SHAPED(8, 1), MPI_INT64_T = MPI_DOUBLE };
enum { MPI_SUM, MPI_MAX, MPI_ORDER_C, MPI_INFO_NULL, MPI_THREAD_SINGLE, MPI_THREAD_MULTIPLE };
#define MPI_COMM_WORLD me
#define MPI_STATUS_IGNORE NULL
#define MPI_STATUSES_IGNORE NULL
#define MPI_IN_PLACE NULL
#define KEEP __asm__ volatile("" : : : "memory") /* so that a case with no work is still a loop */

#define MPI_Init_thread(...)
#define MPI_Finalize()
#define MPI_Abort(comm, status) exit(status)
#define MPI_Comm_rank(comm, rank) (*(rank) = (comm))
#define MPI_Comm_size(comm, size) (*(size) = ranks)
#define MPI_Comm_dup(comm, made) (*(made) = (comm))
#define MPI_Comm_free(comm) KEEP
#define MPI_Type_vector(count, length, stride, of, made) (*(made) = SHAPED(count, 8 * (stride)))
#define MPI_Type_create_subarray(n, all, face, at, order, of, made) (*(made) = SHAPED((face)[0] * (face)[1], 8 * (all)[2]))
#define MPI_Type_create_struct(...)
#define MPI_Type_create_resized(of, lower, extent, made) (*(made) = SHAPED(1, extent))
#define MPI_Type_commit(type)
#define MPI_Type_free(type) (*(type) = MPI_DATATYPE_NULL)
#define MPI_Win_allocate(bytes, unit, info, comm, base, win) (*(base) = shared->windows[me])
#define MPI_Win_lock_all(...)
#define MPI_Win_unlock_all(win) MPI_Barrier(me)
#define MPI_Win_sync(win)
#define MPI_Win_free(win)
#define MPI_Win_flush(...) KEEP
#define MPI_Put(from, n, type, target, at, ...) (shared->windows[target][at] = *(from))
#define MPI_Get(to, n, type, target, at, ...) (*(to) = shared->windows[target][at])
#define MPI_Fetch_and_op(add, old, type, target, at, ...) (*(old) = __atomic_fetch_add(&shared->windows[target][at], *(add), __ATOMIC_SEQ_CST))

static inline Shape shape(int count, MPI_Datatype type) { return (Shape){count * (type >> 16), type & 0xffff}; }
static inline bool tiny(Shape s) { return s.stride == 1 && s.count <= 8; }
static inline uint64_t word(const void *p) { uint64_t v; return memcpy(&v, p, 8), v; }

static inline double MPI_Wtime(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec * 1e-9;
}

/* Between ranks 0 and 1. */

static uint64_t turns, swaps, lines_written, lines_read;
static uint32_t letters;
static Cursor cursors[MOST_RANKS];

/* A line crosses between the cores only once if its writer has taken it beforehand, and its
 * reader's first look comes just after the store. */
static inline Note *own_line(int rank, uint64_t n) { return &shared->lines[rank][n % LINES].note; }

static inline void write_line(uint64_t value) {
    Note *n = own_line(me, ++lines_written);
    n->value = value;
    publish(&n->count, lines_written);
    __builtin_prefetch(own_line(me, lines_written + 1), 1);
}
static inline uint64_t read_line(int lag) {
    Note *n = own_line(!me, ++lines_read);
    delay(lag);
    await(&n->count, lines_read);
    __builtin_prefetch(own_line(me, lines_written + 1), 1); /* an early look may have taken it */
    return n->value;
}

/* What one says, the other has heard before either says more. */
static inline void say(uint64_t value) {
    if (way.lag) return write_line(value);
    shared->said.value = value;
    publish(&shared->said.count, ++turns);
}
static inline uint64_t hear(void) {
    if (way.lag) return read_line(way.lag);
    await(&shared->said.count, ++turns);
    return shared->said.value;
}

/* Both say something at once, so the answer is due sooner. */
static inline uint64_t swap(uint64_t value) {
    if (way.lag) return write_line(value), read_line(way.lag / 5);
    uint64_t step = ++swaps;
    Note *own = &shared->together[step % 2][me], *other = &shared->together[step % 2][!me];
    own->value = value;
    publish(&own->count, step);
    await(&other->count, step);
    return other->value;
}

/* Each of the two copies a half. */
static inline void share_copy(bool sending, void *buffer, size_t n) {
    size_t from = sending ? 0 : n / 2;
    through_kernel(sending, !me, buffer + from, swap((uint64_t)buffer) + from, sending ? n / 2 : n - n / 2);
    swap(0);
}

/* Small messages with a tag come in streams, which are shorter than the ring of letters. */
static inline void MPI_Send(const void *from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
    Shape s = shape(count, type);
    if (tiny(s) && tag) {
        Letter *l = &shared->letters[letters % LETTERS];
        l->tag = tag, l->value = word(from);
        atomic_store_explicit(&l->count, ++letters, memory_order_release);
    } else if (tiny(s)) say(count ? word(from) : 0);
    else if (way.kernel && s.stride == 1) share_copy(true, (void *)from, s.count);
    else pour(&shared->from[me], &cursors[me], from, s, to, to);
}

static inline void receive(void *to, Shape s) {
    if (tiny(s)) {
        uint64_t value = hear();
        if (s.count) memcpy(to, &value, 8);
    } else if (way.kernel && s.stride == 1) share_copy(false, to, s.count);
    else drain(&shared->from[!me], &cursors[!me], to, s);
}

#define MPI_Recv(to, count, type, ...) receive(to, shape(count, type))
#define MPI_Isend(from, count, type, to, tag, comm, request) MPI_Send(from, count, type, to, tag, comm)
#define MPI_Irecv(to, count, type, from, tag, comm, request) (*(request) = (MPI_Request){to, shape(count, type), tag})
#define MPI_Sendrecv(from, n, type, dest, tag, to, ...) memcpy(to, &(uint64_t){swap(word(from))}, 8)

/* Only rank 1 has receives to wait for. Their tags are all the same, or count from 1. */
static inline void MPI_Waitall(int n, MPI_Request *requests, void *statuses) {
    for (int k = 0; me == 1 && k < n; k++) {
        if (!tiny(requests[k].shape)) {
            receive(requests[k].to, requests[k].shape);
            continue;
        }
        Letter *l = &shared->letters[letters++ % LETTERS];
        while (atomic_load_explicit(&l->count, memory_order_acquire) != letters) {}
        memcpy(requests[requests[k].tag == l->tag ? k : l->tag - 1].to, &l->value, 8);
    }
}

#include "collective.h"
