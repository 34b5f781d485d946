/* MPI-IO. The environment names a directory, which each case leaves empty. */
#include "check.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#define OK(call) CHECK((call) == MPI_SUCCESS)
#define IGNORE MPI_STATUS_IGNORE

static const char *path(void) {
    static char text[4096];
    snprintf(text, sizeof text, "%s/data", getenv("FILES"));
    return text;
}

static MPI_File scratch(void) {
    MPI_File file;
    OK(MPI_File_open(WORLD, path(), MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file));
    return file;
}

static void publish(MPI_File file) {
    OK(MPI_File_sync(file));
    MPI_Barrier(WORLD);
    OK(MPI_File_sync(file));
}

/* Deals the file's elements out to the ranks in turn. */
static void view_cyclic(MPI_File file, MPI_Offset displacement, MPI_Datatype element, const char *datarep) {
    MPI_Datatype type;
    MPI_Type_create_subarray(1, &size, &(int){1}, &rank, MPI_ORDER_C, element, &type);
    MPI_Type_commit(&type);
    OK(MPI_File_set_view(file, displacement, element, type, datarep, MPI_INFO_NULL));
    MPI_Type_free(&type);
}

enum { N = 300 };
static int out[N], in[N];
static MPI_Status status;
static MPI_Request request;

static void begin_round(MPI_File file, MPI_Offset end) {
    static int round;
    for (int i = 0; i < N; i++) out[i] = (round * size + rank) * N + i, in[i] = -1;
    round++;
    OK(MPI_File_seek(file, 0, MPI_SEEK_SET));
    OK(MPI_File_seek_shared(file, 0, MPI_SEEK_SET));
    OK(MPI_File_set_size(file, end));
}

static void moved_all(void) {
    int count;
    MPI_Get_count(&status, MPI_INT, &count);
    CHECK(count == N);
    memset(&status, 0, sizeof status);
}

#define ROUND(write, read)                                                                     \
    begin_round(file, 0), OK(write), moved_all(), publish(file);                               \
    OK(MPI_File_seek(file, 0, MPI_SEEK_SET)), OK(MPI_File_seek_shared(file, 0, MPI_SEEK_SET)); \
    OK(read), moved_all(), CHECK(!memcmp(in, out, sizeof in))
#define OUT out, N, MPI_INT
#define IN in, N, MPI_INT
#define WAIT(call) (call) || MPI_Wait(&request, &status)

#define OWN_FORMS(c)                                                                                                                  \
    ROUND(MPI_File_write##c(file, OUT, &status), MPI_File_read_at##c(file, 0, IN, &status));                                          \
    ROUND(MPI_File_write_at##c(file, 7, OUT, &status), MPI_File_read_at_all##c(file, 7, IN, &status));                                \
    ROUND(MPI_File_write_all##c(file, OUT, &status), MPI_File_read##c(file, IN, &status));                                            \
    ROUND(MPI_File_write_at_all##c(file, 0, OUT, &status), MPI_File_read_all##c(file, IN, &status));                                  \
    ROUND((WAIT(MPI_File_iwrite##c(file, OUT, &request))), (WAIT(MPI_File_iread_at##c(file, 0, IN, &request))));                      \
    ROUND((WAIT(MPI_File_iwrite_at##c(file, 7, OUT, &request))), (WAIT(MPI_File_iread_at_all##c(file, 7, IN, &request))));            \
    ROUND((WAIT(MPI_File_iwrite_all##c(file, OUT, &request))), (WAIT(MPI_File_iread##c(file, IN, &request))));                        \
    ROUND((WAIT(MPI_File_iwrite_at_all##c(file, 0, OUT, &request))), (WAIT(MPI_File_iread_all##c(file, IN, &request))));              \
    ROUND((MPI_File_write_all_begin##c(file, OUT) || MPI_File_write_all_end(file, out, &status)),                                     \
          (MPI_File_read_at_all_begin##c(file, 0, IN) || MPI_File_read_at_all_end(file, in, &status)));                               \
    ROUND((MPI_File_write_at_all_begin##c(file, 0, OUT) || MPI_File_write_at_all_end(file, out, &status)),                            \
          (MPI_File_read_all_begin##c(file, IN) || MPI_File_read_all_end(file, in, &status)))

CASE(every_form_through_a_view) {
    MPI_File file = scratch();
    view_cyclic(file, 12, MPI_INT, "native");
    OWN_FORMS();
    view_cyclic(file, 0, MPI_INT, "external32");
    OWN_FORMS(_c);
    OK(MPI_File_close(&file));
    CHECK(file == MPI_FILE_NULL);
}

/* Lets the ranks make an access at the shared pointer one after the other. */
#define IN_TURN(call)                                 \
    ({                                                \
        for (int turn = 0; turn < size; turn++) {     \
            if (turn == rank) OK((call));             \
            MPI_Barrier(WORLD);                       \
        }                                             \
        MPI_SUCCESS;                                  \
    })

#define SHARED_FORMS(c)                                                                                                       \
    ROUND(MPI_File_write_ordered##c(file, OUT, &status), IN_TURN(MPI_File_read_shared##c(file, IN, &status)));                \
    ROUND(IN_TURN(MPI_File_write_shared##c(file, OUT, &status)), MPI_File_read_ordered##c(file, IN, &status));                \
    ROUND((MPI_File_write_ordered_begin##c(file, OUT) || MPI_File_write_ordered_end(file, out, &status)),                     \
          IN_TURN(WAIT(MPI_File_iread_shared##c(file, IN, &request))));                                                       \
    ROUND(IN_TURN(WAIT(MPI_File_iwrite_shared##c(file, OUT, &request))),                                                      \
          (MPI_File_read_ordered_begin##c(file, IN) || MPI_File_read_ordered_end(file, in, &status)))

CASE(every_form_at_the_shared_pointer) {
    MPI_File file = scratch();
    MPI_Offset position;
    OK(MPI_File_set_view(file, 8, MPI_INT, MPI_INT, "internal", MPI_INFO_NULL));
    SHARED_FORMS();
    SHARED_FORMS(_c);
    MPI_Barrier(WORLD);
    OK(MPI_File_get_position_shared(file, &position));
    CHECK(position == size * N);
    OK(MPI_File_close(&file));
}

CASE(questions) {
    MPI_File file = scratch();
    MPI_Offset n;
    MPI_Aint extent;
    MPI_Count large;
    MPI_Datatype etype, filetype;
    MPI_Group group;
    MPI_Info info;
    char text[MPI_MAX_INFO_VAL];
    int flag, length = sizeof text;
    OK(MPI_File_preallocate(file, 16 + 40 * size));
    view_cyclic(file, 16, MPI_LONG, "external32");
    OK(MPI_File_get_view(file, &n, &etype, &filetype, text));
    CHECK(n == 16 && etype == MPI_LONG && !strcmp(text, "external32"));
    OK(MPI_File_get_type_extent(file, filetype, &extent));
    OK(MPI_File_get_type_extent_c(file, MPI_LONG, &large));
    CHECK(extent == 4 * size && large == 4);
    OK(MPI_Type_free(&filetype));
    OK(MPI_File_get_byte_offset(file, 2, &n));
    CHECK(n == 16 + 4 * (2 * size + rank));
    OK(MPI_File_seek(file, -1, MPI_SEEK_END));
    OK(MPI_File_seek(file, -2, MPI_SEEK_CUR));
    OK(MPI_File_get_position(file, &n));
    CHECK(n == 7);
    OK(MPI_File_get_size(file, &n));
    CHECK(n == 16 + 40 * size);

    OK(MPI_File_get_amode(file, &flag));
    CHECK(flag & MPI_MODE_EXCL);
    OK(MPI_File_get_group(file, &group));
    MPI_Group_size(group, &flag);
    CHECK(flag == size);
    OK(MPI_File_set_atomicity(file, 1));
    OK(MPI_File_get_atomicity(file, &flag));
    CHECK(flag == 1 && MPI_File_fromint(MPI_File_toint(file)) == file);
    MPI_Info_create(&info);
    MPI_Info_set(info, "cb_buffer_size", "65536");
    OK(MPI_File_set_info(file, info));
    OK(MPI_File_get_info(file, &info));
    MPI_Info_get_string(info, "cb_buffer_size", &length, text, &flag);
    CHECK(flag && !strcmp(text, "65536"));
    OK(MPI_File_close(&file));
}

static int handled;

static void count_error(MPI_File *file, int *code, ...) { handled += *file == MPI_FILE_NULL ? *code : -*code; }

CASE(errors_reach_their_handlers) {
    MPI_File file, stale;
    MPI_Errhandler handler;
    CHECK(MPI_File_open(WORLD, path(), MPI_MODE_RDONLY, MPI_INFO_NULL, &file) == MPI_ERR_NO_SUCH_FILE && file == MPI_FILE_NULL);
    MPI_File_create_errhandler(count_error, &handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, handler);
    CHECK(MPI_File_delete(path(), MPI_INFO_NULL) == MPI_ERR_NO_SUCH_FILE && handled == MPI_ERR_NO_SUCH_FILE);
    stale = file = scratch();
    MPI_Errhandler inherited;
    MPI_File_get_errhandler(file, &inherited);
    handled = 0;
    OK(MPI_File_call_errhandler(file, MPI_ERR_IO));
    CHECK(inherited == handler && handled == -MPI_ERR_IO);
    CHECK(MPI_File_write_at(file, -1, OUT, IGNORE) == MPI_ERR_ARG && MPI_File_read(file, in, -1, MPI_INT, IGNORE) == MPI_ERR_COUNT);
    CHECK(MPI_File_write_all(file, out, 1, rank ? MPI_INT : MPI_DATATYPE_NULL, IGNORE) == (rank ? MPI_SUCCESS : MPI_ERR_TYPE));
    CHECK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "nonesuch", MPI_INFO_NULL) == MPI_ERR_UNSUPPORTED_DATAREP);
    CHECK(MPI_File_read_all_end(file, in, IGNORE) == MPI_ERR_IO && MPI_File_write(file, (void *)8192, 1, MPI_INT, IGNORE) == MPI_ERR_BUFFER);
    OK(MPI_File_close(&file));
    CHECK(MPI_File_sync(stale) == MPI_ERR_FILE);

    OK(MPI_File_open(WORLD, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    OK(MPI_File_iwrite_all(file, OUT, &request));
    handled = 0;
    CHECK(MPI_Wait(&request, IGNORE) == MPI_ERR_NO_SPACE && handled == -MPI_ERR_NO_SPACE);
    OK(MPI_File_close(&file));
}

CASE(a_limit_on_sizes_is_an_error) {
    const MPI_Offset most = 1 << 30;
    CHECK(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){most, most}));
    MPI_File file = scratch();
    OK(MPI_File_write_at(file, most - sizeof rank, &size, 1, MPI_INT, IGNORE));
    CHECK(MPI_File_write_at(file, most, OUT, IGNORE) == MPI_ERR_IO && MPI_File_write_at_all(file, most - 1, OUT, IGNORE) == MPI_ERR_IO);
    CHECK(MPI_File_set_size(file, most + 1) == MPI_ERR_IO && MPI_File_preallocate(file, most + 1) == MPI_ERR_IO);
    OK(MPI_File_close(&file));
}

CASE(a_lost_write_fails_the_sync) {
    MPI_File file;
    OK(MPI_File_open(WORLD, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    if (rank == 0) OK(MPI_File_iwrite(file, OUT, &request));
    CHECK(MPI_File_sync(file) == MPI_ERR_NO_SPACE);
    if (rank == 0) CHECK(MPI_Wait(&request, IGNORE) == MPI_ERR_NO_SPACE);
    OK(MPI_File_sync(file));
    if (rank == 0) CHECK(!MPI_File_iwrite(file, OUT, &request) && !MPI_Request_free(&request));
    CHECK(MPI_File_close(&file) == MPI_ERR_NO_SPACE);
}

/* Ranks are late in turn, so that others give up spinning, and now and then one has many runs. */
CASE(small_collective_writes) {
    enum { CALLS = 40, MANY = 100 };
    MPI_File file = scratch();
    int values[MANY], count;
    view_cyclic(file, 0, MPI_INT, "native");
    for (int call = 0, written = 0; call < CALLS; call++, written += count) {
        int n = call % 7 == 6 && rank == size - 1 ? MANY : 1;
        for (int i = 0; i < n; i++) values[i] = (written + i) * size + rank;
        if (call % 9 == 8 && call / 9 % size == rank) usleep(20000);
        OK(call % 2 ? MPI_File_write_all(file, values, n, MPI_INT, &status) : MPI_File_write_at_all(file, written, values, n, MPI_INT, &status));
        CHECK(!MPI_Get_count(&status, MPI_INT, &count) && count == n);
        if (call % 2 == 0) OK(MPI_File_seek(file, n, MPI_SEEK_CUR));
        CHECK(!MPI_File_iread_at(file, written + n - 1, in, 1, MPI_INT, &request) && !MPI_Wait(&request, &status) && in[0] == values[n - 1]);
        CHECK(!MPI_Get_count(&status, MPI_INT, &n) && n == 1);
    }
    OK(MPI_File_close(&file));
}

CASE(small_writes_to_a_full_disk) {
    MPI_File file;
    OK(MPI_File_open(WORLD, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    for (int call = 0; call < 4; call++) {
        CHECK(MPI_File_write_at_all(file, rank, "x", 1, MPI_CHAR, IGNORE) == MPI_ERR_NO_SPACE);
        CHECK(MPI_File_write_shared(file, "x", 1, MPI_CHAR, IGNORE) == MPI_ERR_NO_SPACE);
    }
    OK(MPI_File_close(&file));
}

/* A representation in which an int is a short. */
static int short_extent(MPI_Datatype type, MPI_Aint *extent, void *state) {
    *extent = 2;
    return type == MPI_INT && state == &handled ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int widen(void *ints, MPI_Datatype type, int count, void *shorts, MPI_Offset position, void *state) {
    for (int i = 0; i < count; i++) ((int *)ints)[position + i] = ((short *)shorts)[i];
    return type == MPI_INT && state == &handled ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int narrow(void *ints, MPI_Datatype type, MPI_Count count, void *shorts, MPI_Offset position, void *state) {
    for (int i = 0; i < count; i++)
        if ((((short *)shorts)[i] = ((int *)ints)[position + i]) != ((int *)ints)[position + i]) return MPI_ERR_OTHER;
    return type == MPI_INT && state == &handled ? MPI_SUCCESS : MPI_ERR_TYPE;
}

CASE(registered_representations) {
    OK(MPI_Register_datarep_c("narrow", MPI_CONVERSION_FN_NULL_C, narrow, short_extent, &handled));
    OK(MPI_Register_datarep("widen", widen, MPI_CONVERSION_FN_NULL, short_extent, &handled));
    CHECK(MPI_Register_datarep("native", widen, widen, short_extent, NULL) == MPI_ERR_DUP_DATAREP);
    MPI_File file = scratch();
    MPI_Offset bytes;
    begin_round(file, 0);
    view_cyclic(file, 0, MPI_INT, "narrow");
    OK(MPI_File_write_all(file, OUT, &status));
    moved_all();
    CHECK(MPI_File_write(file, &(int){1 << 20}, 1, MPI_INT, IGNORE) == MPI_ERR_CONVERSION && MPI_File_read_at(file, 0, IN, IGNORE) == MPI_ERR_CONVERSION);
    view_cyclic(file, 0, MPI_INT, "widen");
    OK(MPI_File_get_size(file, &bytes));
    OK((WAIT(MPI_File_iread_all(file, IN, &request))));
    moved_all();
    CHECK(bytes == 2 * N * size && !memcmp(in, out, sizeof in));
    OK(MPI_File_close(&file));
}

enum { THREADS = 4, RECORDS = 200 };

static void *append_records(void *file) {
    static _Atomic int threads;
    int first = (rank * THREADS + threads++) * RECORDS;
    for (int record = first; record < first + RECORDS; record++) {
        MPI_Request request;
        OK(MPI_File_iwrite_shared(file, &record, 1, MPI_INT, &request));
        OK(MPI_Wait(&request, IGNORE));
    }
    return NULL;
}

BARE_CASE(threads_share_a_file) {
    start_mpi(MPI_THREAD_MULTIPLE);
    MPI_File file = scratch();
    pthread_t threads[THREADS];
    OK(MPI_File_set_atomicity(file, 1));
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, append_records, file);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    MPI_Barrier(WORLD);
    int total = size * THREADS * RECORDS, records[total];
    char seen[total];
    memset(seen, 0, total);
    OK(MPI_File_read(file, records, total, MPI_INT, IGNORE));
    for (int i = 0; i < total; i++) CHECK(records[i] >= 0 && records[i] < total && !seen[records[i]]++);
    OK(MPI_File_close(&file));
    MPI_Finalize();
}
