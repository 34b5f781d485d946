package shmem

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/weft/weft/internal/msg/pgas"
	"github.com/weft/weft/internal/sys"
)

// A Comparison relates an element to a value.
type Comparison = pgas.Comparison

// The comparisons.
const (
	Equal          = pgas.Equal
	NotEqual       = pgas.NotEqual
	Greater        = pgas.Greater
	GreaterOrEqual = pgas.GreaterOrEqual
	Less           = pgas.Less
	LessOrEqual    = pgas.LessOrEqual
)

// look waits for, or tests, some elements of this PE's copy.
func look[T Integer](a *Array[T], call string, wait bool, w pgas.Watch, i, count int, c Comparison, value T) uint64 {
	w.Addr, w.Count, w.Width, w.Comparison, w.Value = a.span(call, a.pe.Me(), i, count), uintptr(count), a.width(), c, toBits(value)
	if ^T(0) < 0 {
		w.Signed = 1
	}
	var err error
	var result uint64
	var done bool
	if wait {
		if result, done = a.pe.core.TryWait(&w); !done {
			result, err = a.pe.core.Wait(&w)
		}
	} else if result, done = a.pe.core.TryTest(&w); !done {
		result, err = a.pe.core.Test(&w)
	}
	a.pe.must(call, err)
	return result
}

func some[T Integer](a *Array[T], call string, wait bool, c Comparison, value T) []int {
	indices := make([]int, a.length)
	defer runtime.KeepAlive(indices)
	w := pgas.Watch{Quantity: pgas.Some, Indices: sys.HeapAddress(unsafe.Pointer(unsafe.SliceData(indices)))}
	return indices[:look(a, call, wait, w, 0, a.length, c, value)]
}

// Wait waits until an element of this PE's copy compares so with a value, and returns the element.
func Wait[T Integer](a *Array[T], i int, c Comparison, value T) T {
	defer a.pe.calls.Enter().Leave()
	return T(look(a, "Wait", true, pgas.Watch{Quantity: pgas.One}, i, 1, c, value))
}

// Test reports whether Wait would return at once.
func Test[T Integer](a *Array[T], i int, c Comparison, value T) bool {
	if at := a.direct(a.pe.core.Me(), i); at != 0 && c <= GreaterOrEqual {
		if met := pgas.Compare(load[T](at), c, value); met || a.pe.core.SkipsGlance() {
			return met
		}
	}
	defer a.pe.calls.Enter().Leave()
	return look(a, "Test", false, pgas.Watch{Quantity: pgas.All}, i, 1, c, value) != 0
}

func load[T Integer](at uintptr) T {
	if unsafe.Sizeof(T(0)) == 4 {
		return T(atomic.LoadUint32(sys.At[uint32](at)))
	}
	return T(atomic.LoadUint64(sys.At[uint64](at)))
}

// WaitAll is Wait for every element. [Array.Slice] chooses fewer.
func WaitAll[T Integer](a *Array[T], c Comparison, value T) {
	defer a.pe.calls.Enter().Leave()
	look(a, "WaitAll", true, pgas.Watch{Quantity: pgas.All}, 0, a.length, c, value)
}

// TestAll reports whether WaitAll would return at once.
func TestAll[T Integer](a *Array[T], c Comparison, value T) bool {
	defer a.pe.calls.Enter().Leave()
	return look(a, "TestAll", false, pgas.Watch{Quantity: pgas.All}, 0, a.length, c, value) != 0
}

// WaitAny is Wait for any element, and returns its index, or -1 for an empty array.
func WaitAny[T Integer](a *Array[T], c Comparison, value T) int {
	defer a.pe.calls.Enter().Leave()
	return int(look(a, "WaitAny", true, pgas.Watch{Quantity: pgas.Any}, 0, a.length, c, value))
}

// TestAny is WaitAny that does not wait, and returns -1 if there is no such element.
func TestAny[T Integer](a *Array[T], c Comparison, value T) int {
	defer a.pe.calls.Enter().Leave()
	return int(look(a, "TestAny", false, pgas.Watch{Quantity: pgas.Any}, 0, a.length, c, value))
}

// WaitSome is WaitAny that returns the indices of all such elements.
func WaitSome[T Integer](a *Array[T], c Comparison, value T) []int {
	defer a.pe.calls.Enter().Leave()
	return some(a, "WaitSome", true, c, value)
}

// TestSome is WaitSome that does not wait.
func TestSome[T Integer](a *Array[T], c Comparison, value T) []int {
	defer a.pe.calls.Enter().Leave()
	return some(a, "TestSome", false, c, value)
}
