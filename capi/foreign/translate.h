/* Converts the arguments of another ABI to the standard's and back. "Ours" and the MPI_
 * names are the standard's; "theirs" and the ABI_ names are the program's. */
#include "../front/front.h"

#include <limits.h>
#include <stdlib.h>

#include "values_generated.h"

#include "layout.h"

/* The standard's mpi.h has taken the names for its own prototypes. */
#define DEFINE(type, name, params)                                                                \
    WEFT_EXPORT type abi_P##name params __asm__("P" #name);                                       \
    WEFT_EXPORT type abi_##name params __asm__(#name) __attribute__((weak, alias("P" #name))); \
    type abi_P##name params

#define DECLARE_OBJECT(symbol, size) WEFT_EXPORT extern char symbol[size];
ABI_OBJECTS(DECLARE_OBJECT)

#pragma GCC visibility push(hidden)

typedef uintptr_t abi_file;

/* Marks a result that the core has not written. */
enum { UNSET = INT_MIN + 1 };

enum { PREDEFINED_HANDLES = 0x300, SLOT_BITS = 11 };

extern const abi_handle their_handles[PREDEFINED_HANDLES];
extern uint16_t our_handles[1 << SLOT_BITS]; /* an open hash table of their predefined handles */

static inline unsigned first_slot(uintptr_t theirs) { return (uint32_t)theirs * 0x9e3779b1u >> (32 - SLOT_BITS); }

static inline bool made_by_program(uintptr_t ours) { return ours - WEFT_MAX_OBJECTS < (1u << 31) - WEFT_MAX_OBJECTS; }

uintptr_t search_handle(uintptr_t theirs);

static inline uintptr_t handle_in(uintptr_t theirs) {
    if (made_by_program(decode(theirs))) return decode(theirs);
    uintptr_t ours = our_handles[first_slot(theirs)];
    return __builtin_expect(their_handles[ours] == theirs, 1) ? ours : search_handle(theirs);
}

static inline uintptr_t handle_out(uintptr_t ours) { return ours < PREDEFINED_HANDLES ? their_handles[ours] : encode(ours); }

/* Requests and messages may share their null handle. */
static inline uintptr_t request_in(uintptr_t theirs) {
    if (made_by_program(decode(theirs))) return decode(theirs);
    return theirs == ABI_MPI_REQUEST_NULL ? (uintptr_t)MPI_REQUEST_NULL : search_handle(theirs);
}

static inline uintptr_t message_in(uintptr_t theirs) { return theirs == ABI_MPI_MESSAGE_NULL ? (uintptr_t)MPI_MESSAGE_NULL : handle_in(theirs); }

#define request_out handle_out
#define message_out handle_out

/* Handles as Fortran has them. */
int number_of(uintptr_t ours);

static inline uintptr_t handle_numbered(int number, uintptr_t (*predefined)(int)) {
    uintptr_t ours = (uint32_t)number ^ ABI_NUMBER_MASK;
    return handle_out(made_by_program(ours) ? ours : predefined(number));
}

intptr_t key_in(intptr_t theirs), key_out(intptr_t ours), darg_in(intptr_t theirs), deleter_in(intptr_t theirs);

static inline intptr_t map_bits(unsigned bits, intptr_t (*map)(intptr_t)) {
    int mapped = 0;
    for (; bits; bits &= bits - 1) mapped |= map(bits & -bits);
    return mapped;
}

#define assertion_in(bits) map_bits(bits, assertion_bit_in)
#define amode_in(bits) map_bits(bits, amode_bit_in)
#define amode_out(bits) map_bits(bits, amode_bit_out)

/* The mirror of face/statuses.go. */
struct status {
    int source, tag, code, cancelled;
    uint64_t bytes, unused;
};

static inline bool ignored(const abi_status *theirs) { return !theirs || theirs == (abi_status *)ABI_MPI_STATUS_IGNORE; }

/* Most calls leave a status's error code alone, and some leave all of it. */
static inline uintptr_t status_blank(struct status *ours, const abi_status *theirs) {
    ours->source = ours->code = UNSET;
    return ignored(theirs) ? 0 : (uintptr_t)ours;
}

static inline void status_out(const struct status *ours, abi_status *theirs) {
    if (ours->code != UNSET) theirs->MPI_ERROR = code_out(ours->code);
    if (ours->source == UNSET) return;
    theirs->MPI_SOURCE = rank_out(ours->source);
    theirs->MPI_TAG = tag_out(ours->tag);
    store_size(theirs, ours->bytes, ours->cancelled);
}

static inline uintptr_t status_in(struct status *ours, const abi_status *theirs) {
    if (!status_blank(ours, theirs)) return 0;
    *ours = (struct status){rank_in(theirs->MPI_SOURCE), tag_in(theirs->MPI_TAG), code_in(theirs->MPI_ERROR), was_cancelled(theirs), size_of(theirs), 0};
    return (uintptr_t)ours;
}

/* An array in the core's form. Whatever copies it out releases it. */
struct scratch {
    void *items;
    int64_t count;
    uint64_t small[256];
};

static inline void release(struct scratch *s) {
    if (s->items != s->small) free(s->items);
}

uintptr_t requests_in(struct scratch *, const abi_handle *, int64_t count);
uintptr_t handles_in(struct scratch *, const abi_handle *, int64_t count);
uintptr_t ints_in(struct scratch *, const int *, int64_t count, intptr_t (*map)(intptr_t));
uintptr_t handles_blank(struct scratch *, const abi_handle *, int64_t count);
uintptr_t ints_blank(struct scratch *, const int *, int64_t count);
uintptr_t statuses_blank(struct scratch *, const abi_status *, int64_t count);
void requests_out(struct scratch *, abi_handle *);
void handles_out(struct scratch *, abi_handle *);
void ints_out(struct scratch *, int *, intptr_t (*map)(intptr_t));
void statuses_out(struct scratch *, abi_status *);

void attribute_out(int key, void *value);
void contents_out(uintptr_t datatype, int *integers);

int failure_of(int code);

/* Ends a call, whose results must be in place: the program's error handler may not return. */
static inline int result_of(int code) { return __builtin_expect(code == MPI_SUCCESS, 1) ? code : failure_of(code); }

#pragma GCC visibility pop
