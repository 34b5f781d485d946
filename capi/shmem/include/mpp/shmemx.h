/* The older place of this header. */
#include <shmemx.h>
