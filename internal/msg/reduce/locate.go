package reduce

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/sys"
)

// The kernels of MinLoc and MaxLoc, all hot. Of two pairs, that with a NaN wins, then that
// with the better value, then that with the lower index, and then the first.

// spacing is where a pair has its index, and where the next pair is.
type spacing struct{ index, next uintptr }

// spacingOf takes the sizes of the halves, which a C struct pads and a packed stream does not.
func spacingOf(value, index int64, padded bool) spacing {
	if padded {
		value = max(value, index)
		index = value
	}
	return spacing{uintptr(value), uintptr(value + index)}
}

// locate works on n bytes of pairs, and leaves their padding alone.
func (k Kernel) locate(dst, a, b, n uintptr, padded bool) {
	s, greatest := spacingOf(k.format().Size(), k.index().Size(), padded), k.code() == maxLoc
	if n >= vectorBytes {
		done := k.locateVectors(dst, a, b, n, padded)
		dst, a, b, n = dst+done, a+done, b+done, n-done
	}
	const both = 1 << 4
	switch k.format()*both + k.index() {
	case datatype.I16*both + datatype.I32:
		locateAs[int16, int32](greatest, s, dst, a, b, n)
	case datatype.I32*both + datatype.I32:
		locateAs[int32, int32](greatest, s, dst, a, b, n)
	case datatype.I64*both + datatype.I32:
		locateAs[int64, int32](greatest, s, dst, a, b, n)
	case datatype.I64*both + datatype.I64:
		locateAs[int64, int64](greatest, s, dst, a, b, n)
	case datatype.F32*both + datatype.I32:
		locateAs[float32, int32](greatest, s, dst, a, b, n)
	case datatype.F32*both + datatype.I64:
		locateAs[float32, int64](greatest, s, dst, a, b, n)
	case datatype.F32*both + datatype.F32:
		locateAs[float32, float32](greatest, s, dst, a, b, n)
	case datatype.F64*both + datatype.I32:
		locateAs[float64, int32](greatest, s, dst, a, b, n)
	case datatype.F64*both + datatype.I64:
		locateAs[float64, int64](greatest, s, dst, a, b, n)
	case datatype.F64*both + datatype.F64:
		locateAs[float64, float64](greatest, s, dst, a, b, n)
	case datatype.F80*both + datatype.I32, datatype.F128*both + datatype.I32:
		k.locateWide(s, dst, a, b, n)
	default:
		for i := uintptr(0); i < n; i += s.next {
			winner := k.winner(s, a+i, b+i)
			sys.Move(dst+i, winner, k.format().Size())
			sys.Move(dst+i+s.index, winner+s.index, k.index().Size())
		}
	}
}

func locateAs[V, I integer | float](greatest bool, s spacing, dst, a, b, n uintptr) {
	for at := uintptr(0); at < n; at += s.next {
		x, i, y, j := load[V](a+at), load[I](a+at+s.index), load[V](b+at), load[I](b+at+s.index)
		var second bool
		switch {
		case x < y:
			second = greatest
		case y < x:
			second = !greatest
		case (x != x) == (y != y):
			second = j < i
		default:
			second = y != y
		}
		if second {
			x, i = y, j
		}
		*sys.At[V](dst + at), *sys.At[I](dst + at + s.index) = x, i
	}
}

// locateWide is for long doubles with ints.
func (k Kernel) locateWide(s spacing, dst, a, b, n uintptr) {
	format, greatest := k.format(), k.code() == maxLoc
	for at := uintptr(0); at < n; at += s.next {
		x, y, winner := loadWide(format, a+at), loadWide(format, b+at), a+at
		switch {
		case !x.ordinary(format) || !y.ordinary(format):
			winner = k.winner(s, a+at, b+at)
		case x == y:
			if load[int32](b+at+s.index) < load[int32](a+at+s.index) {
				winner = b + at
			}
		case x.below(y) == greatest:
			winner = b + at
		}
		*sys.At[int128](dst + at), *sys.At[int32](dst + at + s.index) = load[int128](winner), load[int32](winner+s.index)
	}
}

// winner chooses between two pairs of any formats.
func (k Kernel) winner(s spacing, a, b uintptr) uintptr {
	less, greater, firstNaN, secondNaN := compare(k.format(), a, b)
	if k.code() == maxLoc {
		less, greater = greater, less
	}
	if firstNaN != secondNaN {
		less, greater = firstNaN, secondNaN
	}
	if !less && !greater {
		_, greater, _, _ = compare(k.index(), a+s.index, b+s.index)
	}
	if greater {
		return b
	}
	return a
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
