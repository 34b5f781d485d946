// A correct program, which serves until it gets a signal. The handler wakes a thread, which tells the ranks.
//
// run: -n 2 --mca hang_report_after 0s {} 15
// until: runs on
// status: 143
// > weft: the job runs on, since rank 0 has a signal handler that could still act
// run: -n 2 --mca hang_report_after 0s {} 2
// until: runs on
// status: 143
// > weft: the job runs on, since rank 0 has a signal handler that could still act
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

static sem_t rung;

static void ring(int number) { sem_post(&rung); }

static void *announce(void *unused) {
    while (sem_wait(&rung)) continue;
    for (int rank = 0; rank < 2; rank++) MPI_Send(0, 0, MPI_INT, rank, 0, MPI_COMM_WORLD);
    return 0;
}

int main(int argc, char **argv) {
    int rank, number = atoi(argv[1]);
    pthread_t thread;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &rank);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        sem_init(&rung, 0, 0);
        signal(number, ring);
        pthread_create(&thread, 0, announce, 0);
    }
    MPI_Recv(0, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 0) pthread_join(thread, 0);
    return MPI_Finalize();
}
