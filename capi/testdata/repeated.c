/* A collective's first call goes the full path, and later ones its twin's. So each case
 * here goes round several times, with other data in each. */
#include "check.h"

#include <stddef.h>

enum { ROUNDS = 12, MOST = 8, CROWD = 40 };

#define SUM_OF_RANKS (size * (size - 1) / 2)

/* Completes a request by each of the ways in turn. */
static void complete(MPI_Request *r, int way) {
    int done = 0, index, count = 0;
    switch (way % 7) {
    case 0: MPI_Wait(r, MPI_STATUS_IGNORE); break;
    case 1: while (!done) MPI_Test(r, &done, MPI_STATUS_IGNORE); break;
    case 2: while (!done) MPI_Testall(1, r, &done, MPI_STATUSES_IGNORE); break;
    case 3: MPI_Waitany(1, r, &index, MPI_STATUS_IGNORE), CHECK(index == 0); break;
    case 4: while (!count) MPI_Testsome(1, r, &count, &index, MPI_STATUSES_IGNORE); break;
    case 5: MPI_Waitsome(1, r, &count, &index, MPI_STATUSES_IGNORE), CHECK(count == 1); break;
    default:
        while (!done) MPI_Request_get_status(*r, &done, MPI_STATUS_IGNORE);
        MPI_Wait(r, MPI_STATUS_IGNORE);
    }
}

/* Rank r has (r + round) % 3 elements, and the blocks lie backwards with gaps. */
CASE(v_forms) {
    for (int round = 0; round < 2 * ROUNDS; round++) {
        int counts[MOST], at[MOST], same[MOST], mine[3], all[4 * MOST], each[4 * MOST], root = round / 2 % size, own = (rank + round) % 3;
        MPI_Request r = MPI_REQUEST_NULL;
        bool later = round % 2;
        for (int p = 0; p < size; p++) counts[p] = (p + round) % 3, at[p] = 4 * (size - 1 - p), same[p] = own;
        for (int k = 0; k < 3; k++) mine[k] = 100 * rank + 10 * round + k;
#define RUN(blocking, nonblocking, ...) \
    (later ? nonblocking(__VA_ARGS__, WORLD, &r) : blocking(__VA_ARGS__, WORLD), complete(&r, later ? round / 2 : 0))
#define CHECK_ALL(expected) \
    for (int p = 0; p < size; p++) \
        for (int k = 0; k < 4; k++) CHECK(all[at[p] + k] == (k < counts[p] ? (expected) : -1))
        memset(all, -1, sizeof all);
        RUN(MPI_Gatherv, MPI_Igatherv, mine, own, MPI_INT, all, rank == root ? counts : NULL, rank == root ? at : NULL, MPI_INT, root);
        if (rank == root) CHECK_ALL(100 * p + 10 * round + k);

        int back[3] = {-1, -1, -1};
        RUN(MPI_Scatterv, MPI_Iscatterv, all, counts, at, MPI_INT, back, own, MPI_INT, root);
        for (int k = 0; k < 3; k++) CHECK(back[k] == (k < own ? mine[k] : -1));

        memset(all, -1, sizeof all);
        RUN(MPI_Allgatherv, MPI_Iallgatherv, mine, own, MPI_INT, all, counts, at, MPI_INT);
        CHECK_ALL(100 * p + 10 * round + k);

        memset(all, -1, sizeof all);
        for (int i = 0; i < 4 * size; i++) each[i] = 1000 * rank + i;
        RUN(MPI_Alltoallv, MPI_Ialltoallv, each, same, at, MPI_INT, all, counts, at, MPI_INT);
        CHECK_ALL(1000 * p + at[rank] + k);

        int from[MOST], to[MOST];
        MPI_Datatype out[MOST], in[MOST];
        for (int p = 0; p < size; p++) from[p] = to[p] = sizeof(int) * at[p], out[p] = own ? MPI_INT : MPI_DATATYPE_NULL, in[p] = MPI_INT;
        memset(all, -1, sizeof all);
        RUN(MPI_Alltoallw, MPI_Ialltoallw, each, same, from, out, all, counts, to, in);
        CHECK_ALL(1000 * p + at[rank] + k);

        int before = 0;
        for (int p = 0; p < rank; p++) before += counts[p];
        memset(back, -1, sizeof back);
        RUN(MPI_Reduce_scatter, MPI_Ireduce_scatter, each, back, counts, MPI_INT, MPI_SUM);
        for (int k = 0; k < 3; k++) CHECK(back[k] == (k < own ? 1000 * SUM_OF_RANKS + size * (before + k) : -1));
    }
}

/* Loops of one to seven calls, which differ in kind, root, operator, count or buffer. */
CASE(loops_of_several_calls) {
    int in[2][2 * MOST], out[2][2 * MOST], class;
    unsigned seed = 1;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int loop = 0; loop < 5 * ROUNDS; loop++) {
        int calls[7], length = 1 + loop % LENGTH(calls);
        for (int c = 0; c < length; c++) calls[c] = rand_r(&seed);
        for (int i = 0; i < 4 * length; i++) {
            int call = calls[i % length], n = 1 + call % 2, most = call / 2 % 2, *from = in[call / 4 % 2], *to = out[call / 8 % 2];
            int root = (call / 16 + loop % 2 * i) % size, last = n - 1 + i;
            MPI_Request r;
            for (int k = 0; k < 2 * MOST; k++) from[k] = 100 * rank + k + i, out[0][k] = out[1][k] = -1;
            int reduced = most ? 100 * (size - 1) + last : 100 * SUM_OF_RANKS + size * last, got = -1, want = -1;
            switch (call / 1024 % 7) {
            case 0: MPI_Allreduce(from, to, n, MPI_INT, most ? MPI_MAX : MPI_SUM, WORLD), got = to[n - 1], want = reduced; break;
            case 1: MPI_Reduce(from, to, n, MPI_INT, most ? MPI_MAX : MPI_SUM, root, WORLD), got = to[n - 1], want = rank == root ? reduced : -1; break;
            case 2: MPI_Bcast(from, n, MPI_INT, root, WORLD), got = from[n - 1], want = 100 * root + last; break;
            case 3: MPI_Scatter(from, n, MPI_INT, to, n, MPI_INT, root, WORLD), got = to[n - 1], want = 100 * root + n * rank + last; break;
            case 4: MPI_Barrier(WORLD); break;
            case 5: MPI_Ibarrier(WORLD, &r), complete(&r, i); break;
            default: MPI_Error_class(MPI_Bcast(from, n, MPI_INT, size, WORLD), &class), got = class, want = MPI_ERR_ROOT;
            }
            CHECK(got == want && to[n] == -1 && out[to == out[0]][0] == -1);
        }
    }
}

/* Along a ring, an int goes back and a double goes ahead. */
CASE(neighbours_with_types) {
    MPI_Comm ring;
    MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &ring);
    for (int round = 0; round < ROUNDS; round++) {
        struct pair { double wide; int narrow; } out = {rank + round / 4.0, rank + round}, in = {0};
        MPI_Aint wide = offsetof(struct pair, wide), narrow = offsetof(struct pair, narrow);
        MPI_Neighbor_alltoallw(&out, (int[]){1, 1}, (MPI_Aint[]){narrow, wide}, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE},
                               &in, (int[]){1, 1}, (MPI_Aint[]){wide, narrow}, (MPI_Datatype[]){MPI_DOUBLE, MPI_INT}, ring);
        CHECK(in.wide == previous + round / 4.0 && in.narrow == next + round);
    }
    MPI_Comm_free(&ring);
}

CASE(bad_parts_after_good_ones) {
    int counts[MOST], at[MOST], all[MOST], class;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int p = 0; p < size; p++) counts[p] = 1, at[p] = p;
    for (int round = 0; round < ROUNDS; round++) CHECK(!MPI_Allgatherv(&rank, 1, MPI_INT, all, counts, at, MPI_INT, WORLD));
    MPI_Error_class(MPI_Allgatherv(&rank, 1, MPI_INT, all, counts, NULL, MPI_INT, WORLD), &class);
    CHECK(class == MPI_ERR_ARG);
    counts[size - 1] = -1;
    MPI_Error_class(MPI_Allgatherv(&rank, 1, MPI_INT, all, counts, at, MPI_INT, WORLD), &class);
    CHECK(class == MPI_ERR_COUNT);
}

/* There are more than twins can keep, and messages and blocking collectives come in between. */
CASE(many_under_way) {
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request r[CROWD];
        MPI_Comm comms[3];
        int mine[CROWD], sums[CROWD], got, n = 3 * round + 1;
        for (int c = 0; c < 3; c++) MPI_Comm_dup(WORLD, &comms[c]);
        for (int pass = 0; pass < 4; pass++) {
            for (int i = 0; i < n; i++) mine[i] = rank + i + pass, MPI_Iallreduce(&mine[i], &sums[i], 1, MPI_INT, MPI_SUM, comms[i % 3], &r[i]);
            MPI_Sendrecv(&rank, 1, MPI_INT, next, 0, &got, 1, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
            MPI_Barrier(WORLD);
            for (int c = 0; c < 3 && pass == 3; c++) MPI_Comm_free(&comms[c]);
            for (int i = n - 1; i >= 0; i--) {
                complete(&r[i], i + round);
                CHECK(r[i] == MPI_REQUEST_NULL && sums[i] == SUM_OF_RANKS + size * (i + pass) && got == previous);
            }
        }
    }
}

/* Rank 1 passes on what rank 0 needs, but only waits for a message that rank 0 sends afterwards. */
CASE(collectives_advance_in_other_waits) {
    for (int round = 0; round < ROUNDS && size > 1; round++) {
        static double data[1 << 15];
        MPI_Request r;
        data[LENGTH(data) - 1] = round;
        MPI_Iallreduce(MPI_IN_PLACE, data, LENGTH(data), MPI_DOUBLE, MPI_SUM, WORLD, &r);
        if (rank == 1 && round % 2) MPI_Probe(0, 0, WORLD, MPI_STATUS_IGNORE);
        if (rank == 1) MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&r, MPI_STATUS_IGNORE);
        if (rank == 0) MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
        CHECK(data[LENGTH(data) - 1] == round * size);
    }
}

CASE(persistent_collectives) {
    int mine, sum, class;
    MPI_Request r;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Allreduce_init(&mine, &sum, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &r);
    for (int round = 0; round < 2 * ROUNDS; round++) {
        mine = rank + round;
        CHECK(!MPI_Start(&r));
        if (round % 5 == 0) MPI_Error_class(MPI_Request_free(&r), &class), CHECK(class == MPI_ERR_REQUEST);
        complete(&r, round);
        CHECK(r != MPI_REQUEST_NULL && sum == SUM_OF_RANKS + size * round);
    }
    CHECK(!MPI_Request_free(&r));
}

CASE(a_failure_after_successes) {
    int counts[MOST], at[MOST], mine[2] = {0}, all[MOST];
    MPI_Request r;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int p = 0; p < size; p++) counts[p] = 1, at[p] = p;
    for (int round = 0; round < ROUNDS; round++) {
        int wrong = round == ROUNDS - 2, class;
        MPI_Igatherv(mine, 1 + (wrong && rank == size - 1), MPI_INT, all, counts, at, MPI_INT, 0, WORLD, &r);
        MPI_Error_class(MPI_Wait(&r, MPI_STATUS_IGNORE), &class);
        CHECK(class == (wrong && rank == 0 ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
    }
}

/* Appending digits does not commute. The operator calls MPI, by a twin and by the full path. */
typedef struct { long value, scale; } Digits;
static MPI_Datatype digits;

static void append(void *in, void *inout, int *count, MPI_Datatype *type) {
    char name[MPI_MAX_OBJECT_NAME];
    int bytes;
    MPI_Type_size(*type, &bytes), MPI_Type_get_name(*type, name, &(int){0});
    CHECK(*type == digits && bytes == sizeof(Digits));
    for (Digits *a = in, *b = inout; a < (Digits *)in + *count; a++, b++) *b = (Digits){a->value * b->scale + b->value, a->scale * b->scale};
}

CASE(operators) {
    static Digits mine[5000], result[5000];
    MPI_Op op;
    MPI_Type_contiguous(2, MPI_LONG, &digits), MPI_Type_commit(&digits), MPI_Op_create(append, 0, &op);
    for (int round = 0; round < 5 * ROUNDS; round++) {
        int n = (int[]){1, 32, 33, 2, LENGTH(mine)}[round % 5], scan = round % 3 == 0, in_place = round % 2;
        for (int k = 0; k < n; k++) mine[k] = result[k] = (Digits){(rank + k + round) % 10, 10};
        (scan ? MPI_Scan : MPI_Allreduce)(in_place ? MPI_IN_PLACE : mine, result, n, digits, op, WORLD);
        for (int k = 0; k < n; k++) {
            long want = 0;
            for (int p = 0; p < (scan ? rank + 1 : size); p++) want = 10 * want + (p + k + round) % 10;
            CHECK(result[k].value == want && mine[k].value == (rank + k + round) % 10);
        }
    }
}

/* An offer carries a message of up to 992 bytes. */
CASE(synchronous_sends) {
    int sizes[] = {0, 1, 8, 9, 991, 992, 993, 1024, 1025};
    for (int round = 0; round < 3 * LENGTH(sizes); round++) {
        char out[1025], in[1026] = {0};
        int n = sizes[round / 3], done, got;
        MPI_Request r;
        MPI_Status status;
        memset(out, round + 1, n);
        MPI_Issend(out, n, MPI_CHAR, next, 0, WORLD, &r);
        if (round % 3) MPI_Probe(previous, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Test(&r, &done, MPI_STATUS_IGNORE);
        CHECK(!done);
        MPI_Barrier(WORLD);
        if (round % 3 == 2) {
            MPI_Cancel(&r), MPI_Wait(&r, &status), MPI_Test_cancelled(&status, &done);
            MPI_Barrier(WORLD), MPI_Iprobe(previous, 0, WORLD, &got, MPI_STATUS_IGNORE);
            CHECK(done && !got);
        } else {
            MPI_Recv(in, sizeof in, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status), MPI_Get_count(&status, MPI_CHAR, &got);
            CHECK(got == n && status.MPI_SOURCE == previous && !memcmp(in, out, n) && !in[n]);
            complete(&r, round);
        }
        MPI_Barrier(WORLD);
    }
}

/* The memory is overwritten at once, and the last messages find the pool full. */
CASE(buffered_sends) {
    int sizes[] = {8, 100000, 262144, 262145, 200000, 200000, 3000000, 5000000, 8};
    char *out, *in = malloc(5000000);
    MPI_Alloc_mem(5000000, MPI_INFO_NULL, &out);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < LENGTH(sizes); i++) memset(out, i + round, sizes[i]), MPI_Bsend(out, sizes[i], MPI_CHAR, next, 0, WORLD);
        for (int i = 0; i < LENGTH(sizes); i++) {
            memset(out, i + round, sizes[i]);
            MPI_Recv(in, sizes[i], MPI_CHAR, previous, 0, WORLD, MPI_STATUS_IGNORE);
            CHECK(!memcmp(in, out, sizes[i]));
        }
    }
}

CASE(some_of_many) {
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request r[CROWD];
        MPI_Status statuses[CROWD];
        int got[CROWD], indices[CROWD], seen[CROWD] = {0}, count, flag, left = 0;
        for (int i = 0; i < CROWD; i++)
            if (r[i] = MPI_REQUEST_NULL, (i + round) % 4) left++, MPI_Irecv(&got[i], 1, MPI_INT, previous, i, WORLD, &r[i]);
        MPI_Testany(CROWD, r, indices, &flag, statuses), CHECK(!flag && *indices == MPI_UNDEFINED);
        MPI_Testsome(CROWD, r, &count, indices, statuses), CHECK(count == 0);
        MPI_Barrier(WORLD);
        for (int i = CROWD - 1; i >= 0; i--)
            if ((i + round) % 4) MPI_Send(&i, 1, MPI_INT, next, i, WORLD);
        for (; left > 0; left -= count) {
            if (count = 1, round % 2) MPI_Waitany(CROWD, r, indices, statuses);
            else MPI_Waitsome(CROWD, r, &count, indices, statuses);
            for (int k = 0, i; k < count; k++) i = indices[k], CHECK(!seen[i]++ && got[i] == i && statuses[k].MPI_TAG == i && r[i] == MPI_REQUEST_NULL);
        }
        MPI_Waitsome(CROWD, r, &count, indices, statuses), CHECK(left == 0 && count == MPI_UNDEFINED);
        MPI_Testany(CROWD, r, indices, &flag, statuses), CHECK(flag && *indices == MPI_UNDEFINED && statuses->MPI_TAG == MPI_ANY_TAG);
    }
}
