// Package topology describes how a communicator's ranks are laid out: on a grid, as
// a graph that every rank knows, or as a graph of which each knows its own edges.
package topology

import (
	"slices"

	"github.com/weft/weft/internal/msg/errs"
)

// ProcNull is the neighbour beyond the edge of a grid, numbered as in the standard ABI.
const ProcNull = -3

// Topology is one rank's view of a layout. It never changes.
type Topology struct {
	// At most one is set. With neither, it is a distributed graph.
	Grid  *Grid
	Graph *Graph

	// In are the ranks that this one receives from in a neighbourhood collective,
	// and Out those that it sends to, in the order of the blocks.
	In, Out []Edge
	// Weighted is set for a distributed graph whose edges were given weights.
	Weighted bool
}

// Edge leads to or from a rank.
type Edge struct{ Rank, Weight int }

// Ranks returns the ranks at the far ends of edges.
func Ranks(edges []Edge) []int {
	ranks := make([]int, len(edges))
	for i, e := range edges {
		ranks[i] = e.Rank
	}
	return ranks
}

func symmetric(neighbours []int) *Topology {
	edges := make([]Edge, len(neighbours))
	for i, rank := range neighbours {
		edges[i].Rank = rank
	}
	return &Topology{In: edges, Out: edges}
}

// Adjacent returns a distributed graph from a rank's own edges, which it keeps.
func Adjacent(in, out []Edge, weighted bool, ranks int) (*Topology, error) {
	if err := CheckEdges("source", in, ranks); err != nil {
		return nil, err
	}
	return &Topology{In: in, Out: out, Weighted: weighted}, CheckEdges("destination", out, ranks)
}

// CheckEdges reports an edge with no rank at its end, or a negative weight.
func CheckEdges(role string, edges []Edge, ranks int) error {
	for i, e := range edges {
		if uint(e.Rank) >= uint(ranks) {
			return errs.New(errs.Rank, "%s number %d is %d, and the ranks are 0 to %d", role, i, e.Rank, ranks-1)
		}
		if e.Weight < 0 {
			return errs.New(errs.Arg, "%s number %d has the negative weight %d", role, i, e.Weight)
		}
	}
	return nil
}

// Graph lists every node's neighbours.
type Graph struct {
	Ends  []int // where each node's neighbours end in Edges
	Edges []int
}

// NewGraph returns a graph of at most a number of ranks. It keeps the slices.
func NewGraph(ends, edges []int, ranks int) (*Graph, error) {
	if len(ends) > ranks {
		return nil, errs.New(errs.Arg, "the graph has %d nodes, and the communicator %d ranks", len(ends), ranks)
	}
	if !slices.IsSorted(ends) || len(ends) > 0 && ends[0] < 0 {
		return nil, errs.New(errs.Arg, "the index is negative or falls; each entry counts the edges of all nodes so far")
	}
	for i, node := range edges {
		if uint(node) >= uint(len(ends)) {
			return nil, errs.New(errs.Rank, "edge number %d leads to %d, and the nodes are 0 to %d", i, node, len(ends)-1)
		}
	}
	return &Graph{ends, edges}, nil
}

// Size is the number of nodes.
func (g *Graph) Size() int { return len(g.Ends) }

// Neighbours returns the nodes that a node has edges to. The caller must not change them.
func (g *Graph) Neighbours(node int) ([]int, error) {
	if uint(node) >= uint(g.Size()) {
		return nil, errs.New(errs.Rank, "rank %d is not a node of the graph, whose nodes are 0 to %d", node, g.Size()-1)
	}
	if node == 0 {
		return g.Edges[:g.Ends[0]], nil
	}
	return g.Edges[g.Ends[node-1]:g.Ends[node]], nil
}

// At returns the view from a node, which must be in the graph.
func (g *Graph) At(node int) *Topology {
	neighbours, _ := g.Neighbours(node)
	t := symmetric(neighbours)
	t.Graph = g
	return t
}
