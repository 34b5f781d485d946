/* What MPICH and Open MPI export beyond the standard ABI. This file sees the other ABI's mpi.h. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#define DEFINE(name, params)                                                 \
    int P##name params;                                                      \
    int name params __attribute__((weak, alias("P" #name)));                 \
    int P##name params

/* The Fortran library sets these. */
MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
void *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;

/* Every form of a status has the same bytes. */
static int copy_status(void *to, const void *from) {
    if (!to || !from || to == MPI_STATUS_IGNORE || from == MPI_STATUS_IGNORE) {
        PMPI_Comm_call_errhandler(MPI_COMM_SELF, MPI_ERR_ARG);
        return MPI_ERR_ARG;
    }
    memmove(to, from, sizeof(MPI_Status));
    return MPI_SUCCESS;
}

DEFINE(MPI_Status_c2f, (const MPI_Status *from, MPI_Fint *to)) { return copy_status(to, from); }
DEFINE(MPI_Status_f2c, (const MPI_Fint *from, MPI_Status *to)) { return copy_status(to, from); }
DEFINE(MPI_Status_c2f08, (const void *from, void *to)) { return copy_status(to, from); }
DEFINE(MPI_Status_f082c, (const void *from, void *to)) { return copy_status(to, from); }
DEFINE(MPI_Status_f2f08, (const void *from, void *to)) { return copy_status(to, from); }
DEFINE(MPI_Status_f082f, (const void *from, void *to)) { return copy_status(to, from); }

/* The calls that MPI 3.0 removed. */

DEFINE(MPI_Address, (void *location, MPI_Aint *address)) { return PMPI_Get_address(location, address); }
DEFINE(MPI_Errhandler_create, (MPI_Comm_errhandler_function *function, MPI_Errhandler *handler)) { return PMPI_Comm_create_errhandler(function, handler); }
DEFINE(MPI_Errhandler_get, (MPI_Comm comm, MPI_Errhandler *handler)) { return PMPI_Comm_get_errhandler(comm, handler); }
DEFINE(MPI_Errhandler_set, (MPI_Comm comm, MPI_Errhandler handler)) { return PMPI_Comm_set_errhandler(comm, handler); }
DEFINE(MPI_Type_extent, (MPI_Datatype type, MPI_Aint *extent)) { return PMPI_Type_get_extent(type, &(MPI_Aint){0}, extent); }
DEFINE(MPI_Type_lb, (MPI_Datatype type, MPI_Aint *lower)) { return PMPI_Type_get_extent(type, lower, &(MPI_Aint){0}); }

DEFINE(MPI_Type_ub, (MPI_Datatype type, MPI_Aint *upper)) {
    MPI_Aint lower;
    int code = PMPI_Type_get_extent(type, &lower, upper);
    if (code == MPI_SUCCESS) *upper += lower;
    return code;
}

DEFINE(MPI_Type_hvector, (int count, int length, MPI_Aint stride, MPI_Datatype old, MPI_Datatype *made)) {
    return PMPI_Type_create_hvector(count, length, stride, old, made);
}

DEFINE(MPI_Type_hindexed, (int count, int *lengths, MPI_Aint *displacements, MPI_Datatype old, MPI_Datatype *made)) {
    return PMPI_Type_create_hindexed(count, lengths, displacements, old, made);
}

DEFINE(MPI_Type_struct, (int count, int *lengths, MPI_Aint *displacements, MPI_Datatype *types, MPI_Datatype *made)) {
    return PMPI_Type_create_struct(count, lengths, displacements, types, made);
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* Attribute functions, which ignore their owner and so serve every kind. */
#define COPIER(name, copies)                                                                 \
    int name(MPI_Comm owner, int keyval, void *state, void *value, void *copy, int *flag) { \
        if ((*flag = copies)) *(void **)copy = value;                                        \
        return MPI_SUCCESS;                                                                  \
    }

#ifdef WEFT_ABI_OPENMPI

#define ATTRIBUTE_FUNCTIONS(prefix) \
    COPIER(prefix##DUP_FN, 1)       \
    COPIER(prefix##NULL_COPY_FN, 0) \
    int prefix##NULL_DELETE_FN(MPI_Comm owner, int keyval, void *value, void *state) { return MPI_SUCCESS; }

ATTRIBUTE_FUNCTIONS(OMPI_C_MPI_)
ATTRIBUTE_FUNCTIONS(OMPI_C_MPI_COMM_)
ATTRIBUTE_FUNCTIONS(OMPI_C_MPI_TYPE_)
ATTRIBUTE_FUNCTIONS(OMPI_C_MPI_WIN_)

/* The core calls no function for the standard's null one, which is 0. */
#define IS_NULL(prefix) (theirs == (intptr_t)prefix##NULL_DELETE_FN)
__attribute__((visibility("hidden"))) intptr_t deleter_in(intptr_t theirs) {
    return IS_NULL(OMPI_C_MPI_) || IS_NULL(OMPI_C_MPI_COMM_) || IS_NULL(OMPI_C_MPI_TYPE_) || IS_NULL(OMPI_C_MPI_WIN_) ? 0 : theirs;
}

#else

COPIER(MPIR_Dup_fn, 1)

__attribute__((visibility("hidden"))) intptr_t deleter_in(intptr_t theirs) { return theirs; }

/* These hold the standard's values, which need no translation. */
int *const MPI_UNWEIGHTED = (int *)10, *const MPI_WEIGHTS_EMPTY = (int *)11;
const MPI_T_pvar_handle MPI_T_PVAR_ALL_HANDLES = (MPI_T_pvar_handle)1;

DEFINE(MPIX_GPU_query_support, (int kind, int *supported)) {
    *supported = 0;
    return MPI_SUCCESS;
}

/* PETSc imports these, and calls them only on a GPU's stream. */
static int refuse_stream(const char *name, MPI_Comm comm) {
    fprintf(stderr, "weft: %s: GPU streams are not supported\n", name);
    PMPI_Comm_call_errhandler(comm, MPI_ERR_UNSUPPORTED_OPERATION);
    return MPI_ERR_UNSUPPORTED_OPERATION;
}

DEFINE(MPIX_Isend_enqueue, (const void *buffer, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm, MPI_Request *request)) {
    return refuse_stream("MPIX_Isend_enqueue", comm);
}

DEFINE(MPIX_Irecv_enqueue, (void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Request *request)) {
    return refuse_stream("MPIX_Irecv_enqueue", comm);
}

DEFINE(MPIX_Waitall_enqueue, (int count, MPI_Request *requests, MPI_Status *statuses)) { return refuse_stream("MPIX_Waitall_enqueue", MPI_COMM_SELF); }

#endif
