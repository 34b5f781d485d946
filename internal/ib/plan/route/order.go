package route

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// order ranks all channels. A route may turn only from one channel to a later
// one, so no routes that obey an order can hold a credit loop or a forwarding
// loop. Every routing without a credit loop obeys some order, and the engines
// differ mainly in the order that they choose.
type order struct {
	sequence []channel
	rank     []int32 // by switch port
}

func newOrder(g *graph, sequence []channel) order {
	o := order{sequence, make([]int32, len(g.far))}
	for i, c := range sequence {
		o.rank[c] = int32(i)
	}
	return o
}

// orderBy sorts the channels by a key, which is indexed by switch port.
func orderBy(g *graph, key []float64) order {
	sequence := make([]channel, 0, g.channels)
	for _, links := range g.links {
		for _, l := range links {
			sequence = append(sequence, l.out)
		}
	}
	slices.SortFunc(sequence, func(a, b channel) int { return cmp.Or(cmp.Compare(key[a], key[b]), cmp.Compare(a, b)) })
	return newOrder(g, sequence)
}

// keys returns the ranks in the form that orderBy takes.
func (o order) keys() []float64 {
	key := make([]float64, len(o.rank))
	for c, rank := range o.rank {
		key[c] = float64(rank)
	}
	return key
}

// allows reports whether a route may go on from in by out, which may be arrived.
func (o order) allows(in, out channel) bool { return out == arrived || o.rank[in] < o.rank[out] }

// gap returns two switches of one island that the order leaves no path between.
// It starts to look at the destination from.
func (o order) gap(g *graph, from topo.NodeID) (source, target topo.NodeID, found bool) {
	reached, wanted := make([]uint64, g.Switches), make([]uint64, g.Switches)
	batches := (g.Switches + 63) / 64
	for i := range batches {
		first := (int(from)/64 + i) % batches * 64
		clear(reached)
		clear(wanted)
		for sw := first; sw < min(first+64, g.Switches); sw++ {
			reached[sw] = 1 << (sw - first)
			wanted[g.island[sw]] |= reached[sw]
		}
		for _, c := range slices.Backward(o.sequence) {
			reached[g.near(c)] |= reached[g.far[c]]
		}
		for sw, mask := range reached {
			if missing := wanted[g.island[sw]] &^ mask; missing != 0 {
				return topo.NodeID(sw), topo.NodeID(first + bits.TrailingZeros64(missing)), true
			}
		}
	}
	return topo.NoNode, topo.NoNode, false
}

// complete reports whether the order leaves a path between any two switches
// that cables join. Only then can every LID be routed.
func (o order) complete(g *graph) bool {
	_, _, found := o.gap(g, 0)
	return !found
}
