// A correct program, in which every rank waits for what another thread sends late: one that
// sleeps, waits on a condition with a timeout, polls, or waits for a signal's handler.
//
// run: -n 2 {} sleep
// only
// run: -n 2 {} condition
// only
// run: -n 2 {} handler
// only
// run: -n 2 {} poll
// only
//
// run: -n 2 --mca hang_report_after 0s {} sleep longer
// until: runs on
// status: 143
// > weft: all ranks have been waiting for 0s, which may be a deadlock
// > weft: rank 0 waits in MPI_Recv at {recv}
// > weft: the job runs on, since rank 0 has another thread that could still act
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

static int rank, late = 3;
static sem_t rung;

static void ring(int number) { sem_post(&rung); }

static void *send_late(void *how) {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    int found;
    switch (*(char *)how) {
    case 's': sleep(late); break;
    case 'c':
        pthread_mutex_lock(&mutex);
        pthread_cond_timedwait(&never, &mutex, &(struct timespec){time(0) + late});
        break;
    case 'h':
        signal(SIGALRM, ring);
        alarm(late);
        while (sem_wait(&rung)) continue;
        break;
    default:
        for (double end = MPI_Wtime() + late; MPI_Wtime() < end; usleep(500)) MPI_Iprobe(0, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    return 0;
}

int main(int argc, char **argv) {
    int x;
    pthread_t thread;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &x);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc > 2) late = 1000;
    sem_init(&rung, 0, 0);
    pthread_create(&thread, 0, send_late, argv[1]);
    MPI_Recv(&x, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // @recv
    pthread_join(thread, 0);
    return MPI_Finalize();
}
