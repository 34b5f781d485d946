// A thread that has made calls of its own calls through a null pointer.
//
// build: -pthread
// run: -n 1 {}
// status: 139
// > weft:   thread ... of process ...: it jumped to address 0x0, where there is no code
// > weft:     0x0
// > weft:     work ({jump})
// > weft:     MPI_Barrier at {barrier}
// never: MPI_Init_thread
#include <mpi.h>
#include <pthread.h>

static void (*hook)(void);

static void *work(void *unused) {
    MPI_Barrier(MPI_COMM_SELF); // @barrier
    hook(); // @jump
    return unused;
}

int main(void) {
    int provided;
    pthread_t thread;
    MPI_Init_thread(0, 0, MPI_THREAD_MULTIPLE, &provided);
    pthread_create(&thread, 0, work, 0);
    pthread_join(thread, 0);
    return MPI_Finalize();
}
