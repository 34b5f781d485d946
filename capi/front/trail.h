/* The front's view of the rank's trail, whose layout package trail gives. */
#ifndef WEFT_TRAIL_H
#define WEFT_TRAIL_H

#include "front.h"

#include <signal.h>

#pragma GCC visibility push(hidden)

enum { WEFT_LANES = 64, WEFT_MAPS_AT = 256 << 10, WEFT_STACK_AT = 4 << 20, WEFT_INNER_STACK = 1 << 20, WEFT_OUTER_STACK = 16 << 20 };
enum { WEFT_NO_FAULT, WEFT_FAULT_BEGUN, WEFT_FAULT_COMPLETE };

struct weft_fault {
    uint32_t state;
    int32_t signal, code, sender, thread, in_core;
    uint64_t address;
    int64_t time;
    uint64_t pc, registers[32];
    struct weft_piece {
        uint64_t start, bytes, at;
    } pieces[2];
};

struct weft_trail {
    uint32_t version, several;
    uintptr_t go_text;
    uint32_t maps_bytes, name_bytes[2], unused;
    struct weft_fault fault;
    uintptr_t owners[WEFT_LANES];
    _Alignas(64) struct weft_lane lanes[WEFT_LANES];
};

/* Its mirror is in face/trail.go. */
extern struct weft_tracing {
    const char *names;
    uintptr_t trail_bytes;
    struct weft_trail *trail;
    char *file;                  /* that the trail starts, or null if no launcher can see it */
    uintptr_t account;           /* while calls are timed, the twin that takes their times */
    weft_trampoline *trampoline; /* then the real one is here, so that every call takes the full path */
} weft_tracing;

/* trail.c */
void weft_start_trail(weft_core *core);
void weft_take_lane(uintptr_t call);
void weft_drop_lane(void);
int weft_timed(enum weft_entry entry, uintptr_t *words, uintptr_t call, weft_core *core, struct weft_notice *notice);

/* call.c */
bool weft_in_go(void);

/* faults.c */
void weft_watch_fault(int number, const struct sigaction *programs);
bool weft_change_watched(int number, const struct sigaction *action, struct sigaction *old);
void weft_unwatch_faults(void);

/* signals.c */
int weft_next_sigaction(int number, const struct sigaction *action, struct sigaction *old);
void weft_signals_after_trail(void);

/* snapshot.c */
void weft_save_fault(const siginfo_t *info, const ucontext_t *context, bool in_core);

#pragma GCC visibility pop

#endif
