// An assertion fails in the program's own operator, which the library has called.
//
// run: -n 1 {}
// status: 134
// > ...Assertion `*count == 2' failed.
// > weft: rank 0 (assertion) was killed by SIGABRT (aborted)...
// > weft:   process ...: it called abort
// > weft:     abort (...)
// > weft:     combine ({assert})
// > weft:     MPI_Reduce_local
// > weft:     main ({reduce})
// > weft:     MPI_Reduce_local at {reduce}
#include <assert.h>
#include <mpi.h>

static void combine(void *in, void *inout, int *count, MPI_Datatype *type) {
    assert(*count == 2); // @assert
}

int main(void) {
    int in = 1, inout = 2;
    MPI_Op op;
    MPI_Init(0, 0);
    MPI_Op_create(combine, 1, &op);
    MPI_Reduce_local(&in, &inout, 1, MPI_INT, op); // @reduce
    return MPI_Finalize();
}
