/* The functions that need no Go runtime. Libraries call some of them in programs
 * that never start MPI, and they keep working in a forked child. */
#include "front.h"

#include <time.h>

#define handle_to_int(handle) ((uintptr_t)(handle))
#define handle_from_int(number) ((uintptr_t)(uint32_t)(number))

static inline int get_initialized(int *flag) {
    *flag = __atomic_load_n(&weft_link.initialized, __ATOMIC_ACQUIRE);
    return MPI_SUCCESS;
}

static inline int get_finalized(int *flag) {
    *flag = __atomic_load_n(&weft_link.finalized, __ATOMIC_ACQUIRE);
    return MPI_SUCCESS;
}

static inline int get_version(int *version, int *subversion) {
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    return MPI_SUCCESS;
}

static inline int get_abi_version(int *major, int *minor) {
    *major = MPI_ABI_VERSION;
    *minor = MPI_ABI_SUBVERSION;
    return MPI_SUCCESS;
}

static inline int get_address(const void *location, MPI_Aint *address) {
    *address = (MPI_Aint)location;
    return MPI_SUCCESS;
}

static inline uintptr_t add_addresses(uintptr_t a, uintptr_t b) { return a + b; }
static inline uintptr_t subtract_addresses(uintptr_t a, uintptr_t b) { return a - b; }

static inline double read_clock(int (*read)(clockid_t, struct timespec *)) {
    struct timespec time;
    read(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static inline double clock_seconds(void) { return read_clock(clock_gettime); }
static inline double clock_tick(void) { return read_clock(clock_getres); }

/* The standard has the library do nothing: the call is there for profilers to replace. */
static inline int profile_control(int level) {
    (void)level;
    return MPI_SUCCESS;
}

/* Buffers must be in the host's memory, not a GPU's. */
static inline int takes_device_memory(void) { return 0; }
