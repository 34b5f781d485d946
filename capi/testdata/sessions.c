/* Sessions, alone and beside the world. */
#include "check.h"

#include <pthread.h>

static MPI_Session open_session(void) {
    MPI_Session s;
    CHECK(!MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &s));
    return s;
}

static MPI_Comm comm_of(MPI_Session s, const char *set, const char *tag) {
    MPI_Group g;
    MPI_Comm comm;
    CHECK(!MPI_Group_from_session_pset(s, set, &g) && !MPI_Comm_create_from_group(g, tag, MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm));
    MPI_Group_free(&g);
    return comm;
}

static void work_and_close(MPI_Session s, const char *tag) {
    MPI_Comm comm = comm_of(s, "mpi://WORLD", tag);
    int ranks, sum;
    MPI_Comm_size(comm, &ranks);
    for (int i = 0; i < 50; i++) CHECK(!MPI_Allreduce(&i, &sum, 1, MPI_INT, MPI_SUM, comm) && sum == i * ranks);
    CHECK(!MPI_Comm_free(&comm) && !MPI_Session_finalize(&s) && s == MPI_SESSION_NULL);
}

BARE_CASE(without_the_world) {
    int flag;
    for (int i = 0; i < 20; i++) work_and_close(open_session(), "again");
    CHECK(!MPI_Initialized(&flag) && !flag && !MPI_Finalized(&flag) && !flag);
}

BARE_CASE(around_the_world) {
    work_and_close(open_session(), "before");
    MPI_Session across = open_session();
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    work_and_close(open_session(), "during");
    CHECK(!MPI_Barrier(WORLD) && !MPI_Finalize());
    CHECK(MPI_Barrier(WORLD) == MPI_ERR_COMM && MPI_Finalize() == MPI_ERR_OTHER);
    work_and_close(across, "across");
    work_and_close(open_session(), "after");
}

BARE_CASE(open_at_one_rank) {
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Session s = rank ? MPI_SESSION_NULL : open_session();
    MPI_Finalize();
    if (rank) return;
    MPI_Comm alone = comm_of(s, "mpi://SELF", "");
    CHECK(!MPI_Barrier(alone) && !MPI_Comm_free(&alone) && !MPI_Session_finalize(&s));
}

static void *in_thread(void *tag) {
    for (int i = 0; i < 5; i++) work_and_close(open_session(), tag);
    return NULL;
}

/* The world has asked for one thread, and each session still has its own. */
CASE(a_session_for_each_thread) {
    pthread_t threads[3];
    char *tags[] = {"a", "b", "c"};
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, in_thread, tags[i]);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}

static bool says(MPI_Info info, const char *key, const char *want) {
    char value[64];
    int found, length = sizeof value;
    MPI_Info_get_string(info, key, &length, value, &found);
    return found && !strcmp(value, want);
}

BARE_CASE(queries) {
    MPI_Info hints, used;
    MPI_Session s;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "thread_level", "many");
    CHECK(MPI_Session_init(hints, MPI_ERRORS_RETURN, &s) == MPI_ERR_INFO_VALUE && s == MPI_SESSION_NULL);
    MPI_Info_set(hints, "thread_level", "MPI_THREAD_FUNNELED");
    MPI_Info_set(hints, "mpi_memory_alloc_kinds", "cuda:device,mpi:alloc_mem");
    MPI_Session_init(hints, MPI_ERRORS_RETURN, &s);
    MPI_Session_get_info(s, &used);
    CHECK(says(used, "thread_level", "MPI_THREAD_FUNNELED") && says(used, "mpi_memory_alloc_kinds", "mpi:alloc_mem,mpi,system"));
    MPI_Comm_get_info(comm_of(s, "mpi://SELF", ""), &used);
    CHECK(says(used, "mpi_memory_alloc_kinds", "mpi:alloc_mem,mpi,system"));

    int sets, length = 0;
    char name[MPI_MAX_PSET_NAME_LEN] = "";
    CHECK(!MPI_Session_get_num_psets(s, MPI_INFO_NULL, &sets) && sets == 2);
    CHECK(!MPI_Session_get_nth_pset(s, MPI_INFO_NULL, 1, &length, name) && length == sizeof "mpi://SELF" && !*name);
    CHECK(!MPI_Session_get_nth_pset(s, MPI_INFO_NULL, 1, &length, name) && !strcmp(name, "mpi://SELF"));
    CHECK(!MPI_Session_get_pset_info(s, name, &used) && says(used, "mpi_size", "1"));
    CHECK(MPI_Session_get_nth_pset(s, MPI_INFO_NULL, sets, &length, name) == MPI_ERR_ARG);
    CHECK(MPI_Session_get_pset_info(s, "mpi://NOBODY", &used) == MPI_ERR_ARG);
    MPI_Session_finalize(&s);
}

static MPI_Session blamed;
static int blamed_code;

static void note(MPI_Session *s, int *code, ...) { blamed = *s, blamed_code = *code; }

BARE_CASE(handlers) {
    MPI_Errhandler made, found;
    MPI_Session s;
    MPI_Group g;
    MPI_Session_create_errhandler(note, &made);
    MPI_Session_init(MPI_INFO_NULL, made, &s);
    CHECK(MPI_Group_from_session_pset(s, "?", &g) == MPI_ERR_ARG && blamed == s && blamed_code == MPI_ERR_ARG);
    CHECK(!MPI_Session_call_errhandler(s, MPI_ERR_IO) && blamed_code == MPI_ERR_IO);
    CHECK(!MPI_Session_get_errhandler(s, &found) && found == made);
    CHECK(MPI_Comm_set_errhandler(comm_of(s, "mpi://SELF", ""), made) == MPI_ERR_ERRHANDLER);
    MPI_Session_set_errhandler(s, MPI_ERRORS_RETURN);
    CHECK(MPI_Group_from_session_pset(s, "?", &g) == MPI_ERR_ARG && blamed_code == MPI_ERR_IO);
    MPI_Session_finalize(&s);
}

/* With no world, any other handler than the given one would be fatal. */
BARE_CASE(the_given_handler_takes_bad_arguments) {
    MPI_Errhandler made;
    MPI_Session s = open_session();
    MPI_Group g;
    MPI_Comm comm;
    MPI_Session_create_errhandler(note, &made);
    CHECK(MPI_Session_init(MPI_INFO_NULL, made, NULL) == MPI_ERR_ARG && blamed == MPI_SESSION_NULL && blamed_code == MPI_ERR_ARG);
    MPI_Group_from_session_pset(s, "mpi://SELF", &g);
    CHECK(MPI_Comm_create_from_group(MPI_GROUP_NULL, "", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm) == MPI_ERR_GROUP);
    CHECK(MPI_Comm_create_from_group(g, NULL, MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm) == MPI_ERR_ARG);
    CHECK(MPI_Intercomm_create_from_groups(g, 0, g, 0, NULL, MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm) == MPI_ERR_ARG);

    MPI_Request r;
    MPI_Psend_init(&rank, 1, 1, MPI_INT, MPI_PROC_NULL, 0, comm_of(s, "mpi://SELF", ""), MPI_INFO_NULL, &r);
    CHECK(MPI_Pready_range(1, 0, r) == MPI_ERR_ARG && MPI_Pready_list(-1, &rank, r) == MPI_ERR_ARG && MPI_Pready_list(1, NULL, r) == MPI_ERR_ARG);
    MPI_Request_free(&r);
    MPI_Session_finalize(&s);
}

/* The buffer serves communicators of the session, however they were derived, and no others. */
BARE_CASE(buffers) {
    static char space[1024];
    MPI_Session s = open_session(), other = open_session();
    MPI_Comm half, comm, outsider = comm_of(other, "mpi://SELF", "");
    MPI_Group all, me;
    MPI_Request r;
    MPI_Comm_split(comm_of(s, "mpi://SELF", ""), 0, 0, &half);
    MPI_Comm_group(half, &all);
    MPI_Group_incl(all, 1, (int[]){0}, &me);
    MPI_Comm_create_from_group(me, "", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    int value = 5, got, bytes;
    MPI_Count long_bytes;
    void *address;
    MPI_Session_attach_buffer(s, space, sizeof space);
    CHECK(!MPI_Bsend(&value, 1, MPI_INT, 0, 0, comm) && MPI_Bsend(&value, 1, MPI_INT, 0, 0, outsider) == MPI_ERR_BUFFER);
    CHECK(!MPI_Recv(&got, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE) && got == 5);
    CHECK(!MPI_Session_flush_buffer(s) && !MPI_Session_iflush_buffer(s, &r) && !MPI_Wait(&r, MPI_STATUS_IGNORE));
    CHECK(!MPI_Session_detach_buffer(s, &address, &bytes) && address == space && bytes == sizeof space);
    MPI_Session_attach_buffer_c(s, MPI_BUFFER_AUTOMATIC, 0);
    CHECK(!MPI_Session_detach_buffer_c(s, &address, &long_bytes) && address == MPI_BUFFER_AUTOMATIC);
    MPI_Session_finalize(&s), MPI_Session_finalize(&other);
}

BARE_CASE(initial_error_handler) {
    MPI_Errhandler handler;
    setenv("WEFT_INITIAL_ERRHANDLER", "MPI_ERRORS_RETURN", 1);
    start_mpi(MPI_THREAD_SINGLE);
    CHECK(!MPI_Comm_get_errhandler(WORLD, &handler) && handler == MPI_ERRORS_RETURN);
    CHECK(MPI_Type_free(&(MPI_Datatype){MPI_INT}) == MPI_ERR_TYPE && says(MPI_INFO_ENV, "mpi_initial_errhandler", "mpi_errors_return"));
    MPI_Finalize();
}
