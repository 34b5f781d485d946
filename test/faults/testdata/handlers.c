// The program's own handlers run, whether they were installed before MPI_Init or after.
//
// One says its piece and raises the signal again, as those of gfortran and Python do.
// run: -n 1 {} early
// status: 139
// > goodbye
// > weft:   process ...: no memory at address 0x0, so a pointer is null
// > weft:     main ({fault})
//
// run: -n 1 {} late
// status: 139
// > goodbye
// > weft:     main ({fault})
//
// One ends the process by itself.
// run: -n 1 {} xit
// status: 7
// > weft: rank 0 (handlers) exited with status 7 without finalizing
// > weft:   process ...: SIGSEGV: no memory at address 0x0, so a pointer is null
// > weft:     main ({fault})
//
// One mends the fault, a thousand times, and then nothing is wrong.
// run: -n 1 {} mend
// only
#include <mpi.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile char *page;

static void say_goodbye(int number) {
    write(2, "goodbye\n", 8);
    signal(number, SIG_DFL);
    raise(number);
}

static void leave(int number) { _exit(7); }
static void mend(int number) { mprotect((void *)page, 1, PROT_WRITE); }

int main(int argc, char **argv) {
    char how = argv[1][0];
    if (how == 'e') signal(SIGSEGV, say_goodbye);
    MPI_Init(&argc, &argv);
    if (signal(SIGSEGV, how == 'x' ? leave : how == 'm' ? mend : say_goodbye) != (how == 'e' ? say_goodbye : SIG_DFL)) return 3;
    if (how == 'm') page = mmap(0, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 1000; i++) {
        *page = 1; // @fault
        mprotect((void *)page, 1, PROT_NONE);
    }
    return MPI_Finalize();
}
