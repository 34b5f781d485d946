/* What Fortran has and C does not. */
#include "glue.h"

#include <string.h>

/* gfortran aligns a common block for the widest vector. */
ENTRY __attribute__((aligned(64))) int BLOCKS;

ENTRY void pmpi_f_sync_reg_(void *buffer) {} /* being a call is all that it is for */
PROFILED(mpi_f_sync_reg_);

ENTRY void pmpi_status_f2f08_(const void *from, void *to, int *ierror) {
    memcpy(to, from, sizeof(MPI_Status));
    if (ierror) *ierror = MPI_SUCCESS;
}
PROFILED(mpi_status_f2f08_);
SYNONYM(mpi_status_f082f_, mpi_status_f2f08_);

#ifdef WITH_MODULES

ENTRY void pmpi_sizeof_(const struct array *x, int *size, int *ierror) {
    *size = x->element;
    if (ierror) *ierror = MPI_SUCCESS;
}
PROFILED(mpi_sizeof_);

SYNONYM(mpi_sizeof_f08ts_, mpi_sizeof_);
SYNONYM(mpi_f_sync_reg_f08ts_, mpi_f_sync_reg_);
SYNONYM(mpi_status_f2f08_f08_, mpi_status_f2f08_);
SYNONYM(mpi_status_f082f_f08_, mpi_status_f2f08_);

#else

__attribute__((constructor)) static void show_sentinels_to_c(void) {
    MPI_F_STATUS_IGNORE = F_STATUS_IGNORE;
    MPI_F_STATUSES_IGNORE = F_STATUSES_IGNORE;
}

#endif
