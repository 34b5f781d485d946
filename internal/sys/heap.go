package sys

import (
	"math/bits"

	"golang.org/x/sys/unix"
)

const (
	largestBlock = 2 << 20
	classes      = 64
	smallestSlab = 256 << 10
	// spareLimit is how much of empty slabs is kept for the next burst.
	spareLimit = 16 << 20
	// keptLimit is the largest block that is kept for the next one, whose fresh pages would cost
	// several times more than copying into them.
	keptLimit = 32 << 20
)

// Heap hands out memory that the garbage collector does not see, aligned to a cache
// line. Blocks of one size share slabs, which go back to the kernel once they are
// empty. The zero Heap is ready. One caller at a time.
type Heap struct {
	roomy [classes]Ptr[slab] // of each class, the slabs that have a free block
	full  Ptr[slab]
	spare uintptr

	kept, keptSize uintptr // the last block that had a mapping of its own
}

// slab is the first line of a slab, which is aligned to its size.
type slab struct {
	next, previous Ptr[slab]
	size           uintptr
	free           uintptr // the first freed block; each links to the next
	fresh          uintptr // the offset of the first block that was never used
	live           uintptr
}

// classOf rounds a size up to whole lines, in four steps for each doubling.
func classOf(size int64) (class uint, block uintptr) {
	last := uint64(max(size, 1)-1) / CacheLine
	shift := uint(max(bits.Len64(last), 3)-3) & 63
	return (4*shift + uint(last>>shift)) % classes, uintptr(last>>shift+1) << shift * CacheLine
}

func slabSizeFor(block uintptr) uintptr {
	return max(smallestSlab, uintptr(4)<<(uint(bits.Len64(uint64(block)))&63))
}

// BlockSize is the memory that Alloc sets aside for size bytes. Hot.
func BlockSize(size int64) int64 {
	_, block := classOf(size)
	return int64(block)
}

// Alloc returns size bytes with any contents, or 0 if there is no memory. Hot.
func (h *Heap) Alloc(size int64) uintptr {
	if size > largestBlock {
		return h.allocLarge(uintptr(size))
	}
	class, block := classOf(size)
	list := &h.roomy[class%classes]
	if *list == 0 && !h.grow(list, slabSizeFor(block)) {
		return 0
	}
	s := list.Get()
	if s.live++; s.live == 1 {
		h.spare -= s.size
	}
	addr := s.free
	if addr != 0 {
		s.free = *At[uintptr](addr)
	} else {
		addr, s.fresh = uintptr(*list)+s.fresh, s.fresh+block
	}
	if s.isFull(block) {
		s.unlink(list)
		s.link(&h.full)
	}
	return addr
}

// Free takes back a block, with the size that was asked for. Hot.
func (h *Heap) Free(addr uintptr, size int64) {
	if size > largestBlock {
		h.freeLarge(addr, uintptr(size))
		return
	}
	class, block := classOf(size)
	list, start := &h.roomy[class%classes], addr&^(slabSizeFor(block)-1)
	s := At[slab](start)
	if s.isFull(block) {
		s.unlink(&h.full)
		s.link(list)
	}
	*At[uintptr](addr), s.free = s.free, addr
	if s.live--; s.live > 0 {
		return
	}
	// A class's last slab stays whatever the limit, or one block could cost a mapping each time.
	if h.spare+s.size <= spareLimit || s.next == 0 && s.previous == 0 {
		h.spare += s.size
		return
	}
	s.unlink(list)
	unmapMemory(start, s.size)
}

func (h *Heap) allocLarge(size uintptr) uintptr {
	if h.kept == 0 {
		return mapMemory(size)
	}
	addr := uintptr(max(Syscall(unix.SYS_MREMAP, h.kept, h.keptSize, size, unix.MREMAP_MAYMOVE, 0, 0), 0))
	if addr != 0 {
		h.kept = 0
	}
	return addr
}

func (h *Heap) freeLarge(addr, size uintptr) {
	if h.kept == 0 && size <= keptLimit {
		h.kept, h.keptSize = addr, size
	} else {
		unmapMemory(addr, size)
	}
}

func (s *slab) isFull(block uintptr) bool { return s.free == 0 && s.fresh+block > s.size }

func (s *slab) link(list *Ptr[slab]) {
	if s.next, s.previous = *list, 0; s.next != 0 {
		s.next.Get().previous = PtrTo(s)
	}
	*list = PtrTo(s)
}

func (s *slab) unlink(list *Ptr[slab]) {
	if s.previous != 0 {
		list = &s.previous.Get().next
	}
	if *list = s.next; s.next != 0 {
		s.next.Get().previous = s.previous
	}
}

func (h *Heap) grow(list *Ptr[slab], size uintptr) bool {
	mapped := mapMemory(2 * size)
	if mapped == 0 {
		return false
	}
	start := (mapped + size - 1) &^ (size - 1)
	if start > mapped {
		unmapMemory(mapped, start-mapped)
	}
	unmapMemory(start+size, mapped+size-start)
	s := At[slab](start)
	s.size, s.fresh = size, CacheLine
	s.link(list)
	h.spare += size
	return true
}

func mapMemory(size uintptr) uintptr {
	mapped := Syscall(unix.SYS_MMAP, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS, ^uintptr(0), 0)
	return uintptr(max(mapped, 0))
}

func unmapMemory(start, size uintptr) { Syscall(unix.SYS_MUNMAP, start, size, 0, 0, 0, 0) }

// Close releases every block up to 2 MiB, freed or not.
func (h *Heap) Close() {
	for _, at := range append(h.roomy[:], h.full) {
		for at != 0 {
			s := *at.Get()
			unmapMemory(uintptr(at), s.size)
			at = s.next
		}
	}
	if h.kept != 0 {
		unmapMemory(h.kept, h.keptSize)
	}
	*h = Heap{}
}
