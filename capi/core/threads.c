/* Prepares the runtime's threads. A rank tells them from its program's by their name, which is
 * inspect.RuntimeThread. The linker sends the runtime's calls of pthread_create here. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

struct start {
    void *(*function)(void *);
    void *argument;
    int slack;
};

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

static bool crowded(void) {
    const char *ranks = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    return ranks && atol(ranks) > sysconf(_SC_NPROCESSORS_ONLN);
}

/* The runtime's second thread is its monitor, which wakes every 20 us while the runtime has
 * work, and each time takes a core from a rank. Timer slack makes that every millisecond, or
 * where ranks wait for a core anyway, every five. The other threads get the program's slack,
 * also when the monitor starts them. */
static int slack_of_next(void) {
    enum { MILLISECOND = 1000000 };
    static atomic_int started, usual;
    int number = ++started;
    if (number == 1) usual = prctl(PR_GET_TIMERSLACK);
    return number != 2 ? usual : crowded() ? 5 * MILLISECOND : MILLISECOND;
}

static void *named(void *memory) {
    struct start start = *(struct start *)memory;
    free(memory);
    prctl(PR_SET_NAME, "weft-runtime");
    prctl(PR_SET_TIMERSLACK, start.slack);
    return start.function(start.argument);
}

__attribute__((visibility("hidden"))) int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *), void *argument) {
    struct start *start = malloc(sizeof *start);
    if (!start) return EAGAIN;
    *start = (struct start){function, argument, slack_of_next()};
    int error = __real_pthread_create(thread, attributes, named, start);
    if (error) free(start);
    return error;
}
