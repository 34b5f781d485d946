/* Groups, communicators, attributes, info objects and the environment. */
#include "check.h"

static bool holds(MPI_Info info, const char *key, const char *expected) {
    char value[MPI_MAX_INFO_VAL];
    int length = sizeof value, found;
    MPI_Info_get_string(info, key, &length, value, &found);
    return found && !strcmp(value, expected) && length == (int)strlen(expected) + 1;
}

static int relation(MPI_Group a, MPI_Group b) {
    int result;
    MPI_Group_compare(a, b, &result);
    return result;
}

CASE(groups) {
    MPI_Group world, me, others, g;
    int n, zero = 0, range[][3] = {{rank, rank, 1}};
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &rank, &me);
    MPI_Group_excl(world, 1, &rank, &others);
    CHECK(!MPI_Group_size(others, &n) && n == size - 1 && !MPI_Group_rank(others, &n) && n == MPI_UNDEFINED);
    CHECK(!MPI_Group_translate_ranks(me, 1, &zero, world, &n) && n == rank);
    CHECK(!MPI_Group_range_incl(world, 1, range, &g) && relation(g, me) == MPI_IDENT);
    CHECK(!MPI_Group_range_excl(world, 1, range, &g) && relation(g, others) == MPI_IDENT);
    CHECK(!MPI_Group_difference(world, others, &g) && relation(g, me) == MPI_IDENT);
    CHECK(!MPI_Group_union(me, others, &g) && relation(g, world) == (rank ? MPI_SIMILAR : MPI_IDENT));
    CHECK(!MPI_Group_intersection(me, others, &g) && g == MPI_GROUP_EMPTY);
    CHECK(!MPI_Group_free(&g) && g == MPI_GROUP_NULL && MPI_Group_fromint(MPI_Group_toint(me)) == me);
}

static void is_like(MPI_Comm *comm, MPI_Comm other) {
    int result;
    MPI_Comm_compare(MPI_Comm_fromint(MPI_Comm_toint(*comm)), other, &result);
    CHECK(result == MPI_CONGRUENT && !MPI_Barrier(*comm) && !MPI_Comm_free(comm) && *comm == MPI_COMM_NULL);
}

CASE(communicators) {
    MPI_Comm c;
    MPI_Group world;
    MPI_Request r;
    MPI_Info hints, used;
    MPI_Comm_group(WORLD, &world);
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "mpi_assert_no_any_tag", "true");
    MPI_Comm_create(WORLD, world, &c), is_like(&c, WORLD);
    MPI_Comm_create_group(WORLD, world, 3, &c), is_like(&c, WORLD);
    MPI_Comm_create_from_group(world, "a tag", hints, MPI_ERRORS_RETURN, &c);
    CHECK(MPI_Send(NULL, 0, MPI_INT, size, 0, c) == MPI_ERR_RANK);
    is_like(&c, WORLD);
    MPI_Comm_split(WORLD, rank, 0, &c), is_like(&c, MPI_COMM_SELF);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &c), is_like(&c, WORLD);
    MPI_Comm_idup(WORLD, &c, &r), MPI_Wait(&r, MPI_STATUS_IGNORE), is_like(&c, WORLD);
    MPI_Comm_idup_with_info(WORLD, hints, &c, &r), MPI_Wait(&r, MPI_STATUS_IGNORE), is_like(&c, WORLD);
    MPI_Comm_dup_with_info(WORLD, hints, &c);
    CHECK(!MPI_Comm_get_info(c, &used) && holds(used, "mpi_assert_no_any_tag", "true"));
    MPI_Info_set(hints, "mpi_assert_no_any_tag", "false");
    MPI_Comm_set_info(c, hints);
    CHECK(!MPI_Comm_get_info(c, &used) && holds(used, "mpi_assert_no_any_tag", "false"));
}

CASE(intercommunicators) {
    if (size == 1) return;
    MPI_Comm side, inter, twin, merged;
    MPI_Group local, remote;
    int n;
    MPI_Comm_split(WORLD, rank > 0, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, !rank, 0, &inter);
    CHECK(!MPI_Comm_test_inter(inter, &n) && n && !MPI_Comm_remote_size(inter, &n) && n == (rank ? 1 : size - 1));
    MPI_Comm_group(inter, &local);
    MPI_Comm_remote_group(inter, &remote);
    MPI_Intercomm_create_from_groups(local, 0, remote, 0, "a tag", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &twin);
    is_like(&twin, inter);
    MPI_Intercomm_merge(inter, rank > 0, &merged);
    is_like(&merged, WORLD);
}

CASE(names) {
    char name[MPI_MAX_OBJECT_NAME], longer[2 * MPI_MAX_OBJECT_NAME] = "";
    int length;
    CHECK(!MPI_Comm_get_name(WORLD, name, &length) && !strcmp(name, "MPI_COMM_WORLD"));
    CHECK(!MPI_Type_get_name(MPI_DOUBLE, name, &length) && !strcmp(name, "MPI_DOUBLE") && length == 10);
    MPI_Comm_set_name(WORLD, memset(longer, 'x', sizeof longer - 1));
    CHECK(!MPI_Comm_get_name(WORLD, name, &length) && length == MPI_MAX_OBJECT_NAME - 1 && !name[length]);
    MPI_Type_set_name(MPI_INT, "whole");
    CHECK(!MPI_Type_get_name(MPI_INT, name, &length) && !strcmp(name, "whole"));
}

static int deletions;

/* As libraries do, it keeps a private duplicate on each communicator. An attribute has the
 * size of a pointer, which MPICH's handles do not. */
static int copy_private(MPI_Comm owner, int keyval, void *state, void *in, void *out, int *keep) {
    (void)owner, (void)keyval, (void)state;
    MPI_Comm copy;
    int code = MPI_Comm_dup((MPI_Comm)(size_t)in, &copy);
    *(size_t *)out = (size_t)copy, *keep = 1;
    return code;
}

static int free_private(MPI_Comm owner, int keyval, void *value, void *state) {
    MPI_Comm private = (MPI_Comm)(size_t)value;
    void *found;
    int flag;
    CHECK(state == &deletions && !MPI_Comm_get_attr(owner, keyval, &found, &flag) && flag && found == value);
    CHECK(!MPI_Finalized(&flag) && !flag);
    deletions++;
    MPI_Barrier(private);
    return MPI_Comm_free(&private);
}

BARE_CASE(callbacks_use_mpi) {
    MPI_Comm private, copy;
    int key;
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm_create_keyval(copy_private, free_private, &key, &deletions);
    MPI_Comm_dup(WORLD, &private);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, (void *)(size_t)private);
    MPI_Comm_free_keyval(&key);
    MPI_Comm_dup(MPI_COMM_SELF, &copy);
    MPI_Comm_free(&copy);
    CHECK(deletions == 1 && key == MPI_KEYVAL_INVALID);
    MPI_Finalize();
    CHECK(deletions == 2);
}

CASE(attributes) {
    int key, found, *value;
    MPI_Datatype copy;
    CHECK(!MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &value, &found) && found && *value >= 32767);
    MPI_Keyval_create(MPI_NULL_COPY_FN, MPI_NULL_DELETE_FN, &key, NULL);
    CHECK(!MPI_Attr_put(WORLD, key, &rank) && !MPI_Attr_get(WORLD, key, &value, &found) && found && value == &rank);
    CHECK(!MPI_Attr_delete(WORLD, key) && !MPI_Attr_get(WORLD, key, &value, &found) && !found);
    CHECK(!MPI_Attr_put(WORLD, key, &rank) && !MPI_Comm_delete_attr(WORLD, key) && !MPI_Attr_get(WORLD, key, &value, &found) && !found);
    MPI_Keyval_free(&key);
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, &key, NULL);
    MPI_Type_set_attr(MPI_INT, key, &size);
    MPI_Type_dup(MPI_INT, &copy);
    CHECK(!MPI_Type_delete_attr(MPI_INT, key) && !MPI_Type_get_attr(MPI_INT, key, &value, &found) && !found);
    CHECK(!MPI_Type_get_attr(copy, key, &value, &found) && found && value == &size);
    MPI_Type_free_keyval(&key);
}

BARE_CASE(info_without_init) {
    MPI_Info info, copy;
    char text[MPI_MAX_INFO_KEY];
    int n, found;
    MPI_Info_create_env(3, (char *[]){"solver", "-v", "input"}, &info);
    CHECK(holds(info, "command", "solver") && holds(info, "argv", "-v input"));
    MPI_Info_create(&info);
    MPI_Info_set(info, "first", "1");
    MPI_Info_set(info, "second", "abcdef");
    MPI_Info_dup(MPI_Info_fromint(MPI_Info_toint(info)), &copy);
    CHECK(MPI_Win_fromint(MPI_Win_toint(MPI_WIN_NULL)) == MPI_WIN_NULL && MPI_File_fromint(MPI_File_toint(MPI_FILE_NULL)) == MPI_FILE_NULL);
    CHECK(MPI_Session_fromint(MPI_Session_toint(MPI_SESSION_NULL)) == MPI_SESSION_NULL);
    MPI_Info_free(&info);
    MPI_Info_delete(copy, "first");
    CHECK(!MPI_Info_get_nkeys(copy, &n) && n == 1 && !MPI_Info_get_nthkey(copy, 0, text) && !strcmp(text, "second"));
    CHECK(!MPI_Info_get_valuelen(copy, "second", &n, &found) && found && n == 6);
    CHECK(!MPI_Info_get(copy, "second", 3, text, &found) && !strcmp(text, "abc"));
    n = 3;
    CHECK(!MPI_Info_get_string(copy, "second", &n, text, &found) && !strcmp(text, "ab") && n == 7);
}

CASE(null_handles_have_names) {
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    CHECK(!MPI_Comm_get_name(MPI_COMM_NULL, name, &length) && !strcmp(name, "MPI_COMM_NULL"));
    CHECK(!MPI_Type_get_name(MPI_DATATYPE_NULL, name, &length) && !strcmp(name, "MPI_DATATYPE_NULL"));
    CHECK(!MPI_Win_get_name(MPI_WIN_NULL, name, &length) && !strcmp(name, "MPI_WIN_NULL"));
}

CASE(environment) {
    char text[MPI_MAX_LIBRARY_VERSION_STRING], host[256];
    int a, b;
    MPI_Info info;
    CHECK(!MPI_Get_version(&a, &b) && a == 5 && b == 0 && !MPI_Abi_get_version(&a, &b) && a == 1 && b == 0);
    CHECK(!MPI_Get_library_version(text, &a) && !strncmp(text, "Weft ", 5) && a == (int)strlen(text));
    CHECK(!MPI_Get_processor_name(text, &a) && !gethostname(host, sizeof host) && !strcmp(text, host));
    CHECK(!MPI_Query_thread(&a) && a == MPI_THREAD_SINGLE && !MPI_Is_thread_main(&a) && a);
    sprintf(text, "%d", size);
    CHECK(holds(MPI_INFO_ENV, "maxprocs", text) && holds(MPI_INFO_ENV, "argv", "environment"));
    CHECK(!MPI_Abi_get_info(&info) && holds(info, "mpi_aint_size", "8") && holds(info, "mpi_offset_size", "8"));
    CHECK(!MPI_Abi_get_fortran_info(&info) && holds(info, "mpi_integer_size", "4") && holds(info, "mpi_real16_supported", "true"));
    int set;
    CHECK(!MPI_Abi_get_fortran_booleans(sizeof a, &a, &b, &set) && set && a == 1 && b == 0);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK(MPI_Abi_set_fortran_info(info) == MPI_ERR_ABI && MPI_Abi_set_fortran_booleans(sizeof a, &a, &b) == MPI_ERR_ABI);

    double before = MPI_Wtime();
    usleep(2000);
    CHECK(MPI_Wtime() - before >= 0.002 && MPI_Wtick() > 0 && MPI_Wtick() < 0.1);

    char *block;
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "8192");
    CHECK(!MPI_Alloc_mem(100, info, &block) && (uintptr_t)block % 8192 == 0);
    memset(block, 1, 100);
    CHECK(!MPI_Free_mem(block) && MPI_Free_mem(block) == MPI_ERR_BASE);
    CHECK(MPI_Alloc_mem(1LL << 60, MPI_INFO_NULL, &block) == MPI_ERR_NO_MEM);
}
