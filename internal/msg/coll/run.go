package coll

import (
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/sys"
)

// Run is one collective in progress. It must not move, so it lives on the heap.
// All its methods need the engine's lock.
type Run struct {
	// Call is filled in before Bind.
	Call

	plan      sys.Ptr[plan]
	algorithm algorithm
	key       match.Key // of the messages that this rank sends; its Source is their stamp
	process   int32
	segment   int64
	extent    int64 // the size of the largest block
	mode      engine.Mode
	brief     bool
	rows      [4]row // by slot, if it is brief

	polled   bool
	start    int64 // where the current segment starts in each block
	next     int   // the step that is under way
	temps    uintptr
	tempSize int64
	sending  int32 // sends that have not completed
	retries  int32
	trusted  int32 // another stamp that it takes
	shared   engine.Copy
	receive  sys.Ptr[engine.Request]
	expected piece
	failure  failure
	spare    [fewTemps + sys.CacheLine]byte
}

// fewTemps is as much as a run has room for in itself.
const fewTemps = 4 * sys.CacheLine

// failure is the first thing that went wrong. The run finishes its segment if it
// can, so that the other ranks are not left waiting.
type failure struct {
	refused    bool
	abandoned  bool // and so refused
	mismatched bool
	more       bool // the peer has more data than this rank
	whole      bool // the sizes are those of whole blocks
	peer       int32
	sent, room int64
}

// State says why Advance returned.
type State uint8

const (
	// Stalled waits for the engine, and nothing was done.
	Stalled State = iota
	// Advanced waits for the engine, after some steps.
	Advanced
	// NeedsOperator waits for the caller to apply the program's operator to Operands.
	NeedsOperator
	// Finished has ended, well or with Err.
	Finished
)

// TryBind chooses the plan for the Call, and the context and tag of its messages.
// It reports false if the plan is yet to be built. Hot.
func (r *Run) TryBind(t *Team, context uint64, tag int32) bool {
	_, ok := r.bind(t, context, tag)
	return ok
}

// Bind is TryBind that builds the plan if need be.
func (r *Run) Bind(t *Team, context uint64, tag int32) {
	if missing, ok := r.bind(t, context, tag); !ok {
		t.build(missing)
		r.bind(t, context, tag)
	}
}

func (r *Run) bind(t *Team, context uint64, tag int32) (recipe, bool) {
	algorithm, segment := t.choose(&r.Call)
	chosen := recipe{algorithm, r.handling(), r.Root}
	p := t.cached(chosen)
	if p == nil {
		return chosen, false
	}
	if r.algorithm = algorithm; r.Kind >= Reduce && segment != unsegmented {
		segment = wholeElements(segment, r.Width)
	}
	if algorithm == useAllreduceSplit {
		r.In.Stride = wholeElements(sys.Divide(r.In.Limit-1, int64(t.size))+1, r.Width)
		r.Out.Stride = r.In.Stride
	}
	r.plan, r.key, r.process = sys.PtrTo(p), match.Key{Context: context, Tag: tag}, t.process
	if r.extent = max(r.In.Stride, r.Out.Stride); algorithm == useAllgatherRoomy {
		r.extent = r.In.Stride
	}
	r.segment, r.mode = segment, t.modeFor(r.Kind, r.extent)
	if r.brief = p.plain && r.Dense && r.extent <= segment && algorithm != useAllreduceSplit; r.brief {
		r.rows[inSlot].lay(&r.In)
		r.rows[outSlot].lay(&r.Out)
	}
	return chosen, true
}

// Reroot changes the root of a bound broadcast, unless that plan is yet to be built. Hot.
func (r *Run) Reroot(t *Team, root int) bool {
	p := t.cached(recipe{algorithm: r.algorithm, root: root})
	if p != nil {
		r.plan, r.Root, r.brief = sys.PtrTo(p), root, r.brief && p.plain
	}
	return p != nil
}

// Retag changes the tag of a bound run. Hot.
func (r *Run) Retag(tag int32) { r.key.Tag = tag }

// Move gives a bound run another context and tag, and no stamp.
func (r *Run) Move(context uint64, tag int32) { r.key = match.Key{Context: context, Tag: tag} }

// Start begins a bound run, for the first time or again. Hot.
func (r *Run) Start(e *engine.Engine) {
	r.start, r.next, r.sending, r.retries, r.trusted, r.receive, r.temps = 0, 0, 0, 0, 0, 0, 0
	r.polled, r.failure.refused, r.failure.abandoned, r.failure.mismatched = false, false, false, false
	if r.plan.Get().temps > 0 {
		r.failure.refused = !r.makeTemps(e.Heap())
	}
}

// SetPolled says of a started run whether its owner keeps advancing it, and never sleeps. Hot.
func (r *Run) SetPolled(on bool) { r.polled = on }

// Advance takes as many steps as it can without waiting. Hot.
func (r *Run) Advance(e *engine.Engine) State {
	steps, state := r.plan.Get().steps, Stalled
	for {
		for ; r.next < len(steps) && !r.failure.refused; r.next++ {
			if first := r.next; r.brief && r.receive == 0 && r.retries == 0 {
				waiting := r.hurry(e)
				if r.next != first {
					state = Advanced
				}
				if waiting {
					return state
				} else if r.next == len(steps) {
					break
				}
			}
			s := sys.Index(steps, r.next)
			if s.action == combine && r.Kernel == 0 {
				return NeedsOperator
			}
			if s.leads > 0 && r.receive == 0 && !r.brief {
				r.approach(e, s)
			}
			if !r.take(e, s) {
				return state
			}
			state = Advanced
		}
		if r.sending > 0 || r.receive != 0 && !r.dropReceive(e) {
			return state
		}
		if r.extent-r.start <= r.segment || r.Failed() || e.Barred(r.key.Context) {
			break
		}
		r.start, r.next = r.start+r.segment, 0
	}
	if r.temps != 0 && r.tempSize > fewTemps {
		e.Heap().Free(r.temps, r.tempSize)
	}
	r.temps = 0
	if e.Barred(r.key.Context) { // then its sends went nowhere
		r.failure.refused = true
	}
	return Finished
}

// OperandSize is a size that no Operands exceed. Hot.
func (r *Run) OperandSize() int64 { return max(r.In.Limit, r.Out.Limit) }

// Operands returns the packed operands of the step that NeedsOperator, and moves
// past it. The caller computes dst = a op b before it calls Advance again. Hot.
func (r *Run) Operands() (dst, a, b uintptr, bytes int64) {
	dst, a, b, bytes = r.operands(sys.Index(r.plan.Get().steps, r.next))
	r.next++
	return dst, a, b, bytes
}

// Failed reports whether Err has something to say. Hot.
func (r *Run) Failed() bool { return r.failure.refused || r.failure.mismatched }

// Err returns what went wrong in a finished run, or nil.
func (r *Run) Err(e *engine.Engine) error {
	if !r.Failed() {
		return nil
	}
	if err := e.Obstruction(r.key.Context, engine.NoPeer); err != nil {
		return err
	}
	f := &r.failure
	if f.refused {
		return e.Refusal()
	}
	class, amount := errs.NotSame, "less"
	if f.more {
		class, amount = errs.Truncate, "more"
	}
	if f.whole {
		return errs.New(class, "counts disagree: rank %d of the job sent %d bytes where this rank expects %d", f.peer, f.sent, f.room)
	}
	return errs.New(class, "counts disagree: rank %d of the job has %s data than this rank expects", f.peer, amount)
}
