#include "mpi_generated.h"
