/* Spawning, ports and names. Children run the case "child", whose arguments say what to do. */
#include "check.h"

#include <limits.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#define CHILD(...) ((char *[]){"child", __VA_ARGS__, NULL})

static int attribute(int key) {
    int *value, found;
    MPI_Comm_get_attr(WORLD, key, &value, &found);
    CHECK(found);
    return *value;
}

static int remote_size(MPI_Comm comm) {
    int n;
    MPI_Comm_remote_size(comm, &n);
    return n;
}

static MPI_Info info_of(const char *key, const char *value) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

static bool failed_with(int code, int class, const char *phrase) {
    char text[MPI_MAX_ERROR_STRING];
    int length, actual;
    MPI_Error_class(code, &actual);
    MPI_Error_string(code, text, &length);
    if (actual != class || !strstr(text, phrase)) fprintf(stderr, "the error is: %s\n", text);
    return actual == class && strstr(text, phrase);
}

/* Each side learns the sum of the other's ranks, and the first ranks swap a large message. */
static void converse(MPI_Comm other) {
    enum { large = 300000 };
    static int out[large], in[large];
    int sum, n = remote_size(other);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, other);
    CHECK(sum == n * (n - 1) / 2);
    if (rank) return;
    for (int i = 0; i < large; i++) out[i] = i + size, in[i] = 0;
    MPI_Sendrecv(out, large, MPI_INT, 0, 0, in, large, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
    for (int i = 0; i < large; i++) CHECK(in[i] == i + n);
}

static void part(MPI_Comm *other) {
    converse(*other);
    MPI_Comm_disconnect(other);
    CHECK(*other == MPI_COMM_NULL);
}

struct report {
    char text[PATH_MAX + 200];
};

static void hear(MPI_Comm children, int child, const char *want) {
    struct report got;
    if (rank) return;
    MPI_Recv(&got, sizeof got, MPI_CHAR, child, 1, children, MPI_STATUS_IGNORE);
    if (!strstr(got.text, want)) fprintf(stderr, "child %d says: %s\n", child, got.text);
    CHECK(strstr(got.text, want));
}

BARE_CASE(child) {
    MPI_Comm parent, again;
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm_get_parent(&parent);
    if (parent == MPI_COMM_NULL) {
        MPI_Finalize();
        return;
    }
    const char *task = arguments[2];
    char name[MPI_MAX_OBJECT_NAME], directory[PATH_MAX];
    int length;
    MPI_Comm_get_name(parent, name, &length);
    CHECK(!strcmp(name, "MPI_COMM_PARENT"));
    if (!strcmp(task, "report")) {
        struct report report;
        MPI_Errhandler handler;
        sigset_t blocked;
        MPI_Comm_get_errhandler(parent, &handler);
        sigprocmask(SIG_BLOCK, NULL, &blocked);
        snprintf(report.text, sizeof report.text, "app %d, universe %d, argument [%s], variable [%s], in %s, errors %s, TERM %s", attribute(MPI_APPNUM),
                 attribute(MPI_UNIVERSE_SIZE), arguments[3] ? arguments[3] : "", getenv("GIVEN") ? getenv("GIVEN") : "", getcwd(directory, sizeof directory),
                 handler == MPI_ERRORS_RETURN ? "return" : "are fatal", sigismember(&blocked, SIGTERM) ? "blocked" : "open");
        MPI_Send(&report, sizeof report, MPI_CHAR, 0, 1, parent);
    } else if (!strcmp(task, "spawn")) {
        MPI_Comm_spawn(arguments[0], CHILD("nothing"), 1, MPI_INFO_NULL, 0, WORLD, &again, MPI_ERRCODES_IGNORE);
        part(&again);
    } else if (!strcmp(task, "abort")) {
        MPI_Barrier(parent);
        MPI_Abort(WORLD, 9);
    }
    part(&parent);
    MPI_Comm_get_parent(&again);
    CHECK(again == MPI_COMM_NULL);
    if (!strcmp(task, "outlast")) usleep(300000), puts("the child is done");
    MPI_Finalize();
    exit(0);
}

CASE(spawn_from_the_last_rank) {
    MPI_Comm children;
    int codes[3] = {-1, -1, -1}, root = size - 1;
    if (rank == root) MPI_Comm_spawn(arguments[0], CHILD("report", "a 'b'\n\xff"), 3, MPI_INFO_NULL, root, WORLD, &children, codes);
    else MPI_Comm_spawn(NULL, NULL, -1, (MPI_Info)12345, root, WORLD, &children, codes);
    CHECK(remote_size(children) == 3 && !codes[0] && !codes[1] && !codes[2]);
    for (int i = 0; i < 3; i++) hear(children, i, "argument [a 'b'\n\xff], variable [], in /");
    part(&children);
}

CASE(spawn_several_programs) {
    char *path = realpath(arguments[0], NULL), *base = strrchr(path, '/');
    *base++ = 0;
    MPI_Info infos[] = {info_of("wdir", "/usr"), info_of("path", path), MPI_INFO_NULL, info_of("appnum", "7")};
    MPI_Info_set(infos[0], "env", "OTHER=1\nGIVEN=x y");
    MPI_Info_set(infos[1], "mpi_initial_errhandler", "mpi_errors_return");
    MPI_Info_set(infos[1], "no_such_key", "is ignored");
    MPI_Comm children;
    MPI_Comm_spawn_multiple(4, (char *[]){arguments[0], base, "absent", arguments[0]}, (char **[]){CHILD("report"), CHILD("report"), NULL, CHILD("report")},
                            (int[]){1, 2, 0, 1}, infos, 0, WORLD, &children, MPI_ERRCODES_IGNORE);
    hear(children, 0, "variable [x y], in /usr, errors are fatal, TERM open");
    hear(children, 1, "errors return");
    hear(children, 2, "app 1,");
    hear(children, 3, "app 7,");
    part(&children);
}

CASE(spawn_what_fits) {
    struct utsname system;
    uname(&system);
    char file[] = "/tmp/weft-spawn-XXXXXX", universe[40];
    if (!rank) dprintf(mkstemp(file), "\xef\xbb\xbf# keys\r\nSoft = 1:99:2\r\nwdir=/\r\nhost = localhost\r\n");
    MPI_Info info = info_of("file", file);
    MPI_Info_set(info, "arch", system.machine);
    MPI_Comm children;
    int codes[4], room = attribute(MPI_UNIVERSE_SIZE) - size, want = room >= 3 ? 3 : 1;
    MPI_Comm_spawn(arguments[0], CHILD("report"), 4, info, 0, WORLD, &children, codes);
    if (!rank) unlink(file);
    CHECK(remote_size(children) == want && codes[want - 1] == MPI_SUCCESS && codes[want] == MPI_ERR_SPAWN && codes[3] == MPI_ERR_SPAWN);
    snprintf(universe, sizeof universe, "universe %d,", attribute(MPI_UNIVERSE_SIZE));
    for (int i = 0; i < want; i++) hear(children, i, i ? "in /," : universe);
    part(&children);
}

CASE(grandchildren) {
    MPI_Comm children;
    MPI_Comm_spawn(arguments[0], CHILD("spawn"), 2, MPI_INFO_NULL, 0, WORLD, &children, MPI_ERRCODES_IGNORE);
    part(&children);
}

CASE(failed_spawns_leave_the_job_well) {
    MPI_Comm children;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    struct {
        char *command, *key, *value, *phrase;
    } spawns[] = {
        {"./absent", "x", "x", "no such program"},
        {"true", "x", "x", "exited without calling MPI_Init"},
        {"false", "x", "x", "exited with status 1"},
        {arguments[0], "wdir", "/absent", "cannot run in /absent"},
        {arguments[0], "host", "elsewhere.invalid", "not one of this job's hosts"},
        {arguments[0], "arch", "pdp11", "no host has the architecture"},
        {arguments[0], "soft", "5:9", "allows no number"},
        {arguments[0], "file", "/absent", "info key file"},
    };
    for (int i = 0; i < LENGTH(spawns); i++) {
        int codes[2] = {0, 0};
        int code = MPI_Comm_spawn(spawns[i].command, CHILD("nothing"), 2, info_of(spawns[i].key, spawns[i].value), 0, WORLD, &children, codes);
        CHECK(failed_with(code, MPI_ERR_SPAWN, spawns[i].phrase) && codes[0] == MPI_ERR_SPAWN && codes[1] == MPI_ERR_SPAWN);
    }
    /* The good half of a bad spawn is ended too, or the job would wait for it. */
    CHECK(failed_with(MPI_Comm_spawn_multiple(2, (char *[]){arguments[0], "sh"}, (char **[]){CHILD("nothing"), (char *[]){"-c", "sleep 0.1", NULL}}, (int[]){1, 1},
                                              (MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL}, 0, WORLD, &children, MPI_ERRCODES_IGNORE),
                      MPI_ERR_SPAWN, "rank 1 of spawned job"));
    CHECK(failed_with(MPI_Comm_spawn(NULL, NULL, 1, MPI_INFO_NULL, 0, WORLD, &children, NULL), MPI_ERR_ARG, "command is NULL"));
    CHECK(failed_with(MPI_Comm_spawn("true", NULL, -1, MPI_INFO_NULL, 0, WORLD, &children, NULL), MPI_ERR_ARG, "-1 processes"));
    CHECK(failed_with(MPI_Comm_spawn("true", NULL, 1, MPI_INFO_NULL, size, WORLD, &children, NULL), MPI_ERR_ROOT, "root"));
    CHECK(MPI_Comm_spawn(arguments[0], CHILD("nothing"), 1, MPI_INFO_NULL, 0, WORLD, &children, NULL) == MPI_SUCCESS);
    part(&children);
}

CASE(names) {
    char service[40], port[MPI_MAX_PORT_NAME], found[MPI_MAX_PORT_NAME];
    int job = getpid();
    MPI_Bcast(&job, 1, MPI_INT, 0, WORLD);
    snprintf(service, sizeof service, "weft test %d", job);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK(failed_with(MPI_Lookup_name(service, MPI_INFO_NULL, found), MPI_ERR_NAME, service));
    if (!rank) MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, WORLD);
    MPI_Barrier(WORLD);
    if (!rank) CHECK(!MPI_Publish_name(service, MPI_INFO_NULL, port));
    MPI_Barrier(WORLD);
    CHECK(!MPI_Lookup_name(service, MPI_INFO_NULL, found) && !strcmp(found, port));
    CHECK(failed_with(MPI_Publish_name(service, MPI_INFO_NULL, port), MPI_ERR_SERVICE, "published already"));
    CHECK(failed_with(MPI_Unpublish_name(service, MPI_INFO_NULL, "another"), MPI_ERR_SERVICE, "has not published"));
    MPI_Barrier(WORLD);
    if (!rank) CHECK(!MPI_Unpublish_name(service, MPI_INFO_NULL, port) && !MPI_Close_port(port));
    MPI_Barrier(WORLD);
    CHECK(failed_with(MPI_Lookup_name(service, MPI_INFO_NULL, found), MPI_ERR_NAME, service));
}

CASE(bad_ports) {
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm other = WORLD;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Open_port(MPI_INFO_NULL, port);
    CHECK(failed_with(MPI_Comm_connect(port, info_of("timeout", "0.05"), 0, WORLD, &other), MPI_ERR_PORT, "has not come"));
    CHECK(failed_with(MPI_Comm_accept(port, info_of("timeout", "0.05"), 0, WORLD, &other), MPI_ERR_PORT, "has not come"));
    CHECK(failed_with(MPI_Comm_accept(port, info_of("timeout", "soon"), 0, WORLD, &other), rank ? MPI_ERR_PORT : MPI_ERR_INFO_VALUE, ""));
    CHECK(failed_with(MPI_Comm_connect(NULL, MPI_INFO_NULL, 0, WORLD, &other), rank ? MPI_ERR_PORT : MPI_ERR_ARG, ""));
    CHECK(!MPI_Close_port(port) && failed_with(MPI_Close_port(port), MPI_ERR_PORT, "no port"));
    CHECK(failed_with(MPI_Comm_join(0x7fff, &other), MPI_ERR_ARG, "no stream socket"));
    other = WORLD;
    CHECK(failed_with(MPI_Comm_disconnect(&other), MPI_ERR_COMM, ""));
}

/* The rest need a partner, whom the test names in a further argument. Alone they do nothing. */

CASE(serve) {
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm client;
    if (!arguments[2]) return;
    if (!rank) MPI_Open_port(MPI_INFO_NULL, port), MPI_Publish_name(arguments[2], MPI_INFO_NULL, port);
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &client);
    part(&client);
}

CASE(call) {
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm server;
    if (!arguments[2]) return;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    while (!rank && MPI_Lookup_name(arguments[2], MPI_INFO_NULL, port)) usleep(10000);
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, WORLD, &server);
    part(&server);
}

CASE(spawn_a_child_to) {
    MPI_Comm children;
    if (!arguments[2]) return;
    MPI_Comm_spawn(arguments[0], CHILD(arguments[2]), 1, MPI_INFO_NULL, 0, WORLD, &children, MPI_ERRCODES_IGNORE);
    if (!strcmp(arguments[2], "abort")) MPI_Barrier(children), sleep(60);
    if (!strcmp(arguments[2], "mourn")) raise(SIGKILL);
    part(&children);
}

BARE_CASE(join_a_stranger) {
    int pair[2], status;
    char byte;
    MPI_Comm other;
    if (!arguments[2]) {
        start_mpi(MPI_THREAD_SINGLE), MPI_Finalize();
        return;
    }
    CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
    pid_t forked = fork();
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm_join(pair[!forked], &other);
    CHECK(write(pair[!forked], "x", 1) == 1 && read(pair[!forked], &byte, 1) == 1 && byte == 'x');
    part(&other);
    MPI_Finalize();
    if (forked) CHECK(waitpid(forked, &status, 0) == forked && !status);
}
