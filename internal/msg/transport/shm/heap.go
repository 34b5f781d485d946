package shm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/sys"
)

const (
	// keptFree is the largest gap whose pages stay, to spare the next block their faults.
	keptFree   = 32 << 20
	smallBlock = 16 << 10
	// weighedFrom is the size from which a block is held against the free memory first.
	weighedFrom = 8 << 20
)

// heap is a rank's allocator, and its views of all heaps of the host.
type heap struct {
	views   [][arenaCount]uintptr // by rank
	largest uint                  // no arena from this one on is open
	gaps    []stretch             // in order of address
	blocks  map[uintptr]stretch
	// Small blocks wait for another of their size, so that their number costs no time.
	spares [smallBlock / sys.CacheLine][]stretch
}

// stretch is a part of one arena.
type stretch struct {
	start, end uintptr
	arena      uint
}

// Allocate returns memory that peers can reach. Its pages are reserved, so touching
// them cannot fail. The alignment is a power of two.
func (e *Endpoint) Allocate(size, alignment int64) (uintptr, error) {
	return e.allocate(size, alignment, 0)
}

// allocate is Allocate with a mode for back.
func (e *Endpoint) allocate(size, alignment int64, mode uint32) (uintptr, error) {
	if most := arenaSize(arenaCount - 1); size > most || alignment > most {
		return 0, fmt.Errorf("one block can have %d GiB", most>>30)
	}
	if size >= weighedFrom && mode == 0 {
		if free := sys.FreeMemory(); size > free {
			return 0, fmt.Errorf("%d MiB are free", free>>20)
		}
	}
	h, length, unit := &e.heap, roundUp(uintptr(max(size, 1)), sys.CacheLine), uintptr(max(alignment, sys.CacheLine))
	if spares := h.sparesOf(length); spares != nil && len(*spares) > 0 && mode == 0 {
		if block := (*spares)[len(*spares)-1]; block.start%unit == 0 {
			*spares, h.blocks[block.start] = (*spares)[:len(*spares)-1], block
			return block.start, nil
		}
	}
	fits := func(g stretch) bool { return roundUp(g.start, unit)+length <= g.end }
	if !slices.ContainsFunc(h.gaps, fits) {
		if err := e.openArena(int64(length + max(unit, page) - page)); err != nil {
			return 0, err
		}
	}
	i := slices.IndexFunc(h.gaps, fits)
	gap := h.gaps[i]
	block := stretch{roundUp(gap.start, unit), roundUp(gap.start, unit) + length, gap.arena}
	if err := e.back(block, mode); err != nil {
		e.release(block)
		return 0, err
	}
	rest := []stretch{{gap.start, block.start, gap.arena}, {block.end, gap.end, gap.arena}}
	h.gaps = slices.Replace(h.gaps, i, i+1, slices.DeleteFunc(rest, func(g stretch) bool { return g.start == g.end })...)
	h.blocks[block.start] = block
	return block.start, nil
}

// Deallocate frees a block, and reports whether addr was the start of one.
func (e *Endpoint) Deallocate(addr uintptr) bool {
	h := &e.heap
	gap, ok := h.blocks[addr]
	if !ok {
		return false
	}
	delete(h.blocks, addr)
	if spares := h.sparesOf(gap.end - gap.start); spares != nil {
		*spares = append(*spares, gap)
		return true
	}
	first := h.placeOf(gap)
	end := first
	if first > 0 && h.gaps[first-1].end == gap.start && h.gaps[first-1].arena == gap.arena {
		first--
		gap.start = h.gaps[first].start
	}
	if end < len(h.gaps) && h.gaps[end].start == gap.end && h.gaps[end].arena == gap.arena {
		gap.end = h.gaps[end].end
		end++
	}
	if h.gaps = slices.Replace(h.gaps, first, end, gap); gap.end-gap.start > keptFree {
		e.release(stretch{gap.start + keptFree/2, gap.end, gap.arena})
	}
	return true
}

func (h *heap) sparesOf(length uintptr) *[]stretch {
	if length > smallBlock {
		return nil
	}
	return &h.spares[length/sys.CacheLine-1]
}

func (e *Endpoint) release(s stretch) {
	_ = e.back(s, unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE) // pages that stay are no loss but of memory
}

func (h *heap) placeOf(s stretch) int {
	i, _ := slices.BinarySearchFunc(h.gaps, s, func(a, b stretch) int { return cmp.Compare(a.start, b.start) })
	return i
}

// back reserves the pages of a stretch, or by the mode releases them.
func (e *Endpoint) back(s stretch, mode uint32) error {
	fd, err := e.segment.file()
	if err != nil {
		return err
	}
	offset := arenaStart(e.mailbox, s.arena) + int64(s.start-e.heap.views[e.rank][s.arena])
	// A signal undoes what one call has reserved, so each must be short.
	const step = 4 << 20
	for left := int64(s.end - s.start); left > 0; {
		n := left
		if mode == 0 {
			n = min(left, step)
		}
		if err := unix.Fallocate(fd, mode, offset, n); err == nil {
			offset, left = offset+n, left-n
		} else if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
	return nil
}

// openArena adds a gap of at least size bytes.
func (e *Endpoint) openArena(size int64) error {
	h, s, arena := &e.heap, e.segment, uint(0)
	mine := &h.views[e.rank]
	for arena < arenaCount && (mine[arena] != 0 || arenaSize(arena) < size) {
		arena++
	}
	if arena == arenaCount {
		return errors.New("the shared heap is full")
	}
	if _, err := s.file(); err != nil {
		return err
	}
	if arenaStart(e.mailbox, arena) == 0 {
		units := uint32(1) << arena
		start := uint32(s.size()/smallestArena) + 1 + sys.Add(&s.header().heapUnits, units) - units
		sys.StoreRelease(&e.mailbox.arenas[arena], start)
	}
	// Past this limit the kernel would send a signal that kills.
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) == nil && uint64(arenaStart(e.mailbox, arena)+arenaSize(arena)) > limit.Cur {
		return errors.New("shared memory counts as a file, and would pass ulimit -f")
	}
	if mine[arena] = e.mapArena(e.mailbox, arena); mine[arena] == 0 {
		return fmt.Errorf("cannot map %d MiB (see ulimit -v)", arenaSize(arena)>>20)
	}
	if h.blocks == nil {
		h.blocks = map[uintptr]stretch{}
	}
	gap := stretch{mine[arena], mine[arena] + uintptr(arenaSize(arena)), arena}
	h.largest, h.gaps = max(h.largest, arena+1), slices.Insert(h.gaps, h.placeOf(gap), gap)
	return nil
}
