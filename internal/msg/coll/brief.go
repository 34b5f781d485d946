package coll

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/sys"
)

// A small collective costs what its instructions do. A run is brief if it has one segment of
// dense data and a plain plan. Its places are then just addresses, and it takes each step by a
// short way if that works at once. All here is hot.

// row is a slot of a brief run.
type row struct {
	engine.Row
	table sys.Ptr[engine.Span]
}

func (w *row) lay(b *Blocks) {
	w.First, w.Stride, w.Size, w.table = b.View.Base+uintptr(b.Offset), b.Stride, b.Stride, b.Table
}

func (w *row) block(i int32) (uintptr, int64) {
	if w.table != 0 {
		s := sys.At[engine.Span](uintptr(w.table) + uintptr(i)*unsafe.Sizeof(engine.Span{}))
		return s.View.Base + uintptr(s.Offset), s.Size
	}
	return w.Block(i), w.Size
}

func (r *Run) row(p *place) *row { return &r.rows[p.slot%4] }

// hurry takes steps until one needs more than the short way. It reports whether that one is
// only waiting for its message, which a polled run need not ask the engine for.
func (r *Run) hurry(e *engine.Engine) (waiting bool) {
	plan := r.plan.Get()
	for steps := plan.steps; r.next < len(steps); r.next++ {
		s := sys.Index(steps, r.next)
		if s.leads > 0 {
			r.approach(e, s)
		}
		if s.alike > 1 {
			if n := r.takeAlike(e, s); n > 0 {
				r.next += n - 1
				continue
			}
		}
		a, size := r.row(&s.a).block(s.a.block)
		if s.action.sends() {
			if !e.SendBrief(s.peer, r.key, a, size) {
				return false
			}
			continue
		}
		dst, room := r.row(&s.dst).block(s.dst.block)
		switch {
		case s.action.isMessage():
			data, early := e.PeekBrief(s.peer, r.key, room, plan.meets && r.extent <= smallBlock)
			switch {
			case data == 0:
				return early && r.polled
			case room == 0:
			case s.action == receive:
				sys.Copy(dst, data, room)
			case s.action == mergeFirst:
				r.Kernel.Apply(dst, data, a, room)
			default:
				r.Kernel.Apply(dst, a, data, room)
			}
			e.DropBrief(s.peer)
		case s.action == combine && r.Kernel != 0:
			if b, _ := r.row(&s.b).block(s.b.block); room > 0 {
				r.Kernel.Apply(dst, a, b, room)
			}
		case s.action != duplicate || size != room:
			return false
		case dst != a:
			sys.Copy(dst, a, room)
		}
	}
	return false
}

// takeAlike takes as many as it can of the steps that are like s, and returns their number.
func (r *Run) takeAlike(e *engine.Engine, s *step) int {
	legs := sys.Slice[engine.Leg](uintptr(sys.PtrTo(sys.Index(r.plan.Get().legs, r.next))), int(s.alike))
	switch w := r.row(s.data()); {
	case w.table != 0:
		return 0
	case s.action.sends():
		return e.SendEach(legs, r.key, &w.Row)
	default:
		return e.ReceiveEach(legs, r.key, &w.Row)
	}
}
