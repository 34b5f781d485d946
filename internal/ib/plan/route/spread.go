package route

import (
	"math"

	"github.com/weft/weft/internal/ib/topo"
)

// spread moves the traffic that leaves sw to its cheapest channel, at the loads
// of this moment. flow[sw] must be all of that traffic.
func (r *router) spread(sw topo.NodeID) {
	if r.stack != nil {
		r.ease(sw)
	} else if r.flow[sw] > 0 {
		r.choose(sw, r.flow[sw], leastGain, nil)
	}
}

// choose moves the traffic that leaves sw to the cheapest channel that accept,
// if given, lets it take. It reports whether one saved at least margin.
func (r *router) choose(sw topo.NodeID, traffic int64, margin float64, accept func(channel) bool) bool {
	current := r.next(sw)
	if current < 0 {
		return false
	}
	floor := r.floor(sw)
	r.push(sw, -traffic)
	best, lowest := current, r.quote(sw, current, traffic, math.Inf(1))-margin
	for _, l := range r.links[sw] {
		if l.out != current && r.rank[l.out] > floor && r.joins(l.out) && (accept == nil || accept(l.out)) {
			if cost := r.quote(sw, l.out, traffic, lowest); cost < lowest {
				best, lowest = l.out, cost
			}
		}
	}
	if best != current {
		r.set(sw, best)
	}
	r.push(sw, traffic)
	return best != current
}

// leastGain keeps rounding errors from moving routes.
const leastGain = 1e-4

// floor returns the rank of the latest channel by which the LID enters sw. Any
// later channel is a legal way out, and cannot lead back to sw.
func (r *router) floor(sw topo.NodeID) int32 {
	floor := int32(-1)
	for _, l := range r.links[sw] {
		if r.rank[l.in] > floor && r.next(l.far) == l.in {
			floor = r.rank[l.in]
		}
	}
	return floor
}

// quote prices more traffic from sw by channel c, but gives up past limit.
func (r *router) quote(sw topo.NodeID, c channel, traffic int64, limit float64) (cost float64) {
	for c >= 0 && cost < limit {
		cost += r.price(sw, c, traffic)
		sw = r.far[c]
		c = r.next(sw)
	}
	return cost
}

// passes reports whether the route from sw takes a channel loaded above limit.
func (r *router) passes(sw topo.NodeID, limit float64) bool {
	for c := r.next(sw); c >= 0; c = r.next(r.far[c]) {
		if float64(r.load[c])*float64(r.slowness[c]) > limit {
			return true
		}
	}
	return false
}

// polish spreads each route to the open LID that takes a channel loaded above limit.
func (r *router) polish(limit float64) {
	for sw := range topo.NodeID(r.Switches) {
		if r.flow[sw] > 0 && r.passes(sw, limit) {
			r.spread(sw)
		}
	}
}

// measure sets flow from the routes, whose traffic is in the loads already.
func (r *router) measure(senders []topo.NodeID) {
	for _, sw := range senders {
		traffic := r.sent(sw)
		for c := r.next(sw); c >= 0; c = r.next(sw) {
			r.flow[sw] += traffic
			sw = r.far[c]
		}
	}
}
