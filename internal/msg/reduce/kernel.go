package reduce

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/sys"
)

// Kernel is a predefined operator on a predefined type. Zero is none.
//
// From the lowest, its bytes are the operator's code, the format of a value, the
// format of a pair's index, the width of an element, and the vector routine.
type Kernel uint64

// Kernel returns o's kernel for t, or zero if o is a user's or is not defined on t. Hot.
func (o *Op) Kernel(t *datatype.Type) Kernel {
	x := t.Operand()
	if k := o.kernels[x.Class&15][x.Format&15]; k != 0 {
		return k | Kernel(x.Index)<<16 | Kernel(x.Size)<<24
	}
	return 0
}

// kernelTable has an operator's kernels by class and format, without what only a type knows.
type kernelTable [16][16]Kernel

func kernelsOf(c code, classes classSet) (table kernelTable) {
	for class := range table {
		own := c
		if c == prod && datatype.Class(class) == datatype.ClassComplex {
			own = complexProd
		}
		for format := 1; format < len(table[class]) && classes>>class&1 != 0; format++ {
			table[class][format] = Kernel(own) | Kernel(format)<<8 | Kernel(routines[own][format])<<32
		}
	}
	return table
}

func (k Kernel) code() code              { return code(k) }
func (k Kernel) format() datatype.Format { return datatype.Format(k >> 8) }
func (k Kernel) index() datatype.Format  { return datatype.Format(k >> 16) }
func (k Kernel) routine() uint8          { return uint8(k >> 32) }

// Width is the number of bytes in one packed element. Hot.
func (k Kernel) Width() int64 { return int64(uint8(k >> 24)) }

type vectorSet uint8

const noVectors vectorSet = 0

// vectors is the best that this processor has.
var vectors = bestVectors()

// vectorBytes is what the vector routines take at a time.
const vectorBytes = 64

// Apply sets dst = a op b, for bytes that are a multiple of the width. Hot.
func (k Kernel) Apply(dst, a, b uintptr, bytes int64) {
	n := uintptr(bytes)
	if part := k.vectorPart(n); part > 0 && k.routine() != 0 && vectors != noVectors {
		if applyVectors(k.routine(), dst, a, b, part); part == n {
			return
		}
		dst, a, b, n = dst+part, a+part, b+part, n-part
	}
	if k.index() != datatype.NoFormat {
		k.locate(dst, a, b, n, false)
		return
	}
	switch k.format() {
	case datatype.I8:
		applyIntegers[int8](k.code(), dst, a, b, n)
	case datatype.I16:
		applyIntegers[int16](k.code(), dst, a, b, n)
	case datatype.I32:
		applyIntegers[int32](k.code(), dst, a, b, n)
	case datatype.I64:
		applyIntegers[int64](k.code(), dst, a, b, n)
	case datatype.U8:
		applyIntegers[uint8](k.code(), dst, a, b, n)
	case datatype.U16:
		applyIntegers[uint16](k.code(), dst, a, b, n)
	case datatype.U32:
		applyIntegers[uint32](k.code(), dst, a, b, n)
	case datatype.U64:
		applyIntegers[uint64](k.code(), dst, a, b, n)
	case datatype.F32:
		applyFloats[float32, uint32](k.code(), dst, a, b, n)
	case datatype.F64:
		applyFloats[float64, uint64](k.code(), dst, a, b, n)
	case datatype.I128:
		applyInt128(k.code(), dst, a, b, n)
	case datatype.F16, datatype.F80, datatype.F128:
		applySoft(k.code(), k.format(), dst, a, b, n)
	}
}

func load[T any](addr uintptr) T { return *sys.At[T](addr) }
