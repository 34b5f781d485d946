package datatype

import "slices"

// piece is size bytes of a stream, placed in memory from offset: by a layout, or
// in one run if that is nil.
type piece struct {
	offset, size int64
	layout       *layout
}

// layout is a loop over a row of parts. It is flat if every part is one run.
// Layouts never change, and types share them and their slices.
type layout struct {
	count, stride int64 // of rows
	rowSize       int64 // packed bytes in a row
	partSize      int64 // packed bytes in every part, if starts is nil
	offsets       []int64
	starts        []int64   // where in a row's stream each part starts, and the row ends
	inner         []*layout // of each part; nil if the layout is flat
	window        *window   // for flat rows that fit a vector register
}

// unrollLimit is the most parts that a flat layout, or one of a single row, may have
// and still be copied into the row that contains it. Short inner loops cost more
// than they move.
const unrollLimit = 16

func (l *layout) unrollable() bool {
	return (l.inner == nil || l.count == 1) && l.count <= unrollLimit && l.count*int64(len(l.offsets)) <= unrollLimit
}

// part returns a row's i-th part.
func (l *layout) part(i int) piece {
	p := piece{offset: l.offsets[i], size: l.sizeOf(i)}
	if l.inner != nil {
		p.layout = l.inner[i]
	}
	return p
}

// repeat is count copies of p, stride bytes apart.
func (p piece) repeat(count, stride int64) piece {
	if count == 1 || p.size == 0 {
		return p
	}
	if p.layout == nil && stride == p.size {
		return piece{p.offset, count * p.size, nil}
	}
	var l layout
	switch old := p.layout; {
	case old == nil:
		l = layout{count: count, stride: stride, rowSize: p.size, partSize: p.size, offsets: []int64{0}}
	case old.count > 1 && old.count*old.stride == stride:
		l = *old
		l.count *= count
		return piece{p.offset, count * p.size, &l}
	case old.count == 1:
		l = *old
		l.count, l.stride = count, stride
	default:
		var row sequence
		row.add(piece{0, p.size, old})
		l = row.unrolled()
		l.count, l.stride = count, stride
	}
	l.window = newWindow(&l)
	return piece{p.offset, count * p.size, &l}
}

// sequence collects pieces in the order of the stream.
type sequence struct {
	first piece // as it was given
	given int
	parts []piece
}

func (s *sequence) add(p piece) {
	if s.given++; s.given == 1 {
		s.first = p
		return
	}
	s.spill()
	s.splice(p)
}

// spill moves the first piece into parts, once it is known not to stand alone.
func (s *sequence) spill() {
	if len(s.parts) == 0 {
		s.splice(s.first)
	}
}

func (s *sequence) splice(p piece) {
	l := p.layout
	if l == nil || !l.unrollable() {
		s.append(p)
		return
	}
	for row := range l.count {
		for i := range l.offsets {
			part := l.part(i)
			part.offset += p.offset + row*l.stride
			s.append(part)
		}
	}
}

func (s *sequence) append(p piece) {
	if n := len(s.parts); n > 0 && p.layout == nil {
		if last := &s.parts[n-1]; last.layout == nil && last.offset+last.size == p.offset {
			last.size += p.size
			return
		}
	}
	s.parts = append(s.parts, p)
}

// join returns all the pieces as one.
func (s *sequence) join() piece {
	if s.given <= 1 {
		return s.first
	}
	first := s.parts[0]
	if len(s.parts) == 1 {
		return first
	}
	stride := s.parts[1].offset - first.offset
	for i, p := range s.parts {
		if p != (piece{first.offset + int64(i)*stride, first.size, first.layout}) {
			l := s.unrolled()
			l.window = newWindow(&l)
			return piece{0, l.rowSize, &l}
		}
	}
	return first.repeat(int64(len(s.parts)), stride)
}

// unrolled returns the pieces as a layout of one row.
func (s *sequence) unrolled() layout {
	s.spill()
	l := layout{count: 1, partSize: s.parts[0].size, offsets: make([]int64, len(s.parts))}
	if slices.ContainsFunc(s.parts, func(p piece) bool { return p.size != l.partSize }) {
		l.partSize, l.starts = 0, make([]int64, len(s.parts)+1)
	}
	if slices.ContainsFunc(s.parts, func(p piece) bool { return p.layout != nil }) {
		l.inner = make([]*layout, len(s.parts))
	}
	for i, p := range s.parts {
		l.offsets[i] = p.offset
		l.rowSize += p.size
		if l.starts != nil {
			l.starts[i+1] = l.rowSize
		}
		if l.inner != nil {
			l.inner[i] = p.layout
		}
	}
	return l
}
