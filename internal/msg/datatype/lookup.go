package datatype

import "github.com/weft/weft/internal/msg/errs"

// Undefined is MPI_UNDEFINED: a precision or range that the caller leaves open.
const Undefined = -32766

// TypeClass is a family of Fortran types, numbered as in the standard ABI.
type TypeClass int32

// The families that MatchSize knows.
const (
	TypeClassLogical TypeClass = 191 + iota
	TypeClassInteger
	TypeClassReal
	TypeClassComplex
)

// MatchSize returns the named Fortran type of a family that has a size in bytes.
func MatchSize(class TypeClass, size int64) (*Type, error) {
	var family []*Type
	switch class {
	case TypeClassLogical:
		family = []*Type{Logical1, Logical2, Logical4, Logical8, Logical16}
	case TypeClassInteger:
		family = []*Type{Integer1, Integer2, Integer4, Integer8, Integer16}
	case TypeClassReal:
		family = []*Type{Real2, Real4, Real8, Real16}
	case TypeClassComplex:
		family = []*Type{Complex4, Complex8, Complex16, Complex32}
	default:
		return nil, errs.New(errs.Arg, "typeclass %d is not integer, real or complex", class)
	}
	for _, t := range family {
		if t.size == size {
			return t, nil
		}
	}
	return nil, errs.New(errs.Arg, "no type of typeclass %d has size %d", class, size)
}

// fortranKind is a kind of number with its decimal precision and exponent range.
type fortranKind struct {
	format           Format
	precision, scale int64
}

// F90Integer returns the type of selected_int_kind(r). Like the other F90
// constructors it makes a new Type each time, which a face keeps for reuse.
func F90Integer(r int64) (*Type, error) {
	for _, kind := range []fortranKind{{I8, 0, 2}, {I16, 0, 4}, {I32, 0, 9}, {I64, 0, 18}, {I128, 0, 38}} {
		if r <= kind.scale && r != Undefined {
			return f90(ClassFortranInteger, kind.format, CombinerF90Integer, r), nil
		}
	}
	return nil, errs.New(errs.Arg, "no Fortran integer has range %d", r)
}

// F90Real returns the type of selected_real_kind(p, r).
func F90Real(p, r int64) (*Type, error) { return f90Float(ClassReal, CombinerF90Real, p, r) }

// F90Complex returns the complex type of selected_real_kind(p, r).
func F90Complex(p, r int64) (*Type, error) { return f90Float(ClassComplex, CombinerF90Complex, p, r) }

func f90Float(class Class, combiner Combiner, p, r int64) (*Type, error) {
	if p == Undefined && r == Undefined {
		return nil, errs.New(errs.Arg, "precision and range are both MPI_UNDEFINED")
	}
	for _, kind := range []fortranKind{{F32, 6, 37}, {F64, 15, 307}, {longDoubleFormat(), 18, 4931}, {F128, 33, 4931}} {
		if p <= kind.precision && r <= kind.scale {
			return f90(class, kind.format, combiner, p, r), nil
		}
	}
	return nil, errs.New(errs.Arg, "no Fortran real has precision %d and range %d", p, r)
}

func f90(class Class, format Format, combiner Combiner, arguments ...int64) *Type {
	t := scalar("", class, format)
	t.recipe.Combiner = combiner
	copy(t.recipe.Values[:], arguments)
	return t
}

// ValueIndex returns the pair type that MPI_MINLOC and MPI_MAXLOC take for a value
// and an index, or nil if there is none. A pair without a name is new each time.
func ValueIndex(value, index *Type) *Type {
	for _, t := range Named() {
		if v, i := t.Pair(); v == value && i == index {
			return t
		}
	}
	if index.isInteger() && (value.isInteger() || value.scalar.Class == ClassReal) {
		return pair("", value, index)
	}
	return nil
}

func (t *Type) isInteger() bool {
	class := t.scalar.Class
	return class == ClassCInteger || class == ClassFortranInteger || class == ClassAddress
}
