/* The full path of a call: into the core through cgo. */
#include "front.h"

#include <pthread.h>
#include <signal.h>

static bool forked;

static __thread __attribute__((tls_model("initial-exec"))) struct {
    weft_core *core; /* set once the runtime knows this thread */
    bool in_go;
} thread;

void weft_after_fork(void) {
    forked = true;
    weft_link.trampoline = weft_decline;
    weft_signals_after_fork();
}

int weft_call_back(weft_callback *function, const uintptr_t *words) {
    thread.in_go = false;
    int result = function(words[0], words[1], words[2], words[3], words[4], words[5]);
    thread.in_go = true;
    return result;
}

static void introduce_thread(void) {
    weft_core *core = weft_load();
    weft_give_signal_stack();
    /* The runtime unblocks some signals, SIGCHLD among them, on a thread's first visit. */
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    core(ENTRY_NEW_THREAD, NULL, WEFT_DECLINED, NULL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    thread.core = core;
}

int weft_call(enum weft_entry entry, uintptr_t *words, uint32_t token) {
    /* Only a signal handler can call while its thread is in Go. */
    if (forked || thread.in_go) return weft_answer_outside(entry, words, forked);
    if (entry == ENTRY_Abort && weft_on_signal_stack()) return weft_answer_outside(entry, words, false);

    struct weft_notice notice = {.fortran = weft_fortran_next};
    weft_fortran_next = NULL;
    unsigned traps = weft_mask_traps();
    thread.in_go = true;
    if (!thread.core) introduce_thread();
    int result = thread.core(entry, words, token, &notice);
    thread.in_go = false;
    weft_restore_traps(traps);
    if (entry == ENTRY_Init || entry == ENTRY_Init_thread) weft_drop_tables();

    /* With no Go frame left on the stack, the handler may throw or longjmp. */
    if (!notice.handler) return result;
    if (weft_link.dialect) return weft_link.dialect->postpone(&notice, result);
    notice.handler(&notice.comm, &notice.code);
    /* As in other libraries, a call that failed returns the code as its handler left it. */
    return result == MPI_SUCCESS ? result : notice.code;
}
