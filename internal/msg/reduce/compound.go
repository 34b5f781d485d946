package reduce

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/sys"
)

// applyCompound runs the kernels whose elements are two numbers. Hot, like the
// rest of this file.
func (k Kernel) applyCompound(dst, a, b, n uintptr) {
	format, located := k.format(), k.code() != complexProd
	switch {
	case !located && format == datatype.F32:
		multiplyComplex[float32](dst, a, b, n)
	case !located && format == datatype.F64:
		multiplyComplex[float64](dst, a, b, n)
	case !located:
		multiplySoftComplex(format, dst, a, b, n)
	case k.index() == datatype.I32 && format == datatype.F32:
		locateCommon[float32](k, dst, a, b, n)
	case k.index() == datatype.I32 && format == datatype.F64:
		locateCommon[float64](k, dst, a, b, n)
	case k.index() == datatype.I32 && format == datatype.I32:
		locateCommon[int32](k, dst, a, b, n)
	case k.index() == datatype.I32 && format == datatype.I64:
		locateCommon[int64](k, dst, a, b, n)
	default:
		for i := uintptr(0); i < n; i += uintptr(k.Width()) {
			sys.Move(dst+i, k.locate(a+i, b+i), k.Width())
		}
	}
}

// locate returns the pair that wins: a NaN, then the better value, then the lower index.
func (k Kernel) locate(a, b uintptr) uintptr {
	less, greater, firstNaN, secondNaN := compare(k.format(), a, b)
	if k.code() == maxLoc {
		less, greater = greater, less
	}
	if firstNaN != secondNaN {
		less, greater = firstNaN, secondNaN
	}
	if !less && !greater {
		size := uintptr(k.format().Size())
		_, greater, _, _ = compare(k.index(), a+size, b+size)
	}
	if greater {
		return b
	}
	return a
}

// locateCommon settles the pairs whose values differ without leaving its loop.
func locateCommon[T int32 | int64 | float](k Kernel, dst, a, b, n uintptr) {
	size := unsafe.Sizeof(T(0))
	for i := uintptr(0); i < n; i += size + 4 {
		x, y := load[T](a+i), load[T](b+i)
		if k.code() == maxLoc {
			x, y = y, x
		}
		less, greater := bit(x < y), bit(y < x)
		winner := a + i + (b-a)&-uintptr(greater)
		if less == greater {
			winner = k.locate(a+i, b+i)
		}
		*sys.At[T](dst + i), *sys.At[int32](dst + i + size) = load[T](winner), load[int32](winner+size)
	}
}

func compare(format datatype.Format, a, b uintptr) (less, greater, firstNaN, secondNaN bool) {
	switch format {
	case datatype.I8:
		return compareAs[int8](a, b)
	case datatype.I16:
		return compareAs[int16](a, b)
	case datatype.I32:
		return compareAs[int32](a, b)
	case datatype.I64:
		return compareAs[int64](a, b)
	case datatype.U8:
		return compareAs[uint8](a, b)
	case datatype.U16:
		return compareAs[uint16](a, b)
	case datatype.U32:
		return compareAs[uint32](a, b)
	case datatype.U64:
		return compareAs[uint64](a, b)
	case datatype.F32:
		return compareAs[float32](a, b)
	case datatype.F64:
		return compareAs[float64](a, b)
	case datatype.I128:
		x, y := load[int128](a), load[int128](b)
		return x.less(y), y.less(x), false, false
	}
	x, y := softFormat(format).Load(pointer(a)), softFormat(format).Load(pointer(b))
	return x.Less(y), y.Less(x), x.IsNaN(), y.IsNaN()
}

func compareAs[T integer | float](a, b uintptr) (less, greater, firstNaN, secondNaN bool) {
	x, y := load[T](a), load[T](b)
	return x < y, y < x, x != x, y != y
}
