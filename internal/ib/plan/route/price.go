package route

import "github.com/weft/weft/internal/ib/topo"

// gathering is the share of a LID's own traffic that does not count against more of it.
const gathering = 0.9

// The price of a hop where detours are welcome, and where no saving in load may
// outweigh it.
const freeHop, shortestHop = 0.1, 1e9

// pricing says what it costs to put traffic on a channel.
type pricing struct {
	hop     float64 // for using it at all
	gather  float64 // gathering, or 0 to level loads at any cost
	perLoad float64 // one over the load that counts as full
}

// price has three parts. One is for the hop. One grows with the traffic to other
// LIDs: two flows to one host share its link anyway, so it costs little if they
// meet sooner, and gathering them keeps other links free. The last soars as the
// channel nears the busiest, whatever it carries.
//
// The conversions forbid fused arithmetic, so that every processor picks the same routes.
func (r *router) price(sw topo.NodeID, c channel, traffic int64) float64 {
	scale := r.perLoad * float64(r.slowness[c])
	shared := float64(r.load[c])
	peak := min((shared+float64(traffic/2))*scale, 4)
	if r.out[sw] == c {
		shared -= float64(r.gather * float64(r.flow[sw]))
	}
	peak *= peak
	peak *= peak
	return r.hop + float64(shared*scale) + float64(peak*peak)
}

// busiest returns the highest load on a channel, weighted by its slowness.
func (r *routing) busiest() (most float64) {
	for c, load := range r.load {
		most = max(most, float64(load)*float64(r.slowness[c]))
	}
	return most
}

// typical returns the load that the average route meets on a channel.
func (r *routing) typical() float64 {
	var sum, squares float64
	for c, load := range r.load {
		sum += float64(load)
		squares += float64(float64(load) * float64(load) * float64(r.slowness[c]))
	}
	return squares / max(sum, 1)
}

// skew returns how far the busiest channel is above its bound.
func (r *routing) skew() float64 { return r.busiest() / max(r.leastBusiest(), 1) }

// setFull makes the price soar near the given load.
func (p *pricing) setFull(load float64) { p.perLoad = 1 / max(load, 1) }

// leastBusiest returns a bound below which no routing can bring the busiest
// channel: all traffic to a switch has to fit the channels that enter it.
func (g *graph) leastBusiest() (bound float64) {
	received := make([]int64, g.Switches)
	for _, d := range g.dests {
		if d.weight > 0 {
			received[d.last] += int64(d.weight)
		}
	}
	senders := make([]int64, g.Switches) // by island
	for sw, hosts := range g.hosts {
		senders[g.island[sw]] += hosts
	}
	for sw, links := range g.links {
		capacity := 0.0
		for _, l := range links {
			capacity += 1 / float64(g.slowness[l.in])
		}
		if capacity > 0 {
			bound = max(bound, float64(received[sw]*(senders[g.island[sw]]-g.hosts[sw]))/capacity)
		}
	}
	return bound
}
