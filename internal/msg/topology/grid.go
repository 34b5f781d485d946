package topology

import "github.com/weft/weft/internal/msg/errs"

// Grid is a Cartesian layout. Ranks count along the last dimension first.
type Grid struct {
	Dims     []int
	Periodic []bool
	size     int
}

// NewGrid returns a grid of at most a number of ranks. It keeps the slices, which
// must be equally long.
func NewGrid(dims []int, periodic []bool, ranks int) (*Grid, error) {
	g := &Grid{dims, periodic, 1}
	for i, length := range dims {
		if length < 1 {
			return nil, errs.New(errs.Dims, "dims[%d] is %d, which is not positive", i, length)
		}
		if length > ranks/g.size {
			return nil, errs.New(errs.Arg, "the grid %v has more places than the communicator's %d ranks", dims, ranks)
		}
		g.size *= length
	}
	return g, nil
}

// Size is the number of places.
func (g *Grid) Size() int { return g.size }

// Coords returns the place of a rank.
func (g *Grid) Coords(rank int) ([]int, error) {
	if uint(rank) >= uint(g.size) {
		return nil, errs.New(errs.Rank, "rank %d is not in the grid, whose ranks are 0 to %d", rank, g.size-1)
	}
	coords := make([]int, len(g.Dims))
	for i := len(coords) - 1; i >= 0; i-- {
		rank, coords[i] = rank/g.Dims[i], rank%g.Dims[i]
	}
	return coords, nil
}

// wrap brings a coordinate into its dimension, if that is possible.
func (g *Grid) wrap(dim, coord int) (int, bool) {
	length := g.Dims[dim]
	return (coord%length + length) % length, g.Periodic[dim] || uint(coord) < uint(length)
}

// Rank returns the rank at a place. Periodic dimensions wrap round.
func (g *Grid) Rank(coords []int) (int, error) {
	if len(coords) != len(g.Dims) {
		return 0, errs.New(errs.Dims, "there are %d coordinates for %d dimensions", len(coords), len(g.Dims))
	}
	rank := 0
	for i, coord := range coords {
		wrapped, inside := g.wrap(i, coord)
		if !inside {
			return 0, errs.New(errs.Arg, "coords[%d] is %d, and that dimension runs from 0 to %d without wrapping round", i, coord, g.Dims[i]-1)
		}
		rank = rank*g.Dims[i] + wrapped
	}
	return rank, nil
}

// Shift returns the ranks that lie a number of steps behind and ahead of a rank in
// one dimension. Beyond an edge there is ProcNull.
func (g *Grid) Shift(rank, dim, steps int) (behind, ahead int, err error) {
	if uint(dim) >= uint(len(g.Dims)) {
		return 0, 0, errs.New(errs.Dims, "direction %d is not a dimension of the grid, which has %d", dim, len(g.Dims))
	}
	stride := 1
	for _, length := range g.Dims[dim+1:] {
		stride *= length
	}
	behind, ahead = g.along(rank, dim, stride, steps)
	return behind, ahead, nil
}

func (g *Grid) along(rank, dim, stride, steps int) (behind, ahead int) {
	own := rank / stride % g.Dims[dim]
	if g.Periodic[dim] {
		steps %= g.Dims[dim]
	}
	at := func(coord int) int {
		if wrapped, inside := g.wrap(dim, coord); inside {
			return rank + (wrapped-own)*stride
		}
		return ProcNull
	}
	return at(own - steps), at(own + steps)
}

// Sub returns the grid of the dimensions that are kept, and which of those grids a
// rank falls in.
func (g *Grid) Sub(rank int, keep []bool) (sub *Grid, which int, err error) {
	if len(keep) != len(g.Dims) {
		return nil, 0, errs.New(errs.Dims, "there are %d choices for %d dimensions", len(keep), len(g.Dims))
	}
	coords, err := g.Coords(rank)
	sub = &Grid{size: 1}
	for i, coord := range coords {
		if keep[i] {
			sub.Dims, sub.Periodic, sub.size = append(sub.Dims, g.Dims[i]), append(sub.Periodic, g.Periodic[i]), sub.size*g.Dims[i]
		} else {
			which = which*g.Dims[i] + coord
		}
	}
	return sub, which, err
}

// At returns the view from a rank. Its neighbours are those behind and ahead of it
// in each dimension in turn.
func (g *Grid) At(rank int) *Topology {
	var neighbours []int
	stride := g.size
	for dim, length := range g.Dims {
		stride /= length
		behind, ahead := g.along(rank, dim, stride, 1)
		neighbours = append(neighbours, behind, ahead)
	}
	t := symmetric(neighbours)
	t.Grid = g
	return t
}
