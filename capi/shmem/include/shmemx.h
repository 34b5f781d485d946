/* The specification requires this header for extensions. Weft has none. */
#include <shmem.h>
