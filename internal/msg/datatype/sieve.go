package datatype

import "github.com/weft/weft/internal/sys"

// Everything in this file is hot.

// sieve copies between two arrays of the same short rows, whose parts ascend, with one masked
// move for each cache line of the target.
type sieve struct {
	line    uintptr // the first
	first   uint64  // a bit for each byte of it that is to be written
	pattern uint64  // the same, had the rows begun earlier
	// The next line's pattern is pattern>>down | pattern<<up.
	down, up int64
}

// leastSifted is the fewest bytes that repay the making of a sieve. They exceed a line.
const leastSifted = 256

// aim prepares to write n bytes from an offset of the stream that l places at base, and
// reports whether a sieve suits them.
func (s *sieve) aim(l *layout, base uintptr, offset, n int64) bool {
	if n < leastSifted || l.inner != 0 || uint64(l.stride-1) >= sys.CacheLine || l.rowSize > l.stride {
		return false
	}
	var row, end uint64
	for i := range l.parts {
		at, size := uint64(l.offsetOf(i)-l.offsetOf(0)), uint64(l.sizeOf(i))
		if at < end || at > uint64(l.stride)-size {
			return false
		}
		row, end = row|(1<<size-1)<<at, at+size
	}
	rows, offset := divide(offset, l.rowSize)
	part, within := l.find(offset)
	start := base + uintptr(rows*l.stride+l.offsetOf(part)+within)
	skipped := int64(start % sys.CacheLine)
	_, phase := divide(l.offsetOf(part)+within-l.offsetOf(0)-skipped+sys.CacheLine*l.stride, l.stride)
	s.pattern = (row>>uint64(phase) | row<<uint64(l.stride-phase)) & (1<<uint64(l.stride) - 1)
	for width := uint64(l.stride); width < sys.CacheLine; width *= 2 {
		s.pattern |= s.pattern << width
	}
	s.line, s.first = start-uintptr(skipped), s.pattern>>uint64(skipped)<<uint64(skipped)
	_, s.down = divide(sys.CacheLine, l.stride)
	s.up = l.stride - s.down
	return true
}
