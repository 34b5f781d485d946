// ULFM from C: the last rank dies, and the others see each thing that they should.
//
// run: --survive -n 4 {} calls
// > weft: rank 3 (survive) was killed by SIGKILL (killed); the job goes on
// never: aborted
//
// run: --with-ft ulfm --mca transports tcp -n 12 {} calls
// > weft: rank 11 (survive) was killed by SIGKILL (killed); the job goes on
// never: aborted
//
// run: -disable-auto-cleanup -n 3 {} respawn
// > weft: rank 2 (survive) was killed by SIGKILL (killed); the job goes on
// > weft: rank 0 of spawned job 2 (survive) exited with status 3 without finalizing; the job goes on
// never: aborted
//
// run: --survive -n 2 {} fatal
// status: 63
// > weft: rank 1 (survive) was killed by SIGKILL (killed); the job goes on
// > weft: rank 0 (survive) aborted the job with code 63: MPI_Barrier: rank 1 of the job has been lost (MPIX_ERR_PROC_FAILED), at {call}
//
// run: --survive -n 2 {} window
// status: 1
// > weft: rank 0 (survive) aborted the job with code 1: it shares a window with lost rank 1, and only communicators survive a loss
//
// run: --survive -n 2 {} all
// status: 137
// > weft: every rank was lost
//
// run: -n 4 {} calls
// status: 137
// never: goes on
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WANT(value, wanted) want(value, wanted, __LINE__)

static void want(int value, int wanted, int line) {
    if (value == wanted) return;
    printf("line %d: got %d, want %d\n", line, value, wanted);
    MPI_Abort(MPI_COMM_WORLD, 2);
}

static int size_of(MPI_Comm comm) {
    int size;
    MPI_Comm_size(comm, &size);
    return size;
}

static void calls(MPI_Comm world, int rank, int last) {
    static char big[1 << 20];
    int number = rank, got = -1, flag = 1, index, acked;
    MPI_Request wild, request;
    MPI_Status status;
    MPI_Group all, failed;
    MPI_Comm living;
    MPI_Comm_group(world, &all);

    WANT(MPI_Recv(&got, 1, MPI_INT, last, 0, world, &status), MPIX_ERR_PROC_FAILED);
    WANT(MPI_Send(big, sizeof big, MPI_CHAR, last, 0, world), MPIX_ERR_PROC_FAILED);
    WANT(MPI_Isend(&number, 1, MPI_INT, last, 0, world, &request), MPI_SUCCESS);
    WANT(MPI_Waitall(1, &request, &status), MPI_ERR_IN_STATUS);
    WANT(status.MPI_ERROR, MPIX_ERR_PROC_FAILED);
    WANT(MPI_Allreduce(&number, &got, 1, MPI_INT, MPI_SUM, world), MPIX_ERR_PROC_FAILED);
    WANT(MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 1, world, &status), MPIX_ERR_PROC_FAILED);

    MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 1, world, &wild);
    WANT(MPI_Wait(&wild, &status), MPIX_ERR_PROC_FAILED_PENDING);
    WANT(MPI_Waitany(1, &wild, &index, &status), MPIX_ERR_PROC_FAILED_PENDING);
    WANT(MPI_Test(&wild, &flag, &status), MPIX_ERR_PROC_FAILED_PENDING);
    WANT(flag || wild == MPI_REQUEST_NULL, 0);
    flag = ~(1 << rank);
    WANT(MPIX_Comm_agree(world, &flag), MPIX_ERR_PROC_FAILED);
    WANT(flag, ~((1 << last) - 1));

    MPIX_Comm_failure_get_acked(world, &failed);
    WANT(failed == MPI_GROUP_EMPTY, 1);
    MPIX_Comm_get_failed(world, &failed);
    MPI_Group_size(failed, &index);
    MPI_Group_free(&failed);
    MPIX_Comm_ack_failed(world, 5, &acked);
    WANT(index == 1 && acked == 1, 1);
    MPIX_Comm_failure_ack(world);
    MPIX_Comm_failure_get_acked(world, &failed);
    MPI_Group_translate_ranks(failed, 1, &(int){0}, all, &index);
    WANT(index, last);
    MPI_Send(&number, 1, MPI_INT, (rank + 1) % last, 1, world);
    WANT(MPI_Wait(&wild, &status), MPI_SUCCESS);
    WANT(got, (rank + last - 1) % last);
    flag = rank == 1 ? 6 : 7;
    MPIX_Comm_iagree(world, &flag, &request);
    WANT(MPI_Wait(&request, &status), MPI_SUCCESS);
    WANT(flag, 6);

    if (rank == 0) MPIX_Comm_revoke(world);
    WANT(MPI_Recv(&got, 1, MPI_INT, 0, 2, world, &status), MPIX_ERR_REVOKED);
    MPIX_Comm_is_revoked(world, &flag);
    WANT(flag, 1);
    WANT(MPIX_Comm_shrink(world, &living), MPI_SUCCESS);
    WANT(MPI_Allreduce(&number, &got, 1, MPI_INT, MPI_SUM, living), MPI_SUCCESS);
    WANT(got, last * (last - 1) / 2);
    MPI_Comm_free(&living);
}

// A lost rank is replaced, and the replacement is lost in its turn.
static void respawn(MPI_Comm world, char *program) {
    MPI_Comm living, children, whole, rest;
    MPIX_Comm_shrink(world, &living);
    WANT(MPI_Comm_spawn(program, (char *[]){"child", 0}, 1, MPI_INFO_NULL, 0, living, &children, MPI_ERRCODES_IGNORE), MPI_SUCCESS);
    WANT(MPI_Intercomm_merge(children, 0, &whole), MPI_SUCCESS);
    WANT(size_of(whole), size_of(world));
    MPIX_Comm_agree(whole, &(int){1});
    WANT(MPI_Barrier(whole), MPIX_ERR_PROC_FAILED);
    MPIX_Comm_shrink(whole, &rest);
    WANT(size_of(rest), size_of(living));
}

int main(int count, char **words) {
    MPI_Comm world = MPI_COMM_WORLD, parent;
    MPI_Win window;
    void *memory;
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(world, &rank);
    if (!strcmp(words[1], "child")) {
        MPI_Comm_get_parent(&parent);
        MPI_Intercomm_merge(parent, 1, &world);
        MPIX_Comm_agree(world, &(int){1});
        return 3;
    }
    if (!strcmp(words[1], "window")) MPI_Win_allocate(8, 1, MPI_INFO_NULL, world, &memory, &window);
    if (rank == size_of(world) - 1 || !strcmp(words[1], "all")) {
        if (!strcmp(words[1], "window")) MPI_Recv(0, 0, MPI_INT, 0, 0, world, MPI_STATUS_IGNORE);
        raise(SIGKILL);
    }
    if (!strcmp(words[1], "window")) MPI_Send(0, 0, MPI_INT, 1, 0, world), MPI_Win_fence(0, window), MPI_Win_fence(0, window);
    if (!strcmp(words[1], "fatal")) MPI_Barrier(world); // @call
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    if (!strcmp(words[1], "respawn")) respawn(world, words[0]);
    else calls(world, rank, size_of(world) - 1);
    return MPI_Finalize();
}
