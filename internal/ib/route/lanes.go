package route

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// The prices of a turn against the first lane's order: one that only breaks ties,
// and one that leaves few routes for the other lanes.
const lightBend, heavyBend = 0.01, 1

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

// inLanes runs dfsssp, lash or nue. All draft balanced routes, and stack them in
// lanes. Where the lanes do not suffice they draft routes that are easier to
// stack, and in the end those of auto, which need only one.
func (j *job) inLanes(engine string) *state {
	g, most := j.graph, j.laneBudget(engine)
	shape := recognise(g)
	if shape.tree {
		return j.layered(treeLevels)
	}
	var s *state
	if most == 1 {
		if s = j.auto(); engine != "nue" && !newRouter(s.routing).hostsTakeShortestRoutes() {
			j.warn("%s has only one lane, so some routes are longer than they could be; it needs -Q, and links with more lanes", engine)
		}
	} else {
		s = j.climb(engine, shape, most)
	}
	s.offered = most
	return s
}

func (j *job) climb(engine string, shape shape, most int) *state {
	g, hop := j.graph, float64(shortestHop)
	if engine == "nue" {
		hop = freeHop
	}
	attempt := func(r *router) *state {
		levels := topo.NewLanes(g.Fabric)
		levels.Base = uint8(j.firstLane(engine))
		fill(levels.Levels, levels.Base)
		return j.stacked(&state{routing: r.routing, shape: shape.name}, r.restack(stack{[]order{r.order}, levels, nil}, most, nil))
	}
	s := attempt(draftBySwitch(g, shape.order, hop, lightBend))
	if s != nil && engine != "lash" {
		r := emptyRouter(g, shape.order, hop)
		r.bend = lightBend
		r.balance()
		s = cmp.Or(attempt(r), s)
	}
	if s != nil {
		return j.adoptInLanes(s, most)
	}
	j.warn("%d lanes are too few for the routes that %s prefers, so some are longer", most, engine)
	if shape.layers != nil {
		shape.order, shape.layers = negotiate(g, shape.layers), nil
	}
	if s = attempt(draftBySwitch(g, shape.order, freeHop, heavyBend)); s != nil {
		return j.adoptInLanes(s, most)
	}
	return onOneLane(g, shape)
}

// draftBySwitch gives all LIDs of a switch the same routes, which may turn
// against the order at a price. A pair of switches then has only two routes.
func draftBySwitch(g *graph, o order, hop, bend float64) *router {
	small := *g
	small.dests = make([]dest, g.Switches)
	for sw := range small.dests {
		small.dests[sw].last = topo.NodeID(sw)
	}
	for _, lid := range g.ownedLIDs() {
		small.dests[g.dests[lid].last].weight += g.dests[lid].weight
	}
	draft := emptyRouter(&small, o, hop)
	draft.bend = bend
	draft.balance()
	r := emptyRouter(g, o, hop)
	r.load, r.pricing = draft.load, draft.pricing
	r.fillRows(func(sw topo.NodeID, lid int) uint8 { return draft.tables.Row(sw)[g.dests[lid].last] })
	return r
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
func (j *job) adoptInLanes(fresh *state, most int) *state {
	r := j.readFound()
	if r == nil || r.busiest() > 1.25*fresh.busiest() {
		return fresh
	}
	prior := stack{fresh.ordered().orders, fresh.lanes, nil}
	if fresh.lanes == nil {
		prior.levels = topo.NewLanes(r.Fabric)
	}
	r.order, r.pricing = fresh.order, fresh.pricing
	r.forgetUnowned()
	r.mend(&prior)
	return cmp.Or(j.stacked(&state{routing: r.routing, shape: fresh.shape}, r.restack(prior, most, [][]channel{fresh.trees[0]})), fresh)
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
