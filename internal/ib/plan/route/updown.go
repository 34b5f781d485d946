package route

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// layers gives each switch a level, for routes that go up and then down.
//
// That rule alone leaves no path between two top switches. So one switch, the
// hinge, and all above it are turned upside down, which makes the hinge the only
// top: a route may then go down to the hinge and up again. In a fat tree the
// hinge is a leaf, and every path between hosts stays as it was.
type layers struct {
	level []int32
	hinge uint64 // its GUID
}

// fromTop lists the switches from the highest to the lowest.
func fromTop(g *graph, level []int32) (list []topo.NodeID, place []int32) {
	list = g.switchesWhere(func(topo.NodeID) bool { return true })
	slices.SortStableFunc(list, func(a, b topo.NodeID) int { return cmp.Compare(level[b], level[a]) })
	place = make([]int32, g.Switches)
	for i, sw := range list {
		place[sw] = int32(i)
	}
	return list, place
}

// newLayers picks as hinge the highest switch that is below the most tops.
func newLayers(g *graph, level []int32) *layers {
	list, place := fromTop(g, level)
	tops := g.switchesWhere(func(sw topo.NodeID) bool {
		return !slices.ContainsFunc(g.links[sw], func(l link) bool { return place[l.far] < place[sw] })
	})
	count, above := make([]int, g.Switches), make([]uint64, g.Switches)
	for batch := range slices.Chunk(tops, 64) {
		clear(above)
		for i, top := range batch {
			above[top] = 1 << i
		}
		for _, sw := range list {
			for _, l := range g.links[sw] {
				if place[l.far] < place[sw] {
					above[sw] |= above[l.far]
				}
			}
			count[sw] += bits.OnesCount64(above[sw])
		}
	}
	hinge := slices.MaxFunc(list, func(a, b topo.NodeID) int { return cmp.Compare(count[a], count[b]) })
	return &layers{level, g.Nodes[hinge].GUID}
}

// lineUp lists the switches so that each but the first of an island has a
// neighbour before it. A switch is followed at once by all above it that are not
// listed yet, so tops that lost their path to the hinge get a hinge of their own.
func (y *layers) lineUp(g *graph) []topo.NodeID {
	list, place := fromTop(g, y.level)
	line := make([]topo.NodeID, 0, g.Switches)
	listed, offered := make([]bool, g.Switches), make([]bool, g.Switches)
	var frontier queue
	for _, start := range append([]topo.NodeID{g.Find(y.hinge)}, list...) {
		if !g.IsSwitch(start) {
			continue
		}
		for frontier.push(0, int32(start)); len(frontier) > 0; {
			sw := topo.NodeID(frontier.pop().id)
			if listed[sw] {
				continue
			}
			listed[sw], line = true, append(line, sw)
			for next := len(line) - 1; next < len(line); next++ {
				for _, l := range g.links[line[next]] {
					switch {
					case listed[l.far]:
					case place[l.far] < place[line[next]]:
						listed[l.far], line = true, append(line, l.far)
					case !offered[l.far]:
						offered[l.far] = true
						frontier.push(float64(place[l.far]), int32(l.far))
					}
				}
			}
		}
	}
	return line
}

// order puts the channels that lead up the line, in the first half, before
// those that lead down it. Such an order is always complete.
func (y *layers) order(g *graph) order {
	sequence := make([]channel, g.channels)
	passed := make([]bool, g.Switches)
	up, down := g.channels/2, g.channels/2
	for _, sw := range y.lineUp(g) {
		passed[sw] = true
		for _, l := range g.links[sw] {
			if passed[l.far] {
				up--
				sequence[up] = l.out
			} else {
				sequence[down] = l.out
				down++
			}
		}
	}
	return newOrder(g, sequence)
}

// levelsBelow ranks switches by their distance from some roots.
func levelsBelow(g *graph, roots ...topo.NodeID) []int32 {
	level := g.distances(roots...)
	for sw := range level {
		level[sw] = -level[sw]
	}
	return level
}

// centreLevels has a single top: a switch that is near the others, by a sample.
func centreLevels(g *graph) []int32 {
	all := g.switchesWhere(func(topo.NodeID) bool { return true })
	total := make([]int32, g.Switches)
	for _, from := range sample(all, 64) {
		for sw, hops := range g.distances(from) {
			total[sw] += hops
		}
	}
	return levelsBelow(g, topo.NodeID(slices.Index(total, slices.Min(total))))
}
