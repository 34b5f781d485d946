// Two functions call each other without end, or one has too large an array.
//
// run: -n 1 {}
// status: 139
// > weft:   process ...: its stack overflowed; look for endless recursion or a large local array, or raise `ulimit -s`
// > weft:     (the 2 frames above, at least ... times)
// > weft:     main ({recurse})
// lines: 12
//
// run: -n 1 {} array
// status: 139
// > weft:   process ...: its stack overflowed; ...
// > weft:     large (overflow.c:...)
// > weft:     main ({array})
#include <mpi.h>
#include <sys/resource.h>

int odd(long n);
int even(long n) { return n == 0 || odd(n - 1); }
int odd(long n) { return n != 0 && even(n - 1); }

int large(int i) {
    volatile char grid[64 << 20];
    grid[0] = 1;
    return grid[i];
}

int main(int argc, char **argv) {
    setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20});
    MPI_Init(&argc, &argv);
    if (argc > 1) large(argc); // @array
    even(-1); // @recurse
    return MPI_Finalize();
}
