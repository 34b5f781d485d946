package datatype

import (
	"unsafe"

	"github.com/weft/weft/internal/sys"
)

// Everything in this file is hot.

// shape is where the bytes of a type lie.
type shape struct {
	piece                  // of one element
	array  sys.Ptr[layout] // endless consecutive elements; 0 if they leave no gap
	bounds                 // of one element
}

// dense reports whether consecutive elements are one run.
func (s *shape) dense() bool { return s.layout == 0 && s.extent() == s.size }

// builder assembles shapes from blocks of older ones. Once it has overflowed or is short
// of room, its results mean nothing, but it can safely go on.
type builder struct {
	checked
	free, end uintptr // of the room
	short     bool
}

// take returns a part of the room with any contents, or 0.
func (b *builder) take(bytes int64) uintptr {
	at := b.free
	if uintptr(bytes) > b.end-at {
		b.short = true
		return 0
	}
	b.free += (uintptr(bytes) + 7) &^ 7
	return at
}

// allot is take for n values of a type without pointers.
func allot[T any](b *builder, n int64) sys.Ptr[T] {
	var value T
	return sys.Ptr[T](b.take(n * int64(unsafe.Sizeof(value))))
}

// cover widens a shape's bounds and size by count blocks, stride bytes apart, each of length
// consecutive elements of old. It reports whether they hold any data.
func (b *builder) cover(s *shape, displacement, count, stride, length int64, old *shape) bool {
	if count == 0 || length == 0 {
		return false
	}
	c, low, high, size := &b.checked, displacement, displacement, old.size
	if length > 1 {
		first, last := c.reach(length, old.extent())
		low, high, size = c.add(low, first), c.add(high, last), c.mul(length, size)
	}
	if count > 1 {
		first, last := c.reach(count, stride)
		low, high, size = c.add(low, first), c.add(high, last), c.mul(count, size)
	}
	s.include(c, &old.bounds, low, high)
	s.size = c.add(s.size, size)
	return size != 0 && !b.overflowed
}

// place is cover, and returns the piece of the blocks.
func (b *builder) place(s *shape, displacement, count, stride, length int64, old *shape) piece {
	if !b.cover(s, displacement, count, stride, length, old) {
		return piece{}
	}
	p := b.repeat(b.repeat(old.piece, length, old.extent()), count, stride)
	p.offset += displacement
	return p
}
