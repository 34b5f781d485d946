/* Moves data in every way that a transport has, and prints "traffic is right". */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? 0 : (fprintf(stderr, "rank %d, line %d: %s\n", rank, __LINE__, #condition), MPI_Abort(WORLD, 1)))
#define WORLD MPI_COMM_WORLD
enum { LARGE = 1 << 17, BYTES = 8 * LARGE };

static int rank, size;

/* Every rank sends n words to the one some places ahead. */
static void shift(int64_t *out, int64_t *in, int n, int places, int64_t round) {
    int from = (rank + size - places) % size;
    for (int i = 0; i < n; i++) out[i] = round * i + rank;
    MPI_Sendrecv(out, n, MPI_INT64_T, (rank + places) % size, 0, in, n, MPI_INT64_T, from, 0, WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < n; i++) CHECK(in[i] == round * i + from);
}

/* New pages at old addresses, which a registration that was kept would miss. */
static void reused_addresses(void) {
    int64_t *mapped = NULL;
    for (int round = 1; round <= 3; round++) {
        int64_t *block = malloc(40 << 20); /* so large that free unmaps it */
        shift(block, block + LARGE, LARGE, 1, round);
        free(block);
        mapped = mmap(mapped, 2 * BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (mapped ? MAP_FIXED : 0), -1, 0);
        shift(mapped, mapped + LARGE, LARGE, 1, -round);
        pid_t child = fork();
        if (child == 0) _exit(0);
        waitpid(child, NULL, 0);
    }
}

static void window(const char *intrinsic) {
    static int64_t out[LARGE], in[LARGE];
    int64_t *part, one = 1, old, mine = rank + 1, none = 0;
    int next = (rank + 1) % size;
    MPI_Info hints;
    MPI_Win win;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "acc_single_intrinsic", intrinsic);
    MPI_Win_allocate(BYTES + 24, 8, hints, WORLD, &part, &win);
    part[LARGE] = part[LARGE + 1] = part[LARGE + 2] = 0;
    MPI_Barrier(WORLD);
    MPI_Win_lock_all(0, win);
    for (int n = 1; n <= LARGE; n *= 50) {
        for (int i = 0; i < n; i++) out[i] = i + n + rank;
        MPI_Put(out, n, MPI_INT64_T, next, 0, n, MPI_INT64_T, win);
        MPI_Win_flush(next, win);
        MPI_Get(in, n, MPI_INT64_T, next, 0, n, MPI_INT64_T, win);
        MPI_Win_flush(next, win);
        for (int i = 0; i < n; i++) CHECK(in[i] == out[i]);
    }
    for (int i = 0; i < 50; i++) MPI_Fetch_and_op(&one, &old, MPI_INT64_T, 0, LARGE, MPI_SUM, win);
    MPI_Accumulate(&mine, 1, MPI_INT64_T, 0, LARGE + 1, 1, MPI_INT64_T, MPI_MAX, win);
    MPI_Win_flush(0, win);
    MPI_Compare_and_swap(&mine, &none, &old, MPI_INT64_T, 0, LARGE + 2, win);
    MPI_Win_unlock_all(win);
    int winners = old == 0;
    MPI_Allreduce(MPI_IN_PLACE, &winners, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(winners == 1 && (rank > 0 || (part[LARGE] == 50 * size && part[LARGE + 1] == size)));
    MPI_Win_free(&win);
}

int main(int argc, char **argv) {
    static int64_t out[LARGE], in[LARGE];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    for (int places = 1; places < size; places++)
        for (int n = 1; n <= LARGE; n *= 50) shift(out, in, n, places, 7);
    reused_addresses();
    window("false");
    window("true");
    for (int i = 0; i < LARGE; i++) out[i] = i + rank;
    MPI_Allreduce(out, in, LARGE, MPI_INT64_T, MPI_SUM, WORLD);
    for (int i = 0; i < LARGE; i++) CHECK(in[i] == (int64_t)i * size + size * (size - 1) / 2);
    if (rank == 0) puts("traffic is right");
    return MPI_Finalize();
}
