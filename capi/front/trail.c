/* Gives each thread a lane of the trail, and under `weft run --profile` times its calls. */
#include "trail.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

/* For threads that have no lane yet, or have found none free. Nobody reads it. */
static struct weft_lane nowhere;

__thread struct weft_caller weft_caller = {.lane = &nowhere};

struct weft_tracing weft_tracing = {.names = weft_entry_names, .trail_bytes = sizeof(struct weft_trail), .trampoline = weft_decline};

static pthread_key_t lane_key;

void weft_drop_lane(void) { weft_caller.lane = &nowhere; }

static void free_lane(void *owner) {
    if (weft_caller.lane == &nowhere) return; /* in a forked child it is the parent's */
    weft_caller.lane->thread = 0;
    weft_drop_lane();
    __atomic_store_n((uintptr_t *)owner, 0, __ATOMIC_RELEASE);
}

void weft_start_trail(weft_core *core) {
    core(ENTRY_TRAIL, (uintptr_t *)&weft_tracing, WEFT_DECLINED, NULL);
    pthread_key_create(&lane_key, free_lane);
    if (weft_tracing.file) weft_signals_after_trail();
}

void weft_take_lane(uintptr_t call) {
    struct weft_trail *trail = weft_tracing.trail;
    for (int i = 0; i < WEFT_LANES; i++) {
        uintptr_t nobody = 0;
        if (i > 0) trail->several = 1;
        if (!__atomic_compare_exchange_n(&trail->owners[i], &nobody, (uintptr_t)__builtin_thread_pointer(), false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)) continue;
        trail->lanes[i] = (struct weft_lane){.thread = syscall(SYS_gettid)};
        weft_caller.lane = &trail->lanes[i];
        weft_note(call);
        pthread_setspecific(lane_key, &trail->owners[i]);
        return;
    }
}

/* As trail.Ticks. */
static uint64_t ticks(void) {
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#endif
}

int weft_timed(enum weft_entry entry, uintptr_t *words, uintptr_t call, weft_core *core, struct weft_notice *notice) {
    uintptr_t times[] = {call, weft_caller.lane->since = ticks(), 0};
    uint32_t token = WEFT_DECLINED;
    if (entry < WEFT_HOT_ENTRIES) {
        token = weft_tracing.trampoline(words, weft_link.twins[entry]);
    } else if ((int)entry == ENTRY_SHMEM && words[SHMEM_TWIN]) {
        token = words[SHMEM_TOKEN] = weft_tracing.trampoline((uintptr_t *)words[SHMEM_WORDS], words[SHMEM_TWIN]);
    }
    int result = token == WEFT_FINISHED ? 0 : core(entry, words, token, notice);
    times[2] = ticks();
    weft_caller.lane->since = 0;
    if (weft_tracing.trampoline(times, weft_tracing.account) != WEFT_FINISHED) core(ENTRY_ACCOUNT, times, WEFT_DECLINED, NULL);
    return result;
}
