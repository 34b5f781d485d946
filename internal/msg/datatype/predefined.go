package datatype

import (
	"runtime"

	"github.com/weft/weft/internal/sys"
)

// The named types of the standard ABI, as Linux lays them out on 64-bit
// processors and as gfortran does by default.
var (
	Aint   = scalar("MPI_AINT", ClassAddress, I64)
	Count  = scalar("MPI_COUNT", ClassAddress, I64)
	Offset = scalar("MPI_OFFSET", ClassAddress, I64)
	Byte   = scalar("MPI_BYTE", ClassByte, U8)
	Packed = scalar("MPI_PACKED", ClassText, U8)

	// The standard defines no operator on MPI_CHAR, but programs rely on them.
	Char             = scalar("MPI_CHAR", ClassCInteger, charFormat())
	WChar            = narrowed(scalar("MPI_WCHAR", ClassText, U32), 2)
	SignedChar       = scalar("MPI_SIGNED_CHAR", ClassCInteger, I8)
	Short            = scalar("MPI_SHORT", ClassCInteger, I16)
	Int              = scalar("MPI_INT", ClassCInteger, I32)
	Long             = narrowed(scalar("MPI_LONG", ClassCInteger, I64), 4)
	LongLong         = scalar("MPI_LONG_LONG", ClassCInteger, I64)
	UnsignedChar     = scalar("MPI_UNSIGNED_CHAR", ClassCInteger, U8)
	UnsignedShort    = scalar("MPI_UNSIGNED_SHORT", ClassCInteger, U16)
	Unsigned         = scalar("MPI_UNSIGNED", ClassCInteger, U32)
	UnsignedLong     = narrowed(scalar("MPI_UNSIGNED_LONG", ClassCInteger, U64), 4)
	UnsignedLongLong = scalar("MPI_UNSIGNED_LONG_LONG", ClassCInteger, U64)

	Int8   = scalar("MPI_INT8_T", ClassCInteger, I8)
	Int16  = scalar("MPI_INT16_T", ClassCInteger, I16)
	Int32  = scalar("MPI_INT32_T", ClassCInteger, I32)
	Int64  = scalar("MPI_INT64_T", ClassCInteger, I64)
	Uint8  = scalar("MPI_UINT8_T", ClassCInteger, U8)
	Uint16 = scalar("MPI_UINT16_T", ClassCInteger, U16)
	Uint32 = scalar("MPI_UINT32_T", ClassCInteger, U32)
	Uint64 = scalar("MPI_UINT64_T", ClassCInteger, U64)

	Float32    = scalar("MPI_FLOAT", ClassReal, F32)
	Float64    = scalar("MPI_DOUBLE", ClassReal, F64)
	LongDouble = scalar("MPI_LONG_DOUBLE", ClassReal, longDoubleFormat())

	CBool                = scalar("MPI_C_BOOL", ClassLogical, U8)
	CFloatComplex        = scalar("MPI_C_FLOAT_COMPLEX", ClassComplex, F32)
	CDoubleComplex       = scalar("MPI_C_DOUBLE_COMPLEX", ClassComplex, F64)
	CLongDoubleComplex   = scalar("MPI_C_LONG_DOUBLE_COMPLEX", ClassComplex, longDoubleFormat())
	CxxBool              = scalar("MPI_CXX_BOOL", ClassLogical, U8)
	CxxFloatComplex      = scalar("MPI_CXX_FLOAT_COMPLEX", ClassComplex, F32)
	CxxDoubleComplex     = scalar("MPI_CXX_DOUBLE_COMPLEX", ClassComplex, F64)
	CxxLongDoubleComplex = scalar("MPI_CXX_LONG_DOUBLE_COMPLEX", ClassComplex, longDoubleFormat())

	Character       = scalar("MPI_CHARACTER", ClassText, U8)
	Logical         = scalar("MPI_LOGICAL", ClassLogical, I32)
	Integer         = scalar("MPI_INTEGER", ClassFortranInteger, I32)
	Real            = scalar("MPI_REAL", ClassReal, F32)
	DoublePrecision = scalar("MPI_DOUBLE_PRECISION", ClassReal, F64)
	Complex         = scalar("MPI_COMPLEX", ClassComplex, F32)
	DoubleComplex   = scalar("MPI_DOUBLE_COMPLEX", ClassComplex, F64)

	// Fortran's sized types count bytes, not bits.
	Logical1  = scalar("MPI_LOGICAL1", ClassLogical, I8)
	Logical2  = scalar("MPI_LOGICAL2", ClassLogical, I16)
	Logical4  = scalar("MPI_LOGICAL4", ClassLogical, I32)
	Logical8  = scalar("MPI_LOGICAL8", ClassLogical, I64)
	Logical16 = scalar("MPI_LOGICAL16", ClassLogical, I128)
	Integer1  = scalar("MPI_INTEGER1", ClassFortranInteger, I8)
	Integer2  = scalar("MPI_INTEGER2", ClassFortranInteger, I16)
	Integer4  = scalar("MPI_INTEGER4", ClassFortranInteger, I32)
	Integer8  = scalar("MPI_INTEGER8", ClassFortranInteger, I64)
	Integer16 = scalar("MPI_INTEGER16", ClassFortranInteger, I128)
	Real2     = scalar("MPI_REAL2", ClassReal, F16)
	Real4     = scalar("MPI_REAL4", ClassReal, F32)
	Real8     = scalar("MPI_REAL8", ClassReal, F64)
	Real16    = scalar("MPI_REAL16", ClassReal, F128)
	Complex4  = scalar("MPI_COMPLEX4", ClassComplex, F16)
	Complex8  = scalar("MPI_COMPLEX8", ClassComplex, F32)
	Complex16 = scalar("MPI_COMPLEX16", ClassComplex, F64)
	Complex32 = scalar("MPI_COMPLEX32", ClassComplex, F128)

	FloatInt           = pair("MPI_FLOAT_INT", Float32, Int)
	DoubleInt          = pair("MPI_DOUBLE_INT", Float64, Int)
	LongInt            = pair("MPI_LONG_INT", Long, Int)
	TwoInt             = pair("MPI_2INT", Int, Int)
	ShortInt           = pair("MPI_SHORT_INT", Short, Int)
	LongDoubleInt      = pair("MPI_LONG_DOUBLE_INT", LongDouble, Int)
	TwoReal            = pair("MPI_2REAL", Real, Real)
	TwoDoublePrecision = pair("MPI_2DOUBLE_PRECISION", DoublePrecision, DoublePrecision)
	TwoInteger         = pair("MPI_2INTEGER", Integer, Integer)
)

// Named lists every named type.
func Named() []*Type {
	return []*Type{
		Aint, Count, Offset, Byte, Packed, Char, WChar, SignedChar, Short, Int, Long, LongLong,
		UnsignedChar, UnsignedShort, Unsigned, UnsignedLong, UnsignedLongLong,
		Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64, Float32, Float64, LongDouble,
		CBool, CFloatComplex, CDoubleComplex, CLongDoubleComplex,
		CxxBool, CxxFloatComplex, CxxDoubleComplex, CxxLongDoubleComplex,
		Character, Logical, Integer, Real, DoublePrecision, Complex, DoubleComplex,
		Logical1, Logical2, Logical4, Logical8, Logical16, Integer1, Integer2, Integer4, Integer8, Integer16,
		Real2, Real4, Real8, Real16, Complex4, Complex8, Complex16, Complex32,
		FloatInt, DoubleInt, LongInt, TwoInt, ShortInt, LongDoubleInt, TwoReal, TwoDoublePrecision, TwoInteger,
	}
}

func charFormat() Format {
	if runtime.GOARCH == "amd64" {
		return I8
	}
	return U8
}

func longDoubleFormat() Format {
	if runtime.GOARCH == "amd64" {
		return F80
	}
	return F128
}

func scalar(name string, class Class, format Format) *Type {
	size := format.Size()
	if class == ClassComplex {
		size *= 2
	}
	t := &Type{
		shape:  shape{piece: piece{size: size}, bounds: bounds{upper: size, trueUpper: size, alignment: format.Size()}},
		name:   name,
		recipe: Recipe{Combiner: CombinerNamed},
	}
	t.signature = signature{period: sys.PtrTo(t), basic: sys.PtrTo(t), scalars: 1, external: size, scalar: Scalar{class, format}}
	t.operand = Operand{format, NoFormat, uint8(size), class}
	return t.Commit()
}

// narrowed gives a type the smaller size that it has in external32.
func narrowed(t *Type, external int64) *Type {
	t.external = external
	return t
}

// pair is the C struct of a value and an index. Without a name it is ValueIndex's.
func pair(name string, value, index *Type) *Type {
	t, _ := Struct([]int64{1, 1}, []int64{0, (value.size + index.alignment - 1) & -index.alignment}, []*Type{value, index}) // too small to fail
	t.name, t.basic, t.recipe = name, sys.PtrTo(t), Recipe{Combiner: CombinerNamed}
	t.operand = Operand{value.scalar.Format, index.scalar.Format, uint8(t.size), NoClass}
	if name == "" {
		t.recipe.Combiner = CombinerValueIndex
	}
	return t.Commit()
}
