package sys

import "sync/atomic"

// LoadAcquire reads a shared word before any later load or store. Hot.
func LoadAcquire(p *uint32) uint32 { return atomic.LoadUint32(p) }

// CompareAndSwap replaces old by value in a shared word, as a full fence. Hot.
func CompareAndSwap(p *uint32, old, value uint32) bool {
	return atomic.CompareAndSwapUint32(p, old, value)
}

// Swap replaces a shared word, as a full fence, and returns what it held. Hot.
func Swap(p *uint32, value uint32) uint32 { return atomic.SwapUint32(p, value) }

// Add adds to a shared word, as a full fence, and returns the sum. Hot.
func Add(p *uint32, n uint32) uint32 { return atomic.AddUint32(p, n) }
