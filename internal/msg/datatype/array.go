package datatype

import (
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// Subarrays and distributed arrays. Everything in this file is hot.

// Order says which dimension of an array varies fastest, numbered as in the standard ABI.
type Order int32

// The orders.
const (
	OrderC       Order = 12 // the last
	OrderFortran Order = 15 // the first
)

// The ways in which Darray deals out a dimension, and the argument that asks for
// the usual block size, numbered as in the standard ABI.
const (
	DistributeNone = 16 + iota
	DistributeBlock
	DistributeCyclic
	DefaultDarg
)

// selection is the indices taken from one dimension: from start, blocks of
// length indices every step, up to the dimension's size.
type selection struct{ size, start, length, step int64 }

var (
	badOrder    = errs.NewFlaw(errs.Arg, "order %d is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN")
	badSize     = errs.NewFlaw(errs.Arg, "array_of_sizes[%d] is %d, not positive")
	badSubsize  = errs.NewFlaw(errs.Arg, "array_of_subsizes[%d] is %d, outside 0 to %d")
	badStart    = errs.NewFlaw(errs.Arg, "array_of_starts[%d] is %d, outside 0 to %d")
	noProcesses = errs.NewFlaw(errs.Arg, "size %d is not positive")
	badRank     = errs.NewFlaw(errs.Rank, "rank %d is outside 0 to %d")
	badGrid     = errs.NewFlaw(errs.Arg, "array_of_psizes does not multiply to size %d")
	badGsize    = errs.NewFlaw(errs.Arg, "array_of_gsizes[%d] is %d, not positive")
	undivided   = errs.NewFlaw(errs.Arg, "dimension %d is not distributed, but has %d processes")
	badDistrib  = errs.NewFlaw(errs.Arg, "array_of_distribs[%d] is %d, which is no distribution")
	badDarg     = errs.NewFlaw(errs.Arg, "array_of_dargs[%d] is %d, not positive")
	uncovered   = errs.NewFlaw(errs.Arg, "%d blocks of %d do not cover a dimension of %d elements")
)

// addArray nests one shape for each dimension, from the fastest outwards.
func (b *builder) addArray(s *shape, r *Recipe, old *Type) errs.Flaw {
	order, distributed := r.Values[0], r.Combiner == CombinerDarray
	if distributed {
		if flaw := r.checkGrid(); flaw.Found() {
			return flaw
		}
		order = r.Values[2]
	}
	if order != int64(OrderC) && order != int64(OrderFortran) {
		return badOrder.With(order)
	}
	var shapes [2]shape
	inner, done := &old.shape, int64(1) // processes in the dimensions so far
	for n := range r.Length {
		i := n
		if order == int64(OrderC) {
			i = r.Length - 1 - n
		}
		var taken selection
		var flaw errs.Flaw
		if distributed {
			below := done // the grid is always in C order
			if done *= r.Lists[3].at(i); order == int64(OrderFortran) {
				below = sys.Divide(r.Values[0], done)
			}
			taken, flaw = r.distribute(&b.checked, i, below)
		} else {
			taken, flaw = r.cut(i)
		}
		if flaw.Found() {
			return flaw
		}
		outer := s
		if n < r.Length-1 {
			outer = &shapes[n&1]
			*outer = shape{}
		}
		b.addSelection(outer, taken, inner)
		inner = outer
	}
	return errs.Flaw{}
}

func (b *builder) addSelection(s *shape, taken selection, old *shape) {
	extent, rest, whole := old.extent(), taken.size-taken.start, int64(0)
	if rest >= taken.length {
		whole, _ = divide(rest-taken.length, taken.step)
		whole++
	}
	p := b.place(s, b.mul(taken.start, extent), whole, b.mul(min(taken.step, taken.size), extent), taken.length, old)
	if rest -= b.mul(whole, taken.step); rest > 0 {
		if last := b.place(s, b.mul(taken.size-rest, extent), 1, 0, rest, old); p.size == 0 {
			p = last
		} else if last.size != 0 {
			p = b.join([]piece{p, last})
		}
	}
	s.piece = p
	s.resize(&b.checked, 0, b.mul(taken.size, extent))
}

// cut returns a subarray's indices in a dimension.
func (r *Recipe) cut(i int64) (s selection, flaw errs.Flaw) {
	switch size, length, start := r.Lists[0].at(i), r.Lists[1].at(i), r.Lists[2].at(i); {
	case size < 1:
		return s, badSize.With(i, size)
	case length < 0 || length > size:
		return s, badSubsize.With(i, length, size)
	case start < 0 || start > size-length:
		return s, badStart.With(i, start, size-length)
	default:
		return selection{size, start, length, size}, flaw
	}
}

func (r *Recipe) checkGrid() errs.Flaw {
	size, rank := r.Values[0], r.Values[1]
	if size < 1 {
		return noProcesses.With(size)
	}
	if rank < 0 || rank >= size {
		return badRank.With(rank, size-1)
	}
	var c checked
	places := int64(1)
	for i := range r.Length {
		places = c.mul(places, max(r.Lists[3].at(i), 0))
	}
	if c.overflowed || places != size {
		return badGrid.With(size)
	}
	return errs.Flaw{}
}

// literalDarg stands for a block as long as DefaultDarg's number, which other ABIs can ask for.
const literalDarg = -1 << 31

// distribute returns a darray's indices in a dimension, given the processes in those that follow.
func (r *Recipe) distribute(c *checked, i, below int64) (s selection, flaw errs.Flaw) {
	size, how, length, processes := r.Lists[0].at(i), r.Lists[1].at(i), r.Lists[2].at(i), r.Lists[3].at(i)
	if size < 1 {
		return s, badGsize.With(i, size)
	}
	even := sys.Divide(size-1, processes) + 1
	byDefault := length == DefaultDarg
	if length == literalDarg {
		length = DefaultDarg
	}
	switch {
	case how == DistributeNone && processes != 1:
		return s, undivided.With(i, processes)
	case how == DistributeNone:
		length = size
	case how != DistributeBlock && how != DistributeCyclic:
		return s, badDistrib.With(i, how)
	case byDefault && how == DistributeBlock:
		length = even
	case byDefault:
		length = 1
	case length < 1:
		return s, badDarg.With(i, length)
	case how == DistributeBlock && length < even:
		return s, uncovered.With(processes, length, size)
	}
	_, coordinate := divide(sys.Divide(r.Values[1], below), processes)
	if s = (selection{size, min(c.mul(coordinate, length), size), length, c.mul(processes, length)}); c.overflowed {
		return s, tooLarge
	}
	return s, flaw
}
