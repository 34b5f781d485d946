package topology

import (
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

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

// NoGrid is the flaw of asking a communicator about a grid that it does not have.
var NoGrid = errs.NewFlaw(errs.Topology, "the communicator has no Cartesian topology")

var (
	noPlace     = errs.NewFlaw(errs.Rank, "rank %d is not in the grid, whose ranks are 0 to %d")
	wrongCoords = errs.NewFlaw(errs.Dims, "there are %d coordinates for %d dimensions")
	offTheGrid  = errs.NewFlaw(errs.Arg, "coords[%d] is %d, and that dimension runs from 0 to %d without wrapping round")
	noDirection = errs.NewFlaw(errs.Dims, "direction %d is not a dimension of the grid, which has %d")
)

// Place stores the coordinates of a rank, one for each dimension. Hot.
func Place[T int | int32](g *Grid, rank int, coords []T) errs.Flaw {
	if uint(rank) >= uint(g.size) {
		return noPlace.With(int64(rank), int64(g.size-1))
	}
	for i := len(g.Dims) - 1; i >= 0; i-- {
		var coord int
		rank, coord = divide(rank, *sys.Index(g.Dims, i))
		*sys.Index(coords, i) = T(coord)
	}
	return errs.Flaw{}
}

// divide takes a number that is not negative, and a positive length. Hot.
func divide(n, length int) (quotient, remainder int) {
	if n < length {
		return 0, n
	}
	quotient = int(sys.Divide(int64(n), int64(length)))
	return quotient, n - quotient*length
}

// modulo brings a coordinate into a periodic dimension. Hot.
func modulo(coord, length int) int {
	if length <= 0 { // without this the compiler adds a panic
		return 0
	}
	if coord %= length; coord < 0 {
		coord += length
	}
	return coord
}

// RankAt returns the rank at a place. Periodic dimensions wrap round. Hot.
func RankAt[T int | int32](g *Grid, coords []T) (int, errs.Flaw) {
	if len(coords) != len(g.Dims) {
		return 0, wrongCoords.With(int64(len(coords)), int64(len(g.Dims)))
	}
	rank := 0
	for i, length := range g.Dims {
		coord := int(*sys.Index(coords, i))
		if uint(coord) >= uint(length) {
			if !*sys.Index(g.Periodic, i) {
				return 0, offTheGrid.With(int64(i), int64(coord), int64(length-1))
			}
			coord = modulo(coord, length)
		}
		rank = rank*length + coord
	}
	return rank, errs.Flaw{}
}

// Shift returns the ranks that lie a number of steps behind and ahead of a rank in
// one dimension. Beyond an edge there is ProcNull. Hot.
func (g *Grid) Shift(rank, dim, steps int) (behind, ahead int, flaw errs.Flaw) {
	if uint(dim) >= uint(len(g.Dims)) {
		return 0, 0, noDirection.With(int64(dim), int64(len(g.Dims)))
	}
	stride := 1
	for i := len(g.Dims) - 1; i > dim; i-- {
		stride *= *sys.Index(g.Dims, i)
	}
	behind, ahead = g.along(rank, dim, stride, steps)
	return behind, ahead, flaw
}

func (g *Grid) along(rank, dim, stride, steps int) (behind, ahead int) {
	length, periodic := *sys.Index(g.Dims, dim), *sys.Index(g.Periodic, dim)
	own, _ := divide(rank, stride)
	_, own = divide(own, length)
	if uint(steps) >= uint(length) && periodic {
		steps = modulo(steps, length)
	}
	back, forth := own-steps, own+steps
	if periodic && back < 0 {
		back += length
	}
	if periodic && forth >= length {
		forth -= length
	}
	behind, ahead = ProcNull, ProcNull
	if uint(back) < uint(length) {
		behind = rank + (back-own)*stride
	}
	if uint(forth) < uint(length) {
		ahead = rank + (forth-own)*stride
	}
	return behind, ahead
}

// Sub returns the grid of the dimensions that are kept, and which of those grids a
// rank falls in.
func (g *Grid) Sub(rank int, keep []bool) (sub *Grid, which int, err error) {
	if len(keep) != len(g.Dims) {
		return nil, 0, errs.New(errs.Dims, "there are %d choices for %d dimensions", len(keep), len(g.Dims))
	}
	coords := make([]int, len(g.Dims))
	err = Place(g, rank, coords).Err()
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
