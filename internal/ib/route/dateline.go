package route

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
	"github.com/weft/weft/internal/ib/verify"
)

const torusEngine = "torus-2qos"

// The bits of a level say which datelines its paths cross, and the last is the
// operator's. Those of a lane say that the path crosses the dateline of the link's
// ring, that it has just turned against the order of dimensions, and the same last bit.
const (
	classLevel                        = 8
	datelineLane, turnLane, classLane = 1, 2, 4
)

// maxRoots limits the multicast trees that are tried around missing switches.
const maxRoots = 8

// torusState is what torus-2QoS remembers.
type torusState struct {
	positions map[uint64]position
	slots     []int // by LID: its turn among parallel links
	// oneLane is set while faults keep the routes from following dimensions.
	oneLane bool
}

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

// dealSlots numbers the LIDs of each switch, which take parallel links in turn.
// Those that had a number keep it.
func (l *lattice) dealSlots(last *state) []int {
	slots := make([]int, len(l.dests))
	rank := func(lid int) int {
		d := l.dests[lid]
		if i := slices.Index(l.portOrder, d.exit); i >= 0 {
			return int(d.offset)<<16 + i
		}
		return int(d.offset)<<16 + len(l.portOrder) + int(d.exit-1) // port 0 comes last
	}
	for sw, lids := range l.lidsBySwitch() {
		next := l.at[sw][0] + l.at[sw][1] + l.at[sw][2] // so that few hosts still use all links
		slices.SortStableFunc(lids, func(a, b int) int { return rank(a) - rank(b) })
		for _, lid := range slices.DeleteFunc(lids, func(lid int) bool {
			kept := last != nil && lid < len(last.torus.slots) && last.dests[lid] != nowhere && last.Nodes[last.dests[lid].last].GUID == l.Nodes[sw].GUID
			if kept {
				slots[lid] = last.torus.slots[lid]
				next = max(next, slots[lid]+1)
			}
			return kept
		}) {
			slots[lid], next = next, next+1
		}
	}
	return slots
}

// comb returns the tree that runs along x from a root, along y from each of those
// switches, and then along z, or nil if that misses some. It crosses the dateline
// only of a broken ring.
func (l *lattice) comb(root topo.NodeID) topo.Tree {
	tree, reached := slices.Repeat(topo.Tree{topo.NoPort}, l.Switches), []topo.NodeID{root}
	for axis := range axes {
		for _, start := range reached {
			ends := [2]topo.NodeID{start, start}
			for way := range 4 {
				direction, mayCross := way%2, way >= 2
				for {
					sw := ends[direction]
					next := l.neighbour(sw, axis, direction)
					if next == topo.NoNode || next == root || tree[next] != topo.NoPort || !mayCross && l.crosses(axis, l.at[sw][axis], l.at[next][axis]) {
						break
					}
					tree[next] = l.Ports[l.port0[sw]+channel(l.ways[sw][axis][direction][0])].Peer
					ends[direction], reached = next, append(reached, next)
				}
			}
		}
	}
	if len(reached) < l.Switches {
		return nil
	}
	return tree
}

// plant finds a safe comb, with a root as near the centre as it can.
func (l *lattice) plant(lids *topo.LIDs, r topo.Routing) ([]topo.Tree, error) {
	offCentre := func(sw topo.NodeID) (sum int) {
		for axis, coordinate := range l.at[sw] {
			sum += max(coordinate-l.radix[axis]/2, l.radix[axis]/2-coordinate)
		}
		return sum
	}
	roots := l.switchesWhere(func(topo.NodeID) bool { return true })
	slices.SortStableFunc(roots, func(a, b topo.NodeID) int { return cmp.Compare(offCentre(a), offCentre(b)) })
	err, tries := errors.New("faults leave no tree for multicast in dimension order"), 0
	for _, root := range roots {
		if r.Trees = []topo.Tree{l.comb(root)}; r.Trees[0] == nil {
			continue
		}
		if l.Switches == l.radix[0]*l.radix[1]*l.radix[2] { // no route turns back
			return r.Trees, nil
		}
		if err = verify.CheckRouting(l.Fabric, lids, r).Err(); err == nil {
			return r.Trees, nil
		}
		if err, tries = fmt.Errorf("the routes around missing switches hold %w", err), tries+1; tries == maxRoots {
			break
		}
	}
	return nil, err
}

func (j *job) followTorus(last *state) *state {
	s, _ := j.torus2QoS(last) // routing afresh meets any error again, and reports it
	if s != nil {
		s.options, s.engine = last.options, last.engine
	}
	return s
}

// torus2QoS routes in dimension order, with a level for each set of datelines.
// While faults forbid that it routes on one lane, where any level is safe, and
// goes on giving the same levels, so that no connection ever needs a new one.
func (j *job) torus2QoS(last *state) (*state, error) {
	t, g := j.Options.Torus, j.graph
	switch {
	case t == nil:
		return nil, errors.New("it needs a torus-2QoS.conf, which --torus_config names")
	case j.Lanes < 2:
		return nil, errors.New("it needs -Q, and at least two lanes on each link between switches")
	}
	memory := &torusState{positions: map[uint64]position{}}
	var remembered map[uint64]position
	if last != nil {
		g, remembered = haunted(g, last.graph), last.torus.positions
	}
	at, err := t.locate(g, remembered)
	if err != nil && last == nil {
		return nil, err
	}
	l := newLattice(g, t, at)
	memory.remember(l, remembered)
	s, lanes := &state{routing: routing{graph: g}}, l.lanes(j.Lanes)
	if err == nil {
		memory.slots = l.dealSlots(last)
		s.tables, err = l.route(memory.slots)
	}
	if err == nil {
		s.trees, err = l.plant(j.LIDs, topo.Routing{Tables: s.tables, Lanes: lanes})
	}
	if memory.oneLane = err != nil; memory.oneLane {
		s, memory.slots = j.detourTorus(last, err), nil
	}
	s.lanes, s.torus = lanes, memory
	s.shape = fmt.Sprintf("torus or mesh of %dx%dx%d switches", t.radix[0], t.radix[1], t.radix[2])
	return s, nil
}

// remember keeps the positions of absent switches, too, until others take them.
func (m *torusState) remember(l *lattice, before map[uint64]position) {
	for guid, p := range before {
		if _, taken := l.index[p]; !taken {
			m.positions[guid] = p
		}
	}
	for sw, p := range l.at {
		if p != offGrid {
			m.positions[l.Nodes[sw].GUID] = p
		}
	}
}

func (j *job) detourTorus(last *state, cause error) *state {
	if last != nil && last.torus.oneLane {
		if s := repair(last, j.graph); s != nil {
			return s
		}
	}
	j.warn("torus-2QoS routes on one lane, with the same service levels, until the fabric is mended: %v", cause)
	return j.finish(j.auto(), torusEngine)
}
