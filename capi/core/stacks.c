/* At every call from a coroutine's stack, the runtime asks anew where the thread's own is. For the
 * main thread glibc then reads /proc/self/maps, so the linker sends the question here. */
#define _GNU_SOURCE
#include <pthread.h>

int __real_pthread_getattr_np(pthread_t, pthread_attr_t *);

/* The runtime reads only the stack. */
__attribute__((visibility("hidden"))) int __wrap_pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes) {
    static __thread void *bottom;
    static __thread size_t size;
    if (!pthread_equal(thread, pthread_self())) return __real_pthread_getattr_np(thread, attributes);
    if (size && !pthread_attr_init(attributes) && !pthread_attr_setstack(attributes, bottom, size)) return 0;
    int error = __real_pthread_getattr_np(thread, attributes);
    if (!error) pthread_attr_getstack(attributes, &bottom, &size);
    return error;
}
