package shm

import (
	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/sys"
)

// A rank's heap is up to arenaCount stretches of the memory file, each twice as large
// as the one before. A peer maps one when it first needs it.
const (
	smallestArena = 4 << 20
	arenaCount    = 20
	placeShift    = 56
)

// Place names memory in a rank's heap, for that rank's peers. Zero is nowhere.
type Place uint64

func arenaSize(arena uint) int64 { return smallestArena << (arena % 32) }

// Locate returns the place of memory that lies in this rank's heap, and otherwise 0. Hot.
func (e *Endpoint) Locate(addr uintptr, size int64) Place {
	mine := sys.Index(e.heap.views, int(e.rank))
	for arena := uint(0); arena < e.heap.largest && arena < arenaCount; arena++ {
		offset := uint64(addr - mine[arena])
		if whole := uint64(arenaSize(arena)); mine[arena] != 0 && offset < whole && uint64(size) <= whole-offset {
			return Place(arena+1)<<placeShift | Place(offset)
		}
	}
	return 0
}

// Reach returns the address of memory in a peer's heap, or 0 if there is none such or
// it cannot be mapped. Hot.
func (e *Endpoint) Reach(l *Link, place Place, size int64) uintptr {
	arena, offset := uint(place>>placeShift)-1, int64(place%(1<<placeShift))
	if arena >= arenaCount || size < 0 || size > arenaSize(arena)-offset {
		return 0
	}
	view := &sys.Index(e.heap.views, int(l.rank))[arena]
	if *view == 0 {
		if *view = e.mapArena(l.mailbox.Get(), arena); *view == 0 {
			return 0
		}
	}
	return *view + uintptr(offset)
}

// arenaStart is where an arena starts in the file, or 0 if its rank has not opened it.
func arenaStart(m *mailbox, arena uint) int64 {
	return int64(sys.LoadAcquire(&m.arenas[arena%arenaCount])) * smallestArena
}

func (e *Endpoint) mapArena(m *mailbox, arena uint) uintptr {
	start := arenaStart(m, arena)
	if start == 0 {
		return 0
	}
	fd := uintptr(sys.LoadAcquire(&e.segment.descriptor) - 1)
	mapped := sys.Syscall(unix.SYS_MMAP, 0, uintptr(arenaSize(arena)), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED, fd, uintptr(start))
	if mapped < 0 {
		return 0
	}
	// A core dump would otherwise fill every hole of the file with a page.
	if m != e.mailbox {
		sys.Syscall(unix.SYS_MADVISE, uintptr(mapped), uintptr(arenaSize(arena)), unix.MADV_DONTDUMP, 0, 0, 0)
	}
	return uintptr(mapped)
}

func unmapViews(views [][arenaCount]uintptr) {
	for _, arenas := range views {
		for arena, view := range arenas {
			if view != 0 {
				sys.Syscall(unix.SYS_MUNMAP, view, uintptr(arenaSize(uint(arena))), 0, 0, 0, 0)
			}
		}
	}
}
