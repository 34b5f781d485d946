/* What a front gives the Fortran library above it. */
#ifndef WEFT_FORTRAN_H
#define WEFT_FORTRAN_H

#include <stdint.h>

/* Its mirror is face.fortranCall. */
struct weft_sections {
    const char *roles;     /* a letter for each argument */
    const void *arrays[3]; /* the descriptors of those whose letter is no dot */
};

/* Tells the core that this thread's next call is Fortran's. */
__attribute__((visibility("default"))) void weft_fortran_announce(void);

/* Makes a call whose buffers may be array sections. */
__attribute__((visibility("default"))) int weft_fortran_call(int entry, uintptr_t *words, const struct weft_sections *sections);

#endif
