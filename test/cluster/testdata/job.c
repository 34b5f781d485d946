/* An MPI job for the tests of launchers. Its first argument says what it does. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int rank, size;
static char host[MPI_MAX_PROCESSOR_NAME];

/* Every pair of ranks swaps a number. */
static void check(MPI_Comm comm) {
    int self, inter, peers;
    MPI_Comm_rank(comm, &self);
    MPI_Comm_test_inter(comm, &inter);
    (inter ? MPI_Comm_remote_size : MPI_Comm_size)(comm, &peers);
    int out[peers], in[peers];
    for (int i = 0; i < peers; i++) out[i] = 1000 * self + i;
    MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, comm);
    for (int i = 0; i < peers; i++)
        if (in[i] != 1000 * i + self) MPI_Abort(comm, 99);
}

static void sessions(void) {
    for (int turn = 0; turn < 2; turn++) {
        MPI_Session session;
        MPI_Group group;
        MPI_Comm comm;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group_from_session_pset(session, turn ? "mpi://WORLD" : "mpi://SELF", &group);
        MPI_Comm_create_from_group(group, "job", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
        check(comm);
        MPI_Comm_size(comm, &size);
        MPI_Comm_disconnect(&comm);
        MPI_Session_finalize(&session);
    }
    printf("one of %d\n", size);
}

int main(int argc, char **argv) {
    const char *task = argv[1];
    if (!strcmp(task, "sessions")) return sessions(), 0;
    int length, neighbours;
    MPI_Comm other, shared;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Get_processor_name(host, &length);
    check(MPI_COMM_WORLD);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &shared);
    MPI_Comm_size(shared, &neighbours);
    MPI_Comm_get_parent(&other);
    char port[MPI_MAX_PORT_NAME];

    if (!strcmp(task, "where")) {
        printf("%s%d/%d %s %d\n", other == MPI_COMM_NULL ? "" : "child ", rank, size, host, neighbours);
    } else if (!strcmp(task, "wait")) {
        /* Rank 0 computes for so many seconds, while the rest wait for it. */
        printf("%d\n", getpid());
        fflush(stdout);
        for (time_t end = time(NULL) + atoi(argv[2]); !rank && time(NULL) < end;) usleep(1000);
        MPI_Barrier(MPI_COMM_WORLD);
    } else if (!strcmp(task, "survive")) {
        /* Ranks talk until only so many are left. */
        MPI_Comm living = MPI_COMM_WORLD;
        printf("%d\n", getpid());
        fflush(stdout);
        for (MPI_Comm_set_errhandler(living, MPI_ERRORS_RETURN); size > atoi(argv[2]); MPI_Comm_size(living, &size)) {
            while (MPI_Barrier(living) == MPI_SUCCESS) usleep(1000);
            MPIX_Comm_shrink(living, &living);
        }
        check(living);
    } else if (!strcmp(task, "spawn")) {
        MPI_Info info;
        MPI_Info_create(&info);
        if (argc > 3) MPI_Info_set(info, "host", argv[3]);
        MPI_Comm_spawn(argv[0], (char *[]){argc > 4 ? argv[4] : "where", "2", NULL}, atoi(argv[2]), info, size - 1, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
    } else if (!strcmp(task, "serve")) {
        if (!rank) MPI_Open_port(MPI_INFO_NULL, port), MPI_Publish_name("job", MPI_INFO_NULL, port);
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other);
    } else if (!strcmp(task, "call")) {
        MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
        while (!rank && MPI_Lookup_name("job", MPI_INFO_NULL, port)) usleep(10000);
        MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other);
        printf("called from %s\n", host);
    } else if (!strcmp(task, "abort")) {
        if (rank == size - 1) MPI_Abort(MPI_COMM_WORLD, 7);
        sleep(60);
    }
    if (other != MPI_COMM_NULL) check(other), MPI_Comm_disconnect(&other);
    return MPI_Finalize();
}
