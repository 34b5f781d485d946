package datatype

import (
	"math"

	"github.com/weft/weft/internal/msg/errs"
)

// Pack is MPI_Pack: it appends count elements at addr to a buffer of size bytes
// that is filled up to position, and returns the new position. Hot.
func (t *Type) Pack(addr uintptr, count int64, buffer uintptr, size, position int64) (int64, errs.Flaw) {
	n, flaw := t.fit(count, t.size, buffer, size, position)
	if n > 0 {
		t.View(addr, count).Pack(buffer+uintptr(position), 0, n)
	}
	return position + n, flaw
}

// Unpack is MPI_Unpack, the reverse of Pack. Hot.
func (t *Type) Unpack(addr uintptr, count int64, buffer uintptr, size, position int64) (int64, errs.Flaw) {
	n, flaw := t.fit(count, t.size, buffer, size, position)
	if n > 0 {
		t.View(addr, count).Unpack(buffer+uintptr(position), 0, n)
	}
	return position + n, flaw
}

var (
	uncommitted   = errs.NewFlaw(errs.Type, "the datatype is not committed")
	negativeSize  = errs.NewFlaw(errs.Arg, "the packed buffer's size %d is negative")
	badPosition   = errs.NewFlaw(errs.Arg, "position %d is outside the packed buffer of %d bytes")
	tooLittleLeft = errs.NewFlaw(errs.Truncate, "the data takes %d bytes, but the packed buffer has %d after position %d")
	nullBuffer    = errs.NewFlaw(errs.Buffer, "the packed buffer is null")
)

// fit returns the bytes in count elements of width bytes, if a buffer has so many
// left, and otherwise zero and a flaw. Hot.
func (t *Type) fit(count, width int64, buffer uintptr, size, position int64) (int64, errs.Flaw) {
	if uint64(count|t.size|t.Extent()) > math.MaxInt32 {
		if _, flaw := t.PackedSize(count); flaw.Found() {
			return 0, flaw
		}
	}
	switch n := count * width; {
	case !t.Committed():
		return 0, uncommitted
	case size < 0:
		return 0, negativeSize.With(size)
	case position < 0 || position > size:
		return 0, badPosition.With(position, size)
	case n > size-position:
		return 0, tooLittleLeft.With(n, size-position, position)
	case n > 0 && buffer == 0:
		return 0, nullBuffer
	default:
		return n, errs.Flaw{}
	}
}
