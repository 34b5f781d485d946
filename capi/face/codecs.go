package face

import (
	"math"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// The codecs of kinds that are no handles. Each method is named for a direction
// of package table, and takes a parameter's word and its name.
var (
	ints       intCodec
	flags      flagCodec
	addresses  addressCodec
	pointers   pointerCodec
	callbacks  callbackCodec
	texts      textCodec
	textSpaces textSpaceCodec
	statuses   statusCodec
)

func nonNull[T any](word uintptr, name string) *T {
	if word == 0 {
		reject(errs.Arg, "%s is NULL", name)
	}
	return sys.At[T](word)
}

// array is a C array whose length only the function knows.
type array[T any] struct {
	address uintptr
	name    string
}

// first returns the first n elements, in place.
func (a array[T]) first(n int64) []T { return sound(a.view(n)) }

var (
	negativeLength  = errs.NewFlaw(errs.Count, "the length of %s, %d, is negative")
	excessiveLength = errs.NewFlaw(errs.Count, "the length of %s, %d, is above the limit of 2147483647")
	nullArray       = errs.NewFlaw(errs.Arg, "%s is NULL")
)

// view is first for hot code. Hot.
func (a array[T]) view(n int64) ([]T, errs.Flaw) {
	switch {
	case n < 0:
		return nil, negativeLength.With(n).About(a.name)
	case n > math.MaxInt32:
		return nil, excessiveLength.With(n).About(a.name)
	case n == 0:
		return nil, errs.Flaw{}
	case a.address == 0:
		return nil, nullArray.About(a.name)
	}
	return sys.Slice[T](a.address, int(n)), errs.Flaw{}
}

func convert[To, From int | int32 | int64](from []From) []To {
	to := make([]To, len(from))
	for i, value := range from {
		to[i] = To(value)
	}
	return to
}

type intCodec struct{}

// intCell is a C int. What the face stores in one always fits.
type intCell int32

func (c *intCell) set(value int) { *c = intCell(value) }

func (intCodec) in(word uintptr, _ string) int                { return int(word) }
func (intCodec) out(word uintptr, name string) *intCell       { return nonNull[intCell](word, name) }
func (intCodec) inout(word uintptr, name string) *intCell     { return nonNull[intCell](word, name) }
func (intCodec) array(word uintptr, name string) array[int32] { return array[int32]{word, name} }

type flagCodec struct{}

type flagCell int32

func (c *flagCell) set(value bool) {
	if *c = 0; value {
		*c = 1
	}
}

func (flagCodec) in(word uintptr, _ string) bool          { return word != 0 }
func (flagCodec) out(word uintptr, name string) *flagCell { return nonNull[flagCell](word, name) }

//nolint:unparam // the thunks name every parameter
func (flagCodec) inout(word uintptr, name string) *flagCell { return nonNull[flagCell](word, name) }

// width is the codec of counts and displacements, which have 32 or 64 bits.
type width bool

const longs width = true

func (c *call) counts() width { return width(c.large()) }

func (width) in(word uintptr, _ string) int64           { return int64(word) }
func (w width) array(word uintptr, name string) numbers { return numbers{word, name, w} }

//nolint:unparam // the thunks name every parameter
func (w width) inout(word uintptr, name string) number { return w.out(word, name) }

func (w width) out(word uintptr, name string) number {
	nonNull[byte](word, name)
	return number{word, w}
}

type number struct {
	address uintptr
	width   width
}

func (n number) get() int64 {
	if n.width == longs {
		return *sys.At[int64](n.address)
	}
	return int64(*sys.At[int32](n.address))
}

func (n number) set(value int64) {
	if n.width == longs {
		*sys.At[int64](n.address) = value
	} else {
		*sys.At[int32](n.address) = narrow(value)
	}
}

// narrow is the standard's rule for a size that an int cannot hold. Hot.
func narrow(value int64) int32 {
	if value != int64(int32(value)) {
		return MPI_UNDEFINED
	}
	return int32(value)
}

type numbers struct {
	address uintptr
	name    string
	width   width
}

// first returns an array of n numbers, in place.
func (a numbers) first(n int) comm.Numbers {
	return comm.Numbers{First: unsafe.Pointer(unsafe.SliceData(array[byte]{a.address, a.name}.first(int64(n)))), Wide: a.width == longs}
}

type addressCodec struct{}

func (addressCodec) in(word uintptr, _ string) uintptr { return word }

type pointerCodec struct{}

type pointerCell uintptr

func (c *pointerCell) set(address uintptr) { *c = pointerCell(address) }

//nolint:unparam // the thunks name every parameter
func (pointerCodec) in(word uintptr, name string) *pointerCell {
	return nonNull[pointerCell](word, name)
}
func (pointerCodec) out(word uintptr, name string) *pointerCell {
	return nonNull[pointerCell](word, name)
}

type callbackCodec struct{}

func (callbackCodec) in(word uintptr, name string) uintptr {
	nonNull[byte](word, name)
	return word
}

type textCodec struct{}

// in copies the string, so the program may free or overwrite its own.
func (textCodec) in(word uintptr, name string) string {
	return unix.BytePtrToString(nonNull[byte](word, name))
}

func cString(address uintptr) string { return unix.BytePtrToString(sys.At[byte](address)) }

type textSpaceCodec struct{}

// textSpace is where a string goes.
type textSpace array[byte]

func (textSpaceCodec) in(word uintptr, name string) textSpace { return textSpace{word, name} }

// write stores as much of s as fits in size bytes with a final zero, and returns
// the length that it stored.
func (t textSpace) write(s string, size int) int {
	s = s[:min(len(s), size-1)]
	space := array[byte](t).first(int64(len(s) + 1))
	space[copy(space, s)] = 0
	return len(s)
}

type statusCodec struct{}

func (statusCodec) in(word uintptr, name string) *status    { return nonNull[status](word, name) }
func (statusCodec) optional(word uintptr, _ string) *status { return sys.At[status](word) }
