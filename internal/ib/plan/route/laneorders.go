package route

import (
	"math/rand/v2"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// rootedOrders returns orders that go up and then down, each to another root.
func rootedOrders(g *graph, count int) []order {
	const ties = 1 << 15
	rng, orders := rand.New(rand.NewPCG(2, 0)), make([]order, count)
	for lane := range orders {
		level := levelsBelow(g, topo.NodeID(rng.IntN(g.Switches)))
		for sw := range level {
			level[sw] = level[sw]*ties + rng.Int32N(ties)
		}
		orders[lane] = (&layers{level: level}).order(g)
	}
	return orders
}

// cutOrders returns up to count orders of a torus, which differ in the planes at
// which their rings pass no traffic. No shortest route passes both of two opposite
// planes, so two orders for each dimension allow them all.
func cutOrders(g *graph, count int) []order {
	parts, sequences := newGrid(g).dimensions(), [][]channel{nil}
	for i, part := range parts {
		planes := joined(g, slices.Concat(parts[:i], parts[i+1:]))
		ends, inRing := lineEnds(part)
		cuts := []int{max(slices.Index(inRing, true), 0)}
		distance := part.distances(topo.NodeID(cuts[0]))
		if far := slices.Max(distance); far > 1 && inRing[cuts[0]] && 2*len(sequences) <= count {
			cuts = append(cuts, slices.Index(distance, far))
		}
		var next [][]channel
		for _, cut := range cuts {
			bottom := g.switchesWhere(func(sw topo.NodeID) bool { return inRing[sw] && planes.of(int32(sw)) == planes.of(int32(cut)) })
			rings := (&layers{level: part.distances(append(bottom, ends...)...)}).order(part).sequence
			for _, sequence := range sequences {
				next = append(next, slices.Concat(sequence, rings))
			}
		}
		sequences = next
	}
	orders := make([]order, len(sequences))
	for lane, sequence := range sequences {
		orders[lane] = newOrder(g, sequence)
	}
	return orders
}

// lineEnds returns one end of each line in a dimension, and which switches are on rings instead.
func lineEnds(part *graph) (ends []topo.NodeID, inRing []bool) {
	pieces, open := joined(part, []*graph{part}), make([]bool, part.Switches)
	for sw, around := range part.neighbours() {
		if piece := pieces.of(int32(sw)); len(around) < 2 && !open[piece] {
			open[piece], ends = true, append(ends, topo.NodeID(sw))
		}
	}
	inRing = make([]bool, part.Switches)
	for sw := range inRing {
		inRing[sw] = !open[pieces.of(int32(sw))]
	}
	return ends, inRing
}
