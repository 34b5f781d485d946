package datatype

// Scalar says how a predefined type that is no pair holds its value.
type Scalar struct {
	Class  Class
	Format Format // of each half, for a complex number
}

// Operand is all that an operator needs to know of a predefined type.
type Operand struct {
	Format, Index Format // only a pair has an index
	Size          uint8
	Class         Class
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
