package rma

import (
	"slices"

	"github.com/weft/weft/internal/msg/checker"
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/msg/rma/remote"
)

// Under the tunable check, an access's own buffers are in flight until the program completes
// it, however soon it was really done.

// everyRank stands for all targets.
const everyRank = -1

// depart puts the buffers of a valid access in flight. It takes the lock.
func (w *Window) depart(a Access) (uses []*checker.Use) {
	w.engine.Lock()
	defer w.engine.Unlock()
	use := func(role string, b comm.Buffer, writes bool) {
		var span engine.Span
		if b.Inspect(&span) {
			uses = append(uses, w.checks.NewUse(role, writes, b, span))
		}
	}
	switch {
	case a.Kind == Get:
		use("origin buffer", a.Result, true)
	case a.Kind >= GetAccumulate:
		use("result buffer", a.Result, true)
	}
	// A call may fetch into its own operand.
	read := func(role string, b comm.Buffer) {
		if use(role, b, false); len(uses) > 1 && uses[0].Writes && uses[0].Overlaps(uses[len(uses)-1]) {
			uses = uses[:len(uses)-1]
		}
	}
	if a.Kind != Get && a.Op != reduce.NoOp {
		read("origin buffer", a.Origin)
	}
	if a.Kind == CompareAndSwap {
		read("compare buffer", a.Compare)
	}
	w.checks.Depart(uses...)
	return uses
}

// startChecked is start, for an access that lasts until its target is flushed at the latest.
func (w *Window) startChecked(a *Access) (ticket remote.Ticket, uses []*checker.Use, pending bool, err error) {
	var p plan
	if w.describe(&p, a) == sound && p.target != 0 {
		uses = w.depart(*a)
	}
	ticket, pending, err = w.start(a)
	w.engine.Lock()
	defer w.engine.Unlock()
	if err != nil {
		w.checks.Land(uses...)
		return ticket, nil, pending, err
	}
	for _, u := range uses {
		if u.Writes && !pending {
			u.Seal()
		}
	}
	if w.flying == nil {
		w.flying = map[int][]*checker.Use{}
	}
	// Those that requests have completed go whenever the list would grow.
	list := w.flying[a.Rank]
	if len(list)+len(uses) > cap(list) {
		list = slices.DeleteFunc(list, func(u *checker.Use) bool { return !u.Flying() })
		list = slices.Grow(list, len(list))
	}
	w.flying[a.Rank] = append(list, uses...)
	return ticket, uses, pending, nil
}

// land gives back the buffers of the accesses to a rank, or to everyRank. It needs the lock.
func (w *Window) land(rank int) {
	if w.flying == nil {
		return
	}
	if rank != everyRank {
		w.checks.Land(w.flying[rank]...)
		delete(w.flying, rank)
		return
	}
	for _, uses := range w.flying {
		w.checks.Land(uses...)
	}
	w.flying = nil
}

// Exposes reports whether some of the program's own memory is in this rank's part.
func (w *Window) Exposes(base uintptr, size int64) bool {
	w.engine.Lock()
	defer w.engine.Unlock()
	return !w.freed() && w.port.Exposed.Touches(base, size)
}
