// A rank locks its own mutex twice, while the other waits for it.
//
// run: -n 2 {}
// status: 111
// > weft: rank 0 waits outside MPI, where threads or goroutines wait for each other
// > weft: rank 1 waits in MPI_Finalize at {finalize}
#include <mpi.h>
#include <pthread.h>

int main(void) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    while (rank == 0) pthread_mutex_lock(&mutex);
    return MPI_Finalize(); // @finalize
}
