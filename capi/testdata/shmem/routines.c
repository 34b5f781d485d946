/* Checks the result of every routine, on the heap and on static variables. */
#include "check.h"

static int me, n, next, previous;
static shmem_ctx_t ctx; /* of the world in reverse, so that it numbers the PEs differently */
static shmem_team_t reversed;
static void *area; /* symmetric */
enum { AREA = 1 << 14 };

/* The forms of a call, and the next PE in each. */
#define TYPED(N, op, ...) shmem_##N##_##op(__VA_ARGS__)
#define TYPED_CTX(N, op, ...) shmem_ctx_##N##_##op(ctx, __VA_ARGS__)
#define GENERIC(N, op, ...) shmem_##op(__VA_ARGS__)
#define GENERIC_CTX(N, op, ...) shmem_##op(ctx, __VA_ARGS__)
#define NEXT_IN_CTX (n - 1 - next)

static void fresh(void) {
    shmem_barrier_all();
    memset(area, 0, AREA);
    shmem_sync_all();
}

#include "access.h"
#include "collectives.h"
#include "corners.h"
#include "objects.h"

int main(void) {
    static long double statics[AREA / sizeof(long double)];
    int provided, level;
    CHECK(shmem_init_thread(SHMEM_THREAD_FUNNELED, &provided) == 0 && provided == SHMEM_THREAD_FUNNELED);
    shmem_query_thread(&level);
    CHECK(level == provided);
    shmem_init(), start_pes(0), shmem_finalize(); /* nested, so the library stays up */
    me = shmem_my_pe(), n = shmem_n_pes(), next = (me + 1) % n, previous = (me + n - 1) % n;
    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, n - 1, -1, n, NULL, 0, &reversed) == 0);
    CHECK(shmem_team_create_ctx(reversed, 0, &ctx) == 0);

    queries(), heap(), teams(), contexts(), locks(), large(), empties(), order();
    area = statics;
    accesses();
    area = shmem_malloc(AREA);
    accesses(), watches(), collectives();
    shmem_finalize();
    puts("ok");
}
