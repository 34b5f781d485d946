/* Sees fatal signals first, to leave the launcher a snapshot. Then each goes where it would
 * have gone: to the program's handler, to the runtime's, or to its default action. */
#include "trail.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

/* A program that recovers from so many faults lives by them, and must not be slowed. */
enum { PATIENCE = 8 };

static struct watched {
    bool on;
    struct sigaction programs, runtimes;
    unsigned handled;
} watched[NSIG];

static void run_programs(struct watched *signal, siginfo_t *info, ucontext_t *context) {
    struct sigaction action = signal->programs;
    if (action.sa_flags & SA_RESETHAND) signal->programs.sa_handler = SIG_DFL;
    sigorset(&action.sa_mask, &action.sa_mask, &context->uc_sigmask);
    if (!(action.sa_flags & SA_NODEFER)) sigaddset(&action.sa_mask, signal - watched);
    pthread_sigmask(SIG_SETMASK, &action.sa_mask, NULL);
    if (action.sa_flags & SA_SIGINFO) action.sa_sigaction(signal - watched, info, context);
    else action.sa_handler(signal - watched);
}

/* A handler that gives up restores the default, perhaps through libc's own sigaction. */
static bool still_handled(int number) {
    struct sigaction current;
    return !weft_next_sigaction(number, NULL, &current) && current.sa_handler != SIG_DFL && watched[number].programs.sa_handler != SIG_DFL;
}

static void on_fault(int number, siginfo_t *info, void *context) {
    struct watched *signal = &watched[number];
    bool by_kernel = info->si_code > 0, fatal = signal->programs.sa_handler == SIG_DFL;
    bool runtimes = by_kernel && weft_in_go() && signal->runtimes.sa_handler != SIG_DFL;
    int saved = errno;
    if (signal->on && (fatal || runtimes || signal->handled++ < PATIENCE)) weft_save_fault(info, context, runtimes);
    errno = saved;

    if (runtimes) {
        signal->runtimes.sa_sigaction(number, info, context);
    } else if (fatal) {
        if (signal->on) weft_tracing.trail->fault.time = INT64_MAX; /* however long its core takes to write */
        /* An instruction faults again, so that a core file shows it as if nothing had come between. */
        weft_next_sigaction(number, &signal->programs, NULL);
        if (!by_kernel) raise(number);
    } else if (signal->programs.sa_handler != SIG_IGN) {
        run_programs(signal, info, context);
        if (signal->on && number != SIGABRT && still_handled(number)) weft_tracing.trail->fault.state = WEFT_NO_FAULT;
    }
}

static void arm(int number) {
    const struct sigaction *programs = &watched[number].programs;
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | (programs->sa_flags & SA_RESTART)};
    sigfillset(&action.sa_mask);
    weft_next_sigaction(number, programs->sa_handler == SIG_IGN ? programs : &action, NULL);
}

/* The program's action is given if the runtime's has replaced it. */
void weft_watch_fault(int number, const struct sigaction *programs) {
    struct watched *signal = &watched[number];
    weft_next_sigaction(number, NULL, programs ? &signal->runtimes : &signal->programs);
    if (programs) signal->programs = *programs;
    signal->on = true;
    arm(number);
}

/* Is sigaction for a signal that is watched, and otherwise returns false. */
bool weft_change_watched(int number, const struct sigaction *action, struct sigaction *old) {
    if ((unsigned)number >= NSIG || !watched[number].on) return false;
    struct sigaction before = watched[number].programs;
    if (action) {
        if (action->sa_sigaction != on_fault) watched[number].programs = *action;
        arm(number);
    }
    if (old) *old = before;
    return true;
}

/* A forked child shares the trail, and its faults are not the rank's. */
void weft_unwatch_faults(void) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction current;
        if (!watched[number].on) continue;
        watched[number].on = false;
        if (!weft_next_sigaction(number, NULL, &current) && current.sa_sigaction == on_fault) weft_next_sigaction(number, &watched[number].programs, NULL);
    }
}
