/* Names the runtime's threads, so that a rank can tell them from its program's. The name is
 * inspect.RuntimeThread. The linker sends the runtime's calls of pthread_create here. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>

struct start {
    void *(*function)(void *);
    void *argument;
};

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

static void *named(void *memory) {
    struct start start = *(struct start *)memory;
    free(memory);
    prctl(PR_SET_NAME, "weft-runtime");
    return start.function(start.argument);
}

__attribute__((visibility("hidden"))) int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *), void *argument) {
    struct start *start = malloc(sizeof *start);
    if (!start) return EAGAIN;
    *start = (struct start){function, argument};
    int error = __real_pthread_create(thread, attributes, named, start);
    if (error) free(start);
    return error;
}
