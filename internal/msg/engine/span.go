package engine

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/sys"
)

// Span is a stretch of the packed bytes of typed memory.
type Span struct {
	View   datatype.View
	Offset int64
	Size   int64
}

// Merge makes a receive store incoming op other, or with Second other op incoming.
// The receive's memory must be dense, and the kernel's width must divide a cache line.
type Merge struct {
	Kernel reduce.Kernel
	Other  uintptr
	Second bool
}

// bounceSize is as much as fits the nearest cache beside the data being packed.
const bounceSize = 16 << 10

// fill copies n bytes of a span, from offset at, to memory that a peer reads.
//
// Packing makes small stores, each of which would wait for its line to come back
// from the peer's core. So it goes to private memory first.
func (e *Engine) fill(p *peer, payload uintptr, s *Span, at, n int64) {
	if s.View.Dense() || n < sys.StringCopyFrom || p.far {
		s.View.Pack(payload, s.Offset+at, n)
		return
	}
	bounce := uintptr(sys.PtrTo(e.bounce))
	for done := int64(0); done < n; done += bounceSize {
		step := min(n-done, bounceSize)
		s.View.Pack(bounce, s.Offset+at+done, step)
		sys.Copy(payload+uintptr(done), bounce, step)
	}
}

// write puts n bytes of a message, from offset at, in the span, through a merge
// unless that is nil. What does not fit is dropped.
func (s *Span) write(m *Merge, at int64, src uintptr, n int64) {
	n = min(n, s.Size-at)
	dst := s.View.Base + uintptr(s.Offset+at)
	switch {
	case n <= 0:
	case !s.View.Dense():
		if n >= datatype.ReadAhead {
			sys.PrefetchLines(src, datatype.ReadAhead/sys.CacheLine)
		}
		s.View.Unpack(src, s.Offset+at, n)
	case m == nil && n == 8:
		*sys.At[uint64](dst) = *sys.At[uint64](src)
	case m == nil:
		sys.Copy(dst, src, n)
	case m.Second:
		m.Kernel.Apply(dst, m.Other+uintptr(at), src, n)
	default:
		m.Kernel.Apply(dst, src, m.Other+uintptr(at), n)
	}
}
