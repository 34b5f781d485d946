/* ScaLAPACK 2.2.1 reads variables that it never set. Preloaded, this sets them, so that a
 * verdict does not depend on what was left on the stack. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

static __attribute__((noinline)) void clean(void) {
    char stack[4096];
    memset(stack, 0, sizeof stack);
    __asm__ volatile("" : : "r"(stack) : "memory");
}

/* The testers of P?SYEVR and P?HEEVR report VL and VU as altered if they hold a NaN. They
 * make this call just before. */
void blacs_gridinfo_(int *context, int *rows, int *columns, int *row, int *column) {
    static __typeof__(&blacs_gridinfo_) next;
    if (!next) next = dlsym(RTLD_NEXT, "blacs_gridinfo_");
    next(context, rows, columns, row, column);
    clean();
}

/* P?LACON branches on the first value of its output EST, so ranks can take different paths:
 * https://github.com/Reference-ScaLAPACK/scalapack/issues/121 */
#define CLEAR_ESTIMATE(name, real)                                                               \
    void name(int *n, real *v, int *iv, int *jv, int *descv, real *x, int *ix, int *jx,          \
              int *descx, int *signs, real *estimate, int *kase) {                               \
        static __typeof__(&name) next;                                                           \
        if (!next) next = dlsym(RTLD_NEXT, #name);                                               \
        if (*kase == 0) *estimate = 0;                                                           \
        next(n, v, iv, jv, descv, x, ix, jx, descx, signs, estimate, kase);                      \
    }
CLEAR_ESTIMATE(pslacon_, float)
CLEAR_ESTIMATE(pdlacon_, double)
