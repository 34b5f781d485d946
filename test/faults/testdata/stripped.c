// A program without symbols still gets addresses that addr2line takes, and its calls' names.
//
// build: -O2 -s
// run: -n 1 {}
// status: 139
// > weft: rank 0 (stripped) was killed by SIGSEGV (segmentation fault)...
// > weft:   stack:
// > weft:     stripped+0x...
// > weft:     MPI_Init at stripped+0x...
#include <mpi.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    return *(volatile int *)argv[argc];
}
