package engine

import "github.com/weft/weft/internal/sys"

// Where stores stay in order, all that can tell whether one has left its core is a
// later load by the same thread. So the fence that completes a store to another rank's
// memory is put off until the next load from such memory, which often never comes.
// Neither call needs the lock.
//
// Threads share the note. One that finds its own note gone knows that the note has left
// its core, and so has all that it stored before.

// Stored notes a store to another rank's memory. Hot.
func (e *Engine) Stored() { sys.StoreRelease(&e.unfenced, 1) }

// BeforeLoad completes such stores, before a load from another rank's memory. Hot.
func (e *Engine) BeforeLoad() {
	if sys.LoadAcquire(&e.unfenced) != 0 {
		sys.StoreRelease(&e.unfenced, 0)
		sys.Fence()
	}
}
