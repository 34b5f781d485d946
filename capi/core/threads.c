/* Names the runtime's threads, so that a rank can tell them from its program's. The name is
 * inspect.RuntimeThread. The linker sends the runtime's calls of pthread_create here. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>

struct start {
    void *(*function)(void *);
    void *argument;
    int slack;
};

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

/* The runtime's second thread is its monitor, which wakes every 20 us while the runtime has
 * work, and each time takes a core from a rank. Timer slack makes that every millisecond.
 * The others get the program's slack, also when the monitor starts them. */
static int slack_of_next(void) {
    static atomic_int started, usual;
    int number = ++started;
    if (number == 1) usual = prctl(PR_GET_TIMERSLACK);
    return number == 2 ? 1000000 : usual;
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
