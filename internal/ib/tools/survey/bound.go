package survey

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// LowerBound returns a strain that the busiest link between switches reaches
// under any forwarding tables that carry all routes between adapters. It is the
// best of three arguments, and no tables need attain it.
func (n *Network) LowerBound() float64 { return n.bound() }

func (n *Network) findBound() float64 {
	if len(n.Drained) > 0 {
		n = n.With(n.InService(), topo.Routing{})
	}
	island, peers := n.Fabric.Islands(), make([]float64, n.Fabric.Switches)
	for sw, count := range n.attached {
		peers[island[sw]] += count
	}
	for sw := range slices.Backward(peers) { // an island's first switch holds its total
		peers[sw] = peers[island[sw]]
	}
	bound := max(n.boundByVolume(), n.boundBySwitch(peers))
	for _, group := range slices.Concat(n.Groups(), n.halves(island)) {
		bound = max(bound, n.boundByCut(group, peers))
	}
	return bound
}

// boundByVolume spreads the hops of shortest routes evenly over all links.
func (n *Network) boundByVolume() float64 {
	hops := make([]float64, n.Fabric.Switches)
	topo.Parallel(len(hops), func(from int) {
		if n.attached[from] > 0 {
			for to, distance := range n.Distances(topo.NodeID(from)) {
				hops[from] += n.attached[from] * n.attached[to] * float64(max(distance, 0))
			}
		}
	})
	var total, capacity float64
	for _, sum := range hops {
		total += sum
	}
	for p := range n.Channels() {
		capacity += n.Capacity(p)
	}
	return total / max(capacity, 1e-300)
}

// boundBySwitch uses that all adapters of a switch reach a LID by one port, so
// its links can share only whole destinations.
func (n *Network) boundBySwitch(peers []float64) (bound float64) {
	for sw, own := range n.attached {
		var links, capacity, widest float64
		for p := range n.Neighbours(topo.NodeID(sw)) {
			links, capacity, widest = links+1, capacity+n.Capacity(p), max(widest, n.Capacity(p))
		}
		if others := peers[sw] - own; links > 0 {
			bound = max(bound, own*others/capacity, own*math.Ceil(others/links)/widest)
		}
	}
	return bound
}

// boundByCut spreads what leaves each group over the links that leave it. No
// group may span islands.
func (n *Network) boundByCut(group []int32, peers []float64) (bound float64) {
	inside, capacity := make([]float64, len(group)), make([]float64, len(group))
	for sw, first := range group {
		inside[first] += n.attached[sw]
		for p, far := range n.Neighbours(topo.NodeID(sw)) {
			if group[far] != first {
				capacity[first] += n.Capacity(p)
			}
		}
	}
	for first, own := range inside {
		if capacity[first] > 0 {
			bound = max(bound, own*(peers[first]-own)/capacity[first])
		}
	}
	return bound
}

// halves splits the switches by which end of a link is nearer, for a sample of
// links. In a torus or mesh those are the planes that halve it.
func (n *Network) halves(island []topo.NodeID) [][]int32 {
	const samples = 64
	channels := slices.Collect(n.Channels())
	groups := make([][]int32, min(samples, len(channels)))
	topo.Parallel(len(groups), func(i int) {
		p := channels[(i*len(channels)/len(groups)+i)%len(channels)] // the offset varies the port
		a, b := n.Fabric.Ports[p].Node, n.far[p]
		fromA, fromB := n.Distances(a), n.Distances(b)
		for sw := range fromA {
			first := b
			if fromA[sw] < 0 {
				first = island[sw]
			} else if fromA[sw] < fromB[sw] {
				first = a
			}
			groups[i] = append(groups[i], int32(first))
		}
	})
	return groups
}
