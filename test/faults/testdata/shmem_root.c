// The PEs give different roots.
//
// run: -n 2 {}
// status: 1
// > weft: ...ranks disagree on the root of shmem_long_broadcast: rank 0 gives 0 and rank 1 gives 1 (a call on the team from shmem_init at ...
#include <shmem.h>

int main(void) {
    shmem_init();
    int me = shmem_my_pe();
    static long source, dest;
    shmem_long_broadcast(SHMEM_TEAM_WORLD, &dest, &source, 1, me);
    shmem_finalize();
    return 0;
}
