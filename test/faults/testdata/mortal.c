// Every kind of traffic, with each result checked, for a rank to be killed in the middle of.
// The exact sum at the end is the same for however many ranks are left.
//
// run: -n 3 {} 20
// > sum 0x1.f38p+9
// only
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST = 1 << 17, VALUES = 999 };

static long *out, *in;

static void check(int code, long value, long wanted) {
    if (code != MPI_SUCCESS || value == wanted) return;
    printf("wrong result: %ld and not %ld\n", value, wanted);
    MPI_Abort(MPI_COMM_WORLD, 2);
}

static int work(MPI_Comm comm, int round) {
    int rank, size, code, count = MOST >> round % 6 * 3;
    MPI_Request requests[2];
    MPI_Comm half;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    out[0] = out[count - 1] = round + rank;
    switch (round % 7) {
    case 0:
        code = MPI_Sendrecv(out, count, MPI_LONG, next, 0, in, count, MPI_LONG, previous, 0, comm, MPI_STATUS_IGNORE);
        return check(code, in[count - 1], round + previous), code;
    case 1:
        MPI_Irecv(in, count, MPI_LONG, MPI_ANY_SOURCE, 1, comm, &requests[0]);
        MPI_Issend(out, count, MPI_LONG, next, 1, comm, &requests[1]);
        if ((code = MPI_Wait(&requests[0], MPI_STATUS_IGNORE))) MPIX_Comm_revoke(comm);
        code |= MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        return check(code, in[count - 1], round + previous), code;
    case 2:
        code = MPI_Allreduce(out, in, count, MPI_LONG, MPI_MAX, comm);
        return check(code, in[count - 1], round + size - 1), code;
    case 3:
        code = MPI_Bcast(out, count, MPI_LONG, round % size, comm);
        return check(code, out[count - 1], round + round % size), code;
    case 4:
        MPI_Iallgather(out, count / size + 1, MPI_LONG, in, count / size + 1, MPI_LONG, comm, requests);
        code = MPI_Wait(requests, MPI_STATUS_IGNORE);
        return check(code, in[(count / size + 1) * (size - 1)], round + size - 1), code;
    case 5:
        code = MPI_Alltoall(out, count / size + 1, MPI_LONG, in, count / size + 1, MPI_LONG, comm);
        return check(code || rank, in[(count / size + 1) * (size - 1)], round + size - 1), code;
    default:
        if ((code = MPI_Comm_dup(comm, &half))) return code;
        code = MPI_Barrier(half);
        MPI_Comm_free(&half);
        return code;
    }
}

static int print_sum(MPI_Comm comm) {
    double values[3 * VALUES], sum;
    int rank, size, count = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    for (int i = rank; i < 3 * VALUES; i += size) values[count++] = i < VALUES ? 1e300 / (i + 1) : i < 2 * VALUES ? 1 : -1e300 / (i - 2 * VALUES + 1);
    int code = MPIX_Exact_sum(values, count, MPI_DOUBLE, &sum, comm);
    if (!code && rank == 0) printf("sum %a\n", sum);
    return code;
}

int main(int count, char **words) {
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Init(&count, &words);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Alloc_mem(sizeof *out * (MOST + 1024), MPI_INFO_NULL, &out);
    in = malloc(sizeof *in * (MOST + 1024));
    for (int round = 0, rounds = atoi(words[1]); round <= rounds;) {
        int done = (round < rounds ? work(comm, round) : print_sum(comm)) == MPI_SUCCESS;
        if (!done) MPIX_Comm_revoke(comm);
        if (MPIX_Comm_agree(comm, &done) == MPI_SUCCESS && done) round++;
        else MPIX_Comm_shrink(comm, &comm);
    }
    free(in);
    MPI_Free_mem(out);
    return MPI_Finalize();
}
