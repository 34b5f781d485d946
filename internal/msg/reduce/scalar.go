package reduce

import (
	"unsafe"

	"github.com/weft/weft/internal/sys"
)

// The kernels in Go, for short operands, tails and other processors. All are hot.

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

type float interface{ float32 | float64 }

func applyIntegers[T integer](c code, dst, a, b, n uintptr) {
	step := unsafe.Sizeof(T(0))
	switch c {
	case sum:
		for i := uintptr(0); i < n; i += step {
			*sys.At[T](dst + i) = load[T](a+i) + load[T](b+i)
		}
	case prod:
		for i := uintptr(0); i < n; i += step {
			*sys.At[T](dst + i) = load[T](a+i) * load[T](b+i)
		}
	case minimum:
		for i := uintptr(0); i < n; i += step {
			*sys.At[T](dst + i) = min(load[T](a+i), load[T](b+i))
		}
	case maximum:
		for i := uintptr(0); i < n; i += step {
			*sys.At[T](dst + i) = max(load[T](a+i), load[T](b+i))
		}
	case bitAnd:
		for i := uintptr(0); i < n; i += step {
			*sys.At[T](dst + i) = load[T](a+i) & load[T](b+i)
		}
	case bitOr:
		for i := uintptr(0); i < n; i += step {
			*sys.At[T](dst + i) = load[T](a+i) | load[T](b+i)
		}
	case bitXor:
		for i := uintptr(0); i < n; i += step {
			*sys.At[T](dst + i) = load[T](a+i) ^ load[T](b+i)
		}
	default:
		for i := uintptr(0); i < n; i += step {
			*sys.At[T](dst + i) = T(logic(c, load[T](a+i) != 0, load[T](b+i) != 0))
		}
	}
}

// logic applies a logical operator, and returns 0 or 1.
func logic(c code, x, y bool) uint8 {
	switch c {
	case logicalAnd:
		return bit(x) & bit(y)
	case logicalOr:
		return bit(x) | bit(y)
	}
	return bit(x) ^ bit(y)
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

// applyFloats works on numbers of type T, whose bits are a B.
func applyFloats[T float, B uint32 | uint64](c code, dst, a, b, n uintptr) {
	step := unsafe.Sizeof(T(0))
	switch c {
	case sum:
		for i := uintptr(0); i < n; i += step {
			x := load[T](a + i)
			*sys.At[T](dst + i) = x + unlessNaN(x, load[T](b+i))
		}
	case prod:
		for i := uintptr(0); i < n; i += step {
			x := load[T](a + i)
			*sys.At[T](dst + i) = x * unlessNaN(x, load[T](b+i))
		}
	case complexProd:
		for i := uintptr(0); i < n; i += 2 * step {
			p, q, r, s := load[T](a+i), load[T](a+i+step), load[T](b+i), load[T](b+i+step)
			// The conversions forbid fused multiplication, which rounds differently.
			storeProduct[T, B](dst+i, T(p*r)-T(q*s))      //nolint:unconvert // see above
			storeProduct[T, B](dst+i+step, T(p*s)+T(q*r)) //nolint:unconvert // see above
		}
	default:
		sign := B(1) << (8*step - 1)
		for i := uintptr(0); i < n; i += step {
			x, y := load[T](a+i), load[T](b+i)
			first, second := load[B](a+i), load[B](b+i)
			// Equal or unordered operands merge their bits, which keeps a NaN a NaN.
			result := first | second
			if c == maximum {
				x, y = y, x
				result ^= (first ^ second) & sign
			}
			if x < y {
				result = first
			}
			if y < x {
				result = second
			}
			*sys.At[B](dst + i) = result
		}
	}
}

// unlessNaN is y, or x if that is a NaN. Of two NaNs the processor keeps the
// first, and the compiler is free to swap operands; this leaves it no choice.
func unlessNaN[T float](x, y T) T {
	if x != x {
		return x
	}
	return y
}

// storeProduct gives a NaN all its bits, since which operand's would survive is the compiler's choice.
func storeProduct[T float, B uint32 | uint64](dst uintptr, x T) {
	if *sys.At[T](dst) = x; x != x {
		*sys.At[B](dst) = ^B(0)
	}
}
