package file

import (
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/sys"
)

// hotLimit bounds the sizes, offsets and extents of TryDo, so that none can overflow.
const hotLimit = 1 << 31

// TryDo is Do for a small access that is one system call and needs no other rank. It
// returns the bytes that it moved, or else declines with zero, and then Do does the
// access from the start. It is for threads that have bypassed cgo. Hot.
func (f *File) TryDo(a *Access) int64 {
	v, d := f.view.Load(), &f.disk
	var memory engine.Span
	if !a.Buffer.Inspect(&memory) || !memory.View.Dense() || memory.Size == 0 || memory.Size > inlineLimit || !f.plain(a, v) {
		return 0
	}
	size, start := memory.Size, f.position.Load()
	if a.Place == Explicit {
		if a.Offset < 0 || a.Offset >= hotLimit<<8 || v.unit >= hotLimit>>8 {
			return 0
		}
		start = a.Offset * v.unit
	}
	at := v.within(start, size)
	if at < 0 || a.Write && d.exceeds(at+size) || sys.Divide(size, v.unit)*v.unit != size || a.Place == Individual && !f.position.CompareAndSwap(start, start+size) {
		return 0
	}
	if a.Write {
		d.touch()
	}
	if sys.Transfer(a.Write, d.fd, memory.View.Base, size, at) == size {
		return size
	}
	if a.Place == Individual {
		f.position.Add(-size)
	}
	return 0
}

// plain reports whether an access is allowed, and needs nothing but its data moved. Hot.
func (f *File) plain(a *Access, v *view) bool {
	forbidden := Sequential | WriteOnly
	if a.Write {
		forbidden = Sequential | ReadOnly
	}
	alone := !a.Collective || !a.Write && f.disk.caching == local && f.tuning.Load().buffering[0] == automatic
	return alone && a.Place <= Individual && !f.mode.has(forbidden) && v.Representation.Size == nil &&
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
