// The source of a nonblocking put is changed before the quiet.
//
// run: --check -n 2 {}
// status: 1
// > weft: rank ...: --check: a buffer was modified in flight: the source of shmem_long_put_nbi at {put} changed before shmem_quiet at {quiet} completed it
//
// run: -n 2 {}
// only
#include <shmem.h>

int main(void) {
    shmem_init();
    int me = shmem_my_pe();
    static long dest;
    long source = 1;
    shmem_long_put_nbi(&dest, &source, 1, 1 - me); // @put
    source++;
    shmem_quiet(); // @quiet
    shmem_finalize();
    return 0;
}
