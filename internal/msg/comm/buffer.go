package comm

import (
	"math/bits"
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// Buffer is Count elements of a datatype at an address.
type Buffer struct {
	Addr  uintptr
	Count int64
	Type  *datatype.Type
	// Keep points into the buffer if it is Go memory; see GoBuffer.
	Keep unsafe.Pointer
}

// GoBuffer describes Go memory. The memory is made to live on the heap, where it
// cannot move, and calls keep it alive for as long as they use it.
func GoBuffer(first unsafe.Pointer, count int64, t *datatype.Type) Buffer {
	return Buffer{sys.HeapAddress(first), count, t, first}
}

func bufferOf[T any](values []T) Buffer {
	var value T
	return GoBuffer(unsafe.Pointer(unsafe.SliceData(values)), int64(len(values))*int64(unsafe.Sizeof(value)), datatype.Byte)
}

// lowestAddress is where memory can start: the first page is never mapped.
const lowestAddress = 4096

// inspect checks the buffer, and describes it as a span. Hot.
func (b *Buffer) inspect(s *engine.Span) flaw {
	switch {
	case b.Count < 0:
		return flawCount
	case b.Type == nil || !b.Type.Committed():
		return flawType
	}
	high, size := bits.Mul64(uint64(b.Count), uint64(b.Type.Size()))
	if high != 0 || int64(size) < 0 {
		return flawSize
	}
	if size != 0 && b.Addr < lowestAddress && b.Addr+uintptr(b.Type.TrueLowerBound()) < lowestAddress {
		return flawAddress
	}
	s.View, s.Offset, s.Size = b.Type.View(b.Addr, b.Count), 0, int64(size)
	return sound
}

// Check reports what is wrong with the buffer.
func (b Buffer) Check() error {
	var span engine.Span
	if f := b.inspect(&span); f != sound {
		return b.explain(f, "")
	}
	return nil
}

// explain words a flaw that inspect found. The role is "send ", "receive " or empty.
func (b *Buffer) explain(f flaw, role string) error {
	switch {
	case f == flawCount:
		return errs.New(errs.Count, "%scount %d is negative", role, b.Count)
	case f == flawSize:
		return errs.New(errs.Count, "%scount %d of %d-byte elements is more than memory can hold", role, b.Count, b.Type.Size())
	case f == flawAddress && b.Addr == 1:
		return errs.New(errs.Buffer, "the %sbuffer cannot be MPI_IN_PLACE here", role)
	case f == flawAddress:
		return errs.New(errs.Buffer, "the %sbuffer is a null pointer, with a count of %d", role, b.Count)
	case b.Type == nil:
		return errs.New(errs.Type, "the %sdatatype is null, freed or not a datatype", role)
	default:
		return errs.New(errs.Type, "the %sdatatype is not committed", role)
	}
}

// hold keeps the buffer alive for a request that outlasts the call.
func (b *Buffer) hold(e *engine.Engine, r *engine.Request, s *engine.Span) {
	if b.Keep != nil || !s.View.Dense() {
		e.Hold(r, b.Keep, b.Type)
	}
}

// Inspect describes the buffer as a span, and reports whether Check would pass it. Hot.
func (b *Buffer) Inspect(s *engine.Span) bool { return b.inspect(s) == sound }

// Plain reports whether an address can be that of a buffer without gaps. Hot.
func Plain(addr uintptr) bool { return addr >= lowestAddress }
