package shm

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/sys"
)

// AllocateSparse is Allocate for whole pages of zeros, which take no memory until they
// are touched or reserved.
func (e *Endpoint) AllocateSparse(size, alignment int64) (uintptr, error) {
	size = int64(roundUp(uintptr(max(size, 1)), page))
	block, err := e.allocate(size, max(alignment, page), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE)
	if err != nil {
		return 0, err
	}
	if err := e.ReservePages(block, size-1, size); err != nil { // the file must reach that far
		e.Deallocate(block)
		return 0, err
	}
	return block, nil
}

// ReservePages reserves the pages between two offsets of a sparse block.
func (e *Endpoint) ReservePages(block uintptr, from, to int64) error {
	if to-from >= weighedFrom {
		if free := sys.FreeMemory(); to-from > free {
			return fmt.Errorf("%d MiB are free", free>>20)
		}
	}
	return e.back(stretch{block + uintptr(from), block + uintptr(to), e.heap.blocks[block].arena}, 0)
}
