/* The profiling names of extensions. Weft has none. */
#include <pshmem.h>
