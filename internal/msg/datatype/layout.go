package datatype

import "github.com/weft/weft/internal/sys"

// Everything in this file is hot.

// piece is size bytes of a stream, placed in memory from offset: by a layout, or
// in one run if there is none.
type piece struct {
	offset, size int64
	layout       sys.Ptr[layout]
}

// layout is a loop over a row of parts. It is flat if every part is one run. Layouts
// lie in the room of a type, never change, and are shared by the types made from that.
type layout struct {
	count, stride int64 // of rows
	rowSize       int64 // packed bytes in a row
	partSize      int64 // packed bytes in every part, if there are no starts
	parts         int
	offsets       sys.Ptr[int64]
	starts        sys.Ptr[int64]           // where in a row's stream each part starts, and the row ends
	inner         sys.Ptr[sys.Ptr[layout]] // of each part; 0 if the layout is flat
	window        sys.Ptr[window]          // for flat rows that fit a vector register
}

// noOffset is the offsets of a row that is one run.
var noOffset int64

// unrollLimit is the most parts that a flat layout, or one of a single row, may have
// and still be copied into the row that contains it. Short inner loops cost more
// than they move.
const unrollLimit = 16

func (l *layout) unrollable() bool {
	return (l.inner == 0 || l.count == 1) && l.count <= unrollLimit && l.count*int64(l.parts) <= unrollLimit
}

func (l *layout) offsetOf(part int) int64 { return *l.offsets.Index(part) }

func (l *layout) sizeOf(part int) int64 {
	if l.starts == 0 {
		return l.partSize
	}
	return *l.starts.Index(part + 1) - *l.starts.Index(part)
}

// part returns a row's i-th part.
func (l *layout) part(i int) piece {
	p := piece{offset: l.offsetOf(i), size: l.sizeOf(i)}
	if l.inner != 0 {
		p.layout = *l.inner.Index(i)
	}
	return p
}

// repeat is count copies of p, stride bytes apart.
func (b *builder) repeat(p piece, count, stride int64) piece {
	if count == 1 || p.layout == 0 && stride == p.size {
		return piece{p.offset, count * p.size, p.layout}
	}
	return piece{p.offset, count * p.size, sys.PtrTo(b.loop(p, count, stride))}
}

func (b *builder) loop(p piece, count, stride int64) (l *layout) {
	old := p.layout.Get()
	continues := old != nil && old.count > 1 && old.count*old.stride == stride
	switch {
	case old == nil || old.count == 1 || continues:
		l = allot[layout](b, 1).Get()
	case old.parts == 1 && old.unrollable():
		l = b.unrollRuns(old)
	default:
		l = b.row([]piece{{0, p.size, p.layout}})
	}
	switch {
	case l == nil:
		return nil
	case continues:
		*l = *old
		l.count *= count
		return l
	case old == nil:
		*l = layout{rowSize: p.size, partSize: p.size, parts: 1, offsets: sys.PtrTo(&noOffset)}
	case old.count == 1:
		*l = *old
	}
	l.count, l.stride = count, stride
	l.window = b.window(l)
	return l
}

// unrollRuns is row for the commonest case: one loop over a run.
func (b *builder) unrollRuns(old *layout) *layout {
	l, offsets := allot[layout](b, 1).Get(), allot[int64](b, old.count)
	if b.short {
		return nil
	}
	*l = layout{rowSize: old.count * old.rowSize, partSize: old.rowSize, parts: int(old.count), offsets: offsets}
	for i := range l.parts {
		*offsets.Index(i) = old.offsetOf(0) + int64(i)*old.stride
	}
	return l
}

// join returns pieces, none of them empty, as one.
func (b *builder) join(pieces []piece) piece {
	if len(pieces) == 0 {
		return piece{}
	}
	if len(pieces) == 1 {
		return pieces[0]
	}
	if l := b.row(pieces); l != nil {
		return b.simplest(l)
	}
	return piece{}
}

// row returns pieces as a layout of one row, or nil.
func (b *builder) row(pieces []piece) *layout {
	var most int64
	var nested bool
	for _, p := range pieces {
		if l := p.layout.Get(); l != nil && l.unrollable() {
			most, nested = most+l.count*int64(l.parts), nested || l.inner != 0
		} else {
			most, nested = most+1, nested || l != nil
		}
	}
	l, offsets := allot[layout](b, 1).Get(), allot[int64](b, most)
	var inner sys.Ptr[sys.Ptr[layout]]
	if nested {
		inner = allot[sys.Ptr[layout]](b, most)
	}
	starts := allot[int64](b, most+1)
	if b.short {
		return nil
	}
	*l = layout{count: 1, offsets: offsets, starts: starts, inner: inner}
	var end runEnd
	for _, p := range pieces {
		old := p.layout.Get()
		if old == nil || !old.unrollable() {
			end = l.append(p, end)
			continue
		}
		for row := range old.count {
			for i := range old.parts {
				part := old.part(i)
				part.offset += p.offset + row*old.stride
				end = l.append(part, end)
			}
		}
	}
	*starts.Index(l.parts) = l.rowSize
	b.evenOut(l)
	return l
}

// runEnd is where a row's last part ends, if it is a run.
type runEnd struct {
	at    int64
	isRun bool
}

func (l *layout) append(p piece, last runEnd) runEnd {
	end := runEnd{p.offset + p.size, p.layout == 0}
	if !end.isRun || last != (runEnd{p.offset, true}) {
		if *l.offsets.Index(l.parts), *l.starts.Index(l.parts) = p.offset, l.rowSize; l.inner != 0 {
			*l.inner.Index(l.parts) = p.layout
		}
		l.parts++
	}
	l.rowSize += p.size
	return end
}

// evenOut gives back a row's starts, which must be what was taken last, if its parts have one size.
func (b *builder) evenOut(l *layout) {
	size := l.sizeOf(0)
	for i := 1; i < l.parts; i++ {
		if *l.starts.Index(i + 1)-*l.starts.Index(i) != size {
			return
		}
	}
	l.partSize, l.starts, b.free = size, 0, uintptr(l.starts)
}

// simplest returns the piece of a row, which is a loop if the parts are alike and evenly spaced.
func (b *builder) simplest(l *layout) piece {
	first := l.part(0)
	if l.parts == 1 {
		return first
	}
	stride := l.offsetOf(1) - first.offset
	for i := 1; i < l.parts; i++ {
		if l.part(i) != (piece{first.offset + int64(i)*stride, first.size, first.layout}) {
			l.window = b.window(l)
			return piece{0, l.rowSize, sys.PtrTo(l)}
		}
	}
	return b.repeat(first, int64(l.parts), stride)
}
