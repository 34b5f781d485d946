package datatype

import "github.com/weft/weft/internal/msg/errs"

// Pack is MPI_Pack: it appends count elements at addr to a buffer of size bytes
// that is filled up to position, and returns the new position.
func (t *Type) Pack(addr uintptr, count int64, buffer uintptr, size, position int64) (int64, error) {
	n, err := t.fit(count, t.size, buffer, size, position)
	if err == nil {
		t.View(addr, count).Pack(buffer+uintptr(position), 0, n)
	}
	return position + n, err
}

// Unpack is MPI_Unpack, the reverse of Pack.
func (t *Type) Unpack(addr uintptr, count int64, buffer uintptr, size, position int64) (int64, error) {
	n, err := t.fit(count, t.size, buffer, size, position)
	if err == nil {
		t.View(addr, count).Unpack(buffer+uintptr(position), 0, n)
	}
	return position + n, err
}

// fit returns the bytes in count elements of width bytes, if a buffer has so many
// left, and otherwise zero and an error.
func (t *Type) fit(count, width int64, buffer uintptr, size, position int64) (int64, error) {
	if _, err := t.PackedSize(count); err != nil {
		return 0, err
	}
	switch n := count * width; {
	case !t.Committed():
		return 0, errs.New(errs.Type, "the datatype is not committed")
	case size < 0:
		return 0, errs.New(errs.Arg, "the packed buffer's size %d is negative", size)
	case position < 0 || position > size:
		return 0, errs.New(errs.Arg, "position %d is outside the packed buffer of %d bytes", position, size)
	case n > size-position:
		return 0, errs.New(errs.Truncate, "count %d of %v takes %d bytes, but the packed buffer has %d after position %d", count, t, n, size-position, position)
	case n > 0 && buffer == 0:
		return 0, errs.New(errs.Buffer, "the packed buffer is null")
	default:
		return n, nil
	}
}
