package verify

import (
	"slices"
	"sync/atomic"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// laneLayout says which lane a packet takes at each step. Its turns are between
// lanes of channels, numbered as network.split does.
type laneLayout struct {
	*network
	lanes  *topo.Lanes // nil puts everything on lane 0
	count  int         // above every lane in use
	wanted []uint8     // a level for each choice that the operator has

	maps     []topo.LaneMap
	onward   []int32   // by channel and far port number: an index of maps
	entering [][]int32 // by channel: the maps of packets that start at its switch
}

func newLaneLayout(n *network, lanes *topo.Lanes) *laneLayout {
	l := &laneLayout{network: n, lanes: lanes, count: 1, wanted: []uint8{0}}
	if lanes == nil {
		return l
	}
	for sl := uint8(1); sl < 16; sl++ {
		if sl&^lanes.Free == 0 {
			l.wanted = append(l.wanted, sl)
		}
	}
	l.readMaps()
	var used [16]bool
	used[lanes.Base] = true
	for _, level := range lanes.Levels {
		used[level] = true
	}
	for _, m := range l.maps {
		for sl, lane := range m {
			if used[uint8(sl)&^lanes.Free] && lane != mad.ManagementLane {
				l.count = max(l.count, int(lane)+1)
			}
		}
	}
	return l
}

func (l *laneLayout) readMaps() {
	l.onward, l.entering = make([]int32, len(l.far)*l.width), make([][]int32, len(l.far))
	known, last := map[topo.LaneMap]int32{}, int32(-1)
	index := func(m topo.LaneMap) int32 {
		if last < 0 || l.maps[last] != m {
			if _, found := known[m]; !found {
				known[m], l.maps = int32(len(l.maps)), append(l.maps, m)
			}
			last = known[m]
		}
		return last
	}
	for c, far := range l.far {
		if far == topo.NoNode {
			continue
		}
		sw, out := l.near[c], l.Ports[c].Num
		for in, port := range l.PortsOf(sw) {
			if in != 0 && port.Peer == topo.NoPort {
				continue
			}
			if m := index(l.lanes.Maps(sw, uint8(in), out)); l.farOf(sw)[in] != topo.NoNode {
				l.onward[int(port.Peer)*l.width+int(out)] = m
			} else if !slices.Contains(l.entering[c], m) {
				l.entering[c] = append(l.entering[c], m)
			}
		}
	}
}

func (l *laneLayout) id(c topo.PortID, lane uint8) topo.PortID {
	return c*topo.PortID(l.count) + topo.PortID(lane)
}

// laneAfter returns the lane on channel out of a packet that came by channel in.
func (l *laneLayout) laneAfter(in, out topo.PortID, sl uint8) uint8 {
	if l.lanes == nil {
		return 0
	}
	return l.maps[l.onward[int(in)*l.width+int(l.num(out))]][sl]
}

// firstLanes appends the lanes on channel c of packets that start at its switch.
func (l *laneLayout) firstLanes(list []uint8, c topo.PortID, sl uint8) []uint8 {
	if l.lanes == nil {
		return append(list, 0)
	}
	for _, m := range l.entering[c] {
		list = append(list, l.maps[m][sl])
	}
	return list
}

// dropped reports whether a map drops the route from sw to lid, which must arrive.
func (l *laneLayout) dropped(t *topo.Tables, from topo.NodeID, lid int) bool {
	for _, wanted := range l.wanted {
		sl, in := l.lanes.SL(from, l.goals[lid].last, wanted), topo.NoPort
		for sw := from; sw != l.goals[lid].last; sw = l.far[in] {
			out := l.channel(sw, t.Row(sw)[lid])
			if in == topo.NoPort && slices.Contains(l.firstLanes(nil, out, sl), mad.ManagementLane) ||
				in != topo.NoPort && l.laneAfter(in, out, sl) == mad.ManagementLane {
				return true
			}
			in = out
		}
	}
	return false
}

// tracer follows all packets to one LID, at switches that may hold either of two entries.
type tracer struct {
	*laneLayout
	// next holds the channels of each switch. The second is NoPort unless it differs.
	next [][2]topo.PortID
	last topo.NodeID
	seen [][3][16]uint16 // by switch, entry and level: a bit for each lane
	// inOrder says that a switch changes only once the rest of its new route is final.
	inOrder bool
	changes []bool // by switch
	visit   func(turn)
	drops   bool
}

func (l *laneLayout) newTracer(visit func(turn)) *tracer {
	return &tracer{laneLayout: l, next: make([][2]topo.PortID, l.Switches), seen: make([][3][16]uint16, l.Switches), changes: make([]bool, l.Switches), visit: visit}
}

// load reads a LID's entries, and reports whether its routes differ from those
// of the LID before.
func (t *tracer) load(lid int, final, other *topo.Tables) (differs bool) {
	last := t.goals[lid].last
	for sw := range topo.NodeID(t.Switches) {
		entry, second := final.Row(sw)[lid], other.Row(sw)[lid]
		next := [2]topo.PortID{t.channel(sw, entry), topo.NoPort}
		if t.changes[sw] = second != entry; t.changes[sw] {
			next[1] = t.channel(sw, second)
		}
		// Packets still go to a LID that has lost its owner, on the level that they had.
		if last == topo.NoNode && next[0] == topo.NoPort && entry != topo.NoRoute {
			last = sw
		}
		differs, t.next[sw] = differs || next != t.next[sw], next
	}
	differs, t.last = differs || last != t.last, last
	return differs
}

func (t *tracer) trace() {
	clear(t.seen)
	var buffer [16]uint8
	for sw, next := range t.next {
		for which, c := range next {
			if c == topo.NoPort {
				continue
			}
			for _, wanted := range t.wanted {
				sl := t.lanes.SL(t.last, topo.NodeID(sw), wanted)
				for _, lane := range t.firstLanes(buffer[:0], c, sl) {
					t.follow(topo.NodeID(sw), which, lane, sl)
				}
			}
		}
	}
}

// settled, for the first entry of a switch, says that only first entries follow.
const settled = 2

func (t *tracer) follow(sw topo.NodeID, which int, lane, sl uint8) {
	if t.inOrder && which == 0 && t.changes[sw] {
		which = settled
	}
	seen := &t.seen[sw][which][sl]
	if t.drops = t.drops || lane == mad.ManagementLane; lane == mad.ManagementLane || *seen>>lane&1 != 0 {
		return
	}
	*seen |= 1 << lane
	in := t.next[sw][which%settled]
	for i, out := range t.next[t.far[in]] {
		if out != topo.NoPort && (which != settled || i == 0) {
			next := t.laneAfter(in, out, sl)
			if next != mad.ManagementLane {
				t.visit(turn{t.id(in, lane), t.id(out, next)})
			}
			t.follow(t.far[in], i+which/settled*settled, next, sl)
		}
	}
}

// traceAll adds to a set the turns of the LIDs that pick accepts, and reports
// whether a map drops any of their packets.
func (l *laneLayout) traceAll(turns turnSet, final, other *topo.Tables, pick func(lid int) bool) bool {
	const batch = 4 * topo.BlockSize
	var drops atomic.Bool
	topo.Parallel((len(l.goals)+batch-1)/batch, func(i int) {
		t := l.newTracer(func(x turn) {
			if word, bit := turns.bit(x); atomic.LoadUint64(word)&bit == 0 {
				atomic.OrUint64(word, bit)
			}
		})
		for lid := i * batch; lid < min((i+1)*batch, len(l.goals)); lid++ {
			if pick(lid) && t.load(lid, final, other) {
				t.trace()
			}
		}
		drops.CompareAndSwap(false, t.drops)
	})
	return drops.Load()
}

// traffic is all the turns of a routing.
type traffic struct {
	*laneLayout
	turns     turnSet
	multicast turnSet // those of the trees
	drops     bool
}

func newTraffic(t *tally, lanes *topo.Lanes, trees []topo.Tree) *traffic {
	all := &traffic{laneLayout: newLaneLayout(t.network, lanes), turns: t.turnSet}
	if lanes != nil {
		all.turns = newTurnSet(t.split(all.count))
		all.drops = all.traceAll(all.turns, t.tables, t.tables, func(int) bool { return true })
	}
	all.multicast = newTurnSet(all.turns.network)
	for _, tree := range trees {
		all.floodTree(tree, all.multicast.add)
	}
	all.turns = all.turns.with(all.multicast)
	return all
}

// loop returns the ports of a credit loop, if there is one, and their lanes.
func (t *traffic) loop() (ports []topo.PortID, lanes []uint8) {
	for _, id := range t.turns.loop() {
		if ports = append(ports, id/topo.PortID(t.count)); t.lanes != nil {
			lanes = append(lanes, uint8(int(id)%t.count))
		}
	}
	return ports, lanes
}
