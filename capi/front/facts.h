/* The answers about an object that never change. The core writes them; see face/facts.go. */
#ifndef WEFT_FACTS_H
#define WEFT_FACTS_H

#include <stddef.h>
#include <stdint.h>

/* As in face/handles.go. */
enum { WEFT_PREDEFINED_HANDLES = 1 << 10, WEFT_MAX_OBJECTS = 1 << 22 };

enum { SHEET_comms, SHEET_groups, SHEET_types, WEFT_SHEETS };

struct weft_sheet {
    const struct weft_line {
        uintptr_t handle;
        int64_t facts[3];
    } *lines;
    uint64_t length;
};

/* Null for a handle that names nothing. */
static inline const int64_t *weft_facts_of(const struct weft_sheet *sheet, uintptr_t handle) {
    uintptr_t index = handle < WEFT_PREDEFINED_HANDLES ? handle : handle % WEFT_MAX_OBJECTS + WEFT_PREDEFINED_HANDLES;
    if (!handle || index >= __atomic_load_n(&sheet->length, __ATOMIC_ACQUIRE)) return NULL;
    const struct weft_line *line = &sheet->lines[index];
    return line->handle == handle ? line->facts : NULL;
}

#endif
