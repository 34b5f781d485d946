/* The older place of this header. */
#include <shmem.h>
