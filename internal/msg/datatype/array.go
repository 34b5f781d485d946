package datatype

import "github.com/weft/weft/internal/msg/errs"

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

// Subarray is the part of an array of old that has the given shape and corner.
func Subarray(sizes, subsizes, starts []int64, order Order, old *Type) (*Type, error) {
	if len(subsizes) != len(sizes) || len(starts) != len(sizes) {
		return nil, errs.New(errs.Arg, "sizes, subsizes and starts differ in length")
	}
	dimensions := make([]selection, len(sizes))
	for i, size := range sizes {
		switch {
		case size < 1:
			return nil, errs.New(errs.Arg, "array_of_sizes[%d] is %d, not positive", i, size)
		case subsizes[i] < 0 || subsizes[i] > size:
			return nil, errs.New(errs.Arg, "array_of_subsizes[%d] is %d, outside 0 to %d", i, subsizes[i], size)
		case starts[i] < 0 || starts[i] > size-subsizes[i]:
			return nil, errs.New(errs.Arg, "array_of_starts[%d] is %d, outside 0 to %d", i, starts[i], size-subsizes[i])
		}
		dimensions[i] = selection{size, starts[i], subsizes[i], size}
	}
	return selectFrom(dimensions, order, recipe{CombinerSubarray, []argument{
		integers(int64(len(sizes))), counts(sizes...), counts(subsizes...), counts(starts...), integers(int64(order)),
	}, []*Type{old}})
}

// literalDarg stands for a block as long as DefaultDarg's number, which other ABIs can ask for.
const literalDarg = -1 << 31

// Darray is the part of an array of old that one rank of a grid of processes owns.
func Darray(size, rank int64, gsizes, distribs, dargs, psizes []int64, order Order, old *Type) (*Type, error) {
	if len(distribs) != len(gsizes) || len(dargs) != len(gsizes) || len(psizes) != len(gsizes) {
		return nil, errs.New(errs.Arg, "gsizes, distribs, dargs and psizes differ in length")
	}
	if size < 1 {
		return nil, errs.New(errs.Arg, "size %d is not positive", size)
	}
	if rank < 0 || rank >= size {
		return nil, errs.New(errs.Rank, "rank %d is outside 0 to %d", rank, size-1)
	}
	dimensions := make([]selection, len(gsizes))
	below := size // processes in the dimensions that follow; the grid is always in C order
	for i, processes := range psizes {
		if processes < 1 || below%processes != 0 || i == len(psizes)-1 && below != processes {
			return nil, errs.New(errs.Arg, "array_of_psizes %v does not multiply to size %d", psizes, size)
		}
		below /= processes
		var err error
		if dimensions[i], err = distribute(i, gsizes[i], distribs[i], dargs[i], processes, rank/below%processes); err != nil {
			return nil, err
		}
	}
	return selectFrom(dimensions, order, recipe{CombinerDarray, []argument{
		integers(size, rank, int64(len(gsizes))), counts(gsizes...),
		integers(distribs...), integers(dargs...), integers(psizes...), integers(int64(order)),
	}, []*Type{old}})
}

func distribute(dimension int, size, how, length, processes, coordinate int64) (selection, error) {
	if size < 1 {
		return selection{}, errs.New(errs.Arg, "array_of_gsizes[%d] is %d, not positive", dimension, size)
	}
	even := (size-1)/processes + 1
	byDefault := length == DefaultDarg
	if length == literalDarg {
		length = DefaultDarg
	}
	switch {
	case how == DistributeNone && processes != 1:
		return selection{}, errs.New(errs.Arg, "dimension %d is not distributed, but has %d processes", dimension, processes)
	case how == DistributeNone:
		length = size
	case how != DistributeBlock && how != DistributeCyclic:
		return selection{}, errs.New(errs.Arg, "array_of_distribs[%d] is %d, which is no distribution", dimension, how)
	case byDefault && how == DistributeBlock:
		length = even
	case byDefault:
		length = 1
	case length < 1:
		return selection{}, errs.New(errs.Arg, "array_of_dargs[%d] is %d, not positive", dimension, length)
	case how == DistributeBlock && length < even:
		return selection{}, errs.New(errs.Arg, "%d blocks of %d do not cover the %d elements of dimension %d", processes, length, size, dimension)
	}
	var c checked
	s := selection{size, min(c.mul(coordinate, length), size), length, c.mul(processes, length)}
	if c.overflowed {
		return s, errTooLarge()
	}
	return s, nil
}

// selectFrom nests one type for each dimension, from the fastest outwards.
func selectFrom(dimensions []selection, order Order, r recipe) (*Type, error) {
	if len(dimensions) == 0 {
		return nil, errs.New(errs.Dims, "ndims is not positive")
	}
	if order != OrderC && order != OrderFortran {
		return nil, errs.New(errs.Arg, "order %d is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN", order)
	}
	t := r.types[0]
	for i, s := range dimensions {
		if order == OrderC {
			s = dimensions[len(dimensions)-1-i]
		}
		var b builder
		extent, rest := t.Extent(), s.size-s.start
		whole := int64(0)
		if rest >= s.length {
			whole = (rest-s.length)/s.step + 1
		}
		b.addStrided(b.mul(s.start, extent), whole, b.mul(min(s.step, s.size), extent), s.length, t)
		if rest -= b.mul(whole, s.step); rest > 0 {
			b.add(b.mul(s.size-rest, extent), rest, t)
		}
		b.resize(0, b.mul(s.size, extent))
		var err error
		if t, err = b.build(r); err != nil {
			return nil, err
		}
	}
	return t, nil
}
