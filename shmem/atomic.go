package shmem

import (
	"sync/atomic"
	"unsafe"

	"github.com/weft/weft/internal/msg/pgas"
	"github.com/weft/weft/internal/sys"
)

// Integer is the types on which every atomic operation works, and for which a PE can wait.
type Integer interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64
}

// Word is the types that can be loaded, stored and swapped atomically.
type Word interface {
	Integer | ~float32 | ~float64
}

func toBits[T Word](value T) (bits uint64) {
	*(*T)(unsafe.Pointer(&bits)) = value
	return bits
}

func fromBits[T Word](bits uint64) T { return *(*T)(unsafe.Pointer(&bits)) }

func operation[T Word](a *Array[T], call string, verb pgas.Verb, pe, i int, value T) pgas.Atomic {
	return pgas.Atomic{Verb: verb, Addr: a.span(call, pe, i, 1), Width: a.width(), PE: pe, Value: toBits(value)}
}

func fetch[T Word](a *Array[T], call string, verb pgas.Verb, pe, i int, value, compare T) T {
	if at := a.direct(pe, i); at != 0 {
		a.count(pe, verb != pgas.Load, true)
		return fromBits[T]((&pgas.Atomic{Verb: verb, Width: unsafe.Sizeof(value), Value: toBits(value), Compare: toBits(compare)}).Apply(at))
	}
	defer a.pe.calls.Enter().Leave()
	o := operation(a, call, verb, pe, i, value)
	o.Compare = toBits(compare)
	old, err := a.pe.core.Fetch(&o)
	a.pe.must(call, err)
	return fromBits[T](old)
}

func update[T Word](a *Array[T], call string, verb pgas.Verb, pe, i int, value T) {
	if at := a.direct(pe, i); at != 0 {
		a.count(pe, true, false)
		(&pgas.Atomic{Verb: verb, Width: unsafe.Sizeof(value), Value: toBits(value)}).Apply(at)
		return
	}
	defer a.pe.calls.Enter().Leave()
	o := operation(a, call, verb, pe, i, value)
	a.pe.must(call, a.pe.core.Update(&o))
}

// Load reads an element atomically.
func Load[T Word](a *Array[T], pe, i int) T { return fetch(a, "Load", pgas.Load, pe, i, 0, 0) }

// Store sets an element atomically. Like Add, And, Or and Xor, it is sure to have
// taken effect only after Quiet or Barrier.
func Store[T Word](a *Array[T], pe, i int, value T) { update(a, "Store", pgas.Store, pe, i, value) }

// Swap sets an element, and returns what it was.
func Swap[T Word](a *Array[T], pe, i int, value T) T {
	return fetch(a, "Swap", pgas.Store, pe, i, value, 0)
}

// CompareAndSwap sets an element if it equals old, and returns what it was.
func CompareAndSwap[T Integer](a *Array[T], pe, i int, old, value T) T {
	return fetch(a, "CompareAndSwap", pgas.CompareAndSwap, pe, i, value, old)
}

// Add adds to an element.
func Add[T Integer](a *Array[T], pe, i int, value T) { update(a, "Add", pgas.Add, pe, i, value) }

// And clears the bits of an element that value lacks.
func And[T Integer](a *Array[T], pe, i int, value T) { update(a, "And", pgas.And, pe, i, value) }

// Or sets bits of an element.
func Or[T Integer](a *Array[T], pe, i int, value T) { update(a, "Or", pgas.Or, pe, i, value) }

// Xor flips bits of an element.
func Xor[T Integer](a *Array[T], pe, i int, value T) { update(a, "Xor", pgas.Xor, pe, i, value) }

// FetchAdd is Add that returns what the element was.
func FetchAdd[T Integer](a *Array[T], pe, i int, value T) T {
	switch at := a.direct(pe, i); {
	case at == 0 || a.meter != nil:
		return fetch(a, "FetchAdd", pgas.Add, pe, i, value, 0)
	case unsafe.Sizeof(value) == 4:
		return T(atomic.AddUint32(sys.At[uint32](at), uint32(value))) - value
	default:
		return T(atomic.AddUint64(sys.At[uint64](at), uint64(value))) - value
	}
}

// FetchAnd is And that returns what the element was.
func FetchAnd[T Integer](a *Array[T], pe, i int, value T) T {
	return fetch(a, "FetchAnd", pgas.And, pe, i, value, 0)
}

// FetchOr is Or that returns what the element was.
func FetchOr[T Integer](a *Array[T], pe, i int, value T) T {
	return fetch(a, "FetchOr", pgas.Or, pe, i, value, 0)
}

// FetchXor is Xor that returns what the element was.
func FetchXor[T Integer](a *Array[T], pe, i int, value T) T {
	return fetch(a, "FetchXor", pgas.Xor, pe, i, value, 0)
}

// A Lock is shared by all PEs, and is granted in the order asked for.
type Lock struct{ word *Array[uint64] }

// NewLock returns a lock that nobody holds. All PEs call it.
func NewLock(pe *PE) (*Lock, error) {
	defer pe.calls.Enter().Leave()
	word, err := Make[uint64](pe, 1)
	if err != nil {
		return nil, err
	}
	return &Lock{word}, nil
}

// Free frees a lock that nobody holds. All PEs call it.
func (l *Lock) Free() {
	defer l.word.pe.calls.Enter().Leave()
	l.word.Free()
}

func (l *Lock) addr(call string) uintptr { return l.word.span(call, l.word.pe.Me(), 0, 1) }

// Lock waits for the lock.
func (l *Lock) Lock() {
	defer l.word.pe.calls.Enter().Leave()
	l.word.pe.must("Lock", l.word.pe.core.Lock(l.addr("Lock")))
}

// TryLock takes the lock if it is free.
func (l *Lock) TryLock() bool {
	defer l.word.pe.calls.Enter().Leave()
	taken, err := l.word.pe.core.TryLock(l.addr("TryLock"))
	l.word.pe.must("TryLock", err)
	return taken
}

// Unlock completes this PE's operations, and releases the lock.
func (l *Lock) Unlock() {
	defer l.word.pe.calls.Enter().Leave()
	l.word.pe.must("Unlock", l.word.pe.core.Unlock(l.addr("Unlock")))
}
