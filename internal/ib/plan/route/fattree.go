package route

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// treeLevels guesses the level of each switch in a fat tree, with leaves at 0.
// It returns nil if the fabric is not such a tree.
func treeLevels(g *graph) []int32 {
	leaves := findLeaves(g)
	if len(leaves) < 2 {
		return nil
	}
	level := g.distances(leaves...)
	foldEmptyBranches(g, level)
	if !isTree(g, level) {
		return nil
	}
	return level
}

// findLeaves takes the switches with the most hosts, no two of them neighbours.
// One with few hosts is more likely a spine with a built-in or storage adapter;
// if it is a leaf, foldEmptyBranches finds that out.
func findLeaves(g *graph) (leaves []topo.NodeID) {
	senders := g.senders()
	slices.SortStableFunc(senders, func(a, b topo.NodeID) int { return cmp.Compare(g.hosts[b], g.hosts[a]) })
	barred := make([]bool, g.Switches)
	for _, sw := range senders {
		if !barred[sw] && (len(leaves) < 2 || 3*g.hosts[sw] > g.hosts[leaves[len(leaves)/2]]) {
			leaves = append(leaves, sw)
			for _, l := range g.links[sw] {
				barred[l.far] = true
			}
		}
	}
	return leaves
}

// foldEmptyBranches lowers the switches that are far from the leaves only
// because no hosts are below them. A true spine joins parts of the tree that
// the levels under it leave apart; these join nothing.
func foldEmptyBranches(g *graph, level []int32) {
	distance := slices.Clone(level)
	list, _ := fromTop(g, distance)
	slices.Reverse(list)
	parts := newGroups(g.Switches)
	for start, end := 0, 0; start < len(list); start = end {
		for end < len(list) && distance[list[end]] == distance[list[start]] {
			end++
		}
		for _, sw := range list[start:end] {
			part, joins, lowest := int32(-1), false, level[sw]
			for _, l := range g.links[sw] {
				if distance[l.far] < distance[sw] {
					joins = joins || part >= 0 && part != parts.of(int32(l.far))
					part, lowest = parts.of(int32(l.far)), min(lowest, level[l.far])
				}
			}
			if distance[sw] > 1 && !joins {
				level[sw] = lowest - 1
			}
		}
		for _, sw := range list[start:end] {
			for _, l := range g.links[sw] {
				if distance[l.far] < distance[sw] {
					parts.join(int32(sw), int32(l.far))
				}
			}
		}
	}
}

// isTree reports whether routes that go up and then down suit the fabric: few
// links stay within a level, most hosts are on switches with nothing below
// them, and most of those have such routes to each other.
func isTree(g *graph, level []int32) bool {
	var flat int
	var hosts, leafHosts int64
	var leaves []topo.NodeID
	for sw, links := range g.links {
		leaf := g.hosts[sw] > 0
		for _, l := range links {
			leaf = leaf && level[l.far] >= level[sw]
			if level[l.far] == level[sw] {
				flat++
			}
		}
		if hosts += g.hosts[sw]; leaf {
			leafHosts += g.hosts[sw]
			leaves = append(leaves, topo.NodeID(sw))
		}
	}
	if len(leaves) < 2 || 10*flat > g.channels || 4*leafHosts < 3*hosts {
		return false
	}
	list, _ := fromTop(g, level)
	probes := sample(leaves, 64)
	reached := make([]uint64, g.Switches)
	for i, sw := range probes {
		reached[sw] = 1 << i
	}
	pass := func(sw topo.NodeID, direction int) {
		for _, l := range g.links[sw] {
			if cmp.Compare(level[l.far], level[sw]) == direction {
				reached[l.far] |= reached[sw]
			}
		}
	}
	for _, sw := range slices.Backward(list) {
		pass(sw, 1)
	}
	for _, sw := range list {
		pass(sw, -1)
	}
	joined := 0
	for _, sw := range leaves {
		joined += bits.OnesCount64(reached[sw])
	}
	return 10*joined >= 9*len(leaves)*len(probes)
}
