/* Counts past 2^31 on two ranks, in buffers that take little memory. */
#include "check.h"

#include <sys/mman.h>

enum { STRETCH = 4 << 20 };
static const MPI_Count LIMIT = 1LL << 31, COUNT = (1LL << 31) + STRETCH + 2;

/* All stretches below the limit but the first and last are views of the same pages. */
static unsigned char *hollow(void) {
    unsigned char *memory = mmap(NULL, COUNT + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    int fd = memfd_create("hollow", 0);
    CHECK(memory != MAP_FAILED && !ftruncate(fd, STRETCH));
    for (MPI_Count at = STRETCH; at < LIMIT - STRETCH; at += STRETCH)
        CHECK(mmap(memory + at, STRETCH, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_POPULATE, fd, 0) != MAP_FAILED);
    return memory;
}

/* Visits each byte that has memory of its own. */
#define EACH(i) for (MPI_Count i = 0; i < COUNT; i = i + 1 == 2 * STRETCH ? LIMIT - STRETCH : i + 1)

static unsigned char value(MPI_Count i, int of) { return i % 251 + i / LIMIT + of; }

static unsigned char *filled(void) {
    unsigned char *memory = hollow();
    EACH(i) memory[i] = value(i, rank);
    return memory;
}

static void check_and_clear(unsigned char *got, int first, int last) {
    EACH(i) {
        CHECK(got[i] == (unsigned char)(value(i, first) + (last > first ? value(i, last) : 0)));
        got[i] = 0;
    }
    CHECK(!got[COUNT]);
}

CASE(messages) {
    unsigned char *out = filled(), *in = hollow();
    MPI_Status status;
    MPI_Count count;
    int small;
    MPI_Sendrecv_c(out, COUNT, MPI_BYTE, next, 0, in, COUNT, MPI_BYTE, previous, 0, WORLD, &status);
    CHECK(!MPI_Get_count_c(&status, MPI_BYTE, &count) && count == COUNT && !MPI_Get_count(&status, MPI_BYTE, &small) && small == MPI_UNDEFINED);
    check_and_clear(in, previous, previous);

    MPI_Request r;
    if (rank) {
        MPI_Precv_init(in, 1, COUNT, MPI_BYTE, 0, 0, WORLD, MPI_INFO_NULL, &r);
        MPI_Start(&r), MPI_Wait(&r, &status);
        check_and_clear(in, 0, 0);
    } else {
        MPI_Psend_init(out, 2, COUNT / 2, MPI_BYTE, 1, 0, WORLD, MPI_INFO_NULL, &r);
        MPI_Start(&r), MPI_Pready_range(0, 1, r), MPI_Wait(&r, &status);
    }
}

CASE(reductions) {
    unsigned char *out = filled(), *in = hollow();
    MPI_Allreduce_c(out, in, COUNT, MPI_UINT8_T, MPI_SUM, WORLD);
    check_and_clear(in, 0, 1);
    MPI_Request r;
    MPI_Ireduce_c(out, in, COUNT, MPI_UINT8_T, MPI_SUM, 1, WORLD, &r);
    MPI_Wait(&r, MPI_STATUS_IGNORE);
    if (rank) check_and_clear(in, 0, 1);
}
