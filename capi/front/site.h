/* How a call and its site get into the calling thread's trail. Libraries that lie above a
 * front include this too. */
#ifndef WEFT_SITE_H
#define WEFT_SITE_H

#include <stdint.h>

enum { WEFT_LANE_LENGTH = 64, WEFT_SITE_BITS = 48, WEFT_LIBRARY_BITS = 14 };

/* Its mirror is trail.Lane. */
struct weft_lane {
    uint32_t next;
    int32_t thread;
    struct weft_anchor {
        uintptr_t call, pc, sp, fp;
    } inside;
    uint64_t since, unused[2];
    uintptr_t calls[WEFT_LANE_LENGTH];
};

extern __thread __attribute__((tls_model("initial-exec"), visibility("default"))) struct weft_caller {
    struct weft_lane *lane;
    uintptr_t outer_site; /* the program's, while a library above the front serves it */
} weft_caller;

#define WEFT_INLINE static inline __attribute__((always_inline, unused))

/* The call of the function that this is inlined into. Functions count from 1. */
WEFT_INLINE uintptr_t weft_this_call(uintptr_t function) {
    uintptr_t outer = weft_caller.outer_site;
    return function << WEFT_SITE_BITS | (outer ? outer : (uintptr_t)__builtin_extract_return_addr(__builtin_return_address(0)));
}

WEFT_INLINE void weft_note(uintptr_t call) {
    struct weft_lane *lane = weft_caller.lane;
    uint32_t next = lane->next;
    lane->calls[next % WEFT_LANE_LENGTH] = call;
    lane->next = next + 1;
}

WEFT_INLINE uintptr_t weft_take_site(void) {
    uintptr_t before = weft_caller.outer_site;
    weft_caller.outer_site = weft_this_call(0);
    return before;
}

WEFT_INLINE void weft_restore_site(const uintptr_t *before) { weft_caller.outer_site = *before; }

/* Until this function returns, the calls that it makes count as made by its caller. */
#define WEFT_CALLED_FROM_HERE __attribute__((cleanup(weft_restore_site), unused)) const uintptr_t weft_site_before = weft_take_site()

#endif
