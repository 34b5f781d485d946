package face

import (
	"math"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/info"
	"github.com/weft/weft/internal/msg/topology"
	"github.com/weft/weft/internal/sys"
)

// readInts returns a copy of the first n ints of an array. The length is an argument
// that has an error class of its own.
func readInts(a array[int32], n int, class errs.Class) []int {
	if n < 0 {
		reject(class, "the length of %s, %d, is negative", a.name, n)
	}
	return convert[int](a.first(int64(n)))
}

func readFlags(a array[int32], n int) []bool {
	set := make([]bool, n)
	for i, flag := range a.first(int64(n)) {
		set[i] = flag != 0
	}
	return set
}

// writeInts stores as many values as there is room for.
func writeInts(a array[int32], room int, values []int) {
	if room < 0 {
		reject(errs.Arg, "the length of %s, %d, is negative", a.name, room)
	}
	copy(a.first(int64(min(room, len(values)))), convert[int32](values))
}

func topoTest(m *communicator) int {
	switch t := m.Topology(); {
	case t == nil:
		return MPI_UNDEFINED
	case t.Grid != nil:
		return MPI_CART
	case t.Graph != nil:
		return MPI_GRAPH
	}
	return MPI_DIST_GRAPH
}

func dimsCreate(nodes, n int, dims array[int32]) error {
	lengths := readInts(dims, n, errs.Dims)
	err := topology.Balance(nodes, lengths)
	writeInts(dims, n, lengths)
	return err
}

func (m *communicator) newGrid(n int, dims, periods array[int32]) *topology.Grid {
	return must(topology.NewGrid(readInts(dims, n, errs.Dims), readFlags(periods, n), m.Size()))
}

func cartCreate(m *communicator, n int, dims, periods array[int32], _ bool) (handle, error) {
	return m.begets(m.CreateLayout(m.newGrid(n, dims, periods)))
}

func cartMap(m *communicator, n int, dims, periods array[int32]) (int, error) {
	return m.Map(m.newGrid(n, dims, periods))
}

func cartSub(m *communicator, keep array[int32]) (handle, error) {
	return m.begets(m.SubGrid(readFlags(keep, sound(cartDimensions(m)))))
}

func cartDimensions(m *communicator) (int, errs.Flaw) {
	if g := m.Grid(); g != nil {
		return len(g.Dims), errs.Flaw{}
	}
	return 0, topology.NoGrid
}

var (
	tooFewDimensions = errs.NewFlaw(errs.Arg, "maxdims is %d, and the grid has %d dimensions")
	noDistGraph      = errs.NewFlaw(errs.Topology, "the communicator has no distributed-graph topology")
)

// perDimension returns the communicator's grid, and an array's element for each dimension. Hot.
func (m *communicator) perDimension(a array[int32], room int) (*topology.Grid, []int32, errs.Flaw) {
	g := m.Grid()
	if g == nil {
		return nil, nil, topology.NoGrid
	}
	if room < len(g.Dims) {
		return nil, nil, tooFewDimensions.With(int64(room), int64(len(g.Dims)))
	}
	if a.address == 0 && len(g.Dims) > 0 {
		return nil, nil, nullArray.About(a.name)
	}
	return g, sys.Slice[int32](a.address, len(g.Dims)), errs.Flaw{}
}

func cartGet(m *communicator, room int, dims, periods, coords array[int32]) errs.Flaw {
	g, lengths, flaw := m.perDimension(dims, room)
	if flaw.Found() {
		return flaw
	}
	_, periodic, flaw := m.perDimension(periods, room)
	for i := range periodic {
		*sys.Index(lengths, i) = int32(*sys.Index(g.Dims, i))
		(*flagCell)(&periodic[i]).set(*sys.Index(g.Periodic, i))
	}
	if flaw.Found() {
		return flaw
	}
	return cartCoords(m, m.Rank(), room, coords)
}

func cartCoords(m *communicator, rank, room int, coords array[int32]) errs.Flaw {
	g, cells, flaw := m.perDimension(coords, room)
	if flaw.Found() {
		return flaw
	}
	return topology.Place(g, rank, cells)
}

func cartRank(m *communicator, coords array[int32]) (int, errs.Flaw) {
	g, cells, flaw := m.perDimension(coords, math.MaxInt)
	if flaw.Found() {
		return 0, flaw
	}
	return topology.RankAt(g, cells)
}

func cartShift(m *communicator, dim, steps int) (source, dest int, flaw errs.Flaw) {
	if g := m.Grid(); g != nil {
		return g.Shift(m.Rank(), dim, steps)
	}
	return 0, 0, topology.NoGrid
}

func (m *communicator) newGraph(nodes int, index, edges array[int32]) *topology.Graph {
	ends, count := readInts(index, min(nodes, m.Size()+1), errs.Arg), 0
	if nodes > m.Size() {
		reject(errs.Arg, "nnodes is %d, and the communicator has %d ranks", nodes, m.Size())
	} else if nodes > 0 {
		count = ends[nodes-1]
	}
	return must(topology.NewGraph(ends, readInts(edges, count, errs.Arg), m.Size()))
}

func graphCreate(m *communicator, nodes int, index, edges array[int32], _ bool) (handle, error) {
	return m.begets(m.CreateLayout(m.newGraph(nodes, index, edges)))
}

func graphMap(m *communicator, nodes int, index, edges array[int32]) (int, error) {
	return m.Map(m.newGraph(nodes, index, edges))
}

func graphSizes(m *communicator) (nodes, edges int) {
	g := must(m.Graph())
	return g.Size(), len(g.Edges)
}

func graphGet(m *communicator, indexRoom, edgeRoom int, index, edges array[int32]) {
	g := must(m.Graph())
	writeInts(index, indexRoom, g.Ends)
	writeInts(edges, edgeRoom, g.Edges)
}

func graphDegree(m *communicator, rank int) int { return len(must(must(m.Graph()).Neighbours(rank))) }

func graphNeighbors(m *communicator, rank, room int, neighbours array[int32]) {
	writeInts(neighbours, room, must(must(m.Graph()).Neighbours(rank)))
}

// readEdges pairs ranks with their weights, which are 1 if there are none.
func readEdges(n int, ranks, weights array[int32]) []topology.Edge {
	far := readInts(ranks, n, errs.Arg)
	edges := make([]topology.Edge, n)
	if n > 0 && weights.address == MPI_WEIGHTS_EMPTY {
		reject(errs.Arg, "%s is MPI_WEIGHTS_EMPTY, for %d edges", weights.name, n)
	}
	for i := range edges {
		if edges[i] = (topology.Edge{Rank: far[i], Weight: 1}); weights.address != MPI_UNWEIGHTED {
			edges[i].Weight = int(weights.first(int64(n))[i])
		}
	}
	return edges
}

func distGraphAdjacent(m *communicator, inDegree int, sources, inWeights array[int32], outDegree int, destinations, outWeights array[int32], hints *info.Info, _ bool) (handle, error) {
	weighted := inWeights.address != MPI_UNWEIGHTED || outWeights.address != MPI_UNWEIGHTED
	h, err := m.begets(m.CreateAdjacent(readEdges(inDegree, sources, inWeights), readEdges(outDegree, destinations, outWeights), weighted))
	return withHints(h, hints), err
}

func distGraphCreate(m *communicator, n int, sources, degrees, destinations, weights array[int32], hints *info.Info, _ bool) (handle, error) {
	from, counts, total := readInts(sources, n, errs.Arg), readInts(degrees, n, errs.Arg), 0
	for i, degree := range counts {
		if total += degree; degree < 0 {
			reject(errs.Arg, "degrees[%d] is %d, which is negative", i, degree)
		}
	}
	edges, arcs := readEdges(total, destinations, weights), make([]comm.Arc, 0, total)
	for i, degree := range counts {
		for _, e := range edges[len(arcs):][:degree] {
			arcs = append(arcs, comm.Arc{From: from[i], To: e.Rank, Weight: e.Weight})
		}
	}
	h, err := m.begets(m.CreateDistGraph(arcs, weights.address != MPI_UNWEIGHTED))
	return withHints(h, hints), err
}

func (m *communicator) distGraph() (*topology.Topology, errs.Flaw) {
	if topoTest(m) != MPI_DIST_GRAPH {
		return nil, noDistGraph
	}
	return m.Topology(), errs.Flaw{}
}

func distGraphDegrees(m *communicator) (in, out int, weighted bool, flaw errs.Flaw) {
	t, flaw := m.distGraph()
	if flaw.Found() {
		return 0, 0, false, flaw
	}
	return len(t.In), len(t.Out), t.Weighted, flaw
}

func distGraphNeighbors(m *communicator, inRoom int, sources, inWeights array[int32], outRoom int, destinations, outWeights array[int32]) {
	t := sound(m.distGraph())
	write := func(edges []topology.Edge, room int, ranks, weights array[int32]) {
		writeInts(ranks, room, topology.Ranks(edges))
		if !t.Weighted || weights.address == MPI_UNWEIGHTED || weights.address == MPI_WEIGHTS_EMPTY {
			return
		}
		for i, cells := 0, weights.first(int64(min(room, len(edges)))); i < len(cells); i++ {
			cells[i] = int32(edges[i].Weight)
		}
	}
	write(t.In, inRoom, sources, inWeights)
	write(t.Out, outRoom, destinations, outWeights)
}
