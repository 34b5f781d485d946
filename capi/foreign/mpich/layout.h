/* How MPICH's ABI holds a handle and a status. */
typedef uint32_t abi_handle;

/* An object that the program made is its number. */
static inline uintptr_t encode(uintptr_t ours) { return ours ^ ABI_NUMBER_MASK; }
static inline uintptr_t decode(uintptr_t theirs) { return theirs ^ ABI_NUMBER_MASK; }

static inline void store_size(abi_status *status, uint64_t bytes, bool cancelled) {
    status->count_lo = bytes;
    status->count_hi_and_cancelled = bytes >> 32 << 1 | cancelled;
}

static inline uint64_t size_of(const abi_status *status) {
    return (uint64_t)((uint32_t)status->count_hi_and_cancelled >> 1) << 32 | (uint32_t)status->count_lo;
}

static inline bool was_cancelled(const abi_status *status) { return status->count_hi_and_cancelled & 1; }
