package route

import (
	"math/rand/v2"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// refused, as the weight of a turn, says that it would close a cycle in a lane.
const refused = -1

// maxStackSteps limits the search for cycles, in all lanes, to about a second.
const maxStackSteps = 1 << 29

// stack is an order for each lane, and a lane for each pair of switches. All
// routes from either switch to the LIDs of the other obey that lane's order: a
// connection sends both ways on one service level. Multicast takes the first lane.
type stack struct {
	orders []order
	levels *topo.Lanes // the lane of a pair is its level less the base
	tree   topo.Tree
}

func (s *stack) orderOf(a, b topo.NodeID) *order { return &s.orders[s.levels.Row(a)[b]-s.levels.Base] }

type pair struct{ a, b topo.NodeID }

// stacker puts the pairs of a finished routing into lanes.
type stacker struct {
	*routing
	stack
	lanes  []*bridger // the turns that each lane's pairs take
	most   int
	lidsAt [][]int // by switch
	bundle []turn
	added  []*float32
	steps  int
}

// restack returns a stack of at most so many lanes for the routes, or nil. Pairs
// stay in the lanes that they have in prior where they can.
func (r *routing) restack(prior stack, most int, seeds [][]channel) *stack {
	s := &stacker{routing: r, stack: prior, most: most, lidsAt: r.lidsBySwitch()}
	s.orders = slices.Clone(s.orders)
	misfits := s.settleFitting()
	var o order
	var forced bool
	if s.tree, o, forced = plant(r.graph, s.orders[0], seeds, func() *turnTable { return s.lanes[0].turnTable }); forced {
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
	misfits = slices.DeleteFunc(misfits, func(p pair) bool { return len(prior.orders) > 1 && s.admit(s.laneOf(p), s.turnsOf(p)) })
	for _, p := range misfits {
		if !s.place(p) {
			return nil
		}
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

// place puts a pair into the first lane that takes it, or into a new one.
func (s *stacker) place(p pair) bool {
	turns := s.turnsOf(p)
	for i := range s.most {
		if i == len(s.lanes) {
			s.lanes = append(s.lanes, newBridger(newTurnTable(s.graph), s.orders[0]))
		}
		if s.admit(s.lanes[i], turns) {
			s.levels.Row(p.a)[p.b], s.levels.Row(p.b)[p.a] = s.levels.Base+uint8(i), s.levels.Base+uint8(i)
			return true
		}
	}
	return false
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
		lane.steps = 0
		fits := lane.allows(x.in, x.out) || s.steps < maxStackSteps && lane.tryAdmit(x)
		if s.steps += lane.steps; !fits {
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
