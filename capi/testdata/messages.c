/* Point-to-point calls and requests. */
#include "check.h"

static void check_status(const MPI_Status *status, int tag, int count) {
    int source, got_tag, got_count, cancelled;
    MPI_Count large_count;
    MPI_Status_get_source(status, &source);
    MPI_Status_get_tag(status, &got_tag);
    MPI_Get_count(status, MPI_INT, &got_count);
    MPI_Get_count_c(status, MPI_INT, &large_count);
    MPI_Test_cancelled(status, &cancelled);
    CHECK(source == previous && status->MPI_SOURCE == previous && got_tag == tag && status->MPI_TAG == tag);
    CHECK(got_count == count && large_count == count && !cancelled);
}

/* Posts a receive, runs a statement that sends to it, and checks what came. */
#define RING(receive, ...)                                        \
    do {                                                          \
        int out[3] = {rank, __LINE__, 7}, in[4] = {0};            \
        MPI_Request incoming, r = MPI_REQUEST_NULL;               \
        MPI_Status status;                                        \
        receive(in, 4, MPI_INT, previous, 5, WORLD, &incoming);   \
        MPI_Barrier(WORLD);                                       \
        __VA_ARGS__;                                              \
        MPI_Wait(&r, MPI_STATUS_IGNORE);                          \
        if (r != MPI_REQUEST_NULL) MPI_Request_free(&r);          \
        MPI_Wait(&incoming, &status);                             \
        check_status(&status, 5, 3);                              \
        CHECK(in[0] == previous && in[1] == __LINE__ && !in[3]);  \
    } while (0)

#define TO_NEXT out, 3, MPI_INT, next, 5, WORLD
#define MODE(blocking, immediate)                                        \
    RING(MPI_Irecv, blocking(TO_NEXT));                                  \
    RING(MPI_Irecv_c, blocking##_c(TO_NEXT));                            \
    RING(MPI_Irecv, immediate(TO_NEXT, &r));                             \
    RING(MPI_Irecv, immediate##_c(TO_NEXT, &r));                         \
    RING(MPI_Irecv, blocking##_init(TO_NEXT, &r); MPI_Start(&r));        \
    RING(MPI_Irecv, blocking##_init_c(TO_NEXT, &r); MPI_Startall(1, &r))

CASE(send_modes) {
    static char space[4096];
    void *detached;
    MPI_Count detached_size;
    MPI_Buffer_attach_c(space, sizeof space);
    MODE(MPI_Send, MPI_Isend);
    MODE(MPI_Ssend, MPI_Issend);
    MODE(MPI_Rsend, MPI_Irsend);
    MODE(MPI_Bsend, MPI_Ibsend);
    MPI_Buffer_detach_c(&detached, &detached_size);
    CHECK(detached == space && detached_size == sizeof space);
}

CASE(automatic_buffers) {
    enum { N = 1 << 20 };
    static int out[N], in[N];
    void *detached;
    int detached_size;
    MPI_Comm own;
    MPI_Request flushes[2];
    MPI_Comm_dup(WORLD, &own);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Comm_attach_buffer(own, MPI_BUFFER_AUTOMATIC, 0);
    for (int i = 0; i < 2; i++) {
        out[N - 1] = rank + i;
        MPI_Bsend(out, N, MPI_INT, next, 0, i ? own : WORLD);
    }
    MPI_Buffer_iflush(&flushes[0]);
    MPI_Comm_iflush_buffer(own, &flushes[1]);
    for (int i = 0; i < 2; i++) {
        MPI_Recv_c(in, N, MPI_INT, previous, 0, i ? own : WORLD, MPI_STATUS_IGNORE);
        CHECK(in[N - 1] == previous + i);
    }
    MPI_Waitall(2, flushes, MPI_STATUSES_IGNORE);
    MPI_Buffer_flush();
    MPI_Comm_flush_buffer(own);
    MPI_Buffer_detach(&detached, &detached_size);
    CHECK(detached == MPI_BUFFER_AUTOMATIC);
    MPI_Comm_detach_buffer(own, &detached, &detached_size);
    CHECK(detached == MPI_BUFFER_AUTOMATIC);

    MPI_Comm_attach_buffer_c(own, out, 1LL << 32);
    MPI_Comm_detach_buffer(own, &detached, &detached_size);
    CHECK(detached == out && detached_size == MPI_UNDEFINED);
    MPI_Count large_size;
    MPI_Comm_attach_buffer_c(own, out, 1LL << 32);
    MPI_Comm_detach_buffer_c(own, &detached, &large_size);
    CHECK(large_size == 1LL << 32);
}

#define EXCHANGE(result, ...)                          \
    do {                                               \
        int out = rank, in = -1;                       \
        MPI_Request r = MPI_REQUEST_NULL;              \
        MPI_Status s;                                  \
        __VA_ARGS__;                                   \
        if (r != MPI_REQUEST_NULL) MPI_Wait(&r, &s);   \
        check_status(&s, 1, 1);                        \
        CHECK(result == previous && in + out >= -1);   \
    } while (0)
#define BOTH &out, 1, MPI_INT, next, 1, &in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD
#define REPLACING &out, 1, MPI_INT, next, 1, previous, 1, WORLD

CASE(exchanges) {
    EXCHANGE(in, MPI_Sendrecv(BOTH, &s));
    EXCHANGE(in, MPI_Sendrecv_c(BOTH, &s));
    EXCHANGE(in, MPI_Isendrecv(BOTH, &r));
    EXCHANGE(in, MPI_Isendrecv_c(BOTH, &r));
    EXCHANGE(out, MPI_Sendrecv_replace(REPLACING, &s));
    EXCHANGE(out, MPI_Sendrecv_replace_c(REPLACING, &s));
    EXCHANGE(out, MPI_Isendrecv_replace(REPLACING, &r));
    EXCHANGE(out, MPI_Isendrecv_replace_c(REPLACING, &r));
}

CASE(probes) {
    int in, found = 0;
    MPI_Status status;
    MPI_Message m[4];
    MPI_Request r[2];
    for (int tag = 0; tag < 4; tag++) MPI_Send(&tag, 1, MPI_INT, next, tag, WORLD);
    MPI_Probe(previous, 3, WORLD, &status);
    check_status(&status, 3, 1);
    MPI_Iprobe(previous, 9, WORLD, &found, &status);
    CHECK(!found);
    MPI_Improbe(previous, MPI_ANY_TAG, WORLD, &found, &m[0], &status);
    CHECK(found);
    for (int i = 1; i < 4; i++) MPI_Mprobe(previous, MPI_ANY_TAG, WORLD, &m[i], MPI_STATUS_IGNORE);
    CHECK(MPI_Message_fromint(MPI_Message_toint(m[1])) == m[1]);
    MPI_Mrecv(&in, 1, MPI_INT, &m[3], &status);
    check_status(&status, 3, 1);
    MPI_Mrecv_c(&in, 1, MPI_INT, &m[2], &status);
    CHECK(in == 2 && m[2] == MPI_MESSAGE_NULL);
    MPI_Imrecv(&in, 1, MPI_INT, &m[1], &r[0]);
    MPI_Imrecv_c(&found, 1, MPI_INT, &m[0], &r[1]);
    MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
    CHECK(in == 1 && found == 0);
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &m[0], &status);
    CHECK(m[0] == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(&in, 1, MPI_INT, &m[0], &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && m[0] == MPI_MESSAGE_NULL);
}

CASE(completions) {
    int in[3], flag, index, count, indices[3];
    MPI_Request r[3] = {MPI_REQUEST_NULL};
    MPI_Status s[3];
    MPI_Recv_init(&in[1], 1, MPI_INT, previous, 1, WORLD, &r[1]);
    MPI_Recv_init_c(&in[2], 1, MPI_INT, previous, 2, WORLD, &r[2]);
    MPI_Startall(2, r + 1);
    CHECK(MPI_Request_fromint(MPI_Request_toint(r[1])) == r[1]);
    MPI_Test(&r[1], &flag, s);
    CHECK(!flag);
    MPI_Testsome(3, r, &count, indices, s);
    CHECK(count == 0);
    MPI_Barrier(WORLD);

    MPI_Send(&rank, 1, MPI_INT, next, 2, WORLD);
    for (flag = 0; !flag;) MPI_Request_get_status(r[2], &flag, s);
    MPI_Request_get_status_any(3, r, &index, &flag, s);
    CHECK(flag && index == 2);
    MPI_Request_get_status_some(3, r, &count, indices, s);
    CHECK(count == 1 && indices[0] == 2);
    MPI_Request_get_status_all(3, r, &flag, s);
    CHECK(!flag);
    MPI_Testall(3, r, &flag, s);
    CHECK(!flag);
    MPI_Waitsome(3, r, &count, indices, s);
    CHECK(count == 1 && indices[0] == 2 && r[2] != MPI_REQUEST_NULL);
    check_status(s, 2, 1);

    MPI_Cancel(&r[1]);
    MPI_Waitany(3, r, &index, s);
    MPI_Test_cancelled(s, &flag);
    CHECK(index == 1 && flag);
    MPI_Testany(3, r, &index, &flag, s);
    CHECK(flag && index == MPI_UNDEFINED && s->MPI_SOURCE == MPI_ANY_SOURCE && s->MPI_TAG == MPI_ANY_TAG);
    MPI_Waitsome(3, r, &count, indices, s);
    CHECK(count == MPI_UNDEFINED);
}

/* The twin completes the first request and leaves the collective to the full path. */
CASE(waitall_resumes) {
    int in[2];
    MPI_Request r[4] = {MPI_REQUEST_NULL};
    MPI_Status s[4] = {{.MPI_ERROR = -1}};
    MPI_Irecv(&in[0], 1, MPI_INT, previous, 1, WORLD, &r[1]);
    MPI_Irecv(&in[1], 1, MPI_INT, previous, 3, WORLD, &r[3]);
    MPI_Ssend(&rank, 1, MPI_INT, next, 1, WORLD);
    MPI_Ibarrier(WORLD, &r[2]);
    MPI_Send(&rank, 1, MPI_INT, next, 3, WORLD);
    MPI_Waitall(4, r, s);
    CHECK(s[0].MPI_TAG == MPI_ANY_TAG && s[0].MPI_ERROR == MPI_SUCCESS);
    check_status(&s[1], 1, 1);
    check_status(&s[3], 3, 1);
    for (int i = 0; i < 4; i++) CHECK(r[i] == MPI_REQUEST_NULL);
}

/* Each wait outlasts the twin's patience, and is finished by the full path. */
CASE(long_waits) {
    int value = 0, sum;
    MPI_Status status;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    if (rank == 0) usleep(30000);
    MPI_Allreduce(&size, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(sum == size * size);
    if (rank == 0) usleep(30000);
    MPI_Sendrecv(&rank, 1, MPI_INT, next, 4, &value, 1, MPI_INT, previous, 4, WORLD, &status);
    check_status(&status, 4, 1);
    if (rank == 1) MPI_Ssend(&size, 1, MPI_INT, 0, 0, WORLD);
    if (rank == 0 && size > 1) {
        usleep(30000);
        MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(value == size);
    }
}

CASE(status_fields) {
    MPI_Status s;
    MPI_Count large;
    int value;
    MPI_Status_set_source(&s, previous);
    MPI_Status_set_tag(&s, 8);
    MPI_Status_set_error(&s, MPI_ERR_IO);
    MPI_Status_set_cancelled(&s, 0);
    MPI_Status_set_elements(&s, MPI_INT, 6);
    check_status(&s, 8, 6);
    MPI_Status_get_error(&s, &value);
    CHECK(value == MPI_ERR_IO && s.MPI_ERROR == MPI_ERR_IO);
    MPI_Status_set_elements_x(&s, MPI_BYTE, 5);
    MPI_Get_count(&s, MPI_INT, &value);
    CHECK(value == MPI_UNDEFINED);
    MPI_Status_set_elements_c(&s, MPI_INT, 1LL << 33);
    MPI_Get_count(&s, MPI_INT, &value);
    CHECK(value == MPI_UNDEFINED);
    MPI_Get_elements(&s, MPI_INT, &value);
    CHECK(value == MPI_UNDEFINED);
    MPI_Get_elements_c(&s, MPI_INT, &large);
    CHECK(large == 1LL << 33);
    MPI_Get_elements_x(&s, MPI_SHORT, &large);
    CHECK(large == 1LL << 34);
}

CASE(probed_message_is_not_cancelled) {
    int got = -1, cancelled;
    MPI_Request r;
    MPI_Status status;
    MPI_Send(&rank, 1, MPI_INT, next, 1, WORLD);
    MPI_Probe(previous, 1, WORLD, &status);
    MPI_Irecv(&got, 1, MPI_INT, previous, 1, WORLD, &r);
    MPI_Cancel(&r), MPI_Wait(&r, &status), MPI_Test_cancelled(&status, &cancelled);
    CHECK(!cancelled && got == previous);
}

/* Each way of receiving meets every small length, and writes no other byte. */
CASE(small_lengths) {
    for (int way = 0; way < 4; way++)
        for (int n = 0; n < 50; n++) {
            unsigned char out[64], in[64] = {0};
            MPI_Request r[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
            MPI_Status status;
            int count = n;
            for (int k = 0; k < 64; k++) out[k] = 1 + k + n + rank;
            if (way == 0) MPI_Sendrecv(out, n, MPI_BYTE, next, 1, in + 1, 60, MPI_BYTE, previous, 1, WORLD, MPI_STATUS_IGNORE);
            if (way == 1) MPI_Irecv(in + 1, 60, MPI_BYTE, previous, 1, WORLD, &r[1]);
            if (way > 0) MPI_Isend(out, n, MPI_BYTE, next, 1, WORLD, &r[0]);
            if (way > 1) {
                MPI_Probe(way == 2 ? previous : MPI_ANY_SOURCE, 1, WORLD, &status);
                MPI_Get_count(&status, MPI_BYTE, &count);
                MPI_Recv(in + 1, count, MPI_BYTE, status.MPI_SOURCE, 1, WORLD, MPI_STATUS_IGNORE);
            }
            MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
            CHECK(count == n && r[0] == MPI_REQUEST_NULL && r[1] == MPI_REQUEST_NULL);
            for (int k = 0; k < 64; k++) CHECK(in[k] == (k >= 1 && k <= n ? k + n + previous : 0));
        }
}

/* A profiler replaces MPI_Barrier, and sees the program's calls and no others. */
static int barriers;
int MPI_Barrier(MPI_Comm comm) { return barriers++, PMPI_Barrier(comm); }

CASE(profiling) {
    MPI_Comm copy;
    MPI_Barrier(WORLD);
    MPI_Comm_dup(WORLD, &copy);
    CHECK(barriers == 1 && MPI_Pcontrol(1, "anything") == MPI_SUCCESS);
}

CASE(conversions_for_fortran) {
    MPI_Fint handle = MPI_Comm_c2f(WORLD), words[MPI_F_STATUS_SIZE];
    MPI_Status status = {.MPI_TAG = 4}, back;
    CHECK(MPI_Comm_f2c(handle) == WORLD && !MPI_Status_c2f(&status, words) && words[MPI_F_TAG] == 4);
    CHECK(!MPI_Status_f2c(words, &back) && !memcmp(&status, &back, sizeof back));
}
