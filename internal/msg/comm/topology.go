package comm

import (
	"cmp"

	"github.com/weft/weft/internal/msg/accord"
	"github.com/weft/weft/internal/msg/coll"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/topology"
)

// Ranks keep their order in every topology, which the standard allows even where
// the program permits another.

// Topology returns the communicator's layout, or nil.
func (c *Comm) Topology() *topology.Topology { return c.topology }

// layOut gives a new communicator a topology, which its duplicates will share.
func (c *Comm) layOut(t *topology.Topology) *Comm {
	m := *c.members
	m.topology, m.whole = t, &m
	m.team = m.team.WithNeighbours(coll.Neighbours{In: topology.Ranks(t.In), Out: topology.Ranks(t.Out), Facing: t.Grid != nil})
	c.engine.Lock()
	defer c.engine.Unlock()
	c.members = &m
	return c
}

// Layout is a grid or a graph.
type Layout interface {
	Size() int
	At(rank int) *topology.Topology
}

// Map returns the rank that the caller would have in a layout, or Undefined.
func (c *Comm) Map(l Layout) (int, error) {
	if c.rank >= l.Size() {
		return Undefined, c.checkIntra(0)
	}
	return c.rank, c.checkIntra(0)
}

// CreateLayout returns a communicator of c's first ranks, as many as a layout has
// places. The other ranks get nil.
func (c *Comm) CreateLayout(l Layout) (*Comm, error) {
	rank, err := c.Map(l)
	if err != nil {
		return nil, err
	}
	var made *Comm
	purpose := accord.Terms{Kind: accord.Layout, Size: int64(l.Size())}
	if l.Size() == c.Size() {
		made, err = c.dup(purpose)
	} else {
		made, err = c.split(purpose, min(rank, 0), 0)
	}
	if made == nil {
		return nil, err
	}
	return made.layOut(l.At(rank)), nil
}

// Grid returns the communicator's Cartesian topology, or nil. Hot.
func (c *Comm) Grid() *topology.Grid {
	if c.topology == nil {
		return nil
	}
	return c.topology.Grid
}

// Graph returns the communicator's graph topology.
func (c *Comm) Graph() (*topology.Graph, error) {
	if c.topology == nil || c.topology.Graph == nil {
		return nil, errs.New(errs.Topology, "the communicator has no graph topology")
	}
	return c.topology.Graph, nil
}

// SubGrid splits a grid into those of the dimensions that are kept.
func (c *Comm) SubGrid(keep []bool) (*Comm, error) {
	grid := c.Grid()
	if grid == nil {
		return nil, topology.NoGrid.Err()
	}
	sub, which, err := grid.Sub(c.rank, keep)
	if err != nil {
		return nil, err
	}
	made, err := c.split(accord.Terms{Kind: accord.SubGrid}, which, 0)
	if err != nil {
		return nil, err
	}
	return made.layOut(sub.At(made.rank)), nil
}

// CreateAdjacent returns a distributed graph, of which each rank gives all its own
// edges. It keeps the slices.
func (c *Comm) CreateAdjacent(in, out []topology.Edge, weighted bool) (*Comm, error) {
	t, err := topology.Adjacent(in, out, weighted, c.Size())
	if err = cmp.Or(c.checkIntra(0), err); err != nil {
		return nil, err
	}
	made, err := c.DupFor(accord.DistGraph)
	if err != nil {
		return nil, err
	}
	return made.layOut(t), nil
}

// Arc is an edge of a distributed graph, which any rank may give.
type Arc struct{ From, To, Weight int }

// arcEnd tells a rank of an arc that starts or ends at it.
type arcEnd struct {
	edge     topology.Edge
	outgoing bool
}

// CreateDistGraph returns the distributed graph of the arcs that all ranks give. A
// rank's edges are in the order of the ranks that gave them.
func (c *Comm) CreateDistGraph(arcs []Arc, weighted bool) (*Comm, error) {
	if err := c.checkIntra(0); err != nil {
		return nil, err
	}
	sources, destinations := make([]topology.Edge, len(arcs)), make([]topology.Edge, len(arcs))
	for i, a := range arcs {
		sources[i], destinations[i] = topology.Edge{Rank: a.From, Weight: a.Weight}, topology.Edge{Rank: a.To, Weight: a.Weight}
	}
	if _, err := topology.Adjacent(sources, destinations, weighted, c.Size()); err != nil {
		return nil, err
	}
	news := make([][]arcEnd, c.Size())
	for i, a := range arcs {
		news[a.From] = append(news[a.From], arcEnd{destinations[i], true})
		news[a.To] = append(news[a.To], arcEnd{sources[i], false})
	}
	heard, err := exchangeLists(c, news)
	if err != nil {
		return nil, err
	}
	var in, out []topology.Edge
	for _, ends := range heard {
		for _, end := range ends {
			if end.outgoing {
				out = append(out, end.edge)
			} else {
				in = append(in, end.edge)
			}
		}
	}
	return c.CreateAdjacent(in, out, weighted)
}

// exchangeLists sends each rank its list, and returns the list from each.
func exchangeLists[T any](c *Comm, lists [][]T) ([][]T, error) {
	lengths := make([]int, len(lists))
	for rank, list := range lists {
		lengths[rank] = len(list)
	}
	if err := c.Run(&Collective{Kind: Alltoall, InPlace: true, Recv: bufferOf(lengths[:1])}); err != nil {
		return nil, err
	}
	k, received := Collective{Kind: Alltoall, SendParts: new(Parts), RecvParts: new(Parts)}, make([][]T, len(lists))
	for rank, list := range lists {
		received[rank] = make([]T, lengths[rank])
		k.SendParts.List, k.RecvParts.List = append(k.SendParts.List, bufferOf(list)), append(k.RecvParts.List, bufferOf(received[rank]))
	}
	return received, c.Run(&k)
}
