package face

import (
	"sync"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/info"
	"github.com/weft/weft/internal/msg/rma"
	"github.com/weft/weft/internal/sys"
)

// memoryKinds lists the kinds of memory that can be a buffer.
const memoryKinds = "mpi,system"

// allocated has each block from MPI_Alloc_mem, by its address.
var allocated sync.Map

type memoryBlock struct {
	size   int64
	shared bool // it is in the shared heap
}

func noteBlock(base uintptr, b memoryBlock) uintptr {
	if allocated.Store(base, b); checks() != nil {
		checks().Made(base, "memory block", b.size)
	}
	return base
}

// exposed reports whether a window has some of a block.
func exposed(base uintptr, size int64) (found bool) {
	exposing.Range(func(w, _ any) bool {
		found = w.(*window).Exposes(base, size)
		return !found
	})
	return found
}

func allocMem(size int64, hints *info.Info) (uintptr, error) {
	if size < 0 {
		return 0, errs.New(errs.Arg, "size %d is negative", size)
	}
	alignment, err := rma.Alignment(hints)
	if err != nil {
		return 0, err
	}
	e := process.Engine()
	e.Lock()
	block, err := e.Allocate(size, alignment)
	e.Unlock()
	if err == nil {
		return noteBlock(block, memoryBlock{size, true}), nil
	}
	// A limit on file sizes can forbid the shared heap, which only makes buffers faster.
	b := new(callback)
	if size > sys.FreeMemory() || b.call(front.allocate, b.cell(0), uintptr(alignment), uintptr(max(size, 1))) != 0 {
		return 0, err
	}
	return noteBlock(b.cells[0], memoryBlock{size, false}), nil
}

// lingering has the blocks that the program has freed while a window had them. Many programs
// free a window's memory just before the window, while other ranks may still access it.
var lingering sync.Map

// releaseLingering frees those that no window has any more.
func releaseLingering() {
	lingering.Range(func(base, b any) bool {
		if !exposed(base.(uintptr), b.(memoryBlock).size) && lingering.CompareAndDelete(base, b) {
			b.(memoryBlock).release(base.(uintptr))
		}
		return true
	})
}

func freeMem(base uintptr) error {
	b, ours := allocated.Load(base)
	inUse := ours && exposed(base, b.(memoryBlock).size)
	if inUse && (process.Strict() || checks() != nil) {
		return errs.New(errs.Base, "the memory at %#x is part of a window; free the window first, or detach the memory from it", base)
	}
	if checks() != nil {
		checks().Freed(base)
	}
	switch b, ours := allocated.LoadAndDelete(base); {
	case !ours && base != 0:
		return errs.New(errs.Base, "base %#x was freed, or never came from MPI_Alloc_mem", base)
	case inUse:
		lingering.Store(base, b)
	case ours:
		b.(memoryBlock).release(base)
	}
	return nil
}

func (b memoryBlock) release(base uintptr) {
	if !b.shared {
		new(callback).call(front.release, base)
		return
	}
	e := process.Engine()
	e.Lock()
	defer e.Unlock()
	e.Deallocate(base)
}
