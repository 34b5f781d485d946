// The first PE to get a lock keeps it.
//
// run: -n 4 {}
// status: 111
// > weft: rank 0 waits in shmem_finalize at {finalize}
// > weft: ranks 1-3 wait in shmem_set_lock at {lock}
#include <shmem.h>

static long lock;

int main(void) {
    shmem_init();
    if (shmem_my_pe() == 0) shmem_set_lock(&lock);
    shmem_barrier_all();
    if (shmem_my_pe() != 0) shmem_set_lock(&lock); // @lock
    shmem_finalize(); // @finalize
}
