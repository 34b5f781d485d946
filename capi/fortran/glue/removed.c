/* The calls that MPI 3.0 removed, in terms of their successors. Old programs still make them. */
#include "glue.h"

procedure pmpi_comm_create_errhandler_, pmpi_comm_get_errhandler_, pmpi_comm_set_errhandler_, pmpi_type_create_hvector_,
    pmpi_type_create_hindexed_, pmpi_type_create_struct_, pmpi_type_get_extent_;

#define REMOVED(name, parameters, ...)      \
    ENTRY void pmpi_##name##_ parameters {  \
        WEFT_CALLED_FROM_HERE;              \
        __VA_ARGS__;                        \
    }                                       \
    PROFILED(mpi_##name##_)

static MPI_Aint *widened(const int *numbers, int count) {
    MPI_Aint *wide = allocate(count > 0 ? count * sizeof *wide : 0);
    for (int i = 0; i < count; i++) wide[i] = numbers[i];
    return wide;
}

static void bound(int *type, int with_lower, int with_extent, int *result, int *ierror) {
    MPI_Aint lower = 0, extent = 0;
    pmpi_type_get_extent_(type, &lower, &extent, ierror);
    MPI_Aint sum = with_lower * lower + with_extent * extent;
    *result = sum == (int)sum ? sum : MPI_UNDEFINED;
}

REMOVED(errhandler_create, (procedure *function, int *handler, int *ierror), pmpi_comm_create_errhandler_(function, handler, ierror));
REMOVED(errhandler_get, (int *comm, int *handler, int *ierror), pmpi_comm_get_errhandler_(comm, handler, ierror));
REMOVED(errhandler_set, (int *comm, int *handler, int *ierror), pmpi_comm_set_errhandler_(comm, handler, ierror));
REMOVED(type_extent, (int *type, int *extent, int *ierror), bound(type, 0, 1, extent, ierror));
REMOVED(type_lb, (int *type, int *lower, int *ierror), bound(type, 1, 0, lower, ierror));
REMOVED(type_ub, (int *type, int *upper, int *ierror), bound(type, 1, 1, upper, ierror));
REMOVED(type_hvector, (int *count, int *length, int *stride, int *old, int *made, int *ierror),
        pmpi_type_create_hvector_(count, length, &(MPI_Aint){*stride}, old, made, ierror));
REMOVED(type_hindexed, (int *count, int *lengths, int *displacements, int *old, int *made, int *ierror),
        MPI_Aint *wide OWNED = widened(displacements, *count); pmpi_type_create_hindexed_(count, lengths, wide, old, made, ierror));
REMOVED(type_struct, (int *count, int *lengths, int *displacements, int *types, int *made, int *ierror),
        MPI_Aint *wide OWNED = widened(displacements, *count); pmpi_type_create_struct_(count, lengths, wide, types, made, ierror));

/* Only the low half of an address fits. That is enough for the distance between near ones. */
REMOVED(address, (void *location, int *address, int *ierror), *address = (int)(intptr_t)c_buffer(location), *ierror = MPI_SUCCESS);
