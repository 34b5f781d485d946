/* Partitioned and generalized requests. */
#include "check.h"

#include <pthread.h>

static bool arrived(MPI_Request r, int partition) {
    int flag;
    CHECK(!MPI_Parrived(r, partition, &flag));
    return flag;
}

/* The sender has six partitions and the receiver two, with gaps between its elements. */
static void partitions_of(int n) {
    int *out = malloc(6 * n * sizeof *out), *in = malloc(12 * n * sizeof *in), count;
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    MPI_Request r[2];
    MPI_Status s[2];
    MPI_Psend_init(out, 6, n, MPI_INT, next, 3, WORLD, MPI_INFO_NULL, &r[0]);
    MPI_Precv_init_c(in, 2, 3 * n, spaced, previous, 3, WORLD, MPI_INFO_NULL, &r[1]);
    MPI_Type_free(&spaced);
    for (int round = 0; round < 3; round++) {
        CHECK(arrived(r[1], 0) && arrived(MPI_REQUEST_NULL, 0));
        MPI_Startall(2, r);
        for (int i = 0; i < 6 * n; i++) out[i] = i + round + rank;
        MPI_Pready_list(2, (int[]){5, 3}, r[0]);
        MPI_Pready(4, r[0]);
        MPI_Pready(0, r[0]);
        while (!arrived(r[1], 1)) continue;
        CHECK(!arrived(r[1], 0) && in[6 * n] == 3 * n + round + previous);
        MPI_Barrier(WORLD);
        MPI_Pready_range(1, 2, r[0]);
        MPI_Waitall(2, r, s);
        for (int i = 0; i < 6 * n; i++) CHECK(in[2 * i] == i + round + previous);
        CHECK(s[1].MPI_SOURCE == previous && s[1].MPI_TAG == 3 && !MPI_Get_count(&s[1], MPI_INT, &count) && count == 6 * n);
    }
    CHECK(!MPI_Request_free(&r[0]) && !MPI_Request_free(&r[1]));
}

CASE(partitions) {
    partitions_of(1);
    partitions_of(30000);
}

/* Requests pair up in the order of their making, freed ones too, and never with plain messages. */
CASE(partitions_match_in_order) {
    int out[3] = {0, 1, 2}, in[3] = {-1, -1, -1}, plain = 9, flag;
    MPI_Request sends[3], receives[3], other;
    MPI_Irecv(&plain, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &other);
    for (int i = 0; i < 3; i++) MPI_Precv_init(&in[i], 1, 1, MPI_INT, previous, 0, WORLD, MPI_INFO_NULL, &receives[i]);
    MPI_Request_free(&receives[0]);
    for (int i = 0; i < 3; i++) MPI_Psend_init_c(&out[i], 1, 1, MPI_INT, next, 0, WORLD, MPI_INFO_NULL, &sends[i]);
    for (int i = 2; i > 0; i--) MPI_Start(&sends[i]), MPI_Pready(0, sends[i]), MPI_Start(&receives[i]);
    MPI_Waitall(3, receives, MPI_STATUSES_IGNORE);
    MPI_Waitall(3, sends, MPI_STATUSES_IGNORE);
    CHECK(in[0] == -1 && in[1] == 1 && in[2] == 2 && !MPI_Test(&other, &flag, MPI_STATUS_IGNORE) && !flag);
    MPI_Cancel(&other);
    MPI_Wait(&other, MPI_STATUS_IGNORE);
}

CASE(bad_partitions) {
    int out[4] = {1, 2, 3, 4}, in[4] = {0}, flag;
    MPI_Request s, r;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK(MPI_Psend_init(out, -1, 1, MPI_INT, next, 0, WORLD, MPI_INFO_NULL, &s) == MPI_ERR_ARG);
    CHECK(MPI_Psend_init(out, 1 << 20, 1LL << 50, MPI_INT, next, 0, WORLD, MPI_INFO_NULL, &s) == MPI_ERR_COUNT);
    CHECK(MPI_Precv_init(in, 1, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_INFO_NULL, &r) == MPI_ERR_RANK);
    CHECK(MPI_Precv_init(in, 1, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, MPI_INFO_NULL, &r) == MPI_ERR_TAG);
    MPI_Psend_init(out, 2, 2, MPI_INT, next, 0, WORLD, MPI_INFO_NULL, &s);
    MPI_Precv_init(in, 3, 1, MPI_INT, previous, 0, WORLD, MPI_INFO_NULL, &r);
    CHECK(MPI_Pready(0, s) == MPI_ERR_REQUEST);
    MPI_Start(&s), MPI_Start(&r);
    CHECK(MPI_Pready(0, r) == MPI_ERR_REQUEST && MPI_Parrived(s, 0, &flag) == MPI_ERR_REQUEST && MPI_Request_free(&s) == MPI_ERR_REQUEST);
    CHECK(MPI_Pready_range(0, 2, s) == MPI_ERR_ARG && MPI_Pready_list(2, (int[]){1, 1}, s) == MPI_ERR_ARG && MPI_Parrived(r, 3, &flag) == MPI_ERR_ARG);
    CHECK(!MPI_Pready_range(0, 1, s) && MPI_Wait(&r, MPI_STATUS_IGNORE) == MPI_ERR_TRUNCATE && !MPI_Wait(&s, MPI_STATUS_IGNORE));
    CHECK(in[2] == 3 && in[3] == 0);

    MPI_Status status;
    MPI_Precv_init(in, 1, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_INFO_NULL, &r);
    CHECK(!MPI_Start(&r) && arrived(r, 0) && !MPI_Wait(&r, &status) && status.MPI_SOURCE == MPI_PROC_NULL);
}

struct work {
    int queries, frees, cancels, was_complete, code;
};

static int query(void *state, MPI_Status *status) {
    struct work *w = state;
    w->queries++;
    status->MPI_TAG = 7;
    MPI_Status_set_elements(status, MPI_INT, 5);
    MPI_Status_set_cancelled(status, w->cancels > 0);
    return w->code;
}

static int release(void *state) { return ((struct work *)state)->frees++; }

static int withdraw(void *state, int complete) {
    struct work *w = state;
    w->cancels++, w->was_complete = complete;
    return MPI_SUCCESS;
}

static MPI_Request begin(struct work *w) {
    MPI_Request r;
    *w = (struct work){0};
    MPI_Grequest_start(query, release, withdraw, w, &r);
    return r;
}

CASE(generalized) {
    struct work w;
    MPI_Status s[2];
    int flag, count;
    MPI_Request r = begin(&w), copy;
    CHECK(!MPI_Test(&r, &flag, s) && !flag && !MPI_Cancel(&r) && w.cancels == 1 && !w.was_complete && !w.queries);
    MPI_Grequest_complete(r);
    CHECK(!MPI_Request_get_status(r, &flag, s) && flag && w.queries == 1 && !w.frees);
    CHECK(!MPI_Wait(&r, s) && r == MPI_REQUEST_NULL && w.queries == 2 && w.frees == 1);
    CHECK(s[0].MPI_TAG == 7 && !MPI_Get_count(s, MPI_INT, &count) && count == 5 && !MPI_Test_cancelled(s, &flag) && flag);

    copy = r = begin(&w);
    CHECK(!MPI_Request_free(&r) && !w.frees && !MPI_Grequest_complete(copy) && w.frees == 1 && !w.queries);
    MPI_Grequest_complete(r = begin(&w));
    CHECK(!MPI_Request_free(&r) && w.frees == 1);

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Request both[2] = {MPI_REQUEST_NULL, copy = begin(&w)};
    w.code = MPI_ERR_IO;
    MPI_Isend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD, &both[0]);
    CHECK(MPI_Grequest_complete(both[0]) == MPI_ERR_REQUEST && !MPI_Grequest_complete(copy) && MPI_Grequest_complete(copy) == MPI_ERR_REQUEST);
    CHECK(MPI_Waitall(2, both, s) == MPI_ERR_IN_STATUS && s[0].MPI_ERROR == MPI_SUCCESS && s[1].MPI_ERROR == MPI_ERR_IO && w.frees == 1);
}

static MPI_Request shared[2];

static void *finish_later(void *unused) {
    usleep(20000); /* so that the main thread is asleep */
    MPI_Grequest_complete(shared[0]);
    MPI_Pready(0, shared[1]);
    return unused;
}

BARE_CASE(completed_by_another_thread) {
    start_mpi(MPI_THREAD_MULTIPLE);
    struct work w;
    int got;
    pthread_t thread;
    MPI_Request all[3] = {shared[0] = begin(&w)};
    MPI_Psend_init(&rank, 1, 1, MPI_INT, next, 0, WORLD, MPI_INFO_NULL, &all[1]);
    MPI_Precv_init(&got, 1, 1, MPI_INT, previous, 0, WORLD, MPI_INFO_NULL, &all[2]);
    MPI_Startall(2, &all[1]);
    shared[1] = all[1];
    pthread_create(&thread, NULL, finish_later, NULL);
    CHECK(!MPI_Waitall(3, all, MPI_STATUSES_IGNORE) && got == previous && w.frees == 1);
    pthread_join(thread, NULL);
    MPI_Finalize();
}

/* mpi4py drops the buffer after this one test. */
CASE(one_test_completes_a_message_to_oneself) {
    int got = -1, flag;
    MPI_Request send, receive;
    MPI_Message message;
    MPI_Issend(&rank, 1, MPI_INT, rank, 0, WORLD, &send);
    MPI_Mprobe(rank, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(&got, 1, MPI_INT, &message, &receive);
    CHECK(!MPI_Test(&receive, &flag, MPI_STATUS_IGNORE) && flag && got == rank && !MPI_Wait(&send, MPI_STATUS_IGNORE));
}

/* mpi4py's suite relies on both of these, which work with other libraries. */
CASE(waitsome_reports_all_that_was_sent) {
    MPI_Request r[3];
    int got[3], count, indices[3];
    for (int i = 0; i < 3; i++) MPI_Irecv(&got[i], 1, MPI_INT, rank, i, WORLD, &r[i]);
    for (int i = 0; i < 3; i++) MPI_Ssend(&i, 1, MPI_INT, rank, i, WORLD);
    CHECK(!MPI_Waitsome(3, r, &count, indices, MPI_STATUSES_IGNORE) && count == 3);
}

CASE(a_nonblocking_collective_may_cross_a_blocking_one) {
    int one = 1, sum;
    MPI_Request r;
    if (rank) MPI_Barrier(WORLD);
    MPI_Iallreduce(&one, &sum, 1, MPI_INT, MPI_SUM, WORLD, &r);
    if (!rank) MPI_Barrier(WORLD);
    CHECK(!MPI_Wait(&r, MPI_STATUS_IGNORE) && sum == size);
}
