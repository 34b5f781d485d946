/* libshmem.so.1 reaches the core through here, so that a process loads it once. */
#include "front.h"

enum { ENTRY_SHMEM = 1 << 20 };

WEFT_EXPORT void weft_shmem_gate(uintptr_t *request) { weft_call((enum weft_entry)ENTRY_SHMEM, request, WEFT_DECLINED); }
