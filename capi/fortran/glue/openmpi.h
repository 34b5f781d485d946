/* Fortran over Open MPI's ABI. */
#define C_HANDLE(kind, number) PMPI_##kind##_f2c(number)
#define FORTRAN_HANDLE(kind, handle) PMPI_##kind##_c2f(handle)
#define NEEDS_RELAY(owner) true
#define c_keyval(number) (number)

#define BLOCKS                                                                                                           \
    mpi_fortran_bottom_[1], mpi_fortran_in_place_[1], mpi_fortran_buffer_automatic_[1], mpi_fortran_status_ignore_[6],   \
        mpi_fortran_statuses_ignore_[6], mpi_fortran_errcodes_ignore_[1], mpi_fortran_unweighted_[1],                    \
        mpi_fortran_weights_empty_[1], mpi_fortran_argv_null_[1], mpi_fortran_argvs_null_[1]
extern __attribute__((visibility("default"))) int BLOCKS;

#define F_BOTTOM mpi_fortran_bottom_
#define F_IN_PLACE mpi_fortran_in_place_
#define F_AUTOMATIC mpi_fortran_buffer_automatic_
#define F_STATUS_IGNORE mpi_fortran_status_ignore_
#define F_STATUSES_IGNORE mpi_fortran_statuses_ignore_
#define F_ERRCODES_IGNORE mpi_fortran_errcodes_ignore_
#define F_UNWEIGHTED mpi_fortran_unweighted_
#define F_WEIGHTS_EMPTY mpi_fortran_weights_empty_
#define F_ARGV_NULL (char *)mpi_fortran_argv_null_
#define F_ARGVS_NULL (char *)mpi_fortran_argvs_null_
