/* floor: the cases of mpibench.c with no library, as a measure of what this machine allows.
 *
 *   floor RANKS [case ...]
 *
 * mpibench.c is compiled as it is, so the data is written and checked as for any library,
 * and lies in private memory. This folder's mpi.h does only what those cases need: it
 * checks no argument, matches nothing and knows each datatype by heart. The ranks use two
 * CPUs. All cases run in each of several ways, and a case's floor is its least time. */
#define _GNU_SOURCE
#define main mpibench
#include "../mpibench.c"
#undef main

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static const Way ways[] = {
    {.piece = 2 << 10, .pieces = 64, .copier = VECTORS},
    {.piece = 4 << 10, .pieces = 64, .copier = STRING, .bounce = true, .lag = 1},
    {.piece = 8 << 10, .pieces = 32, .copier = STRING, .lag = 40},
    {.piece = 16 << 10, .pieces = 16, .copier = VECTORS, .lag = 80},
    {.piece = 32 << 10, .pieces = 16, .copier = STRING, .bounce = true, .lag = 200},
    {.piece = 64 << 10, .pieces = 8, .copier = STRING, .lag = 120},
    {.piece = 64 << 10, .pieces = 4, .copier = STRING, .lag = 300},
    {.piece = 16 << 10, .pieces = 4, .copier = STRING, .kernel = true},
};

static void become_rank(void) {
    cpu_set_t allowed, own;
    int cpu = -1;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_PTRACER, getppid()); /* lets the other ranks copy through the kernel */
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int left = me % CORES; left >= 0 && cpu < CPU_SETSIZE;) cpu++, left -= CPU_ISSET(cpu, &allowed) != 0;
    CPU_ZERO(&own);
    CPU_SET(cpu, &own);
    if (sched_setaffinity(0, sizeof own, &own)) die("two CPUs are needed");
    shared->pids[me] = getpid();
}

int main(int argc, char **argv) {
    if (argc < 2 || (ranks = atoi(argv[1])) < 2 || ranks > MOST_RANKS) {
        fprintf(stderr, "usage: floor RANKS [case ...], with 2 to %d ranks\n", MOST_RANKS);
        return 2;
    }
    setenv("MPIBENCH_SECONDS", "0.025", 1);
    for (size_t k = 0; k < sizeof ways / sizeof *ways; k++) {
        way = ways[k];
        shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (shared == MAP_FAILED) die("mmap");
        for (me = 0; me < ranks; me++) {
            pid_t child = fork();
            if (child < 0) die("fork");
            if (child == 0) return become_rank(), mpibench(argc - 1, argv + 1);
        }
        for (int status; wait(&status) > 0;)
            if (status) return WEXITSTATUS(status) != FORBIDDEN; /* which only the last way can be */
        munmap(shared, sizeof *shared);
    }
    return 0;
}
