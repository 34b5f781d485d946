// A PE waits for a flag that its partner sets at the wrong PE.
//
// run: -n 3 {}
// status: 111
// > weft: deadlock: no rank can ever go on
// > weft: ranks 0,2 wait in shmem_barrier_all at {barrier}
// > weft: rank 1 waits in shmem_long_wait_until at {wait}
// > weft:   for another PE to change this one's memory
//
// run: -n 3 --mca btl self,tcp {}
// status: 111
// > weft: rank 1 waits in shmem_long_wait_until at {wait}
#include <shmem.h>

static long flag;

int main(void) {
    shmem_init();
    if (shmem_my_pe() == 0) shmem_long_p(&flag, 1, 2);
    if (shmem_my_pe() == 1) shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1); // @wait
    shmem_barrier_all(); // @barrier
    shmem_finalize();
}
