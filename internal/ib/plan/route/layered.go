package route

import (
	"cmp"
	"math"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// template is a set of shortest routes to one switch that takes no heed of load.
// It serves the switch's own LID, and is the start for those of its hosts.
type template struct {
	out   []channel
	hops  []int32
	floor []int32 // as router.floor
	key   []uint32
	queue []topo.NodeID
}

// build needs an order made by layers. A switch prefers to go down, which leaves
// its neighbours the most choice. Other ties go by a hash of the next switch and
// the target, so that routes to one target gather and those to others scatter.
func (t *template) build(r *routing, target topo.NodeID) {
	if t.out == nil {
		n := r.Switches
		*t = template{make([]channel, n), make([]int32, n), make([]int32, n), make([]uint32, n), nil}
	}
	out, hops, key, rank := t.out, t.hops, t.key, r.rank
	fill(out, hole)
	fill(hops, math.MaxInt32)
	fill(t.floor, -1)
	out[target], hops[target] = arrived, 0
	queue := append(t.queue[:0], target)
	for i := 0; i < len(queue); i++ {
		sw, limit := queue[i], int32(math.MaxInt32)
		if c := out[sw]; c != arrived {
			limit = rank[c]
			t.floor[r.far[c]] = max(t.floor[r.far[c]], limit)
		}
		hash := uint32((uint64(sw)<<20 + uint64(target) + 1) * 0x9E3779B97F4A7C15 >> 32)
		hash = (hash ^ hash>>15) * 0x85EBCA6B >> 1
		depth := hops[sw] + 1
		for _, l := range r.links[sw] {
			if hops[l.far] < depth || rank[l.in] >= limit {
				continue
			}
			offer := hash
			if int(rank[l.in]) >= r.channels/2 {
				offer |= 1 << 31
			}
			if hops[l.far] > depth {
				hops[l.far], queue = depth, append(queue, l.far)
			} else if offer <= key[l.far] {
				continue
			}
			out[l.far], key[l.far] = l.in, offer
		}
	}
	t.queue = queue
}

// climber routes hosts in layers. Each LID gets a trunk: the least loaded path
// down to it from a top switch. Every switch that can join the trunk on a
// shortest path does, so that in a whole fat tree no link down carries two LIDs.
type climber struct {
	*router
	*template
	above, below [][]link // by switch
	senders      []topo.NodeID
	joined       []int // by switch: round if it has joined, -round once it is expanded
	tree         []topo.NodeID
}

// routeLayered gives routes to LIDs that have none.
func (r *router) routeLayered(y *layers, lids []int) {
	c := &climber{router: r, senders: r.senders(), joined: make([]int, r.Switches)}
	for sw, links := range r.links {
		side := func(direction int) []link {
			return slices.DeleteFunc(slices.Clone(links), func(l link) bool { return cmp.Compare(y.level[l.far], y.level[sw]) != direction })
		}
		c.above, c.below = append(c.above, side(1)), append(c.below, side(-1))
	}
	// Each offset within a port's LIDs is balanced on its own, as programs may
	// use only some, and starts with another host, so that its paths differ.
	slices.SortFunc(lids, func(a, b int) int {
		x, y := r.dests[a], r.dests[b]
		return cmp.Or(cmp.Compare(x.offset, y.offset), cmp.Compare(x.last, y.last), cmp.Compare(x.exit, y.exit))
	})
	var families [][]int // LIDs that share a template
	for start, end := 0, 0; start < len(lids); start = end {
		first := r.dests[lids[start]]
		for end < len(lids) && r.dests[lids[end]].last == first.last && r.dests[lids[end]].offset == first.offset {
			end++
		}
		turn := start + int(first.offset)%(end-start)
		families = append(families, slices.Concat(lids[turn:end], lids[start:turn]))
	}
	templates := make([]template, 32)
	var entries []uint8
	for batch := range slices.Chunk(families, len(templates)) {
		topo.Parallel(len(batch), func(i int) { templates[i].build(&r.routing, r.dests[batch[i][0]].last) })
		entries = entries[:0]
		for i, family := range batch {
			c.template = &templates[i]
			for _, lid := range family {
				c.route(lid)
				entries = r.appendEntries(entries)
			}
		}
		r.store(slices.Concat(batch...), entries)
	}
}

func (r *router) appendEntries(entries []uint8) []uint8 {
	entries = slices.Grow(entries, r.Switches)
	column := entries[len(entries):][:r.Switches]
	for sw, out := range r.out {
		column[sw] = uint8(out - r.port0[sw])
		if out < 0 {
			column[sw] = r.encode(topo.NodeID(sw))
		}
	}
	return entries[:len(entries)+r.Switches]
}

// store writes entries, which hold all switches for one LID after another, a
// switch at a time: saving each LID alone would miss the cache on every entry.
func (r *routing) store(lids []int, entries []uint8) {
	const band = 64
	topo.Parallel((r.Switches+band-1)/band, func(i int) {
		for sw := i * band; sw < min((i+1)*band, r.Switches); sw++ {
			row := r.tables.Edit(topo.NodeID(sw))
			for k, lid := range lids {
				row[lid] = entries[k*r.Switches+sw]
			}
		}
	})
}

func (c *climber) route(lid int) {
	r := c.router
	r.open(lid)
	copy(r.out, c.template.out)
	if r.dest.weight == 0 {
		return
	}
	r.round++
	c.tree = append(c.tree[:0], r.dest.last)
	for top := r.dest.last; top != topo.NoNode; {
		c.joined[top] = r.round
		trunk, lightest := hole, math.Inf(1)
		for _, l := range c.above[top] {
			// The load upwards shows how many other trunks pass the far switch.
			if weight := c.weigh(l.in) + c.weigh(l.out)/8; weight < lightest && c.fits(l, top) {
				trunk, lightest = l.in, weight
			}
		}
		if top = topo.NoNode; trunk != hole {
			top = r.near(trunk)
			r.out[top], c.tree = trunk, append(c.tree, top)
		}
	}
	c.collect()
	for _, sw := range slices.Backward(c.tree[1:]) {
		out := r.out[sw]
		r.flow[sw] += r.sent(sw)
		r.flow[r.far[out]] += r.flow[sw]
		r.load[out] += r.flow[sw]
	}
	c.tree = c.tree[:0]
	for _, sw := range c.senders {
		if c.joined[sw] != -r.round {
			r.push(sw, r.sent(sw))
			c.tree = append(c.tree, sw)
		}
	}
	for _, sw := range c.tree {
		r.spread(sw)
	}
}

// collect lets all switches below the trunk join it.
func (c *climber) collect() {
	r := c.router
	for i := 0; i < len(c.tree); i++ {
		sw := c.tree[i]
		c.joined[sw] = -r.round
		for _, l := range c.below[sw] {
			switch state := c.joined[l.far]; {
			case state == -r.round || !c.fits(l, sw):
			case state != r.round:
				c.joined[l.far], r.out[l.far], c.tree = r.round, l.in, append(c.tree, l.far)
			case c.weighTwo(l.in) < c.weighTwo(r.out[l.far]):
				r.out[l.far] = l.in
			}
		}
	}
}

// fits reports whether the far end of l may send to sw instead of as in the template.
func (c *climber) fits(l link, sw topo.NodeID) bool {
	return c.template.hops[l.far] == c.template.hops[sw]+1 && c.rank[l.in] > c.template.floor[l.far] && c.allows(l.in, c.router.out[sw])
}

func (c *climber) weigh(x channel) float64 {
	return float64(float64(c.load[x]+1) * float64(c.slowness[x]))
}

// weighTwo adds the channel after x, for a switch that can join at several points.
func (c *climber) weighTwo(x channel) float64 {
	if next := c.router.out[c.far[x]]; next != arrived {
		return c.weigh(x) + c.weigh(next)
	}
	return c.weigh(x)
}
