// Package datatype describes typed memory, and moves it to and from its stream
// of packed bytes.
//
// A Type carries three things, each in memory proportional to its description:
// its bounds, its signature (which predefined types the stream holds), and its
// layout (where the stream's bytes lie, as a few nested loops). Nothing here
// recurses, so types nest to any depth, and making one is hot.
package datatype

import (
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// Type is a datatype. While anybody needs it, Commit is the only change that it sees, so
// threads and ranks may share it.
type Type struct {
	shape
	committed uint32
	signature
	recipe Recipe
	name   string

	// Owner is the type as the C face knows it, if that does.
	Owner any

	// These keep alive all that the rest knows by address.
	room      []uint64
	parts     []*Type
	partCount int
	onlyPart  [1]*Type // saves most types an allocation
}

// Size is the number of packed bytes in one element. Hot.
func (t *Type) Size() int64 { return t.size }

// Extent is the distance from one element to the next. It may be negative. Hot.
func (t *Type) Extent() int64 { return t.extent() }

// LowerBound is where an element starts, for the purpose of building arrays. Hot.
func (t *Type) LowerBound() int64 { return t.lower }

// TrueLowerBound is the displacement of an element's lowest byte. Hot.
func (t *Type) TrueLowerBound() int64 { return t.trueLower }

// TrueExtent is the distance from an element's lowest byte to past its highest. Hot.
func (t *Type) TrueExtent() int64 { return t.trueUpper - t.trueLower }

// Alignment is the strictest alignment among the predefined types in t.
func (t *Type) Alignment() int64 { return max(t.alignment, 1) }

// Committed reports whether t may be used to communicate. Hot.
func (t *Type) Committed() bool { return sys.LoadAcquire(&t.committed) != 0 }

// Commit allows t to be used to communicate, and returns t. Hot.
func (t *Type) Commit() *Type {
	if !t.Committed() {
		sys.StoreRelease(&t.committed, 1)
	}
	return t
}

// Name is a named type's name in C, such as MPI_INT, and otherwise empty.
func (t *Type) Name() string { return t.name }

// Predefined reports whether t belongs to the library, so that a program cannot
// free it: it is named, or comes from ValueIndex or an F90 constructor.
func (t *Type) Predefined() bool { return t.Basic() == t }

// String names t for an error message.
func (t *Type) String() string {
	switch {
	case t.name != "":
		return t.name
	case t.basic != 0 && t.Basic().name != "":
		return "a datatype derived from " + t.Basic().name
	}
	return "a derived datatype"
}

// Span returns the memory that count elements touch: its displacement from the
// buffer's address, and its length. PackedSize must have accepted the count.
func (t *Type) Span(count int64) (start, length int64) {
	if count == 0 || t.size == 0 {
		return 0, 0
	}
	last := (count - 1) * t.Extent()
	return t.trueLower + min(last, 0), t.TrueExtent() + max(last, -last)
}

var (
	negativeCount  = errs.NewFlaw(errs.Count, "count %d is negative")
	excessiveCount = errs.NewFlaw(errs.Count, "count %d of a datatype of extent %d is more than 64 bits can address")
)

// PackedSize is the number of packed bytes in count elements. Hot.
func (t *Type) PackedSize(count int64) (int64, errs.Flaw) {
	var c checked
	size := c.mul(count, t.size)
	switch c.mul(count, t.Extent()); {
	case count < 0:
		return 0, negativeCount.With(count)
	case c.overflowed:
		return 0, excessiveCount.With(count, t.Extent())
	}
	return size, errs.Flaw{}
}
