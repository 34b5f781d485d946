/* C functions that call Fortran's, which take all by reference and return the code last.
 * A default integer is the low half of an address, on the processors that Weft runs on. */
#include "glue.h"

struct callbacks *keep(const struct callbacks *callbacks) {
    struct callbacks *kept = allocate(sizeof *kept);
    *kept = *callbacks;
    return kept;
}

#define CALL(index, ...)                      \
    struct callbacks *callbacks = context;    \
    MPI_Aint *state = &callbacks->state;      \
    int code = MPI_SUCCESS;                   \
    callbacks->procedures[index](__VA_ARGS__, &code)

#define ATTRIBUTE_CALLBACKS(object, kind)                                                                   \
    int copy_##object(MPI_##kind owner, int keyval, void *context, void *in, void *out, int *flag) {        \
        MPI_Aint copy = 0;                                                                                  \
        CALL(0, &(int){FORTRAN_HANDLE(kind, owner)}, &keyval, state, &in, &copy, flag);                     \
        *(MPI_Aint *)out = callbacks->default_integers ? (int)copy : copy;                                  \
        return code;                                                                                        \
    }                                                                                                       \
    int delete_##object(MPI_##kind owner, int keyval, void *value, void *context) {                         \
        CALL(1, &(int){FORTRAN_HANDLE(kind, owner)}, &keyval, &value, state);                               \
        return code;                                                                                        \
    }
ATTRIBUTE_CALLBACKS(Comm, Comm)
ATTRIBUTE_CALLBACKS(Type, Datatype)
ATTRIBUTE_CALLBACKS(Win, Win)

/* C reads the predefined attributes through a pointer, all but a window's base. */
MPI_Aint fortran_attribute(int keyval, void *value) {
    switch (keyval) {
    case MPI_TAG_UB: case MPI_HOST: case MPI_IO: case MPI_WTIME_IS_GLOBAL: case MPI_APPNUM: case MPI_UNIVERSE_SIZE:
    case MPI_LASTUSEDCODE: case MPI_WIN_DISP_UNIT: case MPI_WIN_CREATE_FLAVOR: case MPI_WIN_MODEL:
        return *(int *)value;
    case MPI_WIN_SIZE:
        return *(MPI_Aint *)value;
    }
    return (MPI_Aint)value;
}

/* The state is a copy, since the program may reuse its variable. But other libraries pass
 * the variable itself, and programs count requests down in it. */
#define CALL_FOR_REQUEST(...)                                 \
    MPI_Aint before = ((struct callbacks *)context)->state;   \
    CALL(__VA_ARGS__);                                        \
    if (*state != before) *callbacks->variable += *state - before

int call_query_fn(void *context, MPI_Status *status) {
    CALL_FOR_REQUEST(0, state, status);
    return code;
}

int call_free_fn(void *context) {
    CALL_FOR_REQUEST(1, state);
    free(context);
    return code;
}

int call_cancel_fn(void *context, int complete) {
    CALL_FOR_REQUEST(2, state, &(int){complete != 0});
    return code;
}

#define CONVERSION(name, index, count_type)                                                                    \
    int name(void *user, MPI_Datatype type, count_type count, void *file, MPI_Offset position, void *context) { \
        CALL(index, user, &(int){FORTRAN_HANDLE(Datatype, type)}, &count, file, &position, state);             \
        return code;                                                                                           \
    }
CONVERSION(call_read_conversion_fn, 0, int)
CONVERSION(call_write_conversion_fn, 1, int)
CONVERSION(call_read_conversion_fn_c, 0, MPI_Count)
CONVERSION(call_write_conversion_fn_c, 1, MPI_Count)

int call_dtype_file_extent_fn(MPI_Datatype type, MPI_Aint *extent, void *context) {
    CALL(2, &(int){FORTRAN_HANDLE(Datatype, type)}, extent, state);
    return code;
}

/* The predefined callbacks, which programs may also call. */

#define DUPLICATE(name, type)                                                                      \
    ENTRY void name(int *owner, int *keyval, type *state, type *in, type *out, int *flag, int *code) { \
        *out = *in, *flag = 1, *code = MPI_SUCCESS;                                                \
    }
DUPLICATE(mpi_dup_fn_, int)
DUPLICATE(mpi_comm_dup_fn_, MPI_Aint)
ALIAS(mpi_type_dup_fn_, mpi_comm_dup_fn_);
ALIAS(mpi_win_dup_fn_, mpi_comm_dup_fn_);

ENTRY void mpi_null_copy_fn_(int *owner, int *keyval, void *state, void *in, void *out, int *flag, int *code) { *flag = 0, *code = MPI_SUCCESS; }
ALIAS(mpi_comm_null_copy_fn_, mpi_null_copy_fn_);
ALIAS(mpi_type_null_copy_fn_, mpi_null_copy_fn_);
ALIAS(mpi_win_null_copy_fn_, mpi_null_copy_fn_);

ENTRY void mpi_null_delete_fn_(int *owner, int *keyval, void *value, void *state, int *code) { *code = MPI_SUCCESS; }
ALIAS(mpi_comm_null_delete_fn_, mpi_null_delete_fn_);
ALIAS(mpi_type_null_delete_fn_, mpi_null_delete_fn_);
ALIAS(mpi_win_null_delete_fn_, mpi_null_delete_fn_);

/* Only its address has a meaning. */
ENTRY void mpi_conversion_fn_null_(void *user, int *type, void *count, void *file, void *position, void *state, int *code) { *code = MPI_ERR_CONVERSION; }
ALIAS(mpi_conversion_fn_null_c_, mpi_conversion_fn_null_);

/* A program that is not position-independent gives each name an address of its own. */
static bool among(procedure *function, procedure *const *names) {
    while (*names && *names != function) names++;
    return *names;
}
#define AMONG(function, ...) among(function, (procedure *[]){__VA_ARGS__, NULL})

bool copies_nothing(procedure *copy) { return AMONG(copy, mpi_null_copy_fn_, mpi_comm_null_copy_fn_, mpi_type_null_copy_fn_, mpi_win_null_copy_fn_); }
bool duplicates(procedure *copy) { return AMONG(copy, mpi_dup_fn_, mpi_comm_dup_fn_, mpi_type_dup_fn_, mpi_win_dup_fn_); }
bool converts(procedure *conversion) { return !AMONG(conversion, mpi_conversion_fn_null_, mpi_conversion_fn_null_c_); }
