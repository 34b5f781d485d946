// A program without symbols still gets addresses that addr2line takes, and its calls' names.
//
// build: -O2 -s
// run: -n 1 {}
// status: 136
// > weft: rank 0 (stripped) was killed by SIGFPE (floating point exception)...
// > weft:   stack:
// > weft:     stripped+0x...
// > weft:     MPI_Init at stripped+0x...
#include <mpi.h>
#include <signal.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    raise(SIGFPE);
    return MPI_Finalize();
}
