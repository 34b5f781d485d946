/* Fortran over MPICH's ABI, whose handles are Fortran's own, but for files. */
#define C_HANDLE(kind, number) _Generic((MPI_##kind)0, MPI_File: PMPI_File_f2c(number), default: (number))
#define FORTRAN_HANDLE(kind, handle) _Generic((handle), MPI_File: PMPI_File_c2f((MPI_File)(intptr_t)(handle)), default: (handle))
#define NEEDS_RELAY(owner) ((owner) == FOR_File)

/* Fortran's predefined keyvals each follow C's. */
static inline int c_keyval(int number) {
    unsigned of_comm = (unsigned)number - MPI_TAG_UB, of_window = (unsigned)number - MPI_WIN_BASE;
    return (of_comm < 16 || of_window < 16) && number % 2 == 0 ? number - 1 : number;
}

#define BLOCKS mpipriv1_[2 + 5], mpipriv2_[5 + 1], mpiprivc_[1], mpifcmb5_[1], mpifcmb9_[1], mpifcmba_[1]
extern __attribute__((visibility("default"))) int BLOCKS;

#define F_BOTTOM mpipriv1_
#define F_IN_PLACE (mpipriv1_ + 1)
#define F_AUTOMATIC mpifcmba_
#define F_STATUS_IGNORE (mpipriv1_ + 2)
#define F_STATUSES_IGNORE mpipriv2_
#define F_ERRCODES_IGNORE (mpipriv2_ + 5)
#define F_UNWEIGHTED mpifcmb5_
#define F_WEIGHTS_EMPTY mpifcmb9_
#define F_ARGV_NULL ((char *)mpiprivc_ + 1)
#define F_ARGVS_NULL (char *)mpiprivc_
