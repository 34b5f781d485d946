package datatype

import "github.com/weft/weft/internal/msg/errs"

// signature is the sequence of predefined types in a packed stream.
type signature struct {
	// The stream is a repetition of period's, which is a scalar or has terms.
	// It is nil if the stream is empty.
	period   *Type
	terms    []term
	basic    *Type // the predefined type that makes up all of the stream, if one does
	scalars  int64 // in one element
	external int64 // bytes of one element in external32
	scalar   Scalar
}

// term is count repetitions of a period.
type term struct {
	count  int64
	period *Type
}

// Scalar says how a predefined type that is no pair holds its value.
type Scalar struct {
	Class  Class
	Format Format // of each half, for a complex number
}

// Class is one of the groups of types on which the standard defines operators.
type Class uint8

// The classes. Pairs and derived types have NoClass.
const (
	NoClass Class = iota
	ClassCInteger
	ClassFortranInteger
	ClassAddress // MPI_AINT, MPI_OFFSET and MPI_COUNT
	ClassReal
	ClassComplex
	ClassLogical
	ClassByte
	ClassText // MPI_WCHAR, MPI_CHARACTER and MPI_PACKED
)

// Format is the encoding of a number in memory.
type Format uint8

// The formats: signed and unsigned integers, and floating point, by their bits.
// F80 is the x87 format, padded to 16 bytes.
const (
	NoFormat Format = iota
	I8
	I16
	I32
	I64
	I128
	U8
	U16
	U32
	U64
	F16
	F32
	F64
	F80
	F128
)

var formatSizes = [16]int64{I8: 1, I16: 2, I32: 4, I64: 8, I128: 16, U8: 1, U16: 2, U32: 4, U64: 8, F16: 2, F32: 4, F64: 8, F80: 16, F128: 16}

// Size is the number of bytes that the format takes. Hot.
func (f Format) Size() int64 { return formatSizes[f&15] }

// Basic returns the one predefined type of which t is made, or nil if there are
// several or none. A pair type counts as one. Hot.
func (t *Type) Basic() *Type { return t.basic }

// Scalar describes a predefined type that is no pair, and is zero for others. Hot.
func (t *Type) Scalar() Scalar { return t.scalar }

// Pair returns the halves of a predefined pair type, and nil for others. Hot.
func (t *Type) Pair() (value, index *Type) {
	if t.basic != t || len(t.recipe.types) != 2 {
		return nil, nil
	}
	return t.recipe.types[0], t.recipe.types[1]
}

// extend appends count elements of old to a signature under construction.
func (s *signature) extend(c *checked, count int64, old *Type) {
	if count == 0 || old.size == 0 {
		return
	}
	if len(s.terms) == 0 {
		s.basic = old.basic
	} else if s.basic != old.basic {
		s.basic = nil
	}
	s.scalars = c.add(s.scalars, c.mul(count, old.scalars))
	s.external = c.add(s.external, c.mul(count, old.external))
	periods := count * (old.size / old.period.size)
	if last := len(s.terms) - 1; last >= 0 && s.terms[last].period == old.period {
		s.terms[last].count += periods
	} else {
		s.terms = append(s.terms, term{periods, old.period})
	}
}

// seal ends the construction of t's signature.
func (s *signature) seal(t *Type) {
	if len(s.terms) == 1 {
		s.period, s.terms = s.terms[0].period, nil
	} else if len(s.terms) > 1 {
		s.period = t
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
	for period := t.period; period != nil; {
		var periods int64
		periods, length = divide(length, from.of(period))
		converted += periods * to.of(period)
		terms := period.terms
		period = nil
		for _, term := range terms {
			if length < term.count*from.of(term.period) {
				period = term.period
				break
			}
			length -= term.count * from.of(term.period)
			converted += term.count * to.of(term.period)
		}
	}
	return converted, length == 0
}
