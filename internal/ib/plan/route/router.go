package route

import (
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// Values of router.out that are not channels.
const (
	hole    channel = topo.NoPort
	arrived channel = -2
	unread  channel = -3
)

// routing is tables with what is needed to change them. For a LID that has an
// owner, each entry is either empty or starts a route that arrives. All entries
// obey the order, and load counts the routes between hosts on each channel.
type routing struct {
	*graph
	order
	pricing
	tables *topo.Tables
	load   []int64
}

// router changes a routing one LID at a time. Between open and save it holds
// that LID's entries, reading only those that it needs.
type router struct {
	routing
	lid     int
	dest    dest
	out     []channel // by switch
	flow    []int64   // by switch: the traffic put on its entry since open
	changed []topo.NodeID
	search
}

func newRouter(r routing) *router {
	n := r.Switches
	return &router{routing: r, out: make([]channel, n), flow: make([]int64, n), search: newSearch(n)}
}

// emptyRouter starts a routing with no routes, and the given price for a hop.
func emptyRouter(g *graph, o order, hop float64) *router {
	tables := topo.NewTables(g.Fabric, topo.LID(len(g.dests)-1))
	r := newRouter(routing{g, o, pricing{hop: hop, gather: gathering}, tables, make([]int64, len(g.far))})
	r.setFull(g.leastBusiest())
	return r
}

func fill[T any](s []T, v T) {
	if len(s) > 0 {
		s[0] = v
	}
	for done := 1; done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}

func (r *router) open(lid int) {
	r.lid, r.dest, r.changed = lid, r.dests[lid], r.changed[:0]
	fill(r.out, unread)
	clear(r.flow)
}

// next returns the channel by which sw sends the LID, or hole, or arrived.
func (r *router) next(sw topo.NodeID) channel {
	if r.out[sw] == unread {
		r.out[sw] = r.decode(sw, r.tables.Row(sw)[r.lid])
	}
	return r.out[sw]
}

func (r *router) decode(sw topo.NodeID, entry uint8) channel {
	if sw != r.dest.last {
		return r.channelAt(sw, entry)
	}
	if entry == r.dest.exit {
		return arrived
	}
	return hole
}

func (r *router) encode(sw topo.NodeID) uint8 {
	switch out := r.out[sw]; out {
	case hole:
		return topo.NoRoute
	case arrived:
		return r.dest.exit
	default:
		return uint8(out - r.port0[sw])
	}
}

func (r *router) set(sw topo.NodeID, out channel) {
	r.out[sw] = out
	r.changed = append(r.changed, sw)
}

func (r *router) save() {
	for _, sw := range r.changed {
		r.tables.Set(sw, topo.LID(r.lid), r.encode(sw))
	}
}

// takeChanges returns by switch the entries that save would write, and leaves it none.
func (r *router) takeChanges() []uint8 {
	column := make([]uint8, r.Switches)
	fill(column, topo.NoRoute)
	for _, sw := range r.changed {
		column[sw] = r.encode(sw)
	}
	r.changed = r.changed[:0]
	return column
}

// emptyAll makes a hole of every entry. The LID's traffic must be off the loads.
func (r *router) emptyAll() {
	for sw := range topo.NodeID(r.Switches) {
		r.set(sw, hole)
	}
}

// sent returns the traffic that the hosts of sw send to the LID.
func (r *router) sent(sw topo.NodeID) int64 { return r.hosts[sw] * int64(r.dest.weight) }

// push adds traffic to the route from sw.
func (r *router) push(sw topo.NodeID, traffic int64) {
	if traffic == 0 {
		return
	}
	for c := r.next(sw); c >= 0; c = r.next(sw) {
		r.load[c] += traffic
		r.flow[sw] += traffic
		sw = r.far[c]
	}
}

// pushAll puts the LID's traffic on its routes or, with sign -1, takes it off.
func (r *router) pushAll(sign int64) {
	for sw := range topo.NodeID(r.Switches) {
		r.push(sw, sign*r.sent(sw))
	}
}

// hops returns the length of the route that starts with channel c.
func (r *router) hops(c channel) (count int) {
	for ; c >= 0; c = r.next(r.far[c]) {
		count++
	}
	return count
}

// upstream appends sw and all the switches whose routes pass it.
func (r *router) upstream(list []topo.NodeID, sw topo.NodeID) []topo.NodeID {
	list = append(list, sw)
	for i := len(list) - 1; i < len(list); i++ {
		for _, l := range r.links[list[i]] {
			if r.next(l.far) == l.in {
				list = append(list, l.far)
			}
		}
	}
	return list
}

// carried returns all the traffic for the LID that leaves sw.
func (r *router) carried(sw topo.NodeID) (traffic int64) {
	r.list = r.upstream(r.list[:0], sw)
	for _, from := range r.list {
		traffic += r.sent(from)
	}
	return traffic
}

// move sends the traffic that leaves sw by another channel.
func (r *router) move(sw topo.NodeID, out channel, traffic int64) {
	r.push(sw, -traffic)
	r.set(sw, out)
	r.push(sw, traffic)
}

// evict empties the entry of sw, and those of all routes that pass it.
func (r *router) evict(sw topo.NodeID) {
	r.list = r.upstream(r.list[:0], sw)
	for _, from := range slices.Backward(r.list) {
		r.push(from, -r.sent(from))
		r.set(from, hole)
	}
}
