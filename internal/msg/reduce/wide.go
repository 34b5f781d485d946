package reduce

import (
	"math/bits"
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/softfloat"
	"github.com/weft/weft/internal/sys"
)

// The kernels for numbers that Go has no type for. All are hot.

type int128 struct{ low, high uint64 }

func (x int128) less(y int128) bool {
	return int64(x.high) < int64(y.high) || x.high == y.high && x.low < y.low
}

func applyInt128(c code, dst, a, b, n uintptr) {
	for i := uintptr(0); i < n; i += 16 {
		x, y := load[int128](a+i), load[int128](b+i)
		switch c {
		case sum:
			low, carry := bits.Add64(x.low, y.low, 0)
			x = int128{low, x.high + y.high + carry}
		case prod:
			high, low := bits.Mul64(x.low, y.low)
			x = int128{low, high + x.low*y.high + x.high*y.low}
		case minimum, maximum:
			if x.less(y) == (c == maximum) {
				x = y
			}
		case bitAnd:
			x = int128{x.low & y.low, x.high & y.high}
		case bitOr:
			x = int128{x.low | y.low, x.high | y.high}
		case bitXor:
			x = int128{x.low ^ y.low, x.high ^ y.high}
		default:
			x = int128{low: uint64(logic(c, x != int128{}, y != int128{}))}
		}
		*sys.At[int128](dst + i) = x
	}
}

func softFormat(format datatype.Format) softfloat.Format {
	switch format {
	case datatype.F16:
		return softfloat.Half
	case datatype.F80:
		return softfloat.Extended
	}
	return softfloat.Quad
}

func pointer(addr uintptr) unsafe.Pointer { return unsafe.Pointer(sys.At[byte](addr)) }

// wideFloat is a float of 80 or 128 bits, with its sign and exponent in the top 16.
type wideFloat int128

func loadWide(format datatype.Format, addr uintptr) wideFloat {
	x := load[wideFloat](addr)
	if format == datatype.F80 {
		x.high <<= 48
	}
	return x
}

// ordinary reports whether x is +0 or normal, so that its bits alone order it.
func (x wideFloat) ordinary(format datatype.Format) bool {
	const infinite = 0x7fff
	return x.high<<1>>49-1 < infinite-1 && (format != datatype.F80 || x.low>>63 == 1) || x.high|x.low == 0
}

// below compares ordinary numbers that differ.
func (x wideFloat) below(y wideFloat) bool {
	return int128(x).less(int128(y)) != (int64(x.high&y.high) < 0)
}

func applySoft(c code, format datatype.Format, dst, a, b, n uintptr) {
	switch {
	case format == datatype.F80 && applyExtended(c, dst, a, b, n):
	case c == complexProd:
		multiplySoftComplex(format, dst, a, b, n)
	case format != datatype.F16 && (c == minimum || c == maximum):
		chooseWide(c, format, dst, a, b, n)
	default:
		computeSoft(c, format, dst, a, b, n)
	}
}

func chooseWide(c code, format datatype.Format, dst, a, b, n uintptr) {
	for i := uintptr(0); i < n; i += 16 {
		x, y := loadWide(format, a+i), loadWide(format, b+i)
		if !x.ordinary(format) || !y.ordinary(format) {
			computeSoft(c, format, dst+i, a+i, b+i, 16)
			continue
		}
		if x.below(y) == (c == maximum) {
			x = y
		}
		if format == datatype.F80 {
			x.high >>= 48
		}
		*sys.At[wideFloat](dst + i) = x
	}
}

func computeSoft(c code, format datatype.Format, dst, a, b, n uintptr) {
	f := softFormat(format)
	for i := uintptr(0); i < n; i += uintptr(format.Size()) {
		x, y := f.Load(pointer(a+i)), f.Load(pointer(b+i))
		switch {
		case c == sum:
			x = x.Add(y)
		case c == prod:
			x = x.Mul(y)
		case x.IsNaN():
		case y.IsNaN() || (x.Less(y) || x.Negative() && !y.Negative()) == (c == maximum):
			x = y
		}
		f.Store(pointer(dst+i), x)
	}
}

func multiplySoftComplex(format datatype.Format, dst, a, b, n uintptr) {
	f, half := softFormat(format), uintptr(format.Size())
	for i := uintptr(0); i < n; i += 2 * half {
		p, q := f.Load(pointer(a+i)), f.Load(pointer(a+i+half))
		r, s := f.Load(pointer(b+i)), f.Load(pointer(b+i+half))
		f.Store(pointer(dst+i), f.Round(p.Mul(r)).Add(f.Round(q.Mul(s)).Neg()))
		f.Store(pointer(dst+i+half), f.Round(p.Mul(s)).Add(f.Round(q.Mul(r))))
	}
}
