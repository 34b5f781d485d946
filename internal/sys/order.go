package sys

import "sync/atomic"

// LoadAcquire reads a shared word before any later load or store. Hot.
func LoadAcquire(p *uint32) uint32 { return atomic.LoadUint32(p) }

// LoadAcquire64 is LoadAcquire for a 64-bit word. Hot.
func LoadAcquire64(p *uint64) uint64 { return atomic.LoadUint64(p) }

// CompareAndSwap replaces old by value in a shared word, as a full fence. Hot.
func CompareAndSwap(p *uint32, old, value uint32) bool {
	return atomic.CompareAndSwapUint32(p, old, value)
}

// CompareAndSwap64 is CompareAndSwap for a 64-bit word. Hot.
func CompareAndSwap64(p *uint64, old, value uint64) bool {
	return atomic.CompareAndSwapUint64(p, old, value)
}

// Add adds to a shared word, as a full fence, and returns the sum. Hot.
func Add(p *uint32, n uint32) uint32 { return atomic.AddUint32(p, n) }
