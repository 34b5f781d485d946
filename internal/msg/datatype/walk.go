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
	if l.inner == 0 {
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
		for inner != nil && inner.inner != 0 {
			top, known = top+1, min(known+1, pathLength)
			p := &path[top%pathLength]
			skip = p.seek(inner, at, skip)
			inner, at, size = p.current()
		}
		step := min(n-done, size-skip)
		switch p := &path[top%pathLength]; {
		case inner == nil:
			moveRun(at+uintptr(skip), unsafe.Add(packed, done), step, way)
		case skip == 0 && p.atColumns(inner, n-done):
			step = p.moveColumns(inner, at, unsafe.Add(packed, done), n-done, way)
		case skip == 0 && p.layout.Get().parts == 1 && n-done >= size+windowBytes:
			step = p.moveWholeRows(inner, at, unsafe.Add(packed, done), n-done-windowBytes, way)
		default:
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
	if p.part++; p.part == l.parts {
		p.row, p.rowsLeft, p.part = p.row+uintptr(l.stride), p.rowsLeft-1, 0
	}
	return p.rowsLeft > 0
}

func (p *place) current() (inner *layout, at uintptr, size int64) {
	l := p.layout.Get()
	return l.inner.Index(p.part).Get(), p.row + uintptr(l.offsetOf(p.part)), l.sizeOf(p.part)
}

// moveWholeRows copies rows whose one part is flat, of n bytes at most, and returns their size.
// A vector's worth of the packed buffer must follow; see moveFlat.
func (p *place) moveWholeRows(inner *layout, at uintptr, packed unsafe.Pointer, n int64, way direction) int64 {
	l := p.layout.Get()
	rows := min(sys.Divide(n, l.rowSize), p.rowsLeft)
	for i := range rows {
		inner.moveRows(at+uintptr(i*l.stride), unsafe.Add(packed, i*l.rowSize), inner.count, way, hasMaskedMoves)
	}
	return p.pass(rows)
}

// pass moves to the last of so many rows of one part, and returns their size.
func (p *place) pass(rows int64) int64 {
	l := p.layout.Get()
	p.row, p.rowsLeft = p.row+uintptr((rows-1)*l.stride), p.rowsLeft-(rows-1)
	return rows * l.rowSize
}

// A transposition takes columns whose neighbours share their cache lines. Copying
// several across at once fetches each line once, instead of once a column.
const (
	leastColumns = 4
	mostColumns  = 16
)

func (p *place) atColumns(column *layout, n int64) bool {
	l := p.layout.Get()
	return max(l.stride, -l.stride) <= sys.CacheLine/leastColumns && l.parts == 1 && column.parts == 1 &&
		max(column.stride, -column.stride) >= sys.CacheLine && p.rowsLeft >= leastColumns && n/leastColumns >= l.rowSize
}

// moveColumns copies whole columns of n bytes at most, and returns their size.
func (p *place) moveColumns(column *layout, at uintptr, packed unsafe.Pointer, n int64, way direction) int64 {
	l := p.layout.Get()
	columns, _ := divide(n, l.rowSize)
	columns = min(columns, p.rowsLeft, mostColumns)
	at += uintptr(column.offsetOf(0))
	for i := range column.count {
		moveColumn(at+uintptr(i*column.stride), l.stride, unsafe.Add(packed, i*column.rowSize), l.rowSize, column.rowSize, columns, way)
	}
	return p.pass(columns)
}

// find returns the part that holds a byte of a row, and how far into it that is.
func (l *layout) find(offset int64) (part int, within int64) {
	if l.starts == 0 || offset == 0 {
		parts, within := divide(offset, l.partSize)
		return int(parts), within
	}
	for n := l.parts; n > 1; n -= n >> 1 {
		if *l.starts.Index(part + n>>1) <= offset {
			part += n >> 1
		}
	}
	return part, offset - *l.starts.Index(part)
}

func divide(a, b int64) (quotient, remainder int64) {
	if a < b || b <= 0 {
		return 0, a
	}
	return a / b, a % b
}
