package pgas

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/weft/weft/internal/sys"
)

// heap is the allocator of the first region. That region reaches only as far as blocks ever
// have, and its pages are reserved as it grows, so an unused heap costs nothing.
type heap struct {
	size, reserved uintptr
	alignment      uintptr // of its start, at every PE
	gaps           gaps
	blocks         map[uintptr]uintptr // sizes by offset
	votes          [5]int64            // see claim
}

const (
	granule       = sys.CacheLine
	growth        = 256 << 10
	mostAlignment = 1 << 30
)

// ErrNoRoom is in the error that every PE gets when a block cannot be had.
var ErrNoRoom = errors.New("no room in the symmetric heap")

func (p *PE) openHeap(size int64) error {
	h := &p.heap
	h.size = roundUp(uintptr(max(size, 1)), 4096)
	h.alignment = min(uintptr(1)<<(bits.Len64(uint64(h.size))-1), mostAlignment)
	p.EmptyHeap()
	p.engine.Lock()
	start, err := p.engine.AllocateSparse(int64(h.size), int64(h.alignment))
	p.engine.Unlock()
	if err != nil {
		return fmt.Errorf("cannot make a symmetric heap of %d bytes: %w; lower %s", h.size, err, SizeVariable)
	}
	if err := p.publish(&p.regions[0], start, start, int64(h.size)); err != nil {
		return err
	}
	if err := p.reserve(1); err != nil {
		return err
	}
	p.regions[0].Size, p.pinning.wanted = h.reserved, len(p.neighbours()) < p.count
	return p.registerHeap()
}

// EmptyHeap frees every block.
func (p *PE) EmptyHeap() {
	p.heap.gaps, p.heap.blocks = gaps{{0, p.heap.size}}, map[uintptr]uintptr{}
}

func (h *heap) extent(end uintptr) uintptr { return min(roundUp(end, growth), h.size) }

// reserve gives the heap pages up to an offset.
func (p *PE) reserve(end uintptr) error {
	h, start := &p.heap, p.regions[0].Start
	if end = h.extent(end); end <= h.reserved {
		return nil
	}
	p.engine.Lock()
	defer p.engine.Unlock()
	if err := p.engine.ReservePages(start, int64(h.reserved), int64(end)); err != nil {
		return err
	}
	p.port.Exposed.Add(start+h.reserved, int64(end-h.reserved), nil)
	h.reserved = end
	return nil
}

// claim takes a block at every PE or at none, and waits for all. It prefers an offset.
func (p *PE) claim(asked, alignment, preferred uintptr, zeroed bool) (uintptr, error) {
	h, r, size := &p.heap, &p.regions[0], roundUp(min(asked, tooLarge), granule)
	offset, fits := preferred, h.gaps.isFree(preferred, size)
	if !fits && alignment <= h.alignment {
		offset, fits = h.gaps.fit(size, alignment)
	}
	starved := int64(-1)
	if fits && p.reserve(offset+size) != nil {
		starved = int64(p.me)
	} else if fits && zeroed && offset < r.Size { // nobody has touched the rest
		clear(sys.Slice[byte](r.Start+offset, int(min(size, r.Size-offset))))
	}
	votes := &h.votes
	*votes = [...]int64{starved, int64(size), ^int64(size), int64(offset), ^int64(offset)}
	switch err := p.maxima(votes[:]); {
	case err != nil:
		return 0, err
	case votes[1] != ^votes[2] || votes[3] != ^votes[4]:
		return 0, fmt.Errorf("the PEs must all make the same allocations, but others differ from this one's %d bytes", asked)
	case !fits && alignment > mostAlignment:
		return 0, fmt.Errorf("%w for an alignment of %d: the most is %d", ErrNoRoom, alignment, mostAlignment)
	case !fits:
		return 0, fmt.Errorf("%w of %d bytes for %d more; raise %s", ErrNoRoom, h.size, asked, SizeVariable)
	case votes[0] >= 0:
		return 0, fmt.Errorf("%w for %d bytes: %s allows them, but the host of PE %d is out of memory", ErrNoRoom, asked, SizeVariable, votes[0])
	}
	h.take(offset, size)
	r.Size = max(r.Size, h.extent(offset+size))
	return r.Start + offset, p.registerHeap()
}

func (h *heap) take(offset, size uintptr) {
	h.gaps.take(offset, size)
	h.blocks[offset] = size
}

// Allocate returns a symmetric block, or 0 at once for a size of 0. All PEs call it.
func (p *PE) Allocate(size, alignment uintptr, zeroed bool) (uintptr, error) {
	if size == 0 {
		return 0, nil
	}
	if bits.OnesCount64(uint64(alignment)) != 1 {
		return 0, fmt.Errorf("%w for an alignment of %d, which is not a power of two", ErrNoRoom, alignment)
	}
	if err := p.Quiet(); err != nil {
		return 0, err
	}
	return p.claim(size, max(alignment, granule), p.heap.size, zeroed)
}

// giveBack waits for all PEs, and then frees a block.
func (p *PE) giveBack(addr uintptr) (offset, size uintptr, err error) {
	offset = addr - p.regions[0].Start
	size, ok := p.heap.blocks[offset]
	if !ok {
		return 0, 0, fmt.Errorf("address %#x of PE %d is not a block of the symmetric heap, or is already freed", addr, p.me)
	}
	if err := p.World.Barrier(); err != nil {
		return 0, 0, err
	}
	delete(p.heap.blocks, offset)
	p.heap.gaps.give(offset, size)
	return offset, size, nil
}

// Free frees a block, unless addr is 0. All PEs call it.
func (p *PE) Free(addr uintptr) (err error) {
	if addr != 0 {
		_, _, err = p.giveBack(addr)
	}
	return err
}

// Reallocate is C's realloc. All PEs call it.
func (p *PE) Reallocate(addr, size uintptr) (uintptr, error) {
	if addr == 0 {
		return p.Allocate(size, granule, false)
	} else if size == 0 {
		return 0, p.Free(addr)
	}
	offset, old, err := p.giveBack(addr)
	if err != nil {
		return 0, err
	}
	moved, err := p.claim(size, granule, offset, false)
	if err != nil {
		p.heap.take(offset, old)
		return 0, err
	} else if moved == addr {
		return addr, nil
	}
	sys.Move(moved, addr, int64(min(old, size)))
	return moved, p.World.Barrier()
}
