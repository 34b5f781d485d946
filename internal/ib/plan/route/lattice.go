package route

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// The bits of a level say which datelines its paths cross, and the last is the
// operator's. Those of a lane say that the path crosses the dateline of the link's
// ring, that it has just turned against the order of dimensions, and the same last bit.
const (
	classLevel                        = 8
	datelineLane, turnLane, classLane = 1, 2, 4
)

// lattice is a fabric whose switches have positions.
type lattice struct {
	*graph
	*Torus
	at    []position
	index map[position]topo.NodeID
	ways  [][axes][2][]uint8 // by switch, axis and direction: the ports that lead there
	axis  []int8             // by switch port; -1 unless it leads to a neighbour
}

func newLattice(g *graph, t *Torus, at []position) *lattice {
	l := &lattice{g, t, at, map[position]topo.NodeID{}, make([][axes][2][]uint8, g.Switches), slices.Repeat([]int8{-1}, len(g.far))}
	for sw, links := range g.links {
		l.index[at[sw]] = topo.NodeID(sw)
		for _, link := range links {
			if axis, direction, beside := t.heading(at[sw], at[link.far]); beside {
				l.ways[sw][axis][direction] = append(l.ways[sw][axis][direction], g.Ports[link.out].Num)
				l.axis[link.out] = int8(axis)
			}
		}
	}
	return l
}

// neighbour returns the switch that a link leads to, or NoNode.
func (l *lattice) neighbour(sw topo.NodeID, axis, direction int) topo.NodeID {
	if ports := l.ways[sw][axis][direction]; ports != nil {
		return l.far[l.port0[sw]+channel(ports[0])]
	}
	return topo.NoNode
}

// crosses reports whether the short way between two coordinates passes the dateline.
func (t *Torus) crosses(axis, from, to int) bool {
	return t.wraps[axis] && 2*max(from-to, to-from) > t.radix[axis]
}

// lanes gives the levels, which depend on positions alone, so no fault changes them.
func (l *lattice) lanes(count int) *topo.Lanes {
	lanes := topo.NewLanes(l.Fabric)
	topo.Parallel(l.Switches, func(sw int) {
		from, row := l.at[sw], lanes.Row(topo.NodeID(sw))
		for other, to := range l.at {
			for axis := range axes {
				if from != offGrid && to != offGrid && l.crosses(axis, from[axis], to[axis]) {
					row[other] |= 1 << axis
				}
			}
		}
	})
	var maps [axes + 1][2]topo.LaneMap // by the axis out, plus 1, and whether the turn goes back
	lanes.Free, lanes.Edge = classLevel, new(topo.LaneMap)
	for level := range uint8(len(lanes.Edge)) {
		lanes.Edge[level] = level / classLevel
		for i := range maps {
			for back := range uint8(2) {
				lane := level<<1>>i&datelineLane | back*turnLane | level/classLevel*classLane
				maps[i][back][level] = lane % (1 << (bits.Len(uint(count)) - 1))
			}
		}
	}
	axis, port0 := l.axis, l.port0
	lanes.Maps = func(sw topo.NodeID, in, out uint8) topo.LaneMap {
		from, to := axis[port0[sw]+channel(in)], axis[port0[sw]+channel(out)]
		if from > to {
			return maps[to+1][1]
		}
		return maps[to+1][0]
	}
	return lanes
}

// Besides a direction, a switch may have these ways to a coordinate of its ring.
const (
	early   = 2 // it is next to that position, whose switch is missing
	blocked = 3
)

// directions returns the way from a switch to each coordinate along an axis: the
// short way, or else the long way round a fault.
func (l *lattice) directions(sw topo.NodeID, axis int) []uint8 {
	ways, here := slices.Repeat([]uint8{blocked}, l.radix[axis]), l.at[sw][axis]
	for direction := range 2 {
		for at, hops := sw, 1; at != topo.NoNode && hops < len(ways); hops++ {
			p, way := l.step(l.at[at], axis, direction), uint8(direction)
			if at = l.neighbour(at, axis, direction); at == topo.NoNode {
				if _, present := l.index[p]; present || !l.holds(p) {
					break
				} else if hops == 1 {
					way = early
				}
			}
			if short := (p[axis] > here) != l.crosses(axis, here, p[axis]) == (direction == plus); short || ways[p[axis]] == blocked {
				ways[p[axis]] = way
			}
		}
	}
	return ways
}

// route finishes one dimension after another. Just short of a missing switch at
// which it would turn, a route takes one step in a later dimension.
func (l *lattice) route(slots []int) (*topo.Tables, error) {
	ways := make([][axes][]uint8, l.Switches)
	topo.Parallel(l.Switches, func(sw int) {
		for axis := range axes {
			ways[sw][axis] = l.directions(topo.NodeID(sw), axis)
		}
	})
	ports := func(sw, last topo.NodeID) []uint8 {
		for axis, to := range l.at[last] {
			if way := ways[sw][axis][to]; to == l.at[sw][axis] || way == early {
				continue
			} else if way != blocked {
				return l.ways[sw][axis][way]
			}
			break
		}
		return nil
	}
	for sw := range topo.NodeID(l.Switches) {
		for last := range topo.NodeID(l.Switches) {
			if sw != last && ports(sw, last) == nil {
				return nil, fmt.Errorf("faults leave no route in dimension order from %s to %s", l.NodeName(sw), l.NodeName(last))
			}
		}
	}
	r := routing{graph: l.graph, tables: topo.NewTables(l.Fabric, topo.LID(len(l.dests)-1))}
	r.fillRows(func(sw topo.NodeID, lid int) uint8 {
		choice := ports(sw, l.dests[lid].last)
		if len(choice) == 1 {
			return choice[0]
		}
		return choice[slots[lid]%len(choice)]
	})
	return r.tables, nil
}
