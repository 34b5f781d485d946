package rma

import (
	"math/bits"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/msg/rma/remote"
	"github.com/weft/weft/internal/sys"
)

// Kind is one of the standard's one-sided calls.
type Kind uint8

// The kinds, with the arguments that they use beside the target.
const (
	Put            Kind = iota // Origin
	Get                        // Result
	Accumulate                 // Origin and Op
	GetAccumulate              // Origin, Result and Op
	FetchAndOp                 // the same, for one element of a predefined type
	CompareAndSwap             // Origin, Result and Compare, likewise
)

// Access is the arguments of any one-sided call.
type Access struct {
	Kind                    Kind
	Origin, Result, Compare comm.Buffer
	Op                      *reduce.Op

	// The target is Count elements of Type, Disp units into a rank's part.
	Rank        int
	Disp, Count int64
	Type        *datatype.Type
}

// flaw is what is wrong with an access. Hot code finds it, and the full path puts it
// into words.
type flaw uint8

const (
	sound flaw = iota
	flawOrigin
	flawResult
	flawCompare
	flawTarget
	flawElement
	flawOp
	flawMixed
	flawOriginSize
	flawResultSize
	flawRank
	flawEpoch
	flawDisp
	flawRange
)

// farthest is more than any address or size, and small enough that sums cannot overflow.
const farthest = 1 << 60

// plan is an access that has been checked.
type plan struct {
	remote.Op
	target sys.Ptr[target] // 0 if there is nothing to do
	// fetched is how much a fetch returns, which can be more than its operand changes.
	fetched int64
}

// describe checks an access, and turns it into a plan. Hot.
func (w *Window) describe(p *plan, a *Access) flaw {
	if a.Count < 0 || a.Type == nil || !a.Type.Committed() {
		return flawTarget
	}
	high, low := bits.Mul64(uint64(a.Count), uint64(a.Type.Size()))
	size := int64(low)
	if high != 0 || size < 0 {
		return flawTarget
	}
	if f := p.describeBuffers(a, size); f != sound {
		return f
	}
	t := w.at(a.Rank)
	switch {
	case t == nil && a.Rank == comm.ProcNull && !w.freed():
		return sound
	case t == nil:
		return flawRank
	case !w.accessible(t) && sys.LoadAcquire(&w.passive) != allRanks:
		return flawEpoch
	case a.Disp < 0 && w.flavor != Dynamic:
		return flawDisp
	case p.Size == 0 && p.fetched == 0:
		return sound
	}
	offset, start, length, ok := span(a, t.unit)
	if !ok || w.flavor != Dynamic && (offset+start < 0 || offset+start+length > t.size) {
		return flawRange
	}
	p.Target = a.Type.View(t.base+uintptr(offset), a.Count)
	p.target = sys.PtrTo(t)
	return sound
}

// describeBuffers checks all that concerns the caller's own memory, for a target of
// so many packed bytes. Hot.
func (p *plan) describeBuffers(a *Access, size int64) flaw {
	var origin, result engine.Span
	writes := a.Kind != Get && (a.Op != reduce.NoOp || a.Kind == Accumulate)
	p.Fetch = a.Kind == Get || a.Kind >= GetAccumulate
	switch {
	case writes && !a.Origin.Inspect(&origin):
		return flawOrigin
	case p.Fetch && !a.Result.Inspect(&result):
		return flawResult
	}
	p.Origin, p.Result, p.Size, p.Width = origin.View, result.View, origin.Size, 1
	if p.Fetch {
		p.fetched = size
	}
	if !writes {
		p.Size = size
	}
	if a.Kind == Get {
		p.Verb = remote.Get
	} else if a.Kind != Put {
		if f := p.describeUpdate(a, origin.Size, size); f != sound {
			return f
		}
	}
	switch {
	case a.Rank == comm.ProcNull:
	case origin.Size > size:
		return flawOriginSize
	case result.Size < p.fetched:
		return flawResultSize
	}
	return sound
}

func (p *plan) describeUpdate(a *Access, originSize, size int64) flaw {
	basic := a.Type.Basic()
	if a.Kind >= FetchAndOp && basic != a.Type {
		return flawElement
	}
	switch {
	case a.Kind == CompareAndSwap:
		var compare engine.Span
		if !a.Compare.Inspect(&compare) {
			return flawCompare
		}
		if p.Verb, p.Compare = remote.Swap, compare.View.Base; !bitwise(basic) {
			return flawElement
		}
	case a.Op == nil || a.Op.Name() == "" || a.Op == reduce.NoOp && a.Kind == Accumulate:
		return flawOp
	case a.Op == reduce.NoOp:
		p.Verb = remote.Read
	case a.Op == reduce.Replace:
		p.Verb = remote.Replace
	default:
		p.Verb, p.Kernel = remote.Combine, a.Op.Kernel(a.Type)
	}
	switch {
	case size == 0:
		return sound
	case basic == nil || originSize > 0 && !alike(a.Origin.Type.Basic(), basic) || p.Fetch && a.Result.Count > 0 && !alike(a.Result.Type.Basic(), basic):
		return flawMixed
	case p.Verb == remote.Combine && p.Kernel == 0:
		return flawOp
	}
	p.Width = basic.Size()
	return sound
}

// bitwise reports whether a type's values are equal just if their bits are. Hot.
func bitwise(t *datatype.Type) bool {
	class := t.Scalar().Class
	return class != datatype.NoClass && class != datatype.ClassReal && class != datatype.ClassComplex
}

// alike reports whether two predefined types hold values in the same way, as MPI_LONG
// and MPI_INT64_T do. Hot.
func alike(a, b *datatype.Type) bool {
	return a == b || a != nil && a.Size() == b.Size() && a.Scalar().Format == b.Scalar().Format && a.Scalar().Format != datatype.NoFormat
}

// span returns where in its part a target's buffer is, and from there the start and
// length of the bytes that it touches. It is not ok if any is absurdly large. Hot.
func span(a *Access, unit int64) (offset, start, length int64, ok bool) {
	extent, lower := a.Type.Extent(), a.Type.TrueLowerBound()
	if !modest(max(a.Disp, -a.Disp), unit) || !modest(a.Count, max(extent, -extent)) || !modest(max(lower, -lower), 1) || !modest(a.Type.TrueExtent(), 1) {
		return 0, 0, 0, false
	}
	start, length = a.Type.Span(a.Count)
	return a.Disp * unit, start, length, true
}

func modest(a, b int64) bool {
	high, low := bits.Mul64(uint64(a), uint64(b))
	return high == 0 && low < farthest
}
