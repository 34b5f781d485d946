/* A program is a list of cases. With no argument it prints their names; with one it
 * runs that case, and each rank prints "ok" if it gets to the end. */
#define _GNU_SOURCE
#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

static int rank, size, next, previous;

static void fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: rank %d: not true: %s\n", file, line, rank, condition);
    _exit(99);
}

static void start_mpi(int level) {
    int provided;
    MPI_Init_thread(NULL, NULL, level, &provided);
    CHECK(provided == level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
}

static struct {
    const char *name;
    void (*run)(void);
    bool bare;
} cases[64];
static int case_count;

#define REGISTER(function, is_bare)                                       \
    static void function(void);                                           \
    __attribute__((constructor)) static void register_##function(void) { \
        cases[case_count].name = #function;                               \
        cases[case_count].run = function;                                 \
        cases[case_count++].bare = is_bare;                               \
    }                                                                     \
    static void function(void)

/* A CASE runs between MPI_Init and MPI_Finalize. A BARE_CASE calls them itself. */
#define CASE(function) REGISTER(function, false)
#define BARE_CASE(function) REGISTER(function, true)

static char **arguments;

int main(int argc, char **argv) {
    arguments = argv;
    for (int i = 0; i < case_count; i++) {
        if (argc == 1) puts(cases[i].name);
        if (argc == 1 || strcmp(argv[1], cases[i].name)) continue;
        if (!cases[i].bare) start_mpi(MPI_THREAD_SINGLE);
        cases[i].run();
        if (!cases[i].bare) MPI_Finalize();
        puts("ok");
    }
    return 0;
}
