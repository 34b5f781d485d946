/* The parts of translate.h that are too long to be inline. */
#include "translate.h"

#include <unistd.h>

#define DEFINE_OBJECT(symbol, size) char symbol[size] __attribute__((aligned(16)));
ABI_OBJECTS(DEFINE_OBJECT)

#define THEIRS(ours, theirs, fortran) [ours] = theirs,
const abi_handle their_handles[PREDEFINED_HANDLES] = {ABI_PREDEFINED(THEIRS)};

uint16_t our_handles[1 << SLOT_BITS];

static unsigned next_slot(unsigned slot) { return (slot + 1) % (1 << SLOT_BITS); }

/* A program may have moved Open MPI's objects into its own image, so their addresses are known only now. */
__attribute__((constructor)) static void index_handles(void) {
#define OURS(ours, theirs, fortran) ours,
    static const uint16_t all[] = {ABI_PREDEFINED(OURS)};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        unsigned slot = first_slot(their_handles[all[i]]);
        while (our_handles[slot]) slot = next_slot(slot);
        our_handles[slot] = all[i];
    }
}

uintptr_t search_handle(uintptr_t theirs) {
    for (unsigned slot = first_slot(theirs); our_handles[slot]; slot = next_slot(slot))
        if (their_handles[our_handles[slot]] == theirs) return our_handles[slot];
    /* It names nothing, and must not pass for a handle of ours. */
    return theirs < PREDEFINED_HANDLES * 2 || made_by_program(theirs) ? theirs | (uintptr_t)1 << 32 : theirs;
}

int number_of(uintptr_t ours) {
#define FORTRAN(ours, theirs, fortran) [ours] = fortran,
    static const int numbers[PREDEFINED_HANDLES] = {[0] = -1, ABI_PREDEFINED(FORTRAN)};
    return ours < PREDEFINED_HANDLES ? numbers[ours] : made_by_program(ours) ? (int)(ours ^ ABI_NUMBER_MASK) : -1;
}

intptr_t key_in(intptr_t theirs) {
    uintptr_t ours = (uint32_t)theirs ^ ABI_NUMBER_MASK;
    return made_by_program(ours) ? (intptr_t)ours : predefined_key_in(theirs);
}

intptr_t key_out(intptr_t ours) { return made_by_program(ours) ? number_of(ours) : predefined_key_out(ours); }

/* The standard's default is a positive number, which elsewhere is a length like any other.
 * Package datatype takes INT_MIN for that length. */
intptr_t darg_in(intptr_t theirs) {
    return theirs == ABI_MPI_DISTRIBUTE_DFLT_DARG ? MPI_DISTRIBUTE_DFLT_DARG : theirs == MPI_DISTRIBUTE_DFLT_DARG ? INT_MIN : theirs;
}

static int darg_out(int ours) {
    return ours == MPI_DISTRIBUTE_DFLT_DARG ? ABI_MPI_DISTRIBUTE_DFLT_DARG : ours == INT_MIN ? MPI_DISTRIBUTE_DFLT_DARG : ours;
}

/* Makes room for an array. The core refuses a null one, or a bad count, without reading any. */
static inline void *reserve(struct scratch *s, bool present, int64_t count, size_t size) {
    s->count = present && count >= 0 && count <= INT_MAX ? count : 0;
    s->items = s->count * size <= sizeof s->small ? s->small : malloc(s->count * size);
    if (!s->items) {
        weft_say("weft: no memory to convert an array of %lld elements\n", (long long)count);
        _exit(MPI_ERR_NO_MEM);
    }
    return present ? s->items : NULL;
}

uintptr_t requests_in(struct scratch *s, const abi_handle *theirs, int64_t count) {
    uintptr_t *ours = reserve(s, theirs, count, sizeof *ours);
    for (int64_t i = 0, n = s->count; i < n; i++) ours[i] = request_in(theirs[i]);
    return (uintptr_t)ours;
}

void requests_out(struct scratch *s, abi_handle *theirs) {
    const uintptr_t *ours = s->items;
    for (int64_t i = 0, n = s->count; i < n; i++)
        if (ours[i] == (uintptr_t)MPI_REQUEST_NULL) theirs[i] = ABI_MPI_REQUEST_NULL;
    release(s);
}

uintptr_t handles_in(struct scratch *s, const abi_handle *theirs, int64_t count) {
    uintptr_t *ours = reserve(s, theirs, count, sizeof *ours);
    for (int64_t i = 0; i < s->count; i++) ours[i] = handle_in(theirs[i]);
    return (uintptr_t)ours;
}

uintptr_t handles_blank(struct scratch *s, const abi_handle *theirs, int64_t count) {
    intptr_t *ours = reserve(s, theirs, count, sizeof *ours);
    for (int64_t i = 0; i < s->count; i++) ours[i] = UNSET;
    return (uintptr_t)ours;
}

void handles_out(struct scratch *s, abi_handle *theirs) {
    const intptr_t *ours = s->items;
    for (int64_t i = 0; i < s->count && ours[i] != UNSET; i++) theirs[i] = handle_out(ours[i]);
    release(s);
}

uintptr_t ints_in(struct scratch *s, const int *theirs, int64_t count, intptr_t (*map)(intptr_t)) {
    int *ours = reserve(s, theirs, count, sizeof *ours);
    for (int64_t i = 0; i < s->count; i++) ours[i] = map(theirs[i]);
    return (uintptr_t)ours;
}

uintptr_t ints_blank(struct scratch *s, const int *theirs, int64_t count) {
    int *ours = reserve(s, theirs, count, sizeof *ours);
    for (int64_t i = 0; i < s->count; i++) ours[i] = UNSET;
    return (uintptr_t)ours;
}

void ints_out(struct scratch *s, int *theirs, intptr_t (*map)(intptr_t)) {
    const int *ours = s->items;
    for (int64_t i = 0; i < s->count && ours[i] != UNSET; i++) theirs[i] = map(ours[i]);
    release(s);
}

uintptr_t statuses_blank(struct scratch *s, const abi_status *theirs, int64_t count) {
    struct status *ours = reserve(s, !ignored(theirs), count, sizeof *ours);
    for (int64_t i = 0, n = s->count; i < n; i++) status_blank(&ours[i], theirs);
    return (uintptr_t)ours;
}

void statuses_out(struct scratch *s, abi_status *theirs) {
    const struct status *ours = s->items;
    for (int64_t i = 0, n = s->count; i < n; i++) status_out(&ours[i], &theirs[i]);
    release(s);
}

/* Four predefined attributes point to constants. */
void attribute_out(int key, void *value) {
    static const int constants[][2] = {
#define PAIR(name) {name, ABI_##name}
        PAIR(MPI_PROC_NULL),           PAIR(MPI_ANY_SOURCE),         PAIR(MPI_WIN_UNIFIED),       PAIR(MPI_WIN_SEPARATE),
        PAIR(MPI_WIN_FLAVOR_CREATE), PAIR(MPI_WIN_FLAVOR_ALLOCATE), PAIR(MPI_WIN_FLAVOR_DYNAMIC), PAIR(MPI_WIN_FLAVOR_SHARED),
    };
    if (key != MPI_HOST && key != MPI_IO && key != MPI_WIN_CREATE_FLAVOR && key != MPI_WIN_MODEL) return;
    const int **pointer = value;
    int ours = **pointer;
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        if (constants[i][0] == ours) *pointer = &constants[i][1];
}

/* The integers of an array's datatype end with its order. Before it a distributed one has
 * the distributions, their arguments and the grid. */
void contents_out(uintptr_t datatype, int *integers) {
    MPI_Count count, other;
    int combiner;
    uintptr_t unused = (uintptr_t)&other;
    weft_call(ENTRY_Type_get_envelope_c, (uintptr_t[]){datatype, (uintptr_t)&count, unused, unused, unused, (uintptr_t)&combiner}, WEFT_DECLINED);
    if (combiner != MPI_COMBINER_SUBARRAY && combiner != MPI_COMBINER_DARRAY) return;
    int *order = &integers[count - 1];
    *order = order_out(*order);
    for (int i = 0, dimensions = combiner == MPI_COMBINER_DARRAY ? integers[2] : 0; i < dimensions; i++) {
        int *distribution = order - 3 * dimensions + i, *darg = distribution + dimensions;
        *distribution = distribution_out(*distribution);
        *darg = darg_out(*darg);
    }
}
