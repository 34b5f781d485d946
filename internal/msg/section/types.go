package section

import (
	"slices"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
)

// Map returns a datatype of which one element, at the section's address, is count
// elements of t in the section.
func (s *Shape) Map(count int64, t *datatype.Type) (*datatype.Type, error) {
	if _, flaw := t.PackedSize(count); flaw.Found() {
		return nil, flaw.Err()
	}
	if t.Size() == 0 {
		return t, nil
	}
	if start, length := t.Span(count); start < 0 || start+length > s.size {
		return nil, errs.New(errs.Buffer, "%d of %v reach from byte %d to %d, and the array section has %d", count, t, start, start+length, s.size)
	}
	if basic := t.Basic(); basic != nil && t.Extent() == t.Size() && t.View(0, count).Dense() && t.TrueLowerBound() == 0 && basic.Extent() == basic.Size() {
		count, t = count*t.Size()/basic.Size(), basic
	}
	var b blocks
	if t.Extent() > 0 && s.run%t.Extent() == 0 && t.TrueLowerBound() >= 0 && t.TrueLowerBound()+t.TrueExtent() <= t.Extent() {
		if err := s.tile(&b, count, t); err != nil {
			return nil, err
		}
	} else {
		s.trace(&b, count, t)
	}
	mapped, err := datatype.Struct(b.lengths, b.places, b.types)
	if err != nil {
		return nil, err
	}
	return mapped.Commit(), nil
}

// Partition is Map for each of several partitions, which must then have the same shape.
func (s *Shape) Partition(partitions, count int64, t *datatype.Type) (*datatype.Type, error) {
	if _, err := s.Map(partitions*count, t); err != nil {
		return nil, err
	}
	last := s.dimensions[s.rank-1]
	slab, bytes := s.size/last.count, count*t.Extent()
	if bytes%slab != 0 {
		return nil, errs.New(errs.Buffer, "a partition has %d bytes, and the array section repeats itself only every %d", bytes, slab)
	}
	one, err := s.Map(count, t)
	if err == nil {
		one, err = datatype.Resized(one, 0, bytes/slab*last.step)
	}
	if err != nil {
		return nil, err
	}
	return one.Commit(), nil
}

// blocks are the arguments of datatype.Struct.
type blocks struct {
	lengths, places []int64
	types           []*datatype.Type
}

func (b *blocks) add(length, place int64, t *datatype.Type) {
	if last := len(b.types) - 1; last >= 0 && b.types[last] == t && b.places[last]+b.lengths[last]*t.Extent() == place {
		b.lengths[last] += length
	} else if length > 0 {
		b.lengths, b.places, b.types = append(b.lengths, length), append(b.places, place), append(b.types, t)
	}
}

// tile is for elements that fill each run exactly. They come to some whole slabs of each
// dimension, from the last, and then a part of a run.
func (s *Shape) tile(b *blocks, count int64, t *datatype.Type) error {
	type slab struct {
		t              *datatype.Type
		elements, step int64
	}
	slabs, elements := make([]slab, s.rank), s.run/t.Extent()
	inner, err := datatype.Contiguous(elements, t)
	for i, d := range s.dimensions[:s.rank] {
		if err != nil {
			return err
		}
		slabs[i], elements = slab{inner, elements, d.step}, elements*d.count
		inner, err = datatype.HVector(d.count, 1, d.step, inner)
	}
	at := int64(0)
	for _, slab := range slices.Backward(slabs) {
		if whole := count / slab.elements; whole > 0 {
			part, err := datatype.HVector(whole, 1, slab.step, slab.t)
			if err != nil {
				return err
			}
			b.add(1, at, part)
			at, count = at+whole*slab.step, count%slab.elements
		}
	}
	b.add(count, at, t)
	return nil
}

// trace places each basic element by itself. One that a gap cuts in two goes as bytes.
func (s *Shape) trace(b *blocks, count int64, t *datatype.Type) {
	view, offset := t.View(0, count), int64(0)
	for range count {
		for scalar := range t.Scalars() {
			for runs := range view.Runs(offset, scalar.Size()) {
				for i := range runs.Count {
					s.cut(b, runs.At+i*runs.Step, runs.Length, scalar)
				}
			}
			offset += scalar.Size()
		}
	}
}

func (s *Shape) cut(b *blocks, at, length int64, scalar *datatype.Type) {
	if length == scalar.Size() && at%s.run+length <= s.run {
		b.add(1, s.place(at), scalar)
		return
	}
	for i := range length {
		b.add(1, s.place(at+i), datatype.Byte)
	}
}
