// A PE gets data into memory that it may only read.
//
// run: -n 2 --mca fast_calls false {}
// status: 1
// > weft: rank 1 (readonly) aborted the job with code 1: shmem_getmem: ...
// > weft:   process ...: SIGSEGV: address 0x... is read-only
// > weft:     shmem_getmem
// > weft:     main ({get})
// > weft:   last calls, latest first:
// > weft:     shmem_getmem at {get}
// > weft:     shmem_barrier_all at {barrier}
// > weft:     shmem_init at {init}
#include <shmem.h>

static char source[8];

int main(void) {
    shmem_init(); // @init
    shmem_barrier_all(); // @barrier
    if (shmem_my_pe() == 1) shmem_getmem("constant", source, sizeof source, 0); // @get
    shmem_finalize();
}
