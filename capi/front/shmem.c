/* libshmem.so.1 reaches the core through here, so that a process loads it once. */
#include "front.h"

WEFT_EXPORT void weft_shmem_gate(uintptr_t *request) { weft_enter((enum weft_entry)ENTRY_SHMEM, request, WEFT_DECLINED, request[SHMEM_CALL]); }
