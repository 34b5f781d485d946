/* Programs written for Open MPI look here for the MPIX_ names, which mpi.h has. */
#include "mpi.h"
