/* What the files of the front share. The front is glue: it packs arguments, and
 * keeps the Go runtime and the C program out of each other's way. */
#ifndef WEFT_FRONT_H
#define WEFT_FRONT_H

#define _GNU_SOURCE
#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "entries_generated.h"
#include "facts.h"
#include "site.h"

#define WEFT_EXPORT __attribute__((visibility("default")))
#define WEFT_RARELY(condition) __builtin_expect(condition, 0)
#define WEFT_ALIAS(name) WEFT_EXPORT __typeof__(P##name) name __attribute__((weak, alias("P" #name)))

#pragma GCC visibility push(hidden)

/* What a hot twin answers. Any other value tells the core where to resume. */
enum { WEFT_FINISHED, WEFT_DECLINED };

/* Entry numbers that are no MPI function. */
enum { ENTRY_LINK = -1, ENTRY_NEW_THREAD = -2, ENTRY_TRAIL = -10, ENTRY_ACCOUNT = -11, ENTRY_SHMEM = 1 << 20 };

/* Some of the words of ENTRY_SHMEM. */
enum { SHMEM_WORDS = 2, SHMEM_TOKEN, SHMEM_TWIN, SHMEM_CALL };

typedef uint32_t weft_trampoline(uintptr_t *words, uintptr_t twin);
typedef int weft_callback(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

/* The next two types have their mirrors in face/link.go. */

struct weft_link {
    weft_trampoline *trampoline;
    char ***environment;
    int (*call_back)(weft_callback *function, const uintptr_t *words);
    void (*flush)(void);
    int (*allocate)(void **block, size_t alignment, size_t size);
    void (*release)(void *block);
    const struct weft_dialect *dialect; /* null in the standard ABI's front */
    struct weft_sheet sheets[WEFT_SHEETS];
    int32_t initialized, finalized, errors_return, rank;
    uintptr_t twins[WEFT_HOT_ENTRIES];
    void *shortcuts[WEFT_SHORTCUTS]; /* the general functions, or the core's own while the trampoline is on */
    uintptr_t retype;                /* the twin that finds the datatypes of Fortran's sections */
};

/* An error handler that the core wants called. */
struct weft_notice {
    MPI_Comm_errhandler_function *handler;
    MPI_Comm comm;
    int32_t code;
    const void *fortran; /* for the core: see fortran.h */
};

/* What differs in another ABI. These two have their mirrors in face/dialect.go. */
struct weft_dialect {
    const char *name;
    int (*postpone)(const struct weft_notice *notice, int result);
    void *read_handles;
    int32_t processor_name, error_string, object_name, library_version, port_name, info_key, last_code, spawn_failure;
};

enum weft_signature { WEFT_PLAIN, WEFT_RETURNS_CODE, WEFT_ON_ATTRIBUTE, WEFT_OPERATOR, WEFT_QUERY, WEFT_EXTENT, WEFT_CONVERSION };

typedef int weft_core(intptr_t entry, uintptr_t *words, uint32_t token, struct weft_notice *notice);

extern struct weft_link weft_link;
extern const char weft_entry_names[]; /* in order, each with its zero */

/* fortran.c */
extern __thread __attribute__((tls_model("initial-exec"))) const void *weft_fortran_next;

/* load.c */
weft_core *weft_load(void);
void weft_drop_tables(void);
weft_trampoline weft_decline;

/* call.c */
int weft_ask_core(enum weft_entry entry, uintptr_t handle, uintptr_t first, uintptr_t second, uintptr_t call);
int weft_enter(enum weft_entry entry, uintptr_t *words, uint32_t token, uintptr_t call);
int weft_call_back(weft_callback *function, const uintptr_t *words);
void weft_after_fork(void);

/* These two note the call of the exported function that they are inlined into. */
WEFT_INLINE int weft_call(enum weft_entry entry, uintptr_t *words, uint32_t token) {
    weft_note(weft_this_call(entry + 1));
    return weft_enter(entry, words, token, weft_this_call(entry + 1));
}

WEFT_INLINE int weft_try(enum weft_entry entry, uintptr_t *words) {
    weft_note(weft_this_call(entry + 1));
    uint32_t token = weft_link.trampoline(words, weft_link.twins[entry]);
    return __builtin_expect(token == WEFT_FINISHED, 1) ? 0 : weft_enter(entry, words, token, weft_this_call(entry + 1));
}

/* Answers a call from a handle's facts, from the given one on. The result is an int if there is no
 * second, and otherwise both have 64 bits. */
WEFT_INLINE int weft_recall(enum weft_entry entry, int sheet, int fact, bool two, uintptr_t handle, uintptr_t first, uintptr_t second) {
    uintptr_t call = weft_this_call(entry + 1);
    weft_note(call);
    const struct weft_line *line = weft_line_for(&weft_link.sheets[sheet], handle);
    if (WEFT_RARELY(!line) || WEFT_RARELY(line->handle != handle) || WEFT_RARELY(weft_link.trampoline == weft_decline) || WEFT_RARELY(!first) ||
        WEFT_RARELY(two ? !second : line->facts[fact] != (int)line->facts[fact]))
        return weft_ask_core(entry, handle, first, second, call);
    if (two) *(int64_t *)first = line->facts[fact], *(int64_t *)second = line->facts[fact + 1];
    else *(int *)first = line->facts[fact];
    return MPI_SUCCESS;
}

/* Twins know only C's meaning of an attribute. */
WEFT_INLINE int weft_try_unless_fortran(enum weft_entry entry, uintptr_t *words) {
    return weft_fortran_next ? weft_call(entry, words, WEFT_DECLINED) : weft_try(entry, words);
}

#define WEFT_SHORTCUT(name, ...) ((__typeof__(&weft_general_MPI_##name))weft_link.shortcuts[SHORTCUT_##name])(__VA_ARGS__)

/* outside.c */
int weft_answer_outside(enum weft_entry entry, uintptr_t *words, bool forked);
__attribute__((format(printf, 1, 2))) void weft_say(const char *format, ...);

/* signals.c */
void weft_signals_before_runtime(void);
void weft_signals_after_runtime(void);
void weft_signals_after_fork(void);
void weft_give_signal_stack(void);
bool weft_on_signal_stack(void);

/* Go's floating point divides by zero and overflows on purpose, so it runs with
 * the program's traps off. Processors other than x86 rarely implement traps. */
#ifdef __x86_64__
enum { WEFT_TRAP_MASKS = 0x1f80 };

static inline unsigned weft_mask_traps(void) {
    unsigned control = __builtin_ia32_stmxcsr();
    if (~control & WEFT_TRAP_MASKS) __builtin_ia32_ldmxcsr(control | WEFT_TRAP_MASKS);
    return control;
}

static inline void weft_restore_traps(unsigned control) {
    if (~control & WEFT_TRAP_MASKS) __builtin_ia32_ldmxcsr(control);
}
#else
static inline unsigned weft_mask_traps(void) { return 0; }
static inline void weft_restore_traps(unsigned control) { (void)control; }
#endif

#pragma GCC visibility pop

#endif
