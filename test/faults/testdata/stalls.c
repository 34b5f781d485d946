// A correct program that stalls at random, for as many rounds as its first argument says and from the
// seed in its second. In each round one rank holds up all others, in one of several ways, for long
// enough that the launcher looks at them, and often ends just as it does. With a third argument it
// ends in a true deadlock, so that a detector which has stopped looking would show.
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static int rank, size, slow, stall, count;
static int data[1 << 20];

static void pass_on(void) { MPI_Ssend(data, count, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD); }

static void take(void) { MPI_Recv(data, count, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); }

static void *pass_on_late(void *unused) {
    usleep(stall);
    pass_on();
    return unused;
}

// Two threads wake each other, so that at any time one is parked and the other all but so.
static pthread_barrier_t baton;
static volatile int stop_at;
static void *relay(void *last) {
    double end = MPI_Wtime() + stall * 1e-6;
    for (int lap = 1; !stop_at || lap <= stop_at; lap++) {
        if (last && !stop_at && MPI_Wtime() > end) stop_at = lap + 1;
        pthread_barrier_wait(&baton);
    }
    if (last) pass_on();
    return 0;
}

static void token(int how) {
    pthread_t threads[2];
    int started = 0;
    if (rank != slow) return take(), pass_on();
    if (how == 0) pthread_create(&threads[started++], 0, pass_on_late, 0);
    else if (how == 1) pass_on_late(0);
    else {
        stop_at = 0;
        for (; started < 2; started++) pthread_create(&threads[started], 0, relay, started ? &baton : 0);
    }
    MPI_Recv(data + count, count, MPI_INT, (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    while (started) pthread_join(threads[--started], 0);
}

int main(int argc, char **argv) {
    int provided, *part;
    unsigned seed = atoi(argv[2]);
    MPI_Win window;
    MPI_Request request;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win_allocate(sizeof *part, sizeof *part, MPI_INFO_NULL, MPI_COMM_WORLD, &part, &window);
    pthread_barrier_init(&baton, 0, 2);
    for (int round = atoi(argv[1]); round > 0; round--) {
        int how = rand_r(&seed) % 6;
        slow = rand_r(&seed) % size, stall = 400000 + rand_r(&seed) % 1200 * 1000, count = 1 << rand_r(&seed) % 20;
        if (how < 3) token(how);
        if (how == 3) {
            if (rank == slow) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
            MPI_Barrier(MPI_COMM_WORLD);
            if (rank == slow) usleep(stall);
            else MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
            MPI_Win_unlock(0, window);
        }
        if (how == 4) {
            MPI_Iallreduce(MPI_IN_PLACE, data, count, MPI_INT, MPI_BOR, MPI_COMM_WORLD, &request);
            if (rank == slow) usleep(stall);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
        // Each rank stalls in turn, so that all have lately been waiting and one never is.
        for (int turn = 0; how == 5 && turn < 3; turn++) {
            if (rank == (slow + turn) % size) usleep(stall / 2);
            MPI_Barrier(MPI_COMM_WORLD);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (argc > 3 && rank == 0) puts("all rounds are done");
    if (argc > 3) take();
    MPI_Win_free(&window);
    return MPI_Finalize();
}
