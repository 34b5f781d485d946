package mpi

import (
	"slices"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/topology"
)

// A Topology is the way that a communicator's ranks are laid out. It decides whom
// they exchange with in collectives such as [NeighborAlltoall]. Duplicates keep it.
type Topology int

// The topologies.
const (
	NoTopology Topology = iota
	Cartesian           // from [Comm.CreateCart] or [Comm.SubCart]
	Graph               // from [Comm.CreateGraph]
	DistGraph           // from [Comm.CreateDistGraph] or [Comm.CreateDistGraphAdjacent]
)

// Topology says how c's ranks are laid out.
func (c *Comm) Topology() Topology {
	switch t := c.core.Topology(); {
	case t == nil:
		return NoTopology
	case t.Grid != nil:
		return Cartesian
	case t.Graph != nil:
		return Graph
	}
	return DistGraph
}

// A Neighbor is the rank at the other end of an edge, and the edge's weight, which
// only a distributed graph has.
type Neighbor struct{ Rank, Weight int }

// Neighbors returns whom the caller receives from and sends to in a neighbourhood
// collective, in the order of the blocks. On a grid they are the ranks behind and
// ahead in each dimension in turn, with [ProcNull] beyond an edge.
func (c *Comm) Neighbors() (sources, destinations []Neighbor) {
	t := c.core.Topology()
	if t == nil {
		return nil, nil
	}
	return convertEdges[Neighbor](t.In), convertEdges[Neighbor](t.Out)
}

func convertEdges[To, From Neighbor | topology.Edge](from []From) []To {
	to := make([]To, len(from))
	for i, edge := range from {
		to[i] = To(edge)
	}
	return to
}

// A Dim is one dimension of a grid.
type Dim struct {
	Len      int
	Periodic bool // its ends are neighbours
}

// BalanceDims chooses the lengths that are 0 so that the grid has a number of places,
// and is as near a cube as can be.
func BalanceDims(places int, dims ...Dim) ([]Dim, error) {
	lengths, _ := splitDims(dims)
	if err := topology.Balance(places, lengths); err != nil {
		return nil, (*Comm)(nil).fail("BalanceDims", err)
	}
	dims = slices.Clone(dims)
	for i := range dims {
		dims[i].Len = lengths[i]
	}
	return dims, nil
}

func splitDims(dims []Dim) (lengths []int, periodic []bool) {
	for _, d := range dims {
		lengths, periodic = append(lengths, d.Len), append(periodic, d.Periodic)
	}
	return lengths, periodic
}

// CreateCart returns a communicator of c's ranks on a grid, in the same order, which
// counts along the last dimension first. Lengths of 0 are chosen as by [BalanceDims],
// to fit all ranks. Ranks for which the grid has no place get nil.
func (c *Comm) CreateCart(dims ...Dim) (*Comm, error) {
	defer c.trail().Enter().Leave()
	return c.derive("CreateCart", func() (*comm.Comm, error) {
		lengths, periodic := splitDims(dims)
		if slices.Contains(lengths, 0) {
			if err := topology.Balance(c.Size(), lengths); err != nil {
				return nil, err
			}
		}
		grid, err := topology.NewGrid(lengths, periodic, c.Size())
		if err != nil {
			return nil, err
		}
		return c.core.CreateLayout(grid)
	})
}

// SubCart splits a grid into the grids of the dimensions that are kept: into its
// rows, say.
func (c *Comm) SubCart(keep ...bool) (*Comm, error) {
	defer c.trail().Enter().Leave()
	return c.derive("SubCart", func() (*comm.Comm, error) { return c.core.SubGrid(keep) })
}

// onGrid answers a question about c's grid.
func onGrid[T any](c *Comm, call string, ask func(*topology.Grid) (T, errs.Flaw)) (answer T, err error) {
	if c.absent() {
		return answer, c.fail(call, errNilComm)
	}
	grid := c.core.Grid()
	if grid == nil {
		return answer, c.report(call, topology.NoGrid.Err())
	}
	answer, flaw := ask(grid)
	return answer, c.report(call, flaw.Err())
}

// Dims returns the dimensions of c's grid.
func (c *Comm) Dims() ([]Dim, error) {
	return onGrid(c, "Dims", func(g *topology.Grid) ([]Dim, errs.Flaw) {
		dims := make([]Dim, len(g.Dims))
		for i := range dims {
			dims[i] = Dim{g.Dims[i], g.Periodic[i]}
		}
		return dims, errs.Flaw{}
	})
}

// Coords returns a rank's place on c's grid.
func (c *Comm) Coords(rank int) ([]int, error) {
	return onGrid(c, "Coords", func(g *topology.Grid) ([]int, errs.Flaw) {
		coords := make([]int, len(g.Dims))
		return coords, topology.Place(g, rank, coords)
	})
}

// RankAt returns the rank at a place on c's grid. Periodic dimensions wrap round.
func (c *Comm) RankAt(coords ...int) (int, error) {
	return onGrid(c, "RankAt", func(g *topology.Grid) (int, errs.Flaw) { return topology.RankAt(g, coords) })
}

// Shift returns whom to receive from and send to, in order to move data a number of
// steps along one dimension of c's grid. Beyond an edge there is [ProcNull].
func (c *Comm) Shift(dim, steps int) (source, dest int, err error) {
	source, err = onGrid(c, "Shift", func(g *topology.Grid) (source int, flaw errs.Flaw) {
		source, dest, flaw = g.Shift(c.Rank(), dim, steps)
		return source, flaw
	})
	return source, dest, err
}

// CreateGraph returns a communicator of c's first ranks, of which rank i has the
// neighbours in graph[i]. All ranks give the whole graph, and those beyond it get nil.
func (c *Comm) CreateGraph(graph [][]int) (*Comm, error) {
	defer c.trail().Enter().Leave()
	return c.derive("CreateGraph", func() (*comm.Comm, error) {
		var ends, edges []int
		for _, neighbours := range graph {
			edges = append(edges, neighbours...)
			ends = append(ends, len(edges))
		}
		g, err := topology.NewGraph(ends, edges, c.Size())
		if err != nil {
			return nil, err
		}
		return c.core.CreateLayout(g)
	})
}

// GraphNeighbors returns any rank's neighbours in a communicator from [Comm.CreateGraph].
func (c *Comm) GraphNeighbors(rank int) (neighbours []int, err error) {
	if c.absent() {
		return nil, c.fail("GraphNeighbors", errNilComm)
	}
	g, err := c.core.Graph()
	if err == nil {
		neighbours, err = g.Neighbours(rank)
	}
	return slices.Clone(neighbours), c.report("GraphNeighbors", err)
}

// An Edge of a distributed graph carries data from one rank to another.
type Edge struct{ From, To, Weight int }

// CreateDistGraph returns a communicator of c's ranks, with the edges that they all
// give. Any rank may give any edge, so senders can name receivers that do not know
// of them; [Comm.Neighbors] tells those afterwards.
func (c *Comm) CreateDistGraph(edges []Edge) (*Comm, error) {
	defer c.trail().Enter().Leave()
	arcs := make([]comm.Arc, len(edges))
	for i, e := range edges {
		arcs[i] = comm.Arc(e)
	}
	return c.derive("CreateDistGraph", func() (*comm.Comm, error) { return c.core.CreateDistGraph(arcs, true) })
}

// CreateDistGraphAdjacent is [Comm.CreateDistGraph] where each rank gives all the
// edges that end and start at it, which is cheaper.
func (c *Comm) CreateDistGraphAdjacent(sources, destinations []Neighbor) (*Comm, error) {
	defer c.trail().Enter().Leave()
	return c.derive("CreateDistGraphAdjacent", func() (*comm.Comm, error) {
		return c.core.CreateAdjacent(convertEdges[topology.Edge](sources), convertEdges[topology.Edge](destinations), true)
	})
}

// The error classes of topologies, for errors.Is.
var (
	ErrTopology error = errs.Topology // the communicator has no topology, or another kind
	ErrDims     error = errs.Dims     // the dimensions do not fit
)
