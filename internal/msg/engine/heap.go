package engine

import (
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/transport/shm"
)

// SharesMemory reports whether a peer can reach this rank's shared heap. Hot.
func (e *Engine) SharesMemory(to int32) bool { return true }

// Allocate returns memory from the shared heap. The alignment is a power of two.
func (e *Engine) Allocate(size, alignment int64) (uintptr, error) {
	addr, err := e.shm.Allocate(size, alignment)
	if err != nil {
		return 0, errs.New(errs.NoMem, "no memory for %d bytes: %v", size, err)
	}
	return addr, nil
}

// Deallocate frees what Allocate returned, and reports whether addr was such.
func (e *Engine) Deallocate(addr uintptr) bool { return e.shm.Deallocate(addr) }

// Locate names memory for peers, or returns 0 if it is not in the shared heap. Hot.
func (e *Engine) Locate(addr uintptr, size int64) shm.Place { return e.shm.Locate(addr, size) }

// Reach returns where memory that a peer located is in this process, or 0 if it
// cannot be mapped. Hot.
func (e *Engine) Reach(owner int32, place shm.Place, size int64) uintptr {
	if !e.SharesMemory(owner) {
		return 0
	}
	return e.shm.Reach(&e.peer(owner).link, place, size)
}
