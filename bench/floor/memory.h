/* What the ranks share, and how they copy and wait. */
#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>
#ifdef __AVX512BW__
#include <immintrin.h>
#endif

#define LINE _Alignas(128)
#define PAGE _Alignas(4096)
enum { CORES = 2, MOST_RANKS = 16, MOST_PIECES = 64, RING = 4 << 20, LETTERS = 8192, LINES = 512 };
enum { FORBIDDEN = 77 }; /* the status of a rank that may not copy through the kernel */

typedef struct {
    size_t piece, pieces; /* bulk data flows through a ring of so many pieces */
    enum { VECTORS, STRING } copier;
    bool bounce; /* strided data is packed in private memory first */
    int lag;     /* unless 0, small values go in fresh lines, which are read after this delay */
    bool kernel; /* bulk data is copied once, by process_vm_readv and _writev */
} Way;

typedef _Atomic uint64_t Count;
typedef struct { LINE Count count; } Flag;
typedef struct { Count count; uint64_t value; } Note;
typedef struct { _Atomic uint32_t count; uint32_t tag; uint64_t value; } Letter;

/* A pipe has one writer at a time. Every reader reads all of it. */
typedef struct {
    Flag written[MOST_PIECES], taken[MOST_RANKS];
    PAGE char ring[RING];
} Pipe;

static struct {
    pid_t pids[MOST_RANKS];
    LINE Note said;           /* ranks 0 and 1 take turns to write this one line */
    LINE Note together[2][2]; /* by the parity of the step, and by rank */
    PAGE struct { _Alignas(64) Note note; } lines[2][LINES];
    struct { LINE Note note; } broadcast_words[MOST_RANKS];
    LINE Letter letters[LETTERS];
    Pipe from[MOST_RANKS], broadcast;
    struct { LINE Count count; uint64_t values[MOST_RANKS]; } posted[2][MOST_RANKS];
    struct { LINE atomic_bool held; uint64_t step; } summing[CORES];
    PAGE char blocks[2][MOST_RANKS][RING];
    PAGE int64_t windows[MOST_RANKS][512];
} *shared;

static Way way;
static int me, ranks;

static void die(const char *what) { perror(what), exit(1); }
static inline size_t least(size_t a, size_t b) { return a < b ? a : b; }
static inline uint64_t peek(Count *c) { return atomic_load_explicit(c, memory_order_acquire); }
static inline void publish(Count *c, uint64_t n) { atomic_store_explicit(c, n, memory_order_release); }
static inline bool crowded(void) { return ranks > CORES; }

/* Takes three cycles a step, and lets no later load start early. */
static inline void delay(int steps) {
    for (uint32_t x = 1; steps > 0; steps--) {
        x *= x;
        __asm__ volatile("" : "+r"(x));
    }
#ifdef __x86_64__
    __asm__ volatile("lfence" : : : "memory");
#endif
}

static inline void await(Count *c, uint64_t n) {
    while (peek(c) < n)
        if (crowded()) sched_yield();
}

static inline void copy(void *to, const void *from, size_t n) {
#ifdef __x86_64__
    if (way.copier == STRING && n >= 512) {
        __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(n) : : "memory");
        return;
    }
#endif
    typedef char Line __attribute__((vector_size(64), aligned(1), may_alias));
    size_t at = 0;
    for (; at + 64 <= n; at += 64) {
        *(Line *)(to + at) = *(const Line *)(from + at);
        __asm__ volatile(""); /* or the loop becomes a call of memcpy */
    }
    if (at < n) memcpy(to + at, from + at, n - at);
}

static inline void through_kernel(bool writing, int other, void *own, uint64_t theirs, size_t n) {
    struct iovec here = {own, n}, there = {(void *)theirs, n};
    if ((writing ? process_vm_writev : process_vm_readv)(shared->pids[other], &here, 1, &there, 1, 0) == (ssize_t)n) return;
    if (errno == EPERM || errno == ENOSYS) exit(FORBIDDEN);
    die("copying through the kernel");
}
