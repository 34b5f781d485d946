package sys

// StringCopyFrom is the size from which the processor's string copy beats vector
// loops on lines that another core holds: it writes them without reading them.
const StringCopyFrom = 1024

// Copy copies n bytes between regions that do not overlap. It is tuned for
// memory that another core reads or has just written. Hot.
func Copy(dst, src uintptr, n int64) {
	switch {
	case n == 8:
		*At[[8]byte](dst) = *At[[8]byte](src)
	case n >= StringCopyFrom:
		stringCopy(dst, src, n)
	default:
		Move(dst, src, n)
	}
}

// CopyWords is Copy without a call, for 8 bytes or a few times that. Hot.
func CopyWords(dst, src uintptr, n int64) {
	last := uintptr(n) - 8
	for at := uintptr(0); at < last; at += 8 {
		*At[uint64](dst + at) = *At[uint64](src + at)
	}
	*At[uint64](dst + last) = *At[uint64](src + last)
}

// CopyBytes is Copy without a call, for fewer than 8 bytes. Hot.
func CopyBytes(dst, src uintptr, n int64) {
	at := uintptr(n & 4)
	if at != 0 {
		*At[uint32](dst) = *At[uint32](src)
	}
	for ; at < uintptr(n); at++ {
		*At[byte](dst + at) = *At[byte](src + at)
	}
}

// Move copies n bytes between regions of private memory, which may overlap. Hot.
func Move(dst, src uintptr, n int64) {
	copy(Slice[byte](dst, int(n)), Slice[byte](src, int(n)))
}
