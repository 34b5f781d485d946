/* ScaLAPACK's testers of P?SYEVR and P?HEEVR never set VL and VU, and report them as
 * altered if what was left on the stack there is a NaN. They make this call just before. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

static __attribute__((noinline)) void clean(void) {
    char stack[4096];
    memset(stack, 0, sizeof stack);
    __asm__ volatile("" : : "r"(stack) : "memory");
}

void blacs_gridinfo_(int *context, int *rows, int *columns, int *row, int *column) {
    static __typeof__(&blacs_gridinfo_) next;
    if (!next) next = dlsym(RTLD_NEXT, "blacs_gridinfo_");
    next(context, rows, columns, row, column);
    clean();
}
