package route

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// detourSlack is how many hops a route may go out of its way to fit a lane.
const detourSlack = 4

// followLanes is repair for routes in several lanes. New hosts are never a reason
// to route afresh, since that would change the levels of live connections.
func (j *job) followLanes(last *state) *state {
	g, most := haunted(j.graph, last.graph), j.laneBudget(last.engine)
	p := newRepairer(last, g)
	if most < len(last.orders) || p.recabled(g) || !p.relayer(g) {
		return nil
	}
	p.carryOver(p.withdraw(g), g)
	unknown := p.result.outage.update(p)
	p.restore(order{})
	p.forgetUnowned()
	st := &stack{levels: last.lanes.For(g.Fabric)}
	for lane, o := range last.orders {
		if o = p.carriedOrder(o, g); len(p.gained) > 0 {
			o = p.placeGained(o, lane)
		}
		st.orders = append(st.orders, o)
	}
	mended := p.mend(st)
	if seeds := p.seeds(); len(p.lost)+len(p.gained) == 0 { // then all routes are old, or copies of old ones
		st.tree, _, _ = plant(g, st.orders[0], seeds, nil)
	} else if st = p.restack(*st, stacking{most, detourSlack, true, seeds}); st == nil {
		j.warn("the repaired routes need more than %d lanes, so the fabric is routed on one, where every service level is safe", most)
		s := onOneLane(j.graph, recognise(j.graph))
		s.offered = most
		return j.finish(s, last.engine)
	}
	p.stack = st
	p.easeAll(mended)
	if p.result.outage.record(p); len(unknown) > 0 {
		p.gather = 0
		p.easeAll(slices.Repeat([][]topo.NodeID{g.switchesWhere(func(topo.NodeID) bool { return true })}, len(g.dests)))
		p.gather = gathering
	}
	p.result.routing = p.routing
	return j.stacked(new(p.result), st)
}

// keepsLane reports whether a route from sw by channel c obeys the order of its lane.
func (r *router) keepsLane(sw topo.NodeID, c channel) bool {
	o := r.stack.orderOf(r.dest.last, sw)
	for out := r.next(r.far[c]); out != arrived; c, out = out, r.next(r.far[out]) {
		if !o.allows(c, out) {
			return false
		}
	}
	return true
}

// mend fills the holes, with routes that keep their lanes where such are found,
// and returns them by LID, or nil. A new LID follows another of its switch.
func (r *router) mend(st *stack) [][]topo.NodeID {
	r.stack, r.bend = st, detourSlack*(r.hop+1)
	r.setFull(max(r.leastBusiest(), min(r.busiest(), 3*r.typical())))
	holes, found := r.findHoles(), false
	routed := make([][]int, r.Switches)
	for _, fresh := range []bool{false, true} {
		for _, lid := range r.ownedLIDs() {
			d := r.dests[lid]
			if (r.tables.Row(d.last)[lid] == topo.NoRoute) != fresh {
				continue
			}
			if guides := routed[d.last]; holes[lid] != nil {
				if r.open(lid); fresh && guides != nil {
					r.imitate(guides[lid%len(guides)])
				} else {
					r.grow(holes[lid])
				}
				r.save()
				found = true
			}
			routed[d.last] = append(routed[d.last], lid)
		}
	}
	if !found {
		return nil
	}
	return holes
}

// imitate gives the open LID, which has no routes, those of another at its switch.
func (r *router) imitate(guide int) {
	for sw := range topo.NodeID(r.Switches) {
		r.set(sw, r.channelAt(sw, r.tables.Row(sw)[guide]))
	}
	r.set(r.dest.last, arrived)
	r.pushAll(1)
}

// easeAll eases some switches for each LID.
func (r *router) easeAll(switches [][]topo.NodeID) {
	senders := r.senders()
	for lid, list := range switches {
		if list == nil || r.dests[lid].weight == 0 {
			continue
		}
		r.open(lid)
		r.measure(senders)
		for _, sw := range list {
			r.ease(sw)
		}
		r.save()
	}
}

// ease is spread for lanes: it moves the traffic that leaves sw to a cheaper
// route that is no longer, if all of it keeps its lanes there.
func (r *router) ease(sw topo.NodeID) {
	current, traffic := r.next(sw), r.flow[sw]
	if current < 0 || traffic == 0 {
		return
	}
	r.push(sw, -traffic)
	best, lowest, hops := current, r.quote(sw, current, traffic, math.Inf(1))-attractGain, r.hops(current)
	for _, l := range r.links[sw] {
		if l.out == current || r.hops(l.out) > hops {
			continue
		}
		if cost := r.quote(sw, l.out, traffic, lowest); cost < lowest {
			r.out[sw] = l.out
			r.list = r.upstream(r.list[:0], sw)
			if !slices.ContainsFunc(r.list, func(from topo.NodeID) bool { return !r.keepsLane(from, r.out[from]) }) {
				best, lowest = l.out, cost
			}
			r.out[sw] = current
		}
	}
	if best != current {
		r.set(sw, best)
	}
	r.push(sw, traffic)
}
