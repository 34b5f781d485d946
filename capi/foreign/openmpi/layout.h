/* How Open MPI's ABI holds a handle and a status. */
typedef uintptr_t abi_handle;

/* An object that the program made is an odd address, which no predefined one has. Nothing
 * is ever read through a handle, so a wild one is an error and not a crash. */
static inline uintptr_t encode(uintptr_t ours) { return ours << 1 | 1; }
static inline uintptr_t decode(uintptr_t theirs) { return theirs & 1 ? theirs >> 1 : 0; }

static inline void store_size(abi_status *status, uint64_t bytes, bool cancelled) {
    status->count = bytes;
    status->cancelled = cancelled;
}

static inline uint64_t size_of(const abi_status *status) { return status->count; }
static inline bool was_cancelled(const abi_status *status) { return status->cancelled; }
