package mpi

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/sys"
)

// An Op combines two values of type T in a reduction.
type Op[T any] struct{ core *reduce.Op }

// Integer is any integer type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Real is any integer or floating-point type.
type Real interface {
	Integer | ~float32 | ~float64
}

// Number is any real or complex type.
type Number interface {
	Real | ~complex64 | ~complex128
}

// Sum adds.
func Sum[T Number]() Op[T] { return Op[T]{reduce.Sum} }

// Prod multiplies.
func Prod[T Number]() Op[T] { return Op[T]{reduce.Prod} }

// Min is the built-in min: a NaN wins.
func Min[T Real]() Op[T] { return Op[T]{reduce.Min} }

// Max is the built-in max: a NaN wins.
func Max[T Real]() Op[T] { return Op[T]{reduce.Max} }

// BitAnd is &.
func BitAnd[T Integer]() Op[T] { return Op[T]{reduce.BAnd} }

// BitOr is |.
func BitOr[T Integer]() Op[T] { return Op[T]{reduce.BOr} }

// BitXor is ^.
func BitXor[T Integer]() Op[T] { return Op[T]{reduce.BXor} }

// And is &&.
func And[T ~bool]() Op[T] { return Op[T]{reduce.LAnd} }

// Or is ||.
func Or[T ~bool]() Op[T] { return Op[T]{reduce.LOr} }

// Xor is !=.
func Xor[T ~bool]() Op[T] { return Op[T]{reduce.LXor} }

// Located is a value and where it was found.
type Located[T Real] struct {
	Value T
	Index int
}

// MinLoc keeps the least value, and of equal ones that with the lowest index.
func MinLoc[T Real]() Op[Located[T]] { return Op[Located[T]]{reduce.MinLoc} }

// MaxLoc keeps the greatest value, and of equal ones that with the lowest index.
func MaxLoc[T Real]() Op[Located[T]] { return Op[Located[T]]{reduce.MaxLoc} }

// NewOp returns the operator of an associative function. Its first argument comes
// from lower ranks than its second. It runs on a goroutine that is in a call of
// this package, and must not make such a call itself.
func NewOp[T any](combine func(a, b T) T) Op[T] { return userOp(combine, false) }

// NewCommutativeOp is [NewOp] for a function whose arguments may change places.
func NewCommutativeOp[T any](combine func(a, b T) T) Op[T] { return userOp(combine, true) }

// NewSliceOp is [NewOp] for a function that sets each b[i] to the result for a[i] and b[i],
// and leaves a alone. For long slices that is several times faster than a call for each element.
func NewSliceOp[T any](combine func(a, b []T)) Op[T] { return sliceOp(combine, false) }

func userOp[T any](combine func(a, b T) T, commutative bool) Op[T] {
	if combine == nil {
		return Op[T]{}
	}
	return sliceOp(func(a, b []T) {
		for i := range a {
			b[i] = combine(a[i], b[i])
		}
	}, commutative)
}

func sliceOp[T any](combine func(a, b []T), commutative bool) Op[T] {
	if combine == nil {
		return Op[T]{}
	}
	return Op[T]{reduce.NewUser(func(in, inout uintptr, count int64, _ *datatype.Type) {
		combine(sys.Slice[T](in, int(count)), sys.Slice[T](inout, int(count)))
	}, commutative)}
}
