/* Datatypes are made, used and freed at random, beside a list of the ints that each picks.
 * A freed one's memory soon serves another, so any that is freed too early shows. */
#include "check.h"

#include <pthread.h>

enum { LIVE = 12, MOST = 48, SPAN = 4096, PENDING = 3, STEPS = 30000 };

static __thread struct model {
    MPI_Datatype type;
    int count, extent, at[MOST];
} live[LIVE];

static __thread struct pending {
    MPI_Request request;
    bool persistent;
    struct model model;
    int memory[SPAN];
} pending[PENDING];

static int numbers[SPAN];
static __thread unsigned seed, first_tag;

static int below(int n) { return rand_r(&seed) % n; }

static const struct model *any_part(void) {
    static const struct model plain = {MPI_INT, 1, 1, {0}};
    const struct model *m = &live[below(LIVE)];
    return m->count && m->count <= MOST / 6 && m->extent <= SPAN / 32 ? m : &plain;
}

static void place(struct model *m, int at, int length, const struct model *old) {
    for (int i = 0; i < length * old->count; i++) m->at[m->count++] = at + i / old->count * old->extent + old->at[i % old->count];
    m->extent = at + length * old->extent;
}

/* Every type starts at 0 and ascends. */
static struct model make(void) {
    const struct model *a = any_part(), *b = any_part();
    struct model m = {0};
    int lengths[2] = {1 + below(3), 1 + below(3)}, second = lengths[0] + below(3);
    place(&m, 0, lengths[0], a);
    switch (below(4)) {
    case 0:
        MPI_Type_vector(2, lengths[0], second, a->type, &m.type);
        place(&m, second * a->extent, lengths[0], a);
        break;
    case 1:
        MPI_Type_indexed(2, lengths, (int[]){0, second}, a->type, &m.type);
        place(&m, second * a->extent, lengths[1], a);
        break;
    case 2:
        MPI_Type_create_struct(2, lengths, (MPI_Aint[]){0, second * a->extent * sizeof(int)}, (MPI_Datatype[]){a->type, b->type}, &m.type);
        place(&m, second * a->extent, lengths[1], b);
        break;
    default: m = *a, MPI_Type_dup(a->type, &m.type);
    }
    MPI_Type_commit(&m.type);
    return m;
}

static void check_packing(const struct model *m) {
    int packed[MOST], position = 0;
    MPI_Pack(numbers, 1, m->type, packed, sizeof packed, &position, WORLD);
    CHECK(position == m->count * (int)sizeof(int) && !memcmp(packed, m->at, position));
}

/* The first part of every type here picks its first ints. */
static void check_first_part(const struct model *m) {
    int integers[5], bytes, combiner;
    MPI_Aint addresses[2];
    MPI_Datatype parts[2] = {MPI_INT, MPI_INT};
    MPI_Type_get_contents(m->type, 5, 2, 2, integers, addresses, parts);
    struct model first = *m;
    MPI_Type_size(first.type = parts[0], &bytes);
    first.count = bytes / sizeof(int);
    check_packing(&first);
    for (int i = 0; i < 2; i++) {
        MPI_Type_get_envelope(parts[i], &bytes, &bytes, &bytes, &combiner);
        if (combiner != MPI_COMBINER_NAMED) MPI_Type_free(&parts[i]);
    }
}

static void post(struct pending *p, const struct model *m) {
    p->model = *m, p->persistent = below(20) == 0;
    (p->persistent ? MPI_Recv_init : MPI_Irecv)(p->memory, 1, m->type, 0, first_tag + (p - pending), WORLD, &p->request);
}

static void complete(struct pending *p) {
    int sent[MOST];
    for (int i = 0; i < p->model.count; i++) sent[i] = below(1 << 30);
    if (p->persistent) MPI_Start(&p->request);
    MPI_Send(sent, p->model.count, MPI_INT, 0, first_tag + (p - pending), WORLD);
    MPI_Wait(&p->request, MPI_STATUS_IGNORE);
    if (p->persistent) MPI_Request_free(&p->request);
    for (int i = 0; i < p->model.count; i++) CHECK(p->memory[p->model.at[i]] == sent[i]);
    p->model.count = 0;
}

static void *churn(void *number) {
    seed = first_tag = PENDING * (intptr_t)number;
    for (int step = 0; step < STEPS; step++) {
        struct model *m = &live[below(LIVE)];
        struct pending *p = &pending[below(PENDING)];
        if (!m->count) *m = make();
        check_packing(m);
        if (below(300) == 0) check_first_part(m);
        if (below(8) == 0) p->model.count ? complete(p) : post(p, m);
        if (below(2) == 0) MPI_Type_free(&m->type), m->count = 0;
    }
    for (struct pending *p = pending; p < pending + PENDING; p++)
        if (p->model.count) complete(p);
    return NULL;
}

static void churn_in(int level, intptr_t threads) {
    pthread_t others[threads];
    for (int i = 0; i < SPAN; i++) numbers[i] = i;
    start_mpi(level);
    for (intptr_t i = 1; i < threads; i++) CHECK(!pthread_create(&others[i], NULL, churn, (void *)i));
    churn(NULL);
    for (intptr_t i = 1; i < threads; i++) pthread_join(others[i], NULL);
    MPI_Finalize();
}

BARE_CASE(alone) { churn_in(MPI_THREAD_SINGLE, 1); }
BARE_CASE(in_threads) { churn_in(MPI_THREAD_MULTIPLE, 3); }
