// One PE skips a barrier, gives another operator, or waits for a flag that its handler of SIGTERM would set.
//
// run: -n 3 {} barrier
// status: 111
// > weft: ranks 1-2 wait in shmem_finalize at {end}
// > weft: rank 0 has ended
//
// run: -n 2 {} operator
// status: 1
// > weft: ...: rank 0 gives max and rank 1 gives sum (a call on the team from shmem_init at {init}; rank 0 at {max}, rank 1 at {sum})...
//
// run: -n 2 --mca hang_report_after 0s {} signal
// until: runs on
// status: 143
// > weft: the job runs on, since rank 0 has a signal handler that could still act
#include <shmem.h>
#include <signal.h>

static int flag, result;

static void set(int number) { flag = 1; }

int main(int argc, char **argv) {
    shmem_init(); // @init
    int me = shmem_my_pe(), how = argv[1][0];
    if (how == 'b' && me > 0) shmem_barrier_all();
    if (how == 'o' && me == 0) shmem_int_max_reduce(SHMEM_TEAM_WORLD, &result, &flag, 1); // @max
    if (how == 'o' && me == 1) shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &result, &flag, 1); // @sum
    if (how == 's' && me == 0) signal(SIGTERM, set), shmem_int_wait_until(&flag, SHMEM_CMP_EQ, 1), signal(SIGTERM, SIG_DFL), raise(SIGTERM);
    shmem_finalize(); // @end
}
