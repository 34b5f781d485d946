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
#include "site.h"

#define WEFT_EXPORT __attribute__((visibility("default")))
#define WEFT_ALIAS(name) WEFT_EXPORT __typeof__(P##name) name __attribute__((weak, alias("P" #name)))

#pragma GCC visibility push(hidden)

/* What a hot twin answers. Any other value tells the core where to resume. */
enum { WEFT_FINISHED, WEFT_DECLINED };

/* As in face/handles.go. */
enum { WEFT_PREDEFINED_HANDLES = 1 << 10, WEFT_MAX_OBJECTS = 1 << 22 };

/* Entry numbers that are no MPI function. */
enum { ENTRY_LINK = -1, ENTRY_NEW_THREAD = -2, ENTRY_TRAIL = -10, ENTRY_ACCOUNT = -11, ENTRY_SHMEM = 1 << 20 };

/* Some of the words of ENTRY_SHMEM. */
enum { SHMEM_WORDS = 2, SHMEM_TOKEN, SHMEM_TWIN, SHMEM_CALL };

typedef uint32_t weft_trampoline(uintptr_t *words, uintptr_t twin);
typedef int weft_callback(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

/* The next three types have their mirrors in face/link.go. */

struct weft_place {
    uintptr_t comm;
    int32_t rank, size;
};

struct weft_link {
    weft_trampoline *trampoline;
    char ***environment;
    int (*call_back)(weft_callback *function, const uintptr_t *words);
    void (*flush)(void);
    int (*allocate)(void **block, size_t alignment, size_t size);
    void (*release)(void *block);
    const struct weft_dialect *dialect; /* null in the standard ABI's front */
    struct weft_place *places; /* this rank in each communicator */
    uint64_t place_count;
    int32_t initialized, finalized, errors_return, rank;
    uintptr_t twins[WEFT_HOT_ENTRIES];
    void *shortcuts[WEFT_SHORTCUTS]; /* the general functions, until the core puts its own here */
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
int weft_ask_core(enum weft_entry entry, uintptr_t comm, uintptr_t result, uintptr_t call);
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

/* The place of this rank in a communicator, or null. The index is that of face.setPlace. */
static inline const struct weft_place *weft_place_in(uintptr_t comm) {
    uintptr_t index = comm < WEFT_PREDEFINED_HANDLES ? comm - (uintptr_t)MPI_COMM_WORLD : comm % WEFT_MAX_OBJECTS + 2;
    if (index >= __atomic_load_n(&weft_link.place_count, __ATOMIC_ACQUIRE)) return NULL;
    const struct weft_place *place = &weft_link.places[index];
    return place->comm == comm ? place : NULL;
}

/* MPI_Comm_rank and MPI_Comm_size, for which even the trampoline would be most of the time. */
WEFT_INLINE int weft_ask_place(enum weft_entry entry, uintptr_t comm, uintptr_t result) {
    const struct weft_place *place = weft_place_in(comm);
    weft_note(weft_this_call(entry + 1));
    if (__builtin_expect(!place || !result || weft_link.trampoline == weft_decline, 0)) return weft_ask_core(entry, comm, result, weft_this_call(entry + 1));
    *(int *)result = entry == ENTRY_Comm_size ? place->size : place->rank;
    return MPI_SUCCESS;
}

/* Twins know only C's meaning of an attribute. */
WEFT_INLINE int weft_try_unless_fortran(enum weft_entry entry, uintptr_t *words) {
    return weft_fortran_next ? weft_call(entry, words, WEFT_DECLINED) : weft_try(entry, words);
}

/* Short cuts are on while the trampoline is. */
#define WEFT_SHORTCUT(name, ...)                                                                                   \
    (__builtin_expect(weft_link.trampoline != weft_decline, 1)                                                     \
         ? ((__typeof__(&weft_general_MPI_##name))weft_link.shortcuts[SHORTCUT_##name])(__VA_ARGS__)                   \
         : weft_general_MPI_##name(__VA_ARGS__))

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
