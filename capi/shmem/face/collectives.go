package face

import (
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/pgas"
	"github.com/weft/weft/internal/msg/reduce"
)

// Scalars and Operators are those of reductions, which the front names by their place.
var (
	Scalars = [16]*datatype.Type{
		datatype.Int8, datatype.Int16, datatype.Int32, datatype.Int64, datatype.Uint8, datatype.Uint16, datatype.Uint32, datatype.Uint64,
		datatype.Char, datatype.Float32, datatype.Float64, datatype.LongDouble, datatype.CFloatComplex, datatype.CDoubleComplex,
	}
	Operators = [8]*reduce.Op{reduce.BAnd, reduce.BOr, reduce.BXor, reduce.Max, reduce.Min, reduce.Sum, reduce.Prod}
)

// activeSet stands for a team in the older collectives.
const activeSet = ^handle(0)

// collectiveWords is the arguments of any collective. The front passes only the first
// so many as that needs.
type collectiveWords struct {
	_                   head
	handle              handle
	set                 pgas.ActiveSet
	dest, source, count uintptr
	width               uintptr // for a reduction, the place of its scalar
	detail              int     // the root, the place of the operator, or the stride of dest
	sourceStride        int
}

// known returns the team if that takes no search, and otherwise nil. Hot.
func (w *collectiveWords) known() *pgas.Team {
	if w.handle != activeSet {
		return w.handle.find(false)
	} else if !threaded && pe.Whole(&w.set) {
		return pe.World
	}
	return nil
}

func (w *collectiveWords) with(fn func(*pgas.Team) error) (err error) {
	team := w.known()
	switch {
	case team != nil:
	case w.handle == invalid: // the front returns its failure
		return nil
	case w.handle != activeSet:
		team, err = w.handle.asTeam()
	default:
		if !threaded {
			w.set.Sync = 0
		}
		team, err = pe.Active(w.set)
	}
	if err != nil {
		return err
	}
	return fn(team)
}

func (w *collectiveWords) size() uintptr { return pgas.Bytes(w.count, w.width) }

func tryBarrier(w *collectiveWords) comm.Token {
	if team := w.known(); team != nil {
		return team.TryBarrier()
	}
	return comm.Declined
}

func trySync(w *collectiveWords) comm.Token {
	if team := w.known(); team != nil {
		return team.TrySync()
	}
	return comm.Declined
}

func barrier(w *collectiveWords) error     { return w.with((*pgas.Team).Barrier) }
func synchronize(w *collectiveWords) error { return w.with((*pgas.Team).Sync) }

func tryReduce(w *collectiveWords) comm.Token {
	if team := w.known(); team != nil {
		return team.TryReduce(w.dest, w.source, w.count, Scalars[w.width%16], Operators[w.detail&7])
	}
	return comm.Declined
}

func reduction(w *collectiveWords) error {
	return w.with(func(t *pgas.Team) error {
		return t.Reduce(w.dest, w.source, w.count, Scalars[w.width], Operators[w.detail])
	})
}

func tryBroadcast(w *collectiveWords) comm.Token {
	if team := w.known(); team != nil {
		return team.TryBroadcast(w.dest, w.source, w.size(), w.detail, w.handle != activeSet)
	}
	return comm.Declined
}

func broadcast(w *collectiveWords) error {
	return w.with(func(t *pgas.Team) error {
		return t.Broadcast(w.dest, w.source, w.size(), w.detail, w.handle != activeSet)
	})
}

func collect(w *collectiveWords) error {
	return w.with(func(t *pgas.Team) error {
		_, err := t.Collect(w.dest, ^uintptr(0), w.source, w.size())
		return err
	})
}

func tryCollectEqual(w *collectiveWords) comm.Token {
	if team := w.known(); team != nil {
		return team.TryCollectEqual(w.dest, w.source, w.size())
	}
	return comm.Declined
}

func collectEqual(w *collectiveWords) error {
	return w.with(func(t *pgas.Team) error { return t.CollectEqual(w.dest, w.source, w.size()) })
}

func tryAllToAll(w *collectiveWords) comm.Token {
	if team := w.known(); team != nil && w.detail == 1 && w.sourceStride == 1 {
		return team.TryAllToAll(w.dest, w.source, w.size())
	}
	return comm.Declined
}

func allToAll(w *collectiveWords) error {
	return w.with(func(t *pgas.Team) error {
		return t.AllToAll(&pgas.Exchange{Dest: w.dest, Source: w.source, Count: w.count, Width: w.width, DestStride: w.detail, SourceStride: w.sourceStride})
	})
}
