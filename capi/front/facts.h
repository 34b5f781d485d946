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

/* The line that has a handle's facts if it names that handle, or null. */
static inline const struct weft_line *weft_line_for(const struct weft_sheet *sheet, uintptr_t handle) {
    uintptr_t index = handle % WEFT_MAX_OBJECTS + (handle >= WEFT_PREDEFINED_HANDLES) * WEFT_PREDEFINED_HANDLES;
    return __builtin_expect(index < __atomic_load_n(&sheet->length, __ATOMIC_ACQUIRE), 1) ? &sheet->lines[index] : NULL;
}

#endif
