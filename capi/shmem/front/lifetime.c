/* The way into the core, and the ways out of the program. */
#include "front.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <unistd.h>

void weft_shmem_gate(uintptr_t *request);

static uint32_t decline(uintptr_t *words, uintptr_t twin) {
    (void)words, (void)twin;
    return DECLINED;
}

/* For a process that is about to end. A thread that waits for input holds the lock of stdin. */
static void flush_streams(void) {
    __fsetlocking(stdin, FSETLOCKING_BYCALLER);
    fflush(NULL);
}

struct link shared = {.trampoline = decline, .flush = flush_streams, .me = -1, .count = -1, .names = routine_names};

static bool forked, failing;
static _Atomic bool adjourned; /* a thread has called shmem_global_exit */
static int last_status;
static __thread __attribute__((tls_model("initial-exec"))) bool inside, adjourning;

static void enter(enum entry entry, uintptr_t *words, uint32_t token) {
    inside = true;
    const struct weft_lane *lane = weft_caller.lane;
    uintptr_t twin = shared.depth > 0 && !adjourned ? shared.twins[entry] : 0; /* for a call that is timed */
    weft_shmem_gate((uintptr_t[]){FINGERPRINT, entry, W(words), token, twin, lane->calls[(lane->next - 1) % WEFT_LANE_LENGTH]});
    inside = false;
}

/* Ends the job after shmem_global_exit, or waits for the thread that will. */
static _Noreturn void conclude(void) {
    while (!adjourning) pause();
    flush_streams();
    enter(ENTRY_exit, (uintptr_t[]){W("shmem_global_exit"), W(last_status)}, DECLINED);
    _exit(last_status);
}

/* Exit handlers tidy up with these, which the end of the job makes needless. */
static bool tidies(enum entry entry) {
    return entry == ENTRY_finalize || entry == ENTRY_free || entry == ENTRY_team_destroy || entry == ENTRY_ctx_destroy ||
           entry == ENTRY_barrier || entry == ENTRY_sync || entry == ENTRY_quiet || entry == ENTRY_fence;
}

uintptr_t call(enum entry entry, uintptr_t *words, uint32_t token) {
    if (forked || inside) {
        dprintf(STDERR_FILENO, "weft: PE %d: %s: %s\n", shared.me, (const char *)words[0],
                forked ? "a forked child is not a PE" : "called from a signal handler that interrupted another call");
        _exit(1);
    }
    if (adjourning && tidies(entry)) return 0;
    if (adjourned) conclude();
    enter(entry, words, token);
    return words[0];
}

uintptr_t attempt(enum entry entry, uintptr_t *words) {
    uint32_t token = shared.trampoline(words, shared.twins[entry]);
    return __builtin_expect(token == FINISHED, 1) ? words[0] : call(entry, words, token);
}

static void note_status(int status, void *unused) {
    (void)unused;
    failing = status != 0;
}

void start(const char *name, int level) {
    if (shared.count < 0) {
        find_variables();
        on_exit(note_status, NULL);
    }
    call(ENTRY_init, (uintptr_t[]){W(name), W(&shared), W(level)}, DECLINED);
}

void finish(const char *name) {
    if (shared.depth == 0 || forked) return;
    /* Once this PE is through, another may exit with a failure, which kills this one. */
    fflush(stdout);
    call(ENTRY_finalize, (uintptr_t[]){W(name)}, DECLINED);
}

void end_job(const char *name, int status) {
    if (forked || inside) {
        flush_streams();
        _exit(status);
    }
    if (atomic_exchange(&adjourned, true)) conclude();
    adjourning = true;
    last_status = status;
    shared.trampoline = decline;
    enter(ENTRY_adjourn, (uintptr_t[]){W(name), W(status)}, DECLINED);
    exit(status);
}

static void after_exit_handlers(int status, void *unused) {
    (void)status, (void)unused;
    if (adjourned && !forked) conclude();
}

/* This runs after the program's atexit handlers and destructors, which may still communicate.
 * A PE that fails does not wait for the others: the launcher ends them. */
__attribute__((destructor)) static void finish_at_exit(void) {
    while (shared.depth > 0 && !forked && !failing && !inside && !adjourned) {
        NOTE(ROUTINE_shmem_finalize);
        finish("shmem_finalize at exit");
    }
}

static void become_child(void) {
    adopt_copy();
    if (shared.count < 0) return;
    forked = true;
    shared.core = NULL;
    shared.trampoline = decline;
}

/* Coming before the program's own handlers, these run closest to a fork and last at exit. */
__attribute__((constructor)) static void watch_process(void) {
    pthread_atfork(copy_variables, drop_copy, become_child);
    on_exit(after_exit_handlers, NULL);
}
