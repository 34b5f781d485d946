package coll

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/sys"
)

// locate finds the current segment of a place, and says whether more follow. It is
// not there if the place ended in an earlier segment; the step's peer finds the same.
func (r *Run) locate(s *engine.Span, p *place) (there, continued bool) {
	switch p.slot {
	case inSlot:
		r.In.locate(s, p.block, p.count)
	case outSlot:
		r.Out.locate(s, p.block, p.count)
	default:
		r.locateTemp(s, p)
	}
	left := s.Size - r.start
	if s.Offset, s.Size = s.Offset+r.start, max(0, min(left, r.segment)); p.slice.to != 0 {
		unit := wholeElements(sys.Divide(s.Size, int64(r.plan.Get().slices))+1, r.Width)
		from, to := min(int64(p.slice.from)*unit, s.Size), min(int64(p.slice.to)*unit, s.Size)
		s.Offset, s.Size = s.Offset+from, to-from
	}
	return left > 0 || r.start == 0, left > r.segment
}

func (r *Run) locateTemp(s *engine.Span, p *place) {
	var from int64
	switch plan := r.plan.Get(); plan.layout {
	case aligned:
		r.In.locate(s, plan.own, 1)
		from = int64(p.block) * r.tempStride()
	case packed:
		from, s.Size = int64(p.block)*r.extent, int64(p.count)*r.extent
	default:
		from = *r.listedStart(p.block)
		s.Size = *r.listedStart(p.block + p.count) - from
	}
	s.View, s.Offset = datatype.Bytes(r.temps+uintptr(from)), -r.start
}

func (r *Run) tempStride() int64 {
	return (min(r.segment, r.extent) + sys.CacheLine - 1) &^ (sys.CacheLine - 1)
}

// listedStart is in a table that comes before the listed blocks.
func (r *Run) listedStart(block int32) *int64 { return sys.At[int64](r.temps + 8*uintptr(block)) }

// makeTemps reports whether there was memory for the temporary blocks.
func (r *Run) makeTemps(heap *sys.Heap) bool {
	plan := r.plan.Get()
	var s engine.Span
	table := 8 * int64(plan.temps+1)
	switch plan.layout {
	case aligned:
		r.tempSize = int64(plan.temps) * r.tempStride()
	case packed:
		r.tempSize = int64(plan.temps) * r.extent
	default:
		r.tempSize = table
		for block := range plan.temps {
			r.Out.locate(&s, block, 1)
			r.tempSize += s.Size
		}
	}
	if r.tempSize > fewTemps {
		r.temps = heap.Alloc(r.tempSize)
	} else {
		r.temps = (uintptr(sys.PtrTo(&r.spare)) + sys.CacheLine - 1) &^ (sys.CacheLine - 1)
	}
	if w := &r.rows[tempSlot]; r.brief {
		_, w.Size = r.rows[inSlot].block(plan.own)
		w.First, w.Stride = r.temps, r.tempStride()
	}
	if r.temps != 0 && plan.layout == listed {
		*r.listedStart(0) = table
		for block := range plan.temps {
			r.Out.locate(&s, block, 1)
			*r.listedStart(block + 1) = *r.listedStart(block) + s.Size
		}
	}
	return r.temps != 0
}
