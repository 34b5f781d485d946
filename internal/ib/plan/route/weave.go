package route

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// weaving is a way to route in lanes.
type weaving struct {
	orders []order
	// shortest makes a pair that no lane allows take a shortest route all the same.
	shortest bool
	// firstFit prefers the lowest lane to the lightest route, which makes all
	// routes in a torus break ties between the two ways round alike.
	firstFit bool
	// plain sends each route to the first neighbour that is near enough, whatever
	// the load, so that the routes take few different turns.
	plain bool
	// caution is the price of a route that few lanes allow, and so few others can join.
	caution float64
}

// weaver grows the routes to all switches at once, nearest pairs first. Each pair
// takes the two routes, there and back, that are cheapest among those that one
// lane allows. A pair that finds none waits for longer ones.
type weaver struct {
	*routing // with a LID for each switch
	weaving
	levels    *topo.Lanes
	steps     []step   // by target and source
	turnLanes []uint16 // by turn, as in a turnTable: the lanes that allow it
	turnStart []int
}

// step is the start of a route.
type step struct {
	out   channel
	hops  uint8
	bends uint8  // turns against the first order
	lanes uint16 // that allow the whole route
}

// offers holds the cheapest route that each of some lanes allows.
type offers struct {
	lanes uint16
	best  [mad.ManagementLane]struct {
		step
		cost float64
	}
}

func (w *weaver) to(target topo.NodeID) []step { return w.steps[int(target)*w.Switches:][:w.Switches] }

// weave fills a routing that has a LID for each switch, and adds the lane of each
// pair to its level. The pairs that found no lane are left in the first, and the
// loads are only estimates. It fails if a route would have more than 255 hops.
func (r *routing) weave(way weaving, levels *topo.Lanes) bool {
	turns := newTurnTable(r.graph)
	w := &weaver{routing: r, weaving: way, levels: levels, turnStart: turns.start, turnLanes: make([]uint16, len(turns.weight))}
	turns.each(func(x turn, _ *float32) {
		for lane, o := range way.orders {
			if o.allows(x.in, x.out) {
				w.turnLanes[w.turnStart[x.in]+int(x.out)] |= 1 << lane
			}
		}
	})
	w.steps = slices.Repeat([]step{{out: hole}}, r.Switches*r.Switches)
	for sw := range topo.NodeID(r.Switches) {
		w.to(sw)[sw] = step{out: arrived}
		r.tables.Edit(sw)[sw] = 0
	}
	var waiting []pair
	due, rng, regardless := r.pairsByDistance(), rand.New(rand.NewPCG(0, 0)), way.shortest
	for hops := 1; hops < len(due) || len(waiting) > 0; hops++ {
		if hops > math.MaxUint8 {
			return false
		}
		if hops < len(due) {
			waiting, due[hops] = append(waiting, due[hops]...), nil
		}
		if !way.firstFit {
			shuffle(rng, waiting)
		}
		before := len(waiting)
		waiting = slices.DeleteFunc(waiting, func(p pair) bool { return !way.plain && w.join(p, hops, false) || regardless && w.join(p, hops, true) })
		regardless = regardless || hops >= len(due) && len(waiting) == before
	}
	return true
}

func (g *graph) pairsByDistance() (pairs [][]pair) {
	for a := range topo.NodeID(g.Switches) {
		for b, hops := range g.distances(a)[:a] {
			if hops > 0 {
				pairs = append(pairs, make([][]pair, max(int(hops)+1-len(pairs), 0))...)
				pairs[hops] = append(pairs[hops], pair{a, topo.NodeID(b)})
			}
		}
	}
	return pairs
}

// join routes a pair with at most so many hops, if a lane allows that or need not.
func (w *weaver) join(p pair, hops int, regardless bool) bool {
	var there, back offers
	if w.collect(&there, p, hops, math.MaxUint16, regardless); there.lanes == 0 {
		return false
	}
	if w.collect(&back, pair{p.b, p.a}, hops, there.lanes, regardless); back.lanes == 0 {
		return false
	}
	lane := bits.TrailingZeros16(back.lanes)
	for left := back.lanes; left != 0 && !w.firstFit; left &= left - 1 {
		if i := bits.TrailingZeros16(left); there.best[i].cost+back.best[i].cost < there.best[lane].cost+back.best[lane].cost {
			lane = i
		}
	}
	w.take(p, there.best[lane].step, lane)
	w.take(pair{p.b, p.a}, back.best[lane].step, lane)
	return true
}

// collect looks for routes from p.a to p.b, in the lanes that are wanted.
func (w *weaver) collect(found *offers, p pair, hops int, wanted uint16, regardless bool) {
	steps := w.to(p.b)
	for _, l := range w.links[p.a] {
		next := steps[l.far]
		if next.out == hole || int(next.hops) >= hops || w.plain && found.lanes != 0 && l.far != w.far[found.best[0].out] {
			continue
		}
		s := step{l.out, next.hops + 1, next.bends, 1<<len(w.orders) - 1}
		if next.out != arrived {
			allowed := w.turnLanes[w.turnStart[l.out]+int(next.out)]
			s.lanes, s.bends = next.lanes&allowed, s.bends+uint8(^allowed&1)
		}
		useful, cost := s.lanes&wanted, 0.0
		if useful == 0 && !regardless {
			continue
		}
		for c, left := l.out, w.horizon(); c != arrived && left > 0; c, left = steps[w.far[c]].out, left-1 {
			load := float64(float64(w.load[c]+1) * float64(w.slowness[c]))
			cost += float64(load * load)
		}
		if cost *= 1 + w.caution/float64(bits.OnesCount16(s.lanes)+1); regardless {
			useful, cost = 1, math.Ldexp(cost, 3*int(s.hops)+6*int(s.bends)) // which are harder to stack
		}
		for left := useful; left != 0; left &= left - 1 {
			if best := &found.best[bits.TrailingZeros16(left)]; found.lanes&left&-left == 0 || cost < best.cost {
				best.step, best.cost = s, cost
			}
		}
		found.lanes |= useful
	}
}

func (w *weaver) take(p pair, s step, lane int) {
	steps, traffic := w.to(p.b), w.hosts[p.a]*int64(w.dests[p.b].weight)
	steps[p.a] = s
	w.tables.Edit(p.a)[p.b] = uint8(s.out - w.port0[p.a])
	w.levels.Row(p.a)[p.b] += uint8(lane)
	for c, left := s.out, w.horizon(); c != arrived && left > 0; c, left = steps[w.far[c]].out, left-1 {
		w.load[c] += traffic
	}
}

// horizon returns how many hops of a route count. In a torus the only choice is
// between parallel links.
func (w *weaver) horizon() int {
	if w.firstFit {
		return 1
	}
	return 8
}
