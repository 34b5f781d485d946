package sys

import (
	"math/bits"

	"golang.org/x/sys/unix"
)

const (
	smallestShift = 6
	largestShift  = 26
	slabSize      = 256 << 10
	// A slab's last line links it to the slab before.
	slabTrailer = CacheLine
)

// Heap hands out memory that the garbage collector does not see, aligned to a
// cache line. Blocks up to 64 MiB are powers of two, are reused once freed, and go
// back to the kernel at Close; larger ones go back when freed. The zero Heap is ready. One caller at a time.
type Heap struct {
	free      [32]uintptr // the first free block of each size; each links to the next
	next, end uintptr     // what is left of the newest slab
	slabs     Ptr[slab]
}

type slab struct {
	start, size uintptr
	previous    Ptr[slab]
}

func sizeShift(size int64) uint {
	return uint(bits.Len64(uint64(max(size, 1)-1)|(1<<smallestShift-1))) & 63
}

// BlockSize is the memory that Alloc sets aside for size bytes. Hot.
func BlockSize(size int64) int64 { return 1 << sizeShift(size) }

// Alloc returns size bytes with any contents, or 0 if there is no memory. Hot.
func (h *Heap) Alloc(size int64) uintptr {
	shift := sizeShift(size)
	if shift > largestShift {
		return mapMemory(uintptr(size))
	}
	if block := h.free[shift]; block != 0 {
		h.free[shift] = *At[uintptr](block)
		return block
	}
	need := uintptr(1) << shift
	if need > slabSize/4 {
		return h.mapSlab(need)
	}
	if h.end-h.next < need {
		start := h.mapSlab(slabSize)
		if start == 0 {
			return 0
		}
		h.next, h.end = start, start+slabSize
	}
	h.next += need
	return h.next - need
}

// Free takes back a block, with the size that was asked for. Hot.
func (h *Heap) Free(block uintptr, size int64) {
	shift := sizeShift(size)
	if shift > largestShift {
		unmapMemory(block, uintptr(size))
		return
	}
	first := &h.free[shift]
	*At[uintptr](block), *first = *first, block
}

func mapMemory(size uintptr) uintptr {
	mapped := call(unix.SYS_MMAP, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS, ^uintptr(0), 0)
	return uintptr(max(mapped, 0))
}

func unmapMemory(start, size uintptr) { call(unix.SYS_MUNMAP, start, size, 0, 0, 0, 0) }

func (h *Heap) mapSlab(size uintptr) uintptr {
	start := mapMemory(size + slabTrailer)
	if start == 0 {
		return 0
	}
	*At[slab](start + size) = slab{start, size + slabTrailer, h.slabs}
	h.slabs = Ptr[slab](start + size)
	return start
}

// Close releases every block up to 64 MiB, freed or not.
func (h *Heap) Close() {
	for h.slabs != 0 {
		s := *h.slabs.Get()
		unmapMemory(s.start, s.size)
		h.slabs = s.previous
	}
	*h = Heap{}
}
