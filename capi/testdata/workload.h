/* Work for the tests of the runtime and of the trampoline. */

/* Makes some megabytes of garbage, which is enough for a collection. */
static inline void collect_garbage(void) {
    static int lengths[5000], at[5000];
    for (int i = 0; i < 60; i++) {
        MPI_Datatype t;
        MPI_Type_indexed(LENGTH(at), lengths, at, MPI_INT, &t);
        MPI_Type_set_name(t, "garbage"); /* or its memory would serve for the next */
        MPI_Type_free(&t);
    }
}

/* Makes the common hot calls on a communicator of the whole job, and checks them. */
static inline void exchange(MPI_Comm comm, int tag, long value) {
    long out = value + rank, in[3] = {0};
    int count, flag = 0;
    MPI_Request r[2];
    MPI_Status status;
    MPI_Irecv(&in[0], 1, MPI_LONG, previous, tag, comm, &r[0]);
    MPI_Isend(&out, 1, MPI_LONG, next, tag, comm, &r[1]);
    MPI_Test(&r[1], &flag, MPI_STATUS_IGNORE);
    MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
    MPI_Send(&out, 1, MPI_LONG, next, tag, comm);
    MPI_Recv(&in[1], 1, MPI_LONG, previous, tag, comm, &status);
    MPI_Get_count(&status, MPI_LONG, &count);
    MPI_Sendrecv(&out, 1, MPI_LONG, next, tag, &in[2], 1, MPI_LONG, previous, tag, comm, MPI_STATUS_IGNORE);
    for (int i = 0; i < 3; i++) CHECK(in[i] == value + previous && count == 1);
    MPI_Allreduce(&out, in, 1, MPI_LONG, MPI_MAX, comm);
    CHECK(in[0] == value + size - 1);
}

static volatile long handled, handler_depth = 16 << 10;

static inline void deep_handler(int number) {
    volatile char space[handler_depth];
    for (size_t i = 0; i < sizeof space; i += 256) space[i] = number;
    handled += space[0] == number;
}
