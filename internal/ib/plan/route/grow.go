package route

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// search is a router's scratch space, by switch unless it says otherwise.
type search struct {
	cost   []float64 // of its route, or of its best offer while it is a hole
	costed []int     // the round for which cost holds
	round  int
	offer  []channel
	latest []int32 // the rank of the last channel by which it can still arrive
	front  frontier
	list   []topo.NodeID // for any one step
	holes  []topo.NodeID

	attached []topo.NodeID // by the current search, in order
	waiting  []int64       // the traffic that it has yet to put on a route, or settled
	picked   [256]uint8    // some links of one switch

	// bend is the price of a turn against the order, which only drafts may take.
	bend float64
	// stack, if set, holds each route to the order of its lane in place of the router's.
	stack *stack
	// former tables, if any, win where routes are about equally good.
	former *topo.Tables
	// whole tables, if any, have no holes, and so neither has a row that is shared with them.
	whole *topo.Tables
}

func newSearch(switches int) search {
	return search{
		cost: make([]float64, switches), costed: make([]int, switches),
		offer: make([]channel, switches), latest: make([]int32, switches), bend: math.Inf(1),
		waiting: slices.Repeat([]int64{settled}, switches),
	}
}

// settled stands for the waiting traffic of a switch whose route is older than the search.
const settled = -1

// loyalty is the discount for leaving an entry as it was, which saves a write.
const loyalty = 0.05

// grow fills the holes in the open LID's routes, which must all be listed, with
// the cheapest routes that join the others. The order must be complete.
func (r *router) grow(holes []topo.NodeID) {
	if last := r.dest.last; r.next(last) == hole {
		r.set(last, arrived)
	}
	r.holes = append(r.holes[:0], holes...)
	r.offerToHoles()
	r.attachCheapest()
	r.unstickAll()
}

func (r *router) offerToHoles() {
	r.round++
	for _, sw := range r.holes {
		if r.next(sw) != hole {
			continue
		}
		r.cost[sw] = math.Inf(1)
		for _, l := range r.links[sw] {
			if r.next(l.far) != hole {
				r.makeOffer(sw, l.out, r.routeCost(l.far))
			}
		}
	}
}

// attachCheapest is Dijkstra's search, from the routes that exist into the holes.
func (r *router) attachCheapest() {
	isFilled := func(sw topo.NodeID) bool { return r.out[sw] != hole }
	r.holes, r.attached = slices.DeleteFunc(r.holes, isFilled), r.attached[:0]
	for len(r.attached) < len(r.holes) {
		sw := r.front.pop()
		if sw == topo.NoNode {
			break
		}
		if r.out[sw] == hole {
			r.set(sw, r.offer[sw])
			r.costed[sw] = r.round
			r.attached, r.waiting[sw] = append(r.attached, sw), r.sent(sw)
			r.offerAround(sw)
		}
	}
	r.front.reset(0) // of offers that were bettered
	// No offer to a hole depends on this traffic, so it goes on last, in one step for each switch.
	for _, sw := range slices.Backward(r.attached) {
		c, traffic := r.out[sw], r.waiting[sw]
		r.load[c] += traffic
		r.flow[sw] += traffic
		r.waiting[sw] = settled
		if next := r.far[c]; r.waiting[next] == settled {
			r.push(next, traffic)
		} else {
			r.waiting[next] += traffic
		}
	}
	r.holes = slices.DeleteFunc(r.holes, isFilled)
}

// unstickAll serves the holes that the search could not reach.
func (r *router) unstickAll() {
	if len(r.holes) > 0 {
		r.findLatest()
	}
	for len(r.holes) > 0 {
		r.unstick(r.holes[0])
		r.offerToHoles()
		r.attachCheapest()
	}
}

func (r *router) offerAround(sw topo.NodeID) {
	rest := r.routeCost(sw)
	if r.stack != nil || r.former != nil {
		for _, l := range r.links[sw] {
			if r.out[l.far] == hole && rest+r.hop < r.cost[l.far] {
				r.makeOffer(l.far, l.in, rest)
			}
		}
		return
	}
	// Whole fabrics are routed here. Which links are worth a price is too irregular to
	// predict, so they are picked out without a branch.
	onward := int32(math.MaxInt32)
	if c := r.out[sw]; c != arrived {
		onward = r.rank[c]
	}
	links, out, rank, costs := r.links[sw], r.out, r.rank, r.cost
	rests, hop, picked, count := [2]float64{rest, rest + r.bend}, r.hop, &r.picked, uint8(0)
	for i, l := range links {
		picked[count] = uint8(i)
		count += bit(out[l.far] == hole) & bit(rests[bit(rank[l.in] >= onward)&1]+hop < costs[l.far])
	}
	for _, i := range picked[:count] {
		l := links[i]
		if cost := rests[bit(rank[l.in] >= onward)&1] + r.price(l.far, l.in, r.sent(l.far)); cost < costs[l.far] {
			costs[l.far], r.offer[l.far] = cost, l.in
			r.front.push(cost, l.far)
		}
	}
}

func bit(set bool) uint8 {
	if set {
		return 1
	}
	return 0
}

// makeOffer lets the hole sw take channel c, after which the route costs rest.
func (r *router) makeOffer(sw topo.NodeID, c channel, rest float64) {
	if r.stack == nil && !r.allows(c, r.out[r.far[c]]) || r.stack != nil && !r.keepsLane(sw, c) {
		rest += r.bend
	}
	if rest >= r.cost[sw] {
		return
	}
	cost := rest + r.price(sw, c, r.sent(sw))
	if r.former != nil && r.former.Row(sw)[r.lid] != uint8(c-r.port0[sw]) {
		cost += loyalty
	}
	if cost < r.cost[sw] {
		r.cost[sw], r.offer[sw] = cost, c
		r.front.push(cost, sw)
	}
}

// routeCost returns the price of the route from sw, which must exist.
func (r *router) routeCost(sw topo.NodeID) float64 {
	if r.costed[sw] != r.round {
		r.costed[sw], r.cost[sw] = r.round, 0
		if c := r.next(sw); c != arrived {
			r.cost[sw] = r.routeCost(r.far[c]) + r.price(sw, c, 0)
		}
	}
	return r.cost[sw]
}

func (r *router) findLatest() {
	fill(r.latest, -1)
	r.latest[r.dest.last] = math.MaxInt32
	for rank, c := range slices.Backward(r.sequence) {
		if sw := r.near(c); r.latest[sw] < 0 && r.latest[r.far[c]] >= 0 {
			r.latest[sw] = int32(rank)
		}
	}
}

// unstick gives a route to a hole whose neighbours all send by channels that are
// too early for it, by moving some of them to later ones. That never harms the
// routes that pass those neighbours, which came by earlier channels still.
func (r *router) unstick(sw topo.NodeID) {
	var path []channel
	for in := hole; in == hole || !r.joins(in); sw = r.far[in] {
		best, lowest := hole, math.Inf(1)
		for _, l := range r.links[sw] {
			if r.rank[l.out] >= r.latest[l.far] || in != hole && !r.allows(in, l.out) {
				continue
			}
			cost := r.price(sw, l.out, 0)
			if r.next(l.far) != hole {
				cost += r.routeCost(l.far)
			} else {
				cost += 1e4 * shortestHop
			}
			if !r.joins(l.out) {
				cost += 2 * (r.hop + 1)
			}
			if cost < lowest {
				best, lowest = l.out, cost
			}
		}
		if again := slices.IndexFunc(path, func(c channel) bool { return r.near(c) == sw }); again >= 0 {
			path = path[:again]
		}
		in, path = best, append(path, best)
	}
	for _, c := range slices.Backward(path) {
		r.move(r.near(c), c, r.carried(r.near(c)))
	}
}

// joins reports whether channel c leads on to a route that the order lets it take.
func (r *router) joins(c channel) bool {
	out := r.next(r.far[c])
	return out != hole && r.allows(c, out)
}

// reroute gives the open LID the routes that are cheapest now. The order must be
// complete, or the router a draft.
func (r *router) reroute() {
	r.pushAll(-1)
	clear(r.flow)
	r.growAll()
}

// growAll is reroute for a LID whose traffic is off the loads.
func (r *router) growAll() {
	r.holes = r.holes[:0]
	for sw := range topo.NodeID(r.Switches) {
		if r.island[sw] == r.island[r.dest.last] {
			r.out[sw] = hole // not yet a change, as each gets a route
			r.cost[sw], r.holes = math.Inf(1), append(r.holes, sw)
		}
	}
	r.round++
	r.front.reset(r.hop)
	r.set(r.dest.last, arrived)
	r.offerAround(r.dest.last)
	r.attachCheapest()
	r.unstickAll()
}
