/* The way into the core, and the ways out of the program. */
#include "front.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void weft_shmem_gate(uintptr_t *request);

static uint32_t decline(uintptr_t *words, uintptr_t twin) {
    (void)words, (void)twin;
    return DECLINED;
}

struct link shared = {.trampoline = decline, .me = -1, .count = -1};

static bool forked, failing;
static __thread __attribute__((tls_model("initial-exec"))) bool inside;

uintptr_t call(enum entry entry, uintptr_t *words, uint32_t token) {
    if (forked || inside) {
        dprintf(STDERR_FILENO, "weft: PE %d: %s: %s\n", shared.me, (const char *)words[0],
                forked ? "a forked child is not a PE" : "called from a signal handler that interrupted another call");
        _exit(1);
    }
    inside = true;
    weft_shmem_gate((uintptr_t[]){FINGERPRINT, entry, W(words), token});
    inside = false;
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

void start(const char *name, bool asked, int level) {
    if (shared.count < 0) {
        find_variables();
        on_exit(note_status, NULL);
    }
    call(ENTRY_init, (uintptr_t[]){W(name), W(&shared), asked, W(level)}, DECLINED);
}

void finish(const char *name) {
    if (shared.depth == 0 || forked) return;
    /* Once this PE is through, another may exit with a failure, which kills this one. */
    fflush(stdout);
    call(ENTRY_finalize, (uintptr_t[]){W(name)}, DECLINED);
}

void end_job(const char *name, int status) {
    fflush(NULL);
    if (!forked && !inside) call(ENTRY_exit, (uintptr_t[]){W(name), W(status)}, DECLINED);
    _exit(status);
}

/* This runs after the program's atexit handlers and destructors, which may still communicate.
 * A PE that fails does not wait for the others: the launcher ends them. */
__attribute__((destructor)) static void finish_at_exit(void) {
    while (shared.depth > 0 && !forked && !failing && !inside) finish("shmem_finalize at exit");
}

static void become_child(void) {
    adopt_copy();
    if (shared.count < 0) return;
    forked = true;
    shared.core = NULL;
    shared.trampoline = decline;
}

/* Coming before the program's own handlers, these run closest to the fork. */
__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(copy_variables, drop_copy, become_child); }
