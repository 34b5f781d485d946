/* What the files of OpenSHMEM's front share. A routine packs its name and arguments into
 * words, whose layouts are the structures of ../face, and the first word brings the result. */
#ifndef WEFT_SHMEM_FRONT_H
#define WEFT_SHMEM_FRONT_H

#define _GNU_SOURCE
#define WEFT_SHMEM_NO_GENERICS
#include <pshmem.h>
#include <stdbool.h>
#include <string.h>

#include "../../front/site.h"
#include "entries_generated.h"

#pragma GCC visibility push(hidden)

enum { FINISHED, DECLINED };
enum { MOST_SEGMENTS = 3 };

struct range {
    uintptr_t start, size;
};

/* Its mirror is in ../face/lifetime.go. */
struct link {
    uint32_t (*trampoline)(uintptr_t *words, uintptr_t twin);
    void *(*direct)(const void *addr, size_t width, size_t pe, void *core);
    bool (*quiet)(void *core);
    void (*flush)(void);
    void *core;
    int32_t me, count, threads, depth;
    struct range variables[MOST_SEGMENTS], constants;
    uintptr_t twins[64];
    const char *names;
    uint32_t all_near, tests;
};

extern struct link shared;
extern const char routine_names[]; /* in order, each with its zero */

/* lifetime.c */
uintptr_t call(enum entry entry, uintptr_t *words, uint32_t token);
uintptr_t attempt(enum entry entry, uintptr_t *words); /* the hot twin first */
void start(const char *name, int level);
void finish(const char *name);
_Noreturn void end_job(const char *name, int status);

/* image.c */
void find_variables(void);
void copy_variables(void);
void drop_copy(void);
void adopt_copy(void);

#pragma GCC visibility pop

#define W(argument) ((uintptr_t)(argument))
#define BITS(type, number) ((union { type value; uintptr_t word; }){.value = number}.word)
#define VALUE(type, bits) ((union { type value; uintptr_t word; }){.word = bits}.value)
#define ALIAS(name) __typeof__(p##name) name __attribute__((weak, alias("p" #name)))

/* Where a number of the PE pe is mapped, or null. */
#define DIRECT(ctx, addr) (shared.core && ctx == SHMEM_CTX_DEFAULT ? shared.direct(addr, sizeof *addr, pe, shared.core) : NULL)

/* Each comparison has three bits, for greater, equal and less. */
#define COMPARE(seen, cmp, value) ({                                                                         \
    __typeof__(value) a = seen;                                                                              \
    (2 << 3 * SHMEM_CMP_EQ | 5 << 3 * SHMEM_CMP_NE | 4 << 3 * SHMEM_CMP_GT | 3 << 3 * SHMEM_CMP_LE |         \
     1 << 3 * SHMEM_CMP_LT | 6 << 3 * SHMEM_CMP_GE) >> (3 * cmp + (a >= value) + (a > value)) & 1;           \
})

/* As pgas.SkipsGlance. */
static inline bool skips_glance(uint32_t period) {
    uint32_t tests = __atomic_load_n(&shared.tests, __ATOMIC_RELAXED) + 1;
    __atomic_store_n(&shared.tests, tests, __ATOMIC_RELAXED);
    return tests % period && shared.all_near;
}

/* Notes the call of the routine with that number, from 1. */
#define NOTE(number) weft_note(weft_this_call(1 << WEFT_LIBRARY_BITS | (number)))

#define ACTIVE_SET UINTPTR_MAX

#endif
