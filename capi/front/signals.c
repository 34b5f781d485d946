/* Keeps a program's signal handlers working beside the Go runtime.
 *
 * A handler without SA_ONSTACK would run on the stack of whatever goroutine it
 * interrupts, and overflow it. The runtime adds the flag to the handlers that it
 * finds when it starts; the functions here add it to later ones. */
#include "trail.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

/* Less than a huge page, so that touching it costs one small page. */
enum { STACK_SIZE = 1 << 20, GUARD_SIZE = 64 << 10 };

/* The signals for which the runtime installs handlers. */
static const int taken[] = {SIGSEGV, SIGBUS, SIGFPE, SIGPIPE, SIGURG};
enum { TAKEN = sizeof taken / sizeof *taken };

static struct sigaction programs[TAKEN], runtimes[TAKEN];
static bool runtime_loaded;
static pthread_key_t stack_key;

int weft_next_sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    static __typeof__(sigaction) *next;
    if (!next) next = (__typeof__(next))dlsym(RTLD_NEXT, "sigaction");
    if (!next) next = (__typeof__(next))dlsym(RTLD_DEFAULT, "__sigaction"); /* libc came before this library */
    return next(number, action, old);
}

WEFT_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    if (weft_change_watched(number, action, old)) return 0;
    if (!action || !runtime_loaded) return weft_next_sigaction(number, action, old);
    struct sigaction changed = *action;
    changed.sa_flags |= SA_ONSTACK;
    return weft_next_sigaction(number, &changed, old);
}

static sighandler_t install(int number, sighandler_t handler, int flags) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old;
    return sigaction(number, &action, &old) ? SIG_ERR : old.sa_handler;
}

WEFT_EXPORT sighandler_t signal(int number, sighandler_t handler) { return install(number, handler, SA_RESTART); }

/* What signal becomes in a program compiled as strict ISO C. */
WEFT_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) { return install(number, handler, SA_RESETHAND | SA_NODEFER); }

static void free_signal_stack(void *memory) {
    stack_t current;
    if (sigaltstack(NULL, &current)) return;
    if (current.ss_sp == (char *)memory + GUARD_SIZE && sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL)) return;
    munmap(memory, GUARD_SIZE + STACK_SIZE);
}

/* Otherwise the runtime would give the thread its own, of 32 KiB and with no guard. */
void weft_give_signal_stack(void) {
    stack_t current;
    if (sigaltstack(NULL, &current) || !(current.ss_flags & SS_DISABLE)) return;
    char *memory = mmap(NULL, GUARD_SIZE + STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED) return;
    mprotect(memory, GUARD_SIZE, PROT_NONE);
    sigaltstack(&(stack_t){.ss_sp = memory + GUARD_SIZE, .ss_size = STACK_SIZE}, NULL);
    pthread_setspecific(stack_key, memory);
}

bool weft_on_signal_stack(void) {
    stack_t current;
    return !sigaltstack(NULL, &current) && current.ss_flags & SS_ONSTACK;
}

void weft_signals_before_runtime(void) {
    pthread_key_create(&stack_key, free_signal_stack);
    for (int i = 0; i < TAKEN; i++) sigaction(taken[i], NULL, &programs[i]);
    runtime_loaded = true;
}

/* The core is built not to preempt with SIGURG, and a broken pipe is the program's
 * affair, so it keeps those two. */
void weft_signals_after_runtime(void) {
    for (int i = 0; i < TAKEN; i++) {
        sigaction(taken[i], NULL, &runtimes[i]);
        if (taken[i] == SIGURG || taken[i] == SIGPIPE) sigaction(taken[i], &programs[i], NULL);
    }
}

void weft_signals_after_trail(void) {
    for (int i = 0; i < TAKEN; i++)
        if (taken[i] != SIGURG && taken[i] != SIGPIPE) weft_watch_fault(taken[i], &programs[i]);
    weft_watch_fault(SIGILL, NULL);
    weft_watch_fault(SIGABRT, NULL);
}

void weft_signals_after_fork(void) {
    weft_unwatch_faults();
    for (int i = 0; i < TAKEN; i++) {
        struct sigaction current;
        if (!sigaction(taken[i], NULL, &current) && current.sa_handler == runtimes[i].sa_handler) sigaction(taken[i], &programs[i], NULL);
    }
}
