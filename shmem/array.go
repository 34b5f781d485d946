package shmem

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"unsafe"

	"github.com/weft/weft/internal/msg/pgas"
	"github.com/weft/weft/internal/msg/trail"
	"github.com/weft/weft/internal/sys"
)

// An Array is symmetric: every PE has a copy of its own, with the same length. A place
// in it is a PE's number in the world, and an index.
type Array[T any] struct {
	copies []uintptr // where each PE's copy of the whole is mapped, or 0
	offset uintptr
	length int
	pe     *PE
	meter  *trail.Meter // counts loads and stores, if there is a profile
	addr   uintptr
	whole  bool // Make returned it
}

// Make returns an array of zeros. All PEs call it. T must hold no pointers, so no
// strings, slices or maps either.
func Make[T any](pe *PE, length int) (*Array[T], error) {
	defer pe.calls.Enter().Leave()
	a := &Array[T]{pe: pe, meter: pe.calls.Meter(), length: length, whole: true, copies: make([]uintptr, pe.Size())}
	if t := reflect.TypeFor[T](); !plain(t) || length < 0 {
		return nil, &Error{pe.Me(), "Make", fmt.Errorf("cannot make %d of %v: the type must hold no pointers, and the length not be negative", length, t)}
	}
	var err error
	if a.addr, err = pe.core.Allocate(max(pgas.Bytes(uintptr(length), a.width()), 1), 1, true); err != nil {
		return nil, pe.report("Make", err)
	}
	for other := range a.copies {
		a.copies[other] = pe.core.Direct(a.addr, 1, other)
	}
	pe.live[a.addr] = a.copies
	return a, nil
}

func plain(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return plain(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if !plain(t.Field(i).Type) {
				return false
			}
		}
		return true
	default:
		return t.Kind() <= reflect.Complex128
	}
}

// Free frees an array that Make returned. All PEs call it. Slices of it must not be used afterwards.
func (a *Array[T]) Free() {
	defer a.pe.calls.Enter().Leave()
	if !a.whole {
		a.pe.must("Free", errors.New("the array is a slice of another, or is already freed"))
	}
	a.pe.must("Free", a.pe.core.Free(a.addr))
	clear(a.copies)
	delete(a.pe.live, a.addr)
	a.length, a.whole = 0, false
}

func (*Array[T]) width() uintptr { return unsafe.Sizeof(*new(T)) }

func (a *Array[T]) bytes() uintptr { return uintptr(a.length) * a.width() }

// Len is the length of each copy.
func (a *Array[T]) Len() int { return a.length }

// Local returns this PE's copy. It is not Go's memory, and lasts until Free or the PE's end.
func (a *Array[T]) Local() []T { return a.At(a.pe.Me()) }

// At returns a PE's copy if this PE shares memory with it, and otherwise nil. It is shmem_ptr.
func (a *Array[T]) At(pe int) []T {
	if uint(pe) >= uint(len(a.copies)) || a.copies[pe] == 0 {
		return nil
	}
	return sys.Slice[T](a.copies[pe]+a.offset, a.length)
}

// Slice returns the elements from one index up to another, as an array.
func (a *Array[T]) Slice(from, to int) *Array[T] {
	addr := a.span("Slice", a.pe.Me(), from, to-from)
	return &Array[T]{meter: a.meter, copies: a.copies, offset: a.offset + addr - a.addr, length: to - from, pe: a.pe, addr: addr}
}

// direct returns the address of an element if it exists and is mapped, and otherwise 0.
func (a *Array[T]) direct(pe, i int) uintptr {
	if uint(pe) < uint(len(a.copies)) && uint(i) < uint(a.length) && a.copies[pe] != 0 {
		return a.copies[pe] + a.offset + uintptr(i)*unsafe.Sizeof(*new(T))
	}
	return 0
}

// count adds a direct access to the traffic. It is too short to be timed.
func (a *Array[T]) count(pe int, out, back bool) {
	if m := a.meter; m != nil {
		m.Touched(int(a.pe.ranks[pe]), uint64(unsafe.Sizeof(*new(T))), out, back)
	}
}

// span checks some elements, and returns the symmetric address of the first.
func (a *Array[T]) span(call string, pe, i, count int) uintptr {
	if a.copies[a.pe.Me()] == 0 {
		a.pe.must(call, fmt.Errorf("the array at address %#x has been freed", a.addr))
	}
	if i < 0 || count < 0 || i > a.length || count > a.length-i {
		a.pe.must(call, fmt.Errorf("%d elements from index %d for PE %d are outside the %d of the array at address %#x", count, i, pe, a.length, a.addr))
	}
	return a.addr + uintptr(i)*a.width()
}

// transfer describes a move between values and elements that lie a stride apart.
func (a *Array[T]) transfer(call string, pe, i, stride int, values []T) pgas.Transfer {
	reach, first := len(values), unsafe.Pointer(unsafe.SliceData(values))
	if reach > 1 && stride > 1 {
		reach = int(pgas.Bytes(uintptr(reach-1), uintptr(stride))) + 1
	}
	return pgas.Transfer{PE: pe, Symmetric: a.span(call, pe, i, reach), Local: sys.HeapAddress(first), Keep: first, Count: uintptr(len(values)), Width: a.width()}
}

func (a *Array[T]) move(call string, pe, i, stride int, values []T, get, later bool) {
	if at := a.direct(pe, i); at != 0 && stride == 1 && len(values) <= a.length-i && !a.pe.core.Checked() && a.meter == nil {
		to, from := at, sys.HeapAddress(unsafe.Pointer(unsafe.SliceData(values)))
		if get {
			to, from = from, to
		}
		pgas.Copy(to, from, uintptr(len(values))*unsafe.Sizeof(values[0]))
		runtime.KeepAlive(values)
		return
	}
	t := a.transfer(call, pe, i, stride, values)
	t.Get, t.Later = get, later
	a.pe.must(call, a.pe.core.MoveStrided(&t, stride, 1))
}

// Set puts one element. Like every put, it is sure to have arrived only after Quiet or Barrier.
func (a *Array[T]) Set(pe, i int, value T) {
	if at := a.direct(pe, i); at != 0 {
		a.count(pe, true, false)
		*sys.At[T](at) = value
		return
	}
	defer a.pe.calls.Enter().Leave()
	a.move("Set", pe, i, 1, []T{value}, false, false)
}

// Get returns one element.
func (a *Array[T]) Get(pe, i int) T {
	if at := a.direct(pe, i); at != 0 {
		a.count(pe, false, true)
		return *sys.At[T](at)
	}
	defer a.pe.calls.Enter().Leave()
	value := make([]T, 1)
	a.move("Get", pe, i, 1, value, true, false)
	return value[0]
}

// Put copies values to a PE from an index on. They may be changed once it returns.
func (a *Array[T]) Put(pe, i int, values []T) {
	defer a.pe.calls.Enter().Leave()
	a.move("Put", pe, i, 1, values, false, false)
}

// Read fills values from a PE, from an index on.
func (a *Array[T]) Read(pe, i int, values []T) {
	defer a.pe.calls.Enter().Leave()
	a.move("Read", pe, i, 1, values, true, false)
}

// StartPut is Put for values that stay unchanged until the next Quiet or Barrier.
func (a *Array[T]) StartPut(pe, i int, values []T) {
	defer a.pe.calls.Enter().Leave()
	a.move("StartPut", pe, i, 1, values, false, true)
}

// StartRead is Read for values that are not used until the next Quiet or Barrier.
func (a *Array[T]) StartRead(pe, i int, values []T) {
	defer a.pe.calls.Enter().Leave()
	a.move("StartRead", pe, i, 1, values, true, true)
}

// PutStrided is Put to the indices i, i+stride and so on.
func (a *Array[T]) PutStrided(pe, i, stride int, values []T) {
	defer a.pe.calls.Enter().Leave()
	a.move("PutStrided", pe, i, stride, values, false, false)
}

// ReadStrided is Read from the indices i, i+stride and so on.
func (a *Array[T]) ReadStrided(pe, i, stride int, values []T) {
	defer a.pe.calls.Enter().Leave()
	a.move("ReadStrided", pe, i, stride, values, true, false)
}

// A Signal is an update of an element, which tells its PE that some data has arrived.
type Signal struct {
	Array *Array[uint64]
	Index int
	Value uint64
	Add   bool // rather than set
}

// PutSignal is Put, followed by a signal at the same PE.
func (a *Array[T]) PutSignal(pe, i int, values []T, s Signal) {
	defer a.pe.calls.Enter().Leave()
	t, signal := a.transfer("PutSignal", pe, i, 1, values), operation(s.Array, "PutSignal", pgas.Store, pe, s.Index, s.Value)
	if s.Add {
		signal.Verb = pgas.Add
	}
	a.pe.must("PutSignal", a.pe.core.PutSignal(&t, &signal))
}
