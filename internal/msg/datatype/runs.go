package datatype

import (
	"iter"
	"math"
	"runtime"
)

// The methods of Type in this file treat it as tiles laid end to end from displacement
// zero, as a file's view does, and count offsets in the stream of all of them.

// Runs is Count runs of Length bytes, the first at At and each Step after the last.
type Runs struct{ At, Length, Step, Count int64 }

// Size is the number of bytes in all the runs.
func (r *Runs) Size() int64 { return r.Length * r.Count }

// End is the displacement past the last run.
func (r *Runs) End() int64 { return r.At + (r.Count-1)*r.Step + r.Length }

// Pack copies the runs, displaced from base, to consecutive bytes.
func (r *Runs) Pack(base, dst uintptr) {
	moveColumn(base+uintptr(r.At), r.Step, pointer(dst), r.Length, r.Length, r.Count, packing)
}

// Unpack is the reverse of Pack.
func (r *Runs) Unpack(base, src uintptr) {
	moveColumn(base+uintptr(r.At), r.Step, pointer(src), r.Length, r.Length, r.Count, unpacking)
}

// Fill copies the same bytes to every run.
func (r *Runs) Fill(base, src uintptr) {
	moveColumn(base+uintptr(r.At), r.Step, pointer(src), 0, r.Length, r.Count, unpacking)
}

// Tiles is the view of endless elements from an address.
func (t *Type) Tiles(addr uintptr) View { return t.View(addr, math.MaxInt64) }

// descend returns the innermost piece around a byte of p, which is one run or has a
// flat layout, and how far into it that byte is.
func (p piece) descend(offset int64) (piece, int64) {
	for l := p.layout.Get(); l != nil && l.inner != 0; l = p.layout.Get() {
		row, within := divide(offset, l.rowSize)
		i, within := l.find(within)
		part := l.part(i)
		part.offset += p.offset + row*l.stride
		p, offset = part, within
	}
	return p, offset
}

// locate returns the displacement of a byte of p, and the length of the run around it. Hot.
func (p piece) locate(offset int64) (at, length int64) {
	at, length = p.offset, p.size
	for l := p.layout.Get(); l != nil; {
		row, within := divide(offset, l.rowSize)
		part, within := l.find(within)
		at, length, offset = at+row*l.stride+l.offsetOf(part), l.sizeOf(part), within
		if l.inner == 0 {
			break
		}
		l = l.inner.Index(part).Get()
	}
	return at + offset, length
}

// Locate returns the displacement of a byte of the stream, and the length of the
// whole run that it lies in. The type must not be empty. Hot.
func (t *Type) Locate(offset int64) (at, length int64) {
	return piece{t.offset, math.MaxInt64, t.array}.locate(offset)
}

// Below counts those of the bytes [offset, offset+n) of the stream that lie below a
// displacement. Their displacements must ascend.
func (t *Type) Below(displacement, offset, n int64) int64 {
	if t.array == 0 {
		return min(max(displacement-t.offset-offset, 0), n)
	}
	low, high := int64(0), n
	for low < high {
		middle := low + (high-low)/2
		// No byte between two others lies further from either than it would without gaps.
		if at, _ := t.Locate(offset + middle); at < displacement {
			low, high = middle+1, middle+min(high-middle, displacement-at)
		} else {
			low, high = middle-min(middle-low, at-displacement), middle
		}
	}
	return low
}

// Runs yields the addresses of bytes [offset, offset+n) of the stream, in their order.
func (v View) Runs(offset, n int64) iter.Seq[Runs] {
	return func(yield func(Runs) bool) {
		for end := offset + n; offset < end; {
			p, within := piece{int64(v.Base), math.MaxInt64, v.layout}.descend(offset)
			step := min(end-offset, p.size-within)
			if !p.flatRuns(within, step, yield) {
				return
			}
			offset += step
		}
	}
}

// flatRuns yields the runs of bytes [offset, offset+n) of a piece with no inner layout.
func (p piece) flatRuns(offset, n int64, yield func(Runs) bool) bool {
	l := p.layout.Get()
	if l == nil {
		return yield(Runs{p.offset + offset, n, n, 1})
	}
	row, offset := divide(offset, l.rowSize)
	part, skip := l.find(offset)
	for ; n > 0; skip = 0 {
		r := Runs{p.offset + row*l.stride + l.offsetOf(part) + skip, min(n, l.sizeOf(part)-skip), l.stride, 1}
		if l.parts == 1 && r.Length == l.rowSize {
			r.Count = n / r.Length
		}
		if !yield(r) {
			return false
		}
		if part++; part == l.parts {
			row, part = row+r.Count, 0
		}
		n -= r.Size()
	}
	return true
}

// Trend is how the runs of an element follow each other.
type Trend uint8

// The trends, from best to worst.
const (
	Ascending   Trend = iota // each starts after the one before it has ended
	Overlapping              // none starts before the one before it
	Descending
)

// Trend returns the worst that holds between two consecutive runs of one element.
func (t *Type) Trend() (worst Trend) {
	var lastStart, lastEnd int64
	follow := func(start int64) {
		if start < lastStart {
			worst = Descending
		} else if start < lastEnd {
			worst = max(worst, Overlapping)
		}
	}
	seen := map[*layout]bool{nil: true}
	for pending := []*layout{t.layout.Get()}; len(pending) > 0; {
		l := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; seen[l] {
			continue
		}
		seen[l] = true
		rowStart, _ := l.part(0).locate(0)
		lastStart, lastEnd = rowStart, rowStart
		for i := range l.parts {
			part := l.part(i)
			if part.layout != 0 {
				pending = append(pending, part.layout.Get())
			}
			start, _ := part.locate(0)
			follow(start)
			last, length := part.locate(part.size - 1)
			lastStart, lastEnd = last+1-length, last+1
		}
		if l.count > 1 {
			follow(rowStart + l.stride)
		}
	}
	runtime.KeepAlive(t)
	return worst
}
