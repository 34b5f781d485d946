/* The few calls in which Fortran means something else than C. */
#include "front.h"

#include "fortran.h"

__thread const void *weft_fortran_next;

void weft_fortran_announce(void) {
    static const struct weft_sections none;
    weft_fortran_next = &none;
}

int weft_fortran_call(int entry, uintptr_t *words, const struct weft_sections *sections) {
    if (entry < WEFT_HOT_ENTRIES && weft_link.trampoline((uintptr_t[]){(uintptr_t)words, (uintptr_t)sections}, weft_link.retype) == WEFT_FINISHED)
        return weft_try((enum weft_entry)entry, words);
    weft_fortran_next = sections;
    return weft_call((enum weft_entry)entry, words, WEFT_DECLINED);
}
