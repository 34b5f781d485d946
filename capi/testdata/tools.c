/* The tool interface. */
#include "check.h"

#include <pthread.h>
#include <stdatomic.h>

#define OK(call) CHECK((call) == MPI_SUCCESS)

static void start_tools(int level) {
    int provided;
    OK(MPI_T_init_thread(level, &provided));
    CHECK(provided == level);
}

static MPI_T_cvar_handle control(const char *name, int *scope) {
    int index, count;
    MPI_T_cvar_handle handle;
    OK(MPI_T_cvar_get_index(name, &index));
    OK(MPI_T_cvar_get_info(index, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, scope));
    OK(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count));
    return handle;
}

static MPI_T_pvar_session session;

static MPI_T_pvar_handle meter(const char *name, int class, void *object) {
    int index, count;
    MPI_T_pvar_handle handle;
    if (!session) OK(MPI_T_pvar_session_create(&session));
    OK(MPI_T_pvar_get_index(name, class, &index));
    OK(MPI_T_pvar_handle_alloc(session, index, object, &handle, &count));
    CHECK(count == 1);
    return handle;
}

static unsigned long long value(MPI_T_pvar_handle handle) {
    unsigned long long n;
    OK(MPI_T_pvar_read(session, handle, &n));
    return n;
}

static void ring(int times, int tag) {
    char out[100] = {0}, in[100];
    while (times--) MPI_Sendrecv(out, 100, MPI_CHAR, next, tag, in, 100, MPI_CHAR, previous, tag, WORLD, MPI_STATUS_IGNORE);
}

/* Whether a send of 2000 bytes to oneself completes without its receive. */
static bool is_eager(void) {
    static char out[2000], in[2000];
    int done = 0;
    MPI_Request request;
    MPI_Isend(out, 2000, MPI_CHAR, 0, 0, MPI_COMM_SELF, &request);
    for (int i = 0; i < 100 && !done; i++) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Recv(in, 2000, MPI_CHAR, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return done;
}

BARE_CASE(controls_before_and_after_init) {
    int n, scope;
    CHECK(MPI_T_cvar_get_num(&n) == MPI_T_ERR_NOT_INITIALIZED);
    setenv("WEFT_KILL_GRACE", "1500ms", 1);
    start_tools(MPI_THREAD_SINGLE);
    unsigned long long limit;
    MPI_T_cvar_handle eager = control("btl_sm_eager_limit", &scope);
    OK(MPI_T_cvar_read(eager, &limit));
    CHECK(limit == 65536 && scope == MPI_T_SCOPE_LOCAL);
    CHECK(MPI_T_cvar_write(eager, &(unsigned long long){1 << 30}) == MPI_T_ERR_INVALID);
    OK(MPI_T_cvar_write(eager, &(unsigned long long){1000}));

    MPI_T_cvar_handle yield = control("yield_when_idle", &scope);
    CHECK(scope == MPI_T_SCOPE_LOCAL && MPI_T_cvar_write(yield, &(int){3}) == MPI_T_ERR_INVALID);
    OK(MPI_T_cvar_write(yield, &(int){1}));
    double seconds;
    MPI_T_cvar_handle grace = control("kill_grace", &scope);
    OK(MPI_T_cvar_read(grace, &seconds));
    CHECK(seconds == 1.5 && scope == MPI_T_SCOPE_READONLY && MPI_T_cvar_write(grace, &seconds) == MPI_T_ERR_CVAR_SET_NEVER);
    char text[5];
    OK(MPI_T_cvar_read(control("map_by", NULL), text));
    CHECK(!strcmp(text, "auto"));

    start_mpi(MPI_THREAD_SINGLE);
    OK(MPI_T_cvar_read(yield, &n));
    CHECK(n == 1 && MPI_T_cvar_write(yield, &n) == MPI_T_ERR_CVAR_SET_NEVER && !is_eager());
    OK(MPI_T_cvar_write(eager, &limit));
    CHECK(is_eager());
    MPI_Finalize();

    MPI_T_cvar_handle stale = eager;
    OK(MPI_T_cvar_handle_free(&eager));
    CHECK(eager == MPI_T_CVAR_HANDLE_NULL && MPI_T_cvar_read(stale, &limit) == MPI_T_ERR_INVALID_HANDLE);
    OK(MPI_T_finalize());
    CHECK(MPI_T_finalize() == MPI_T_ERR_NOT_INITIALIZED);
    start_tools(MPI_THREAD_SINGLE);
    CHECK(MPI_T_cvar_read(yield, &n) == MPI_T_ERR_INVALID_HANDLE);
}

CASE(categories_hold_everything_once) {
    start_tools(MPI_THREAD_SINGLE);
    int categories, stamp, total[4], seen[4][256] = {0};
    OK(MPI_T_category_get_num(&categories));
    OK(MPI_T_category_changed(&stamp));
    OK(MPI_T_cvar_get_num(&total[0]));
    OK(MPI_T_pvar_get_num(&total[1]));
    OK(MPI_T_event_get_num(&total[2]));
    total[3] = categories;
    for (int c = 0; c < categories; c++) {
        char name[64];
        int length = sizeof name, index, counts[4], members[4][256];
        OK(MPI_T_category_get_info(c, name, &length, NULL, NULL, &counts[0], &counts[1], &counts[3]));
        OK(MPI_T_category_get_index(name, &index));
        CHECK(index == c && length == (int)strlen(name) + 1);
        OK(MPI_T_category_get_num_events(c, &counts[2]));
        OK(MPI_T_category_get_cvars(c, 256, members[0]));
        OK(MPI_T_category_get_pvars(c, 256, members[1]));
        OK(MPI_T_category_get_events(c, 256, members[2]));
        OK(MPI_T_category_get_categories(c, 256, members[3]));
        for (int kind = 0; kind < 4; kind++)
            for (int i = 0; i < counts[kind]; i++) seen[kind][members[kind][i]]++;
    }
    seen[3][0]++; /* the root */
    for (int kind = 0; kind < 4; kind++)
        for (int i = 0; i < total[kind]; i++) CHECK(seen[kind][i] == 1);
    CHECK(MPI_T_category_get_cvars(categories, 0, NULL) == MPI_T_ERR_INVALID_INDEX);
    CHECK(MPI_T_category_get_index("none", &stamp) == MPI_T_ERR_INVALID_NAME && MPI_T_category_get_num(NULL) == MPI_T_ERR_INVALID);
}

CASE(enumerations) {
    start_tools(MPI_THREAD_SINGLE);
    int index, count, number, length = 4, readonly, continuous;
    char name[8];
    MPI_T_enum states;
    MPI_Datatype type;
    OK(MPI_T_pvar_get_index("flow", MPI_T_PVAR_CLASS_STATE, &index));
    OK(MPI_T_pvar_get_info(index, NULL, NULL, NULL, NULL, &type, &states, NULL, NULL, NULL, &readonly, &continuous, NULL));
    OK(MPI_T_enum_get_info(states, &count, NULL, NULL));
    OK(MPI_T_enum_get_item(states, 1, &number, name, &length));
    CHECK(type == MPI_INT && readonly && continuous && count == 2 && number == 1 && !strcmp(name, "thr") && length == 4);
    CHECK(MPI_T_enum_get_item(states, 2, &number, name, &length) == MPI_T_ERR_INVALID_INDEX);
    CHECK(MPI_T_enum_get_info(MPI_T_ENUM_NULL, &count, NULL, NULL) == MPI_T_ERR_INVALID_HANDLE);
    CHECK(MPI_T_pvar_get_index("flow", MPI_T_PVAR_CLASS_LEVEL, &index) == MPI_T_ERR_INVALID_NAME);
}

BARE_CASE(counters_count_while_started) {
    start_tools(MPI_THREAD_SINGLE);
    MPI_T_pvar_handle sent = meter("messages_sent", MPI_T_PVAR_CLASS_COUNTER, NULL), bytes = meter("bytes_received", MPI_T_PVAR_CLASS_AGGREGATE, NULL);
    OK(MPI_T_pvar_start(session, sent));
    start_mpi(MPI_THREAD_SINGLE);
    ring(3, 0);
    CHECK(value(sent) == 3 && value(bytes) == 0);
    OK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
    ring(2, 0);
    OK(MPI_T_pvar_stop(session, sent));
    ring(4, 0);
    unsigned long long n;
    OK(MPI_T_pvar_readreset(session, bytes, &n));
    CHECK(value(sent) == 5 && n == 600 && value(bytes) == 0);
    OK(MPI_T_pvar_write(session, bytes, &(unsigned long long){7}));
    OK(MPI_T_pvar_reset(session, sent));
    ring(1, 0);
    CHECK(value(sent) == 0 && value(bytes) == 107);
    MPI_Finalize();
    CHECK(value(bytes) >= 107);

    MPI_T_pvar_session other;
    OK(MPI_T_pvar_session_create(&other));
    CHECK(MPI_T_pvar_read(other, sent, &n) == MPI_T_ERR_INVALID_HANDLE);
    OK(MPI_T_pvar_handle_free(session, &sent));
    OK(MPI_T_pvar_session_free(&session));
    CHECK(!session && !sent && MPI_T_pvar_read(session, bytes, &n) == MPI_T_ERR_INVALID_SESSION);
}

CASE(levels_and_peaks) {
    start_tools(MPI_THREAD_SINGLE);
    MPI_Comm self = MPI_COMM_SELF;
    MPI_T_pvar_handle posted = meter("posted_receives", MPI_T_PVAR_CLASS_LEVEL, &self), stored = meter("stored_messages", MPI_T_PVAR_CLASS_LEVEL, &self);
    MPI_T_pvar_handle peak = meter("early_memory_peak", MPI_T_PVAR_CLASS_HIGHWATERMARK, NULL);
    CHECK(MPI_T_pvar_start(session, posted) == MPI_T_ERR_PVAR_NO_STARTSTOP && MPI_T_pvar_reset(session, posted) == MPI_T_ERR_PVAR_NO_WRITE);
    OK(MPI_T_pvar_start(session, peak));
    char data[500] = {0};
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_CHAR, 0, 9, self, &request);
    CHECK(value(posted) == 1 && value(stored) == 0);
    for (int i = 0; i < 4; i++) MPI_Send(data, 500, MPI_CHAR, 0, 1, self);
    MPI_Send(NULL, 0, MPI_CHAR, 0, 9, self);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(value(posted) == 0 && value(stored) == 4);
    for (int i = 0; i < 4; i++) MPI_Recv(data, 500, MPI_CHAR, 0, 1, self, MPI_STATUS_IGNORE);
    CHECK(value(stored) == 0 && value(peak) >= 2000);
}

static atomic_bool sampling = true;

static void *sample(void *handle) {
    for (unsigned long long last = 0, now; sampling; last = now, usleep(100)) CHECK((now = value(handle)) >= last);
    return NULL;
}

CASE(a_tools_own_thread_looks_on) {
    start_tools(MPI_THREAD_MULTIPLE);
    MPI_T_pvar_handle sent = meter("messages_sent", MPI_T_PVAR_CLASS_COUNTER, NULL);
    OK(MPI_T_pvar_start(session, sent));
    pthread_t thread;
    pthread_create(&thread, NULL, sample, sent);
    ring(20000, 0);
    sampling = false;
    pthread_join(thread, NULL);
    CHECK(value(sent) == 20000);
}

static struct { MPI_Count events, dropped, last; int freed; unsigned long long context; } heard;

static void on_sent(MPI_T_event_instance event, MPI_T_event_registration registration, MPI_T_cb_safety safety, void *data) {
    struct { MPI_Count bytes; unsigned long long context; int peer, tag; } copy;
    int tag, source;
    MPI_Count time, now;
    OK(MPI_T_event_copy(event, &copy));
    OK(MPI_T_event_read(event, 3, &tag));
    OK(MPI_T_event_get_source(event, &source));
    OK(MPI_T_event_get_timestamp(event, &time));
    OK(MPI_T_source_get_timestamp(source, &now));
    CHECK(registration && safety == MPI_T_CB_REQUIRE_NONE && data == &heard && MPI_T_event_read(event, 4, &tag) == MPI_T_ERR_INVALID_INDEX);
    CHECK(copy.bytes == 100 && copy.peer == next && copy.context == heard.context && copy.tag == 5 && tag == 5 && heard.last <= time && time <= now);
    heard.events++, heard.last = time;
}

static void on_dropped(MPI_Count count, MPI_T_event_registration registration, int source, MPI_T_cb_safety safety, void *data) {
    CHECK(registration && source == 0 && safety == MPI_T_CB_REQUIRE_NONE && data == &heard);
    heard.dropped += count;
}

static void on_freed(MPI_T_event_registration registration, MPI_T_cb_safety safety, void *data) {
    CHECK(registration && safety == MPI_T_CB_REQUIRE_NONE);
    ++*(int *)data;
}

CASE(events) {
    start_tools(MPI_THREAD_SINGLE);
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    heard.context = value(meter("context", MPI_T_PVAR_CLASS_GENERIC, &comm));
    int index, count = 3, sources, keys;
    MPI_Datatype types[4] = {0};
    MPI_Aint offsets[4];
    MPI_Count ticks;
    MPI_Info info;
    OK(MPI_T_source_get_num(&sources));
    OK(MPI_T_source_get_info(0, NULL, NULL, NULL, NULL, NULL, &ticks, NULL, NULL));
    OK(MPI_T_event_get_index("message_sent", &index));
    OK(MPI_T_event_get_info(index, NULL, NULL, NULL, types, offsets, &count, NULL, NULL, NULL, NULL, NULL));
    CHECK(sources == 1 && ticks == 1000000000 && count == 4 && types[2] == MPI_INT && offsets[2] == 16 && !types[3]);

    MPI_T_event_registration registration;
    OK(MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &registration));
    OK(MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_THREAD_SAFE, MPI_INFO_NULL, &heard, on_sent));
    OK(MPI_T_event_set_dropped_handler(registration, on_dropped));
    OK(MPI_T_event_handle_set_info(registration, MPI_INFO_ENV));
    OK(MPI_T_event_callback_set_info(registration, MPI_T_CB_REQUIRE_THREAD_SAFE, MPI_INFO_ENV));
    OK(MPI_T_event_callback_get_info(registration, MPI_T_CB_REQUIRE_THREAD_SAFE, &info));
    OK(MPI_T_event_handle_get_info(registration, &info));
    MPI_Info_get_nkeys(info, &keys);
    CHECK(keys == 0);

    enum { MANY = 5000 };
    static MPI_Request requests[MANY];
    char data[100] = {0};
    MPI_Send(data, 100, MPI_CHAR, next, 5, comm);
    CHECK(heard.events == 1);
    for (int i = 0; i < MANY; i++) MPI_Send_init(data, 100, MPI_CHAR, next, 5, comm, &requests[i]);
    MPI_Startall(MANY, requests);
    CHECK(heard.dropped > 0 && heard.events + heard.dropped == 1 + MANY);
    OK(MPI_T_event_handle_free(registration, &heard.freed, on_freed));
    CHECK(heard.freed == 1 && MPI_T_event_handle_free(registration, NULL, NULL) == MPI_T_ERR_INVALID_HANDLE);
    char in[100];
    for (int i = 0; i < 1 + MANY; i++) MPI_Recv(in, 100, MPI_CHAR, previous, 5, comm, MPI_STATUS_IGNORE);
    MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
    ring(1, 0);
    CHECK(heard.events + heard.dropped == 1 + MANY);
}
