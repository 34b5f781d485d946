package face

import (
	"math/bits"
	"strconv"
	"strings"
	"sync"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/info"
	"github.com/weft/weft/internal/sys"
)

// memoryKinds lists the kinds of memory that can be a buffer.
const memoryKinds = "mpi,system"

// allocated holds the address of each block from MPI_Alloc_mem.
var allocated sync.Map

func allocMem(size int64, hints *info.Info) (uintptr, error) {
	if size < 0 {
		return 0, errs.New(errs.Arg, "size %d is negative", size)
	}
	var alignment uint64
	if text, ok := hints.Get("mpi_minimum_memory_alignment"); ok {
		var err error
		if alignment, err = strconv.ParseUint(strings.TrimSpace(text), 10, 64); err != nil || bits.OnesCount64(alignment) != 1 {
			return 0, errs.New(errs.InfoValue, "mpi_minimum_memory_alignment is %q, and not a power of two", text)
		}
	}
	b := new(callback)
	if b.call(front.allocate, b.cell(0), uintptr(max(alignment, sys.CacheLine)), uintptr(max(size, 1))) != 0 {
		return 0, errs.New(errs.NoMem, "there is no memory for a size of %d bytes", size)
	}
	allocated.Store(b.cells[0], nil)
	return b.cells[0], nil
}

func freeMem(base uintptr) error {
	if _, ours := allocated.LoadAndDelete(base); !ours && base != 0 {
		return errs.New(errs.Base, "base %#x was freed, or never came from MPI_Alloc_mem", base)
	}
	new(callback).call(front.release, base)
	return nil
}
