/* What only a translating front can get wrong. */
#include "../check.h"

#include <setjmp.h>

CASE(block_of_the_standards_default_length) {
    int total = 100, cyclic = MPI_DISTRIBUTE_CYCLIC, processes = 2, bytes, integers[8];
    int lengths[] = {19, MPI_DISTRIBUTE_DFLT_DARG}, owned[] = {57, 50};
    for (int i = 0; i < 2; i++) {
        MPI_Datatype type, old;
        MPI_Type_create_darray(2, 0, 1, &total, &cyclic, &lengths[i], &processes, MPI_ORDER_FORTRAN, MPI_CHAR, &type);
        MPI_Type_size(type, &bytes);
        MPI_Type_get_contents(type, 8, 0, 1, integers, NULL, &old);
        CHECK(bytes == owned[i] && old == MPI_CHAR);
        CHECK(integers[4] == cyclic && integers[5] == lengths[i] && integers[7] == MPI_ORDER_FORTRAN);
    }
}

CASE(long_arrays_of_requests) {
    enum { COUNT = 3000 };
    static MPI_Request requests[2 * COUNT];
    static MPI_Status statuses[2 * COUNT + 1];
    static int values[COUNT];
    memset(statuses, 0x55, sizeof statuses);
    for (int i = 0; i < COUNT; i++) MPI_Irecv(&values[i], 1, MPI_INT, i % 2 ? MPI_PROC_NULL : MPI_ANY_SOURCE, i, WORLD, &requests[i]);
    for (int i = 0; i < COUNT; i++) MPI_Isend(&rank, 1, MPI_INT, i % 2 ? MPI_PROC_NULL : next, i, WORLD, &requests[COUNT + i]);
    MPI_Waitall(2 * COUNT, requests, statuses);
    for (int i = 0; i < COUNT; i++) {
        CHECK(requests[i] == MPI_REQUEST_NULL && statuses[i].MPI_ERROR == 0x55555555);
        CHECK(statuses[i].MPI_SOURCE == (i % 2 ? MPI_PROC_NULL : previous) && statuses[i].MPI_TAG == (i % 2 ? MPI_ANY_TAG : i));
    }
    CHECK(statuses[2 * COUNT].MPI_SOURCE == 0x55555555);
}

static jmp_buf escape;

static void leave(MPI_Comm *comm, int *code, ...) {
    CHECK(*comm == WORLD && *code == MPI_ERR_TRUNCATE);
    longjmp(escape, 1);
}

CASE(results_are_in_place_when_a_handler_runs) {
    static MPI_Request request;
    static MPI_Status status;
    static int values[2];
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(leave, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Irecv(values, 1, MPI_INT, rank, 5, WORLD, &request);
    MPI_Send((int[]){1, 2}, 2, MPI_INT, rank, 5, WORLD);
    if (!setjmp(escape)) MPI_Wait(&request, &status), CHECK(false);
    CHECK(request == MPI_REQUEST_NULL && status.MPI_TAG == 5);
}

CASE(wrong_values_stay_wrong) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int dest = -6; dest < 0; dest++) CHECK(MPI_Send(NULL, 0, MPI_INT, dest, 0, WORLD) == (dest == MPI_PROC_NULL ? MPI_SUCCESS : MPI_ERR_RANK));
    CHECK(MPI_Iprobe(0, -2, WORLD, &(int){0}, MPI_STATUS_IGNORE) == MPI_ERR_TAG);
    long wild[] = {0, 0x209, 0x400000, 0x7ffffff0};
    for (int i = 0; i < LENGTH(wild); i++) CHECK(MPI_Send(NULL, 0, (MPI_Datatype)wild[i], 0, 0, WORLD) == MPI_ERR_TYPE);
}

CASE(strings_fit_their_room) {
    char name[2 * MPI_MAX_OBJECT_NAME], error[MPI_MAX_ERROR_STRING + 1] = {[MPI_MAX_ERROR_STRING] = '!'}, path[1000] = "";
    int length;
    MPI_File file;
    memset(name, 'x', sizeof name);
    name[sizeof name - 1] = 0;
    MPI_Comm_set_name(WORLD, name);
    MPI_Comm_get_name(WORLD, name, &length);
    CHECK(length == MPI_MAX_OBJECT_NAME - 1 && name[MPI_MAX_OBJECT_NAME] == 'x');
    for (int i = 0; i < 100; i++) strcat(path, "/nowhere");
    int code = MPI_File_open(WORLD, path, MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    MPI_Error_string(code, error, &length);
    CHECK(code == MPI_ERR_NO_SUCH_FILE && file == MPI_FILE_NULL && length < MPI_MAX_ERROR_STRING && error[MPI_MAX_ERROR_STRING] == '!');
}
