// Package sys holds the machine-level primitives of the messaging core:
// addresses, ordered loads and stores, copies, futexes and raw memory.
//
// A function marked "Hot" never uses the Go runtime: it does not allocate,
// write a pointer, panic or block a goroutine. Only hot functions may be
// reached from a C thread that has bypassed cgo.
package sys

import "unsafe"

// CacheLine is the unit in which memory moves between cores.
const CacheLine = 64

// Ptr is the address of a T that the garbage collector does not see, so storing
// one needs no write barrier. The T must lie outside the Go heap, or on the heap
// and referenced from elsewhere; never on a goroutine's stack, which moves.
type Ptr[T any] uintptr

// PtrTo returns the address of p. Hot.
func PtrTo[T any](p *T) Ptr[T] { return Ptr[T](unsafe.Pointer(p)) }

// Get returns what p addresses, or nil. Hot.
func (p Ptr[T]) Get() *T { return *(**T)(unsafe.Pointer(&p)) }

// Index returns the ith T of an array that p addresses. Hot.
func (p Ptr[T]) Index(i int) *T {
	var element T
	return At[T](uintptr(p) + uintptr(i)*unsafe.Sizeof(element))
}

// StoreUnseen sets a pointer without a write barrier. A collection that is under way may miss
// the new target, so that must be reachable in a way that only ordinary code can end. It may miss
// the old one too, so nothing else may have come by that only through this pointer. Hot.
func StoreUnseen[T any](cell **T, p *T) { *(*Ptr[T])(unsafe.Pointer(cell)) = PtrTo(p) }

// At returns the T at an address. Hot.
func At[T any](addr uintptr) *T { return *(**T)(unsafe.Pointer(&addr)) }

// Index is &s[i] for an i that is known to be in range. Hot.
func Index[T any](s []T, i int) *T {
	var element T
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), uintptr(i)*unsafe.Sizeof(element)))
}

// Divide is a / b for an a that is not negative and a b that is positive. Hot.
func Divide(a, b int64) int64 {
	if b == 0 { // without this the compiler adds a panic
		return 0
	}
	return int64(uint64(a) / uint64(b))
}

// Slice is the n values of type T at an address. Hot.
func Slice[T any](addr uintptr, n int) []T {
	header := struct {
		data     *T
		len, cap int
	}{At[T](addr), n, n}
	return *(*[]T)(unsafe.Pointer(&header))
}

var escape struct {
	never bool
	to    unsafe.Pointer
}

// HeapAddress returns p's address, and makes the compiler place what p points to
// on the heap, where it cannot move. The caller must still keep it alive.
func HeapAddress(p unsafe.Pointer) uintptr {
	if escape.never {
		escape.to = p
	}
	return uintptr(p)
}
