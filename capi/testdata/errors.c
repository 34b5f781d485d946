/* Bad input that a program survives. */
#include "check.h"

#include <setjmp.h>

/* The call gives that class, and the class's string names the rank, the call and the argument. */
#define REFUSES(class, argument, function, ...) refused(__LINE__, function(__VA_ARGS__), class, #function, argument)

static void refused(int line, int code, int class, const char *function, const char *argument) {
    char text[MPI_MAX_ERROR_STRING], who[64];
    int length, got;
    MPI_Error_class(code, &got);
    MPI_Error_string(code, text, &length);
    sprintf(who, "rank %d: %s: ", rank, function);
    const char *detail = strstr(text, who);
    if (got != class || !detail || !strstr(detail + strlen(who), argument)) fail(__FILE__, line, text);
}

static void return_errors(void) { MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN); }

CASE(bad_arguments) {
    int x = 0, y;
    MPI_Request r;
    MPI_Datatype t;
    return_errors();
    REFUSES(MPI_ERR_RANK, "destination 9", MPI_Send, &x, 1, MPI_INT, 9, 0, WORLD);
    REFUSES(MPI_ERR_RANK, "source -7", MPI_Irecv, &x, 1, MPI_INT, -7, 0, WORLD, &r);
    REFUSES(MPI_ERR_TAG, "tag -2", MPI_Isend, &x, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, &r);
    REFUSES(MPI_ERR_COUNT, "count -1", MPI_Recv, &x, -1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    REFUSES(MPI_ERR_COUNT, "count 4611686018427387904", MPI_Send_c, &x, 1LL << 62, MPI_INT, 0, 0, WORLD);
    REFUSES(MPI_ERR_BUFFER, "null", MPI_Send, NULL, 1, MPI_INT, 0, 0, WORLD);
    REFUSES(MPI_ERR_BUFFER, "", MPI_Bsend, &x, 1, MPI_INT, 0, 0, WORLD);
    REFUSES(MPI_ERR_ROOT, "root 9", MPI_Bcast, &x, 1, MPI_INT, 9, WORLD);
    REFUSES(MPI_ERR_OP, "MPI_BAND", MPI_Allreduce, &x, &y, 1, MPI_FLOAT, MPI_BAND, WORLD);
    REFUSES(MPI_ERR_BUFFER, "MPI_IN_PLACE", MPI_Reduce_local, MPI_IN_PLACE, &y, 1, MPI_INT, MPI_SUM);
    REFUSES(MPI_ERR_COUNT, "-1", MPI_Waitall, -1, &r, MPI_STATUSES_IGNORE);
    REFUSES(MPI_ERR_COUNT, "-3", MPI_Type_indexed, -3, &x, &x, MPI_INT, &t);
    REFUSES(MPI_ERR_KEYVAL, "predefined", MPI_Comm_set_attr, WORLD, MPI_TAG_UB, &x);
    REFUSES(MPI_ERR_OTHER, "only once", MPI_Init, NULL, NULL);
    MPI_Type_contiguous(1, MPI_INT, &t);
    REFUSES(MPI_ERR_TYPE, "not committed", MPI_Send, &x, 1, t, 0, 0, WORLD);
    CHECK(!MPI_Barrier(WORLD));
}

CASE(null_pointers) {
    int x = 0;
    MPI_Request r = MPI_REQUEST_NULL;
    MPI_Datatype t;
    return_errors();
    REFUSES(MPI_ERR_ARG, "rank is NULL", MPI_Comm_rank, WORLD, NULL);
    REFUSES(MPI_ERR_ARG, "request is NULL", MPI_Isend, &x, 1, MPI_INT, 0, 0, WORLD, NULL);
    REFUSES(MPI_ERR_ARG, "request is NULL", MPI_Wait, NULL, MPI_STATUS_IGNORE);
    REFUSES(MPI_ERR_ARG, "requests is NULL", MPI_Waitall, 2, NULL, MPI_STATUSES_IGNORE);
    REFUSES(MPI_ERR_ARG, "flag is NULL", MPI_Test, &r, NULL, MPI_STATUS_IGNORE);
    REFUSES(MPI_ERR_ARG, "flag is NULL", MPI_Initialized, NULL);
    REFUSES(MPI_ERR_ARG, "status is NULL", MPI_Get_count, MPI_STATUS_IGNORE, MPI_INT, &x);
    REFUSES(MPI_ERR_ARG, "recvcounts is NULL", MPI_Allgatherv, &x, 1, MPI_INT, &x, NULL, &x, MPI_INT, WORLD);
    REFUSES(MPI_ERR_ARG, "displacements is NULL", MPI_Type_indexed, 1, &x, NULL, MPI_INT, &t);
    REFUSES(MPI_ERR_ARG, "comm_name is NULL", MPI_Comm_set_name, WORLD, NULL);
    CHECK(!MPI_Waitall(0, NULL, MPI_STATUSES_IGNORE));
}

/* Makes and frees an object, then makes enough others to take its slot. */
#define STALE(Type, variable, make, free)                \
    Type variable;                                       \
    {                                                    \
        Type h;                                          \
        make, variable = h, free(&h);                    \
        for (int i = 0; i < 100; i++) make, free(&h);    \
        for (int i = 0; i < 100; i++) make;              \
    }

static void nothing(void *in, void *inout, int *count, MPI_Datatype *type) { (void)in, (void)inout, (void)count, (void)type; }

CASE(stale_handles) {
    int x = 0, y;
    return_errors();
    STALE(MPI_Comm, comm, MPI_Comm_dup(MPI_COMM_SELF, &h), MPI_Comm_free)
    STALE(MPI_Datatype, type, MPI_Type_dup(MPI_INT, &h), MPI_Type_free)
    STALE(MPI_Group, group, MPI_Comm_group(WORLD, &h), MPI_Group_free)
    STALE(MPI_Op, op, MPI_Op_create(nothing, 1, &h), MPI_Op_free)
    STALE(MPI_Info, info, MPI_Info_create(&h), MPI_Info_free)
    STALE(MPI_Request, request, MPI_Send_init(&x, 1, MPI_INT, 0, 0, WORLD, &h), MPI_Request_free)
    STALE(int, key, MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &h, NULL), MPI_Comm_free_keyval)
    REFUSES(MPI_ERR_COMM, "was freed", MPI_Barrier, comm);
    REFUSES(MPI_ERR_COMM, "was freed", MPI_Comm_free, &comm);
    REFUSES(MPI_ERR_TYPE, "was freed", MPI_Send, &x, 1, type, 0, 0, WORLD);
    REFUSES(MPI_ERR_TYPE, "freed", MPI_Bcast, &x, 1, type, 0, WORLD);
    REFUSES(MPI_ERR_GROUP, "was freed", MPI_Group_size, group, &x);
    REFUSES(MPI_ERR_OP, "freed", MPI_Allreduce, &x, &y, 1, MPI_INT, op, WORLD);
    REFUSES(MPI_ERR_INFO, "was freed", MPI_Comm_set_info, WORLD, info);
    REFUSES(MPI_ERR_REQUEST, "freed", MPI_Wait, &request, MPI_STATUS_IGNORE);
    REFUSES(MPI_ERR_REQUEST, "freed", MPI_Start, &request);
    REFUSES(MPI_ERR_KEYVAL, "was freed", MPI_Comm_set_attr, WORLD, key, NULL);

    REFUSES(MPI_ERR_COMM, "comm is MPI_COMM_NULL", MPI_Comm_size, MPI_COMM_NULL, &x);
    REFUSES(MPI_ERR_COMM, "is no communicator", MPI_Comm_size, (MPI_Comm)0x12345, &x);
    REFUSES(MPI_ERR_TYPE, "is no datatype", MPI_Type_size, (MPI_Datatype)MPI_SUM, &x);
    REFUSES(MPI_ERR_COMM, "MPI_COMM_WORLD is predefined", MPI_Comm_free, &(MPI_Comm){WORLD});
    REFUSES(MPI_ERR_REQUEST, "is no request", MPI_Waitall, 1, &(MPI_Request){0}, MPI_STATUSES_IGNORE);
    REFUSES(MPI_ERR_REQUEST, "is MPI_REQUEST_NULL", MPI_Cancel, &(MPI_Request){MPI_REQUEST_NULL});
}

CASE(truncation) {
    static int out[1 << 18], in[1 << 18];
    return_errors();
    for (int i = 0; i < LENGTH(out); i++) out[i] = i + 1;
    for (int n = 2; n <= LENGTH(out); n *= 8) {
        MPI_Request r;
        MPI_Status status;
        MPI_Isend(out, n, MPI_INT, next, 3, WORLD, &r);
        REFUSES(MPI_ERR_TRUNCATE, "the buffer holds", MPI_Recv, in, n - 1, MPI_INT, previous, 3, WORLD, &status);
        CHECK(in[n - 2] == n - 1 && in[n - 1] == 0 && status.MPI_SOURCE == previous && !MPI_Wait(&r, MPI_STATUS_IGNORE));
    }
}

/* The handler is that of the request's communicator; the world's is still fatal. */
CASE(errors_in_statuses) {
    int out[2] = {0}, in[3];
    MPI_Comm comm;
    MPI_Request r[3];
    MPI_Status s[3] = {{.MPI_ERROR = -1}, {.MPI_ERROR = -1}, {.MPI_ERROR = -1}};
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    for (int i = 0; i < 3; i++) MPI_Irecv(&in[i], 1, MPI_INT, previous, i, comm, &r[i]);
    for (int i = 0; i < 3; i++) MPI_Send(out, i == 1 ? 2 : 1, MPI_INT, next, i, comm);
    REFUSES(MPI_ERR_IN_STATUS, "requests[1] failed with MPI_ERR_TRUNCATE", MPI_Waitall, 3, r, s);
    for (int i = 0; i < 3; i++) CHECK(s[i].MPI_TAG == i && s[i].MPI_ERROR == (i == 1 ? MPI_ERR_TRUNCATE : MPI_SUCCESS) && r[i] == MPI_REQUEST_NULL);
}

static jmp_buf escape;
static MPI_Comm blamed;

static void jump_out(MPI_Comm *comm, int *code, ...) {
    int class;
    blamed = *comm;
    MPI_Error_class(*code, &class);
    longjmp(escape, class);
}

CASE(handler_jumps_out) {
    static MPI_Comm child;
    MPI_Errhandler made, found;
    MPI_Comm_create_errhandler(jump_out, &made);
    MPI_Comm_set_errhandler(WORLD, made);
    MPI_Comm_get_errhandler(WORLD, &found);
    CHECK(found == made && MPI_Errhandler_fromint(MPI_Errhandler_toint(made)) == made);
    MPI_Errhandler_free(&made);
    MPI_Errhandler_free(&found);
    MPI_Comm_dup(WORLD, &child);
    switch (setjmp(escape)) {
    case 0:
        MPI_Send(NULL, 0, MPI_INT, size, 0, child);
        break;
    case MPI_ERR_RANK:
        CHECK(blamed == child);
        MPI_Comm_call_errhandler(WORLD, MPI_ERR_IO);
        break;
    case MPI_ERR_IO:
        CHECK(blamed == WORLD && !MPI_Barrier(child));
        return;
    }
    CHECK(!"the handler was called with the right class");
}

CASE(own_codes) {
    char text[MPI_MAX_ERROR_STRING];
    int class, code, n, *last;
    return_errors();
    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    MPI_Add_error_string(code, "mesh is tangled");
    CHECK(class > MPI_ERR_LASTCODE && !MPI_Error_class(code, &n) && n == class);
    CHECK(!MPI_Error_string(code, text, &n) && !strcmp(text, "mesh is tangled") && n == 15);
    CHECK(!MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, &last, &n) && *last >= class);
    REFUSES(MPI_ERR_ARG, "still has codes", MPI_Remove_error_class, class);
    REFUSES(MPI_ERR_ARG, "that the program added", MPI_Add_error_string, MPI_ERR_RANK, "mine");
    CHECK(!MPI_Remove_error_string(code) && !MPI_Remove_error_code(code) && !MPI_Remove_error_class(class));
    REFUSES(MPI_ERR_ARG, "no error code", MPI_Error_class, code, &n);
}
