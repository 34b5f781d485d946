package datatype

import (
	"unsafe"

	"github.com/weft/weft/internal/sys"
)

// Everything in this file is hot. The packed side is a real pointer, because it
// may lie on a stack that moves, and so it never points past its buffer.

type direction bool

const (
	packing   direction = false
	unpacking direction = true
)

// place is a position in a layout that is not flat.
type place struct {
	layout   sys.Ptr[layout]
	row      uintptr
	rowsLeft int64
	part     int
}

// pathLength is how many enclosing layouts a walk remembers. On leaving the
// outermost of them, it finds its way again from the root.
const pathLength = 8

// move copies bytes [offset, offset+n) of the stream that l places at base.
func (l *layout) move(base uintptr, packed unsafe.Pointer, offset, n int64, way direction) {
	if l.inner == nil {
		l.moveFlat(base, packed, offset, n, way)
		return
	}
	var path [pathLength]place
	var top, known uint
	for done := int64(0); done < n; {
		inner, at, skip, size := l, base, offset+done, offset+n
		if known > 0 {
			p := &path[top%pathLength]
			if !p.advance() {
				top, known = top-1, known-1
				continue
			}
			inner, at, size = p.current()
			skip = 0
		}
		for inner != nil && inner.inner != nil {
			top, known = top+1, min(known+1, pathLength)
			p := &path[top%pathLength]
			skip = p.seek(inner, at, skip)
			inner, at, size = p.current()
		}
		step := min(n-done, size-skip)
		if inner == nil {
			moveRun(at+uintptr(skip), unsafe.Add(packed, done), step, way)
		} else {
			inner.moveFlat(at, unsafe.Add(packed, done), skip, step, way)
		}
		done += step
	}
}

// seek moves to the part that holds a byte of l's stream, and returns how far
// into the part that byte is.
func (p *place) seek(l *layout, base uintptr, offset int64) int64 {
	rows, offset := divide(offset, l.rowSize)
	p.layout, p.row, p.rowsLeft = sys.PtrTo(l), base+uintptr(rows*l.stride), l.count-rows
	p.part, offset = l.find(offset)
	return offset
}

// advance moves to the next part, if there is one.
func (p *place) advance() bool {
	l := p.layout.Get()
	if p.part++; p.part == len(l.offsets) {
		p.row, p.rowsLeft, p.part = p.row+uintptr(l.stride), p.rowsLeft-1, 0
	}
	return p.rowsLeft > 0
}

func (p *place) current() (inner *layout, at uintptr, size int64) {
	l := p.layout.Get()
	return *sys.Index(l.inner, p.part), p.row + l.offsetOf(p.part), l.sizeOf(p.part)
}

func (l *layout) offsetOf(part int) uintptr { return uintptr(*sys.Index(l.offsets, part)) }

func (l *layout) sizeOf(part int) int64 {
	if l.starts == nil {
		return l.partSize
	}
	return *sys.Index(l.starts, part+1) - *sys.Index(l.starts, part)
}

// find returns the part that holds a byte of a row, and how far into it that is.
func (l *layout) find(offset int64) (part int, within int64) {
	if l.starts == nil || offset == 0 {
		parts, within := divide(offset, l.partSize)
		return int(parts), within
	}
	for n := len(l.offsets); n > 1; n -= n >> 1 {
		if *sys.Index(l.starts, part+n>>1) <= offset {
			part += n >> 1
		}
	}
	return part, offset - *sys.Index(l.starts, part)
}

func divide(a, b int64) (quotient, remainder int64) {
	if a < b || b <= 0 {
		return 0, a
	}
	return a / b, a % b
}

// moveFlat is move for a flat layout: the end of a row, whole rows, and the
// start of another.
func (l *layout) moveFlat(row uintptr, packed unsafe.Pointer, offset, n int64, way direction) {
	rows, offset := divide(offset, l.rowSize)
	row += uintptr(rows * l.stride)
	var done int64
	if offset > 0 {
		done = min(n, l.rowSize-offset)
		l.moveInRow(row, packed, offset, done, way)
		row += uintptr(l.stride)
	}
	rows, rest := divide(n-done, l.rowSize)
	if rows > 0 {
		l.moveRows(row, unsafe.Add(packed, done), rows, way)
	}
	if rest > 0 {
		l.moveInRow(row+uintptr(rows*l.stride), unsafe.Add(packed, n-rest), 0, rest, way)
	}
}

// tileBytes is how much memory the rows of one tile may span, so that they stay
// in the nearest cache while each column of them is copied.
const tileBytes = 8 << 10

func (l *layout) moveRows(row uintptr, packed unsafe.Pointer, rows int64, way direction) {
	if l.window != nil && rows >= l.window.least {
		l.window.move(row, packed, rows*l.rowSize, way)
		return
	}
	if len(l.offsets) == 1 {
		moveColumn(row+l.offsetOf(0), l.stride, packed, l.rowSize, l.rowSize, rows, way)
		return
	}
	tile, _ := divide(tileBytes, min(max(l.stride, -l.stride, l.rowSize), l.rowSize+int64(len(l.offsets))*sys.CacheLine))
	if min(tile, rows) < 8 {
		for i := range rows {
			l.moveInRow(row+uintptr(i*l.stride), unsafe.Add(packed, i*l.rowSize), 0, l.rowSize, way)
		}
		return
	}
	for done := int64(0); done < rows; done += tile {
		start := done * l.rowSize
		for part := range l.offsets {
			size := l.sizeOf(part)
			moveColumn(row+uintptr(done*l.stride)+l.offsetOf(part), l.stride, unsafe.Add(packed, start), l.rowSize, size, min(tile, rows-done), way)
			start += size
		}
	}
}

// moveInRow copies bytes [offset, offset+n) of one flat row.
func (l *layout) moveInRow(row uintptr, packed unsafe.Pointer, offset, n int64, way direction) {
	part, offset := l.find(offset)
	var done int64
	if offset > 0 {
		done = min(n, l.sizeOf(part)-offset)
		moveRun(row+l.offsetOf(part)+uintptr(offset), packed, done, way)
		part++
	}
	if l.starts == nil {
		if parts, _ := divide(n-done, l.partSize); parts > 0 {
			moveIndexed(row, sys.Index(l.offsets, part), unsafe.Add(packed, done), l.partSize, parts, way)
			part, done = part+int(parts), done+parts*l.partSize
		}
	}
	for ; done < n; part++ {
		size := min(n-done, l.sizeOf(part))
		moveRun(row+l.offsetOf(part), unsafe.Add(packed, done), size, way)
		done += size
	}
}
