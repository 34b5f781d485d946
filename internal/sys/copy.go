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

// Move copies n bytes between regions of private memory, which may overlap. Hot.
func Move(dst, src uintptr, n int64) {
	copy(Slice[byte](dst, int(n)), Slice[byte](src, int(n)))
}
