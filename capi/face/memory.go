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

// allocated says of each block from MPI_Alloc_mem, by its address, whether it is in the
// shared heap.
var allocated sync.Map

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
		allocated.Store(block, true)
		return block, nil
	}
	// A limit on file sizes can forbid the shared heap, which only makes buffers faster.
	b := new(callback)
	if size > sys.FreeMemory() || b.call(front.allocate, b.cell(0), uintptr(alignment), uintptr(max(size, 1))) != 0 {
		return 0, err
	}
	allocated.Store(b.cells[0], false)
	return b.cells[0], nil
}

func freeMem(base uintptr) error {
	switch shared, ours := allocated.LoadAndDelete(base); {
	case !ours && base != 0:
		return errs.New(errs.Base, "base %#x was freed, or never came from MPI_Alloc_mem", base)
	case shared == true:
		e := process.Engine()
		e.Lock()
		defer e.Unlock()
		e.Deallocate(base)
	default:
		new(callback).call(front.release, base)
	}
	return nil
}
