package engine

import (
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/transport/shm"
	"github.com/weft/weft/internal/sys"
)

// SharesMemory reports whether messages to a peer go through shared memory. Hot.
func (e *Engine) SharesMemory(to int32) bool { return !e.peer(to).far }

// OnHost reports whether a peer is a rank of this job on this host, and so can reach the
// shared heap, whichever way its messages go. Hot.
func (e *Engine) OnHost(rank int32) bool { return e.neighbour(rank) != nil }

func (e *Engine) neighbour(rank int32) *peer {
	if p := e.peer(rank); !p.far {
		return p
	}
	for from, to := 0, len(e.neighbours); e.config.WithoutRings && from < to; {
		middle := int(uint(from+to) / 2)
		if p := sys.Index(e.neighbours, middle); p.rank == rank {
			return p
		} else if p.rank < rank {
			from = middle + 1
		} else {
			to = middle
		}
	}
	return nil
}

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
	if p := e.neighbour(owner); p != nil {
		return e.shm.Reach(&p.link, place, size)
	}
	return 0
}

// AllocateSparse is Allocate for pages of zeros that take no memory yet.
func (e *Engine) AllocateSparse(size, alignment int64) (uintptr, error) {
	return e.shm.AllocateSparse(size, alignment)
}

// ReservePages reserves the pages between two offsets of a sparse block.
func (e *Engine) ReservePages(block uintptr, from, to int64) error {
	return e.shm.ReservePages(block, from, to)
}
