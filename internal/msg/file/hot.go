package file

import (
	"runtime"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/sys"
)

// hotLimit bounds the sizes, offsets and extents of TryDo, so that none can overflow.
const hotLimit = 1 << 31

// TryDo is Do for a small access that is one system call and needs no other rank. It
// returns the bytes that it moved, or else declines with zero, and then Do does the
// access from the start. It is for threads that have bypassed cgo. Hot.
func (f *File) TryDo(a *Access) int64 {
	memory, at := f.claimOwn(a)
	if at < 0 {
		return 0
	}
	return f.allOrNothing(a, memory.Size, sys.Transfer(a.Write, f.disk.fd, memory.View.Base, memory.Size, at))
}

// doPlain is TryDo for a goroutine, whose system calls the scheduler must know of.
func (f *File) doPlain(a *Access) int64 {
	defer runtime.KeepAlive(a)
	memory, at := f.claimOwn(a)
	if at < 0 {
		return 0
	}
	moved, _ := f.disk.move(a.Write, memory.View.Base, memory.Size, at) // the second attempt reports it
	return f.allOrNothing(a, memory.Size, moved)
}

// claimOwn is claim for an access at an offset or at this rank's pointer. Hot.
func (f *File) claimOwn(a *Access) (memory engine.Span, at int64) {
	if a.Place > Individual || f.closed.Load() {
		return memory, -1
	}
	return f.claim(a, &f.position, inlineLimit)
}

// allOrNothing undoes claimOwn and returns 0, unless all its bytes have moved. Hot.
func (f *File) allOrNothing(a *Access, size, moved int64) int64 {
	if moved == size {
		return size
	}
	if a.Place == Individual {
		f.position.Add(-size)
	}
	return 0
}

// TryShared is TryDo at the shared pointer. That cannot be put back, so once it has moved
// this does not decline, and may have a failure for Failure to put into words. Hot.
func (f *File) TryShared(a *Access) (moved int64, failure unix.Errno, ok bool) {
	memory, at := f.claimShared(a)
	for at >= 0 && moved < memory.Size {
		switch n := sys.Transfer(a.Write, f.disk.fd, memory.View.Base+uintptr(moved), memory.Size-moved, at+moved); {
		case n > 0:
			moved += n
		case n == 0 && a.Write:
			return moved, unix.EIO, true
		case n != -int64(unix.EINTR):
			return moved, unix.Errno(-n), true
		}
	}
	return moved, 0, at >= 0
}

// doShared is TryShared for a goroutine.
func (f *File) doShared(a *Access) (moved int64, ok bool, err error) {
	defer runtime.KeepAlive(a)
	memory, at := f.claimShared(a)
	if at >= 0 {
		moved, err = f.disk.move(a.Write, memory.View.Base, memory.Size, at)
	}
	return moved, at >= 0, err
}

// claimShared is claim for an independent access at the shared pointer. Hot.
func (f *File) claimShared(a *Access) (memory engine.Span, at int64) {
	if a.Place != Shared || a.Collective || f.closed.Load() || f.shared.word == nil {
		return memory, -1
	}
	f.shared.touch()
	return f.claim(a, f.shared.word, inlineLimit)
}

// Failure is the outcome of an access that TryShared has failed in.
func (f *File) Failure(kind Kind, failure unix.Errno) (comm.Status, error) {
	if kind.Write {
		return statusOf(0), f.disk.fail("write", failure)
	}
	return statusOf(0), f.disk.fail("read", failure)
}

// claim returns where in the file a plain access of at most so many bytes lies, and moves a pointer past it unless it
// has an offset. If it is not plain, that is -1. Hot.
func (f *File) claim(a *Access, pointer *atomic.Int64, most int64) (memory engine.Span, at int64) {
	v := f.view.Load()
	if !a.Buffer.Inspect(&memory) || !memory.View.Dense() || memory.Size == 0 || memory.Size > most || !f.plain(a, v) {
		return memory, -1
	}
	size, start := memory.Size, pointer.Load()
	if a.Place == Explicit {
		if a.Offset < 0 || a.Offset >= hotLimit<<8 || v.unit >= hotLimit>>8 {
			return memory, -1
		}
		start = a.Offset * v.unit
	}
	at = v.within(start, size)
	if at < 0 || a.Write && f.disk.exceeds(at+size) || sys.Divide(size, v.unit)*v.unit != size || a.Place != Explicit && !pointer.CompareAndSwap(start, start+size) {
		return memory, -1
	}
	if a.Write {
		f.disk.touch()
	}
	return memory, at
}

// TryStart is Start for such an access to a local file. After comm.Unfinished the data has
// moved, and Completed must follow. Hot.
func (f *File) TryStart(a *Access) (comm.Request, comm.Token) {
	if f.disk.caching != local {
		return 0, comm.Declined
	}
	moved := f.TryDo(a)
	if moved == 0 {
		return 0, comm.Declined
	}
	var request comm.Request
	if f.engine.TryLock() {
		request = f.engine.Completed(f.comm.Context(), moved)
		f.engine.Unlock()
	}
	if request == 0 {
		return 0, comm.Unfinished
	}
	return request, comm.Done
}

// plain reports whether an access is allowed, and needs nothing but its data moved. Hot.
func (f *File) plain(a *Access, v *view) bool {
	forbidden := Sequential | WriteOnly
	if a.Write {
		forbidden = Sequential | ReadOnly
	}
	alone := !a.Collective || !a.Write && f.disk.caching == local && f.tuning.Load().buffering[0] == automatic
	return alone && !f.mode.has(forbidden) && v.Representation.Size == nil &&
		!f.atomic.Load() && !f.disk.alwaysLocks && !f.engine.Observed()
}

// within returns where n bytes of the stream start, if they surely lie in one run, and
// otherwise -1. Hot.
func (v *view) within(position, n int64) int64 {
	tile := v.tile
	switch {
	case tile.Size() == 0 || max(position, v.Displacement, tile.TrueLowerBound()+tile.TrueExtent()) >= hotLimit<<29:
		return -1
	case !v.dense && (!v.ascends || tile.Extent() < tile.TrueExtent() || max(sys.Divide(position, tile.Size()), tile.Extent()) >= hotLimit):
		return -1
	}
	first, _ := v.locate(position)
	if last, _ := v.locate(position + n - 1); last != first+n-1 {
		return -1
	}
	return first
}
