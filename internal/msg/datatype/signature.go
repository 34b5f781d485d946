package datatype

import (
	"iter"
	"runtime"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// signature is the sequence of predefined types in a packed stream.
type signature struct {
	// The stream is a repetition of period's, which is a scalar or has terms.
	// It is 0 if the stream is empty.
	period    sys.Ptr[Type]
	firstTerm sys.Ptr[term]
	termCount int
	basic     sys.Ptr[Type] // the predefined type that makes up all of the stream, if one does
	scalars   int64         // in one element
	external  int64         // bytes of one element in external32
	scalar    Scalar
	operand   Operand
}

func (s *signature) terms() []term { return sys.Slice[term](uintptr(s.firstTerm), s.termCount) }

// term is count repetitions of a period.
type term struct {
	count  int64
	period sys.Ptr[Type]
}

// Basic returns the one predefined type of which t is made, or nil if there are
// several or none. A pair type counts as one. Hot.
func (t *Type) Basic() *Type { return t.basic.Get() }

// Scalar describes a predefined type that is no pair, and is zero for others. Hot.
func (t *Type) Scalar() Scalar { return t.scalar }

// Operand describes the type that Basic returns, and is zero if there is none. Hot.
func (t *Type) Operand() Operand { return t.operand }

// Pair returns the halves of a predefined pair type, and nil for others. Hot.
func (t *Type) Pair() (value, index *Type) {
	if !t.Predefined() || t.partCount != 2 {
		return nil, nil
	}
	return *sys.Index(t.parts, 0), *sys.Index(t.parts, 1)
}

// signRepeats gives t the signature of as many elements of old as it holds. Hot.
func (t *Type) signRepeats(c *checked, old *Type) {
	if t.size > 0 {
		count := sys.Divide(t.size, old.size)
		t.period, t.basic, t.operand = old.period, old.basic, old.operand
		t.scalars, t.external = count*old.scalars, c.mul(count, old.external)
	}
}

// signFields gives a struct its signature. Hot.
func (t *Type) signFields(b *builder) {
	terms, n := allot[term](b, t.recipe.Length), 0
	if b.short || b.overflowed {
		return
	}
	for i, old := range t.Parts() {
		count := t.recipe.Lists[0].at(int64(i))
		if count == 0 || old.size == 0 {
			continue
		}
		if n == 0 {
			t.basic, t.operand = old.basic, old.operand
		} else if t.basic != old.basic {
			t.basic, t.operand = 0, Operand{}
		}
		t.scalars, t.external = t.scalars+count*old.scalars, b.add(t.external, b.mul(count, old.external))
		if old.period.Get() != old {
			count *= sys.Divide(old.size, old.period.Get().size)
		}
		if n > 0 && terms.Index(n-1).period == old.period {
			terms.Index(n - 1).count += count
		} else {
			*terms.Index(n) = term{count, old.period}
			n++
		}
	}
	if n == 1 {
		t.period = terms.Get().period
	} else if n > 1 {
		t.period, t.firstTerm, t.termCount = sys.PtrTo(t), terms, n
	}
}

// Count is the number of elements in a stream of so many bytes, and whether it
// holds only whole ones. Hot.
func (t *Type) Count(bytes int64) (count int64, whole bool) {
	if t.size == 0 {
		return 0, bytes == 0
	}
	count, rest := divide(bytes, t.size)
	return count, rest == 0
}

// Elements is the number of basic elements in a stream of so many bytes, as
// MPI_Get_elements counts them, and whether the last of them is whole. Hot.
func (t *Type) Elements(bytes int64) (elements int64, whole bool) {
	return t.convert(bytes, inBytes, inScalars)
}

// ElementBytes is the length of a stream of so many basic elements.
func (t *Type) ElementBytes(elements int64) (int64, error) {
	if elements < 0 {
		return 0, errs.New(errs.Count, "count %d is negative", elements)
	}
	if t.size == 0 {
		return 0, nil
	}
	// Every scalar takes a byte or more, so a sum that overflows turns negative.
	var c checked
	c.mul(elements/t.scalars, t.size)
	bytes, _ := t.convert(elements, inScalars, inBytes)
	if c.overflowed || bytes < 0 {
		return 0, errs.New(errs.Count, "count %d of %v is more than 64 bits can address", elements, t)
	}
	return bytes, nil
}

// measure is a unit for the length of a stream.
type measure bool

const inBytes, inScalars measure = false, true

func (m measure) of(t *Type) int64 {
	if m == inScalars {
		return t.scalars
	}
	return t.size
}

// convert turns the length of a stream from one measure into another. Hot.
func (t *Type) convert(length int64, from, to measure) (converted int64, exact bool) {
	for period := t.period.Get(); period != nil; {
		var periods int64
		periods, length = divide(length, from.of(period))
		converted += periods * to.of(period)
		terms := period.terms()
		period = nil
		for _, term := range terms {
			if length < term.count*from.of(term.period.Get()) {
				period = term.period.Get()
				break
			}
			length -= term.count * from.of(term.period.Get())
			converted += term.count * to.of(term.period.Get())
		}
	}
	runtime.KeepAlive(t)
	return converted, length == 0
}

// Scalars yields the basic elements of one element, in the order of its stream.
func (t *Type) Scalars() iter.Seq[*Type] {
	return func(yield func(*Type) bool) {
		if period := t.period.Get(); period != nil {
			period.repeatScalars(t.scalars/period.scalars, yield)
		}
		runtime.KeepAlive(t)
	}
}

func (t *Type) repeatScalars(times int64, yield func(*Type) bool) bool {
	for range times {
		if t.termCount == 0 && !yield(t) {
			return false
		}
		for _, term := range t.terms() {
			if !term.period.Get().repeatScalars(term.count, yield) {
				return false
			}
		}
	}
	return true
}

// ScalarCount is the number of basic elements in one element.
func (t *Type) ScalarCount() int64 { return t.scalars }
