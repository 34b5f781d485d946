// Ranks that may call from any thread deadlock while their OpenMP pools are idle, or while
// one thread joins another. Under MPI_THREAD_FUNNELED even a busy thread cannot help.
//
// build: -fopenmp
// run: -n 2 {} pool
// status: 111
// > weft: cycle of 2 ranks: 0 -> 1 -> 0
//
// run: -n 2 {} join
// status: 111
// > weft: rank 0 waits in MPI_Recv at {recv}
// > weft: cycle of 2 ranks: 0 -> 1 -> 0
//
// run: -n 2 {} funneled
// status: 111
// > weft: cycle of 2 ranks: 0 -> 1 -> 0
#include <mpi.h>
#include <pthread.h>
#include <unistd.h>

static int rank;

static void *receive(void *x) {
    MPI_Recv(&x, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // @recv
    return 0;
}

static void *tick(void *unused) {
    for (;;) usleep(1000);
    return unused;
}

int main(int argc, char **argv) {
    int provided, sum = 0;
    char how = argv[1][0];
    pthread_t thread;
    MPI_Init_thread(&argc, &argv, how == 'f' ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp parallel num_threads(3) reduction(+ : sum)
    sum++;
    if (how != 'p') pthread_create(&thread, 0, how == 'j' ? receive : tick, 0);
    if (how == 'j') pthread_join(thread, 0);
    receive(0);
    return MPI_Finalize();
}
