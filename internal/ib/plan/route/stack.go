package route

import (
	"math/rand/v2"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// refused, as the weight of a turn, says that it would close a cycle in a lane.
const refused = -1

// maxStackSteps limits the search for cycles in one lane to a quarter of a second.
const maxStackSteps = 1 << 25

// stack is an order for each lane, and a lane for each pair of switches. All
// routes from either switch to the LIDs of the other obey that lane's order: a
// connection sends both ways on one service level. Multicast takes the first lane.
type stack struct {
	orders []order
	levels *topo.Lanes // the lane of a pair is its level less the base
	tree   topo.Tree
}

func (s *stack) orderOf(a, b topo.NodeID) *order { return &s.orders[s.levels.Row(a)[b]-s.levels.Base] }

// pair is two switches. Where their order means nothing, a is the higher.
type pair struct{ a, b topo.NodeID }

// stacker puts the pairs of a finished routing into lanes.
type stacker struct {
	*router
	stack
	stacking
	waiting map[pair]bool // the pairs that have no lane yet
	lanes   []*bridger    // the turns that each lane's pairs take
	lidsAt  [][]int       // by switch
	bundle  []turn
	added   []*float32
}

// stacking says how far restack may go.
type stacking struct {
	most  int         // lanes
	slack int         // hops that it may add to a route
	live  bool        // pairs keep their lanes at any cost
	seeds [][]channel // for the tree
}

// restack returns a stack for the routes, or nil. It starts from the orders and
// lanes of prior, and may move a few routes to make them fit.
func (r *routing) restack(prior stack, how stacking) *stack {
	s := &stacker{router: newRouter(*r), stack: prior, stacking: how, lidsAt: r.lidsBySwitch(), waiting: map[pair]bool{}}
	s.orders = slices.Clone(s.orders)
	misfits := s.settleFitting()
	var o order
	var forced bool
	if s.tree, o, forced = plant(r.graph, s.orders[0], how.seeds, func() *turnTable { return s.lanes[0].turnTable }); forced {
		s.orders[0] = o
		misfits = s.settleFitting()
	}
	s.lanes[0] = newBridger(s.lanes[0].turnTable, o)
	for _, x := range treeTurns(r.graph, s.tree) {
		*s.lanes[0].at(x.in, x.out) = pinned
	}
	levels := *s.levels
	levels.Levels, s.levels = slices.Clone(levels.Levels), &levels
	shuffle(rand.New(rand.NewPCG(0, 0)), misfits)
	for _, p := range misfits {
		s.waiting[p] = true
	}
	for _, p := range misfits {
		if how.live && (s.admit(s.laneOf(p), s.turnsOf(p)) || s.divert(p, s.laneOf(p))) {
			delete(s.waiting, p)
		}
	}
	for _, p := range misfits {
		if s.waiting[p] && !s.place(p) {
			return nil
		}
		delete(s.waiting, p)
	}
	s.orders = s.orders[:0]
	for _, lane := range s.lanes {
		s.orders = append(s.orders, lane.order)
	}
	return new(s.stack)
}

func (g *graph) lidsBySwitch() [][]int {
	lids := make([][]int, g.Switches)
	for _, lid := range g.ownedLIDs() {
		lids[g.dests[lid].last] = append(lids[g.dests[lid].last], lid)
	}
	return lids
}

func (s *stacker) laneOf(p pair) *bridger { return s.lanes[s.levels.Row(p.a)[p.b]-s.levels.Base] }

// turnsOf returns the turns of all routes between two switches, until the next call.
func (s *stacker) turnsOf(p pair) []turn {
	turns := s.bundle[:0]
	for _, way := range [2]pair{p, {p.b, p.a}} {
		for _, lid := range s.lidsAt[way.b] {
			for sw, in := way.a, hole; sw != way.b; sw = s.far[in] {
				out := s.port0[sw] + channel(s.tables.Row(sw)[lid])
				if in != hole {
					turns = append(turns, turn{in, out})
				}
				in = out
			}
		}
	}
	s.bundle = turns
	return turns
}

// settleFitting starts the lanes with the pairs that obey their orders as they
// are, and returns the others.
func (s *stacker) settleFitting() (misfits []pair) {
	s.lanes = s.lanes[:0]
	for _, o := range s.orders {
		s.lanes = append(s.lanes, newBridger(newTurnTable(s.graph), o))
	}
	for a := range topo.NodeID(s.Switches) {
		for b := range a {
			if s.island[a] != s.island[b] {
				continue
			}
			lane, turns := s.laneOf(pair{a, b}), s.turnsOf(pair{a, b})
			if slices.ContainsFunc(turns, func(x turn) bool { return !lane.allows(x.in, x.out) }) {
				misfits = append(misfits, pair{a, b})
				continue
			}
			for _, x := range turns {
				*lane.at(x.in, x.out)++
			}
		}
	}
	return misfits
}

// place puts a pair into the first lane that takes it, or into a new one, or else
// into the first that takes it on other routes.
func (s *stacker) place(p pair) bool {
	turns := s.turnsOf(p)
	lane := slices.IndexFunc(s.lanes, func(lane *bridger) bool { return s.admit(lane, turns) })
	if lane < 0 && len(s.lanes) < s.most {
		s.lanes = append(s.lanes, newBridger(newTurnTable(s.graph), s.orders[0]))
		return s.place(p)
	}
	if lane < 0 {
		lane = slices.IndexFunc(s.lanes, func(lane *bridger) bool { return s.divert(p, lane) })
	}
	s.levels.Row(p.a)[p.b], s.levels.Row(p.b)[p.a] = s.levels.Base+uint8(lane), s.levels.Base+uint8(lane)
	return lane >= 0
}

// divert fits a pair into a lane by changing the first steps of its routes. The
// pairs that have lanes still fit them afterwards, also if it fails.
func (s *stacker) divert(p pair, lane *bridger) bool {
	for _, way := range [2]pair{p, {p.b, p.a}} {
		for _, lid := range s.lidsAt[way.b] {
			if s.open(lid); !s.admit(lane, s.routeTurns(way.a)) && !s.divertOpen(way.a, lane) {
				return false
			}
		}
	}
	return true
}

func (s *stacker) divertOpen(sw topo.NodeID, lane *bridger) bool {
	current, passing := s.next(sw), s.upstream(nil, sw)
	fits := func(from topo.NodeID) bool {
		p := pair{max(from, s.dest.last), min(from, s.dest.last)}
		if from == sw {
			return s.admit(lane, s.routeTurns(from))
		}
		return s.waiting[p] || s.admit(s.laneOf(p), s.routeTurns(from))
	}
	links := slices.DeleteFunc(slices.Clone(s.links[sw]), func(l link) bool {
		return l.out == current || slices.Contains(passing, l.far) || s.hops(l.out) > s.hops(current)+s.slack
	})
	slices.SortStableFunc(links, func(a, b link) int { return s.hops(a.out) - s.hops(b.out) })
	for _, l := range links {
		s.out[sw] = l.out
		found := !slices.ContainsFunc(passing, func(from topo.NodeID) bool { return !fits(from) })
		if s.out[sw] = current; found {
			s.move(sw, l.out, s.carried(sw))
			s.save()
			return true
		}
	}
	return false
}

// routeTurns returns the turns of the open LID's route from sw, until the next call.
func (s *stacker) routeTurns(sw topo.NodeID) []turn {
	s.bundle = s.bundle[:0]
	for in := s.next(sw); s.next(s.far[in]) >= 0; in = s.next(s.far[in]) {
		s.bundle = append(s.bundle, turn{in, s.next(s.far[in])})
	}
	return s.bundle
}

// admit adds all the turns to a lane, or none.
func (s *stacker) admit(lane *bridger, turns []turn) bool {
	if slices.ContainsFunc(turns, func(x turn) bool { return *lane.at(x.in, x.out) == refused }) {
		return false
	}
	s.added = s.added[:0]
	for _, x := range turns {
		weight := lane.at(x.in, x.out)
		if *weight > 0 {
			continue
		}
		if !lane.allows(x.in, x.out) && (lane.steps > maxStackSteps || !lane.tryAdmit(x)) {
			for _, taken := range s.added {
				*taken = 0
			}
			*weight = refused
			return false
		}
		*weight, s.added = 1, append(s.added, weight)
	}
	return true
}
