// Package checker holds what `weft run --check` knows of a rank's memory and objects: which
// buffers are in flight, and what is yet to be freed. Its callers bring their own lock.
package checker

import (
	"cmp"
	"hash/crc32"
	"slices"
	"unsafe"

	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/trail"
	"github.com/weft/weft/internal/sys"
)

// Use is the memory that one operation reads, or that it writes.
type Use struct {
	Call   trail.Call
	Role   string // such as "send buffer"
	Writes bool
	// Keep keeps the memory and its datatypes alive.
	Keep any

	spans     []engine.Span
	intervals []interval // ascending and apart
	scattered bool       // there are too many, and so it has none
	twice     bool       // it has some byte more than once
	sum       uint32
	sealed    bool
	flying    bool
}

type interval struct{ start, end uintptr }

// mostIntervals bounds the memory for one Use. One with more is not checked for overlap.
const mostIntervals = 1 << 20

// Cover gives the Use its memory, and returns it.
func (u *Use) Cover(spans ...engine.Span) *Use {
	u.spans = spans
	var all []interval
	for _, s := range spans {
		for runs := range s.View.Runs(s.Offset, s.Size) {
			if runs.Count > mostIntervals-int64(len(all)) {
				u.scattered = true
				return u
			}
			for i := range runs.Count {
				start := uintptr(runs.At + i*runs.Step)
				all = append(all, interval{start, start + uintptr(runs.Length)})
			}
		}
	}
	slices.SortFunc(all, func(a, b interval) int { return cmp.Compare(a.start, b.start) })
	u.intervals = all[:0]
	for _, next := range all {
		if last := len(u.intervals) - 1; last >= 0 && next.start <= u.intervals[last].end {
			u.twice = u.twice || next.start < u.intervals[last].end
			u.intervals[last].end = max(u.intervals[last].end, next.end)
		} else if next.start < next.end {
			u.intervals = append(u.intervals, next)
		}
	}
	return u
}

// WritesTwice reports whether the operation would put two values in one place.
func (u *Use) WritesTwice() bool { return u.Writes && u.twice }

func (u *Use) start() uintptr { return u.intervals[0].start }

func (u *Use) end() uintptr { return u.intervals[len(u.intervals)-1].end }

// shared counts the bytes that two have in common.
func (u *Use) shared(other *Use) (bytes uintptr) {
	for a, b := u.intervals, other.intervals; len(a) > 0 && len(b) > 0; {
		if start, end := max(a[0].start, b[0].start), min(a[0].end, b[0].end); start < end {
			bytes += end - start
		}
		if a[0].end < b[0].end {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return bytes
}

// Seal notes what the memory holds, which must not change from now on.
func (u *Use) Seal() { u.sum, u.sealed = u.checksum(), true }

// Changed reports whether the memory of a Use in flight differs from when it was sealed.
func (u *Use) Changed() bool { return u.flying && u.sealed && u.sum != u.checksum() }

func (u *Use) checksum() (sum uint32) {
	const piece = 32 << 10
	var packed []byte
	for _, s := range u.spans {
		if s.Size > 0 && s.View.Dense() {
			sum = crc32.Update(sum, crc32.IEEETable, sys.Slice[byte](s.View.Base+uintptr(s.Offset), int(s.Size)))
			continue
		}
		for done := int64(0); done < s.Size; done += piece {
			n := min(s.Size-done, piece)
			packed = slices.Grow(packed[:0], int(n))[:n]
			s.View.Pack(sys.HeapAddress(unsafe.Pointer(&packed[0])), s.Offset+done, n)
			sum = crc32.Update(sum, crc32.IEEETable, packed)
		}
	}
	return sum
}

// Overlaps reports whether two have a byte in common, or are too scattered to tell.
func (u *Use) Overlaps(other *Use) bool { return u.scattered || other.scattered || u.shared(other) > 0 }

// Flying reports whether the Use is in flight.
func (u *Use) Flying() bool { return u.flying }
