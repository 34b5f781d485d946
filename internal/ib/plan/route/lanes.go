package route

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

func (j *job) firstLane(engine string) int {
	if engine == "lash" {
		return min(max(j.Options.FirstLane, 0), mad.ManagementLane)
	}
	return 0
}

// laneBudget returns how many lanes an engine may use.
func (j *job) laneBudget(engine string) int {
	count := min(j.Lanes, mad.ManagementLane) - j.firstLane(engine)
	if engine == "nue" && j.Options.NueLanes > 0 {
		count = min(count, j.Options.NueLanes)
	}
	return max(count, 1)
}

// inLanes runs dfsssp, lash or nue. A tree needs no lanes for its shortest routes.
// Where the lanes do not suffice, the routes keep to one.
func (j *job) inLanes(engine string) *state {
	g, most := j.graph, j.laneBudget(engine)
	shape := recognise(g)
	if shape.tree {
		return j.layered(treeLevels)
	}
	var s *state
	shortest := false
	for _, way := range weavings(g, shape, most, engine != "nue") {
		if s = j.weaveLanes(engine, way, most); s != nil {
			s.shape, shortest = shape.name, way.shortest
			s = j.adoptInLanes(engine, s, most)
			break
		}
	}
	if s == nil {
		s = j.adoptFound(shape)
	}
	if s == nil {
		s = onOneLane(g, withoutNegotiation(g, shape))
	}
	if s.offered = most; engine != "nue" && !shortest && !newRouter(s.routing).hostsTakeShortestRoutes() {
		advice := ""
		if j.Lanes < 2 {
			advice = "; more lanes need -Q, and links that have them"
		}
		j.warn("%s takes some detours, as its shortest routes need more lanes than %d%s", engine, most, advice)
	}
	return s
}

// maxNegotiatedGrid is the most switches of a torus for which negotiation, whose
// cost grows with the length of routes, takes only a few seconds.
const maxNegotiatedGrid = 1000

// withoutNegotiation gives a large torus with faults its dimension order, with the gaps bridged.
func withoutNegotiation(g *graph, s shape) shape {
	if !s.grid || s.layers == nil || g.Switches <= maxNegotiatedGrid {
		return s
	}
	o, turns := cutOrders(g, 1)[0], newTurnTable(g)
	turns.each(func(x turn, weight *float32) {
		if g.near(x.in) != g.far[x.out] {
			*weight = 1
		}
	})
	if o, ok := turns.bridged(o); ok {
		s.order, s.layers = o, nil
	}
	return s
}

// weaveWork limits the attempts to weave, in attempts times switches squared.
const weaveWork = 8_000_000

// weavings lists the ways to route in lanes, best first. Lanes without an order
// take the pairs that fit no other, now and after a fault.
func weavings(g *graph, shape shape, lanes int, tryShortest bool) (ways []weaving) {
	attempts := max(weaveWork/(g.Switches*g.Switches), 1)
	// A large torus with faults fits no lanes, and finding that out takes long.
	if lanes < 2 || shape.grid && shape.layers != nil && attempts < 16 {
		return nil
	}
	if shape.grid {
		all := cutOrders(g, lanes)
		ways = []weaving{
			{orders: all, firstFit: true, shortest: true},
			{orders: all[:1], firstFit: true, shortest: true, plain: true},
			{orders: all, firstFit: true},
		}
		if 2*len(all) > lanes {
			ways = append(ways, weaving{orders: cutOrders(g, lanes/2), firstFit: true})
		}
	}
	orders := rootedOrders(g, lanes-1)
	if tryShortest && attempts > 1 || lanes < 4 {
		ways = append(ways, weaving{orders: orders[:lanes/2], shortest: true})
	}
	// With fewer orders, detours crowd their roots more than those of auto do.
	if lanes >= 4 {
		ways = append(ways, weaving{orders: orders}, weaving{orders: orders, caution: 20})
	}
	return ways[:min(len(ways), attempts)]
}

// weaveLanes returns nil if the routes need too many lanes. All LIDs of a switch
// start with the same routes, and with lash they keep them.
func (j *job) weaveLanes(engine string, way weaving, most int) *state {
	g, levels := j.graph, j.firstLevels(engine)
	small := bySwitch(g)
	draft := emptyRouter(expectant(small), way.orders[0], shortestHop)
	if !draft.weave(way, levels) {
		return nil
	}
	how := stacking{most: most}
	if !way.shortest {
		how.slack = detourSlack
	}
	st := draft.restack(stack{way.orders, levels, nil}, how)
	if st == nil {
		return nil
	}
	draft.graph = small
	draft.recount()
	r := emptyRouter(g, st.orders[0], shortestHop)
	r.load, r.stack = draft.load, st
	r.fillRows(func(sw topo.NodeID, lid int) uint8 { return draft.tables.Row(sw)[g.dests[lid].last] })
	// A large fabric has enough pairs to be level already.
	if lids := g.ownedLIDs(); engine != "lash" && len(lids)*g.channels <= balanceWork {
		r.level(lids)
	}
	return j.stacked(&state{routing: r.routing}, st)
}

// firstLevels puts every pair in the first lane.
func (j *job) firstLevels(engine string) *topo.Lanes {
	levels := topo.NewLanes(j.Fabric)
	levels.Base = uint8(j.firstLane(engine))
	fill(levels.Levels, levels.Base)
	return levels
}

// bySwitch returns a graph with one LID for each switch, which stands for all on it.
func bySwitch(g *graph) *graph {
	small := *g
	small.dests = make([]dest, g.Switches)
	for sw, lids := range g.lidsBySwitch() {
		small.dests[sw].last = topo.NodeID(sw)
		for _, lid := range lids {
			small.dests[sw].weight += g.dests[lid].weight
		}
	}
	return &small
}

// expectant adds a host to every switch of such a graph while most have none,
// since hosts that boot later will not move the routes.
func expectant(small *graph) *graph {
	if 2*len(small.senders()) >= small.Switches {
		return small
	}
	more := *small
	more.dests, more.hosts = slices.Clone(small.dests), slices.Clone(small.hosts)
	for sw := range more.hosts {
		more.hosts[sw]++
		more.dests[sw].weight++
	}
	return &more
}

// recount works the loads out from the routes, from the leaves of each LID's tree inwards.
func (r *router) recount() {
	clear(r.load)
	feeders := make([]int32, r.Switches)
	for _, lid := range r.ownedLIDs() {
		r.open(lid)
		for sw := range topo.NodeID(r.Switches) {
			if c := r.next(sw); c >= 0 {
				feeders[r.far[c]]++
			}
		}
		for leaf := range topo.NodeID(r.Switches) {
			for sw := leaf; feeders[sw] == 0 && r.out[sw] >= 0; sw = r.far[r.out[sw]] {
				c, traffic := r.out[sw], r.flow[sw]+r.sent(sw)
				r.load[c] += traffic
				r.flow[r.far[c]] += traffic
				feeders[sw] = -1
				feeders[r.far[c]]--
			}
		}
		clear(feeders)
	}
}

// fillRows sets the entries of all owned LIDs. It asks for all but the last of a route.
func (r *routing) fillRows(entry func(sw topo.NodeID, lid int) uint8) {
	lids := r.ownedLIDs()
	topo.Parallel(r.Switches, func(i int) {
		sw := topo.NodeID(i)
		row := r.tables.Edit(sw)
		for _, lid := range lids {
			if row[lid] = r.dests[lid].exit; r.dests[lid].last != sw {
				row[lid] = entry(sw, lid)
			}
		}
	})
}

// stacked puts a stack into s, or returns nil if there is none.
func (j *job) stacked(s *state, st *stack) *state {
	if st == nil {
		return nil
	}
	s.order, s.trees = st.orders[0], []topo.Tree{st.tree}
	if len(st.orders) > 1 {
		var straight topo.LaneMap
		for level := range straight {
			straight[level] = uint8(level % min(j.Lanes, mad.ManagementLane))
		}
		s.orders, s.lanes = st.orders, st.levels.Through(func(topo.NodeID, uint8, uint8) topo.LaneMap { return straight })
	}
	return s
}

// adoptInLanes keeps the routes of a running fabric in place of fresh ones, if
// they are nearly as well balanced and fit the lanes.
func (j *job) adoptInLanes(engine string, fresh *state, most int) *state {
	r := j.readFound()
	if r == nil || r.busiest() > 1.25*fresh.busiest() {
		return fresh
	}
	prior := stack{fresh.ordered().orders, cmp.Or(fresh.lanes, j.firstLevels(engine)), nil}
	r.order, r.pricing = fresh.order, fresh.pricing
	r.forgetUnowned()
	r.mend(&prior)
	return cmp.Or(j.stacked(&state{routing: r.routing, shape: fresh.shape}, r.restack(prior, stacking{most, 0, true, [][]channel{fresh.trees[0]}})), fresh)
}

func (r *routing) forgetUnowned() {
	var unowned []topo.LID
	for lid, d := range r.dests {
		if d == nowhere {
			unowned = append(unowned, topo.LID(lid))
		}
	}
	for sw := range topo.NodeID(r.Switches) {
		for _, lid := range unowned {
			r.tables.Set(sw, lid, topo.NoRoute)
		}
	}
}

// reportLevels warns if connections may now use a level on which they are not safe.
func (j *job) reportLevels(last, next *state) {
	if next.lanes == nil {
		return
	}
	before, m, changed := last.lanes.For(next.Fabric), match(last.graph, next.graph), 0
	var senders []topo.NodeID
	for old, sw := range m.switches {
		if sw != topo.NoNode && last.hosts[old] > 0 && next.hosts[sw] > 0 {
			senders = append(senders, sw)
		}
	}
	for i, a := range senders {
		for _, b := range senders[:i] {
			if before.SL(a, b, 0) != next.lanes.SL(a, b, 0) {
				changed++
			}
		}
	}
	if changed > 0 {
		j.warn("the paths between %d pairs of switches have a new service level; connections that keep their old one can deadlock", changed)
	}
}

// haunted returns g with the LIDs that have lost their owner since last, at no
// weight. Packets may still go to them, and their hosts are likely to come back.
func haunted(g, last *graph) *graph {
	m, with := match(last, g), *g
	with.dests = slices.Clone(g.dests)
	for lid, d := range last.dests {
		if d == nowhere || g.dests[lid] != nowhere || m.switches[d.last] == topo.NoNode {
			continue
		}
		d.last, d.weight = m.switches[d.last], 0
		if exit := g.Port(d.last, d.exit); exit != topo.NoPort && !g.IsSwitch(g.PeerNode(exit)) {
			with.dests[lid] = d
		}
	}
	return &with
}
