// Correct: buffers in flight come close, and datatypes differ only in name.
//
// run: -n 4 {}
// only
//
// run: --check -n 4 {}
// only
//
// run: --mca transports tcp --check -n 4 {}
// only
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int next = (rank + 1) % 4, previous = (rank + 3) % 4, grid[4][4] = {0}, out[4] = {1, 2, 3, 4}, done = 0;
    MPI_Request requests[4];
    MPI_Datatype column;
    MPI_Type_vector(4, 1, 4, MPI_INT, &column);
    MPI_Type_commit(&column);
    // Columns interleave, and sends may share a buffer.
    for (int i = 0; i < 2; i++) MPI_Irecv(&grid[0][i], 1, column, previous, i, MPI_COMM_WORLD, requests + i);
    MPI_Type_free(&column);
    MPI_Isend(out, 4, MPI_INT32_T, next, 0, MPI_COMM_WORLD, requests + 2);
    MPI_Isend(out, 12, MPI_BYTE, next, 1, MPI_COMM_WORLD, requests + 3);
    grid[0][2] = 9;
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    if (grid[3][0] != 4 || grid[2][1] != 3 || grid[3][1] != 0 || grid[0][2] != 9) puts("the columns are wrong");

    // A buffer is free between the starts of a persistent request, and once its status says so.
    MPI_Recv_init(grid, 1, MPI_INT, previous, 2, MPI_COMM_WORLD, requests);
    MPI_Send_init(out, 1, MPI_INT, next, 2, MPI_COMM_WORLD, requests + 1);
    for (out[0] = 0; out[0] < 3; out[0]++, grid[0][0] = -1) {
        MPI_Startall(2, requests);
        for (done = 0; !done;) MPI_Request_get_status(requests[0], &done, MPI_STATUS_IGNORE);
        if (grid[0][0]++ != out[0]) puts("a persistent receive is wrong");
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    for (int i = 0; i < 2; i++) MPI_Request_free(requests + i);

    // A freed receive is known to be complete by other means.
    MPI_Irecv(grid, 1, MPI_INT, previous, 3, MPI_COMM_WORLD, requests);
    MPI_Request_free(requests);
    MPI_Ssend(out + 1, 1, MPI_INT, next, 3, MPI_COMM_WORLD);
    MPI_Sendrecv_replace(out, 1, MPI_INT, next, 4, previous, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (grid[0][0] != 2) puts("a freed receive is wrong");

    int *cell;
    MPI_Win win;
    MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < 3; i++) {
        MPI_Put(&i, 1, MPI_INT, next, 0, 1, MPI_INT, win);
        MPI_Win_flush(next, win);
        MPI_Rget(&done, 1, MPI_INT, next, 0, 1, MPI_INT, win, requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
        done = -1;
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);

    // A send may be cancelled while its destination is finalizing.
    if (rank == 0) {
        MPI_Isend(out, 1, MPI_INT, 1, 5, MPI_COMM_WORLD, requests);
        usleep(50000);
        MPI_Cancel(requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
