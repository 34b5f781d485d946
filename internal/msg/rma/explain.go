package rma

import (
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/reduce"
)

// explain puts a flaw into words.
func (w *Window) explain(f flaw, a *Access) error {
	switch f {
	case flawOrigin:
		return within("origin", a.Origin.Check())
	case flawResult:
		if a.Kind == Get {
			return within("origin", a.Result.Check())
		}
		return within("result", a.Result.Check())
	case flawCompare:
		return within("value to compare", a.Compare.Check())
	case flawTarget:
		return within("target", comm.Buffer{Addr: farthest, Count: a.Count, Type: a.Type}.Check())
	case flawElement:
		if a.Kind == CompareAndSwap {
			return errs.New(errs.Type, "compare-and-swap needs a predefined integer, logical or byte type, not %v", a.Type)
		}
		return errs.New(errs.Type, "fetch-and-op needs a predefined type, not %v", a.Type)
	case flawOp:
		return explainOp(a)
	case flawMixed:
		return errs.New(errs.Type, "all datatypes of an accumulate must be made of the same one predefined type; the target's is %v", a.Type)
	case flawOriginSize:
		return errs.New(errs.Truncate, "the origin has %d bytes, and the target's count and datatype hold %d", a.Origin.Count*a.Origin.Type.Size(), a.Count*a.Type.Size())
	case flawResultSize:
		return errs.New(errs.Truncate, "the target's count and datatype have %d bytes, and the buffer for them holds %d", a.Count*a.Type.Size(), a.Result.Count*a.Result.Type.Size())
	case flawRank:
		return w.errRank(a.Rank)
	case flawEpoch:
		return errs.New(errs.RMASync, "no epoch is open on rank %d; a fence, a lock or a start must come first", a.Rank)
	case flawDisp:
		return errs.New(errs.Disp, "target displacement %d is negative", a.Disp)
	}
	t := &w.targets[a.Rank]
	offset, start, length, ok := span(a, t.unit)
	if !ok {
		return errs.New(errs.RMARange, "the access at displacement %d is beyond any memory of rank %d", a.Disp, a.Rank)
	}
	return errs.New(errs.RMARange, "the access at displacement %d touches bytes %d to %d of rank %d's part of the window, which has %d",
		a.Disp, offset+start, offset+start+length-1, a.Rank, t.size)
}

func within(role string, err error) error { return errs.New(errs.ClassOf(err), "%s: %v", role, err) }

func explainOp(a *Access) error {
	switch {
	case a.Op == nil:
		return errs.New(errs.Op, "the operator is null, freed or not an operator")
	case a.Op.Name() == "":
		return errs.New(errs.Op, "a one-sided operation needs a predefined operator, not one of the program's")
	case a.Op == reduce.NoOp:
		return errs.New(errs.Op, "MPI_NO_OP is only for operations that fetch")
	}
	return a.Op.Check(a.Type)
}
