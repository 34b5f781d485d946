package engine

import "time"

// AllocateSparse is Allocate for pages of zeros that take no memory yet.
func (e *Engine) AllocateSparse(size, alignment int64) (uintptr, error) {
	return e.shm.AllocateSparse(size, alignment)
}

// ReservePages reserves the pages between two offsets of a sparse block.
func (e *Engine) ReservePages(block uintptr, from, to int64) error {
	return e.shm.ReservePages(block, from, to)
}

// Doze is Idle for a wait that a peer's plain store may end, which wakes nobody.
func (e *Engine) Doze(w *Waiter) error {
	const longest = 500 * time.Microsecond
	w.nap, w.OnMemory = min(w.nap, longest), true
	return e.Idle(w)
}
