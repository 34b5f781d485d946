/* The full path of a call: into the core through cgo. */
#include "trail.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

static bool forked;

static __thread __attribute__((tls_model("initial-exec"))) struct {
    weft_core *core; /* set once the runtime knows this thread */
    bool in_go;
} thread;

void weft_after_fork(void) {
    forked = true;
    weft_drop_lane();
    weft_link.trampoline = weft_decline;
    __builtin_memcpy(weft_link.shortcuts, ((void *[])WEFT_GENERALS), sizeof weft_link.shortcuts);
    weft_signals_after_fork();
}

int weft_call_back(weft_callback *function, const uintptr_t *words) {
    uintptr_t outer_site = weft_caller.outer_site, call = weft_caller.lane->inside.call;
    uint32_t next = weft_caller.lane->next;
    bool in_go = thread.in_go; /* a twin is not */
    weft_caller.outer_site = 0;
    thread.in_go = false;
    int result = function(words[0], words[1], words[2], words[3], words[4], words[5]);
    thread.in_go = in_go;
    weft_caller.outer_site = outer_site;
    if (weft_caller.lane->next != next) weft_note(call); /* it is the current one again */
    return result;
}

/* A thread that has never called may be one of the runtime's, which are named so. */
bool weft_in_go(void) {
    char name[16] = "";
    return thread.core ? thread.in_go : !prctl(PR_GET_NAME, name) && !strcmp(name, "weft-runtime");
}

static void start_trail(void) { weft_start_trail(weft_load()); }

static void introduce_thread(uintptr_t call) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    weft_core *core = weft_load();
    weft_give_signal_stack();
    /* The runtime unblocks some signals, SIGCHLD among them, on a thread's first visit. */
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    pthread_once(&once, start_trail);
    weft_take_lane(call);
    core(ENTRY_NEW_THREAD, NULL, WEFT_DECLINED, NULL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    thread.core = core;
}

int weft_enter(enum weft_entry entry, uintptr_t *words, uint32_t token, uintptr_t call) {
    /* Only a signal handler can call while its thread is in Go. */
    if (forked || thread.in_go) return weft_answer_outside(entry, words, forked);
    if (entry == ENTRY_Abort && weft_on_signal_stack()) return weft_answer_outside(entry, words, false);

    struct weft_notice notice = {.fortran = weft_fortran_next};
    weft_fortran_next = NULL;
    unsigned traps = weft_mask_traps();
    thread.in_go = true;
    if (!thread.core) introduce_thread(call);
    /* Go runs on a stack of its own, so the launcher unwinds the thread's from here. */
    struct weft_lane *lane = weft_caller.lane;
    struct weft_anchor outer = lane->inside;
    lane->inside = (struct weft_anchor){call, (uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa(), *(uintptr_t *)__builtin_frame_address(0)};
    int result = weft_tracing.account ? weft_timed(entry, words, call, thread.core, &notice) : thread.core(entry, words, token, &notice);
    lane->inside = outer;
    thread.in_go = false;
    weft_restore_traps(traps);
    if (entry == ENTRY_Init || entry == ENTRY_Init_thread) weft_drop_tables();

    /* With no Go frame left on the stack, the handler may throw or longjmp. */
    if (!notice.handler) return result;
    if (weft_link.dialect) return weft_link.dialect->postpone(&notice, result);
    weft_caller.outer_site = 0;
    notice.handler(&notice.comm, &notice.code);
    /* As in other libraries, a call that failed returns the code as its handler left it. */
    return result == MPI_SUCCESS ? result : notice.code;
}

int weft_ask_core(enum weft_entry entry, uintptr_t handle, uintptr_t first, uintptr_t second, uintptr_t call) {
    return weft_enter(entry, (uintptr_t[]){handle, first, second}, WEFT_DECLINED, call);
}
