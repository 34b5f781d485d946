package route

import (
	"bytes"
	"errors"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// audit gives the switches that were emptied since open their entries back, where
// those start a route that arrives, and returns how many do. Wanted entries, if
// given by switch, come before those of the tables. If the router has an order,
// routes must obey it.
func (r *router) audit(wanted []uint8) (sound int) {
	var works func(sw topo.NodeID) bool
	works = func(sw topo.NodeID) bool {
		if r.next(sw) == hole && r.costed[sw] != r.round {
			r.costed[sw] = r.round // which also ends a forwarding loop
			entry := r.tables.Row(sw)[r.lid]
			if wanted != nil && wanted[sw] != topo.NoRoute {
				entry = wanted[sw]
			}
			c := r.decode(sw, entry)
			if c == arrived || c != hole && works(r.far[c]) && (r.rank == nil || r.allows(c, r.out[r.far[c]])) {
				r.out[sw] = c
				r.push(sw, r.sent(sw))
				sound++
			}
		}
		return r.out[sw] != hole
	}
	r.round++
	for _, sw := range r.changed {
		works(sw)
	}
	if wanted != nil {
		return sound + r.audit(nil)
	}
	r.save()
	return sound
}

// readRoutes starts a router, as yet without an order, from the working routes
// of some tables, and counts them.
func readRoutes(g *graph, tables *topo.Tables) (r *router, sound int) {
	r = emptyRouter(g, order{}, 0)
	r.former = tables.For(g.Fabric, topo.LID(len(g.dests)-1))
	r.tables = r.former.Clone()
	for sw := range topo.NodeID(g.Switches) {
		for block := range r.tables.Blocks() {
			r.tables.SetBlock(sw, block, r.tables.Block(sw, block)) // a plan has no unknown blocks
		}
	}
	for _, lid := range g.ownedLIDs() {
		r.open(lid)
		r.emptyAll()
		sound += r.audit(nil)
	}
	return r, sound
}

// readFound returns nil unless the fabric was found running: what is left of an
// interrupted bring-up is not worth keeping.
func (j *job) readFound() *router {
	if j.Found == nil {
		return nil
	}
	r, sound := readRoutes(j.graph, j.Found)
	if 4*sound <= j.graph.Switches*len(j.graph.ownedLIDs()) {
		return nil
	}
	return r
}

// adoptFound keeps the routes of a running fabric, or returns nil.
func (j *job) adoptFound(shape shape) *state {
	r := j.readFound()
	if r == nil {
		return nil
	}
	s, looped, err := r.adopt(shape, freeHop)
	if err == nil {
		if looped {
			j.warn("the routes found in the switches hold a credit loop; some from or to switches are replaced")
		}
		return s
	}
	if !shape.tree {
		j.warn("the routes found in the switches are replaced: %v", err)
		return nil
	}
	j.warn("the routes found in the switches are kept only where they go up and then down: %v", err)
	r.order = shape.order
	return r.finishAdopting(&state{shape: shape.name, layers: shape.layers, levels: treeLevels}, shortestHop)
}

// adopt finds an order for the routes that were read, and completes them. If
// they looped, but not by the routes between hosts alone, it keeps those.
func (r *router) adopt(shape shape, hop float64) (s *state, looped bool, err error) {
	s = &state{shape: shape.name}
	if shape.tree {
		s.levels, hop = treeLevels, shortestHop
	}
	used := r.usedTurns()
	o, ok := used.sorted(shape.order)
	if looped = !ok; looped {
		clear(used.weight)
		r.weighTurns(used)
		if o, ok = used.sorted(shape.order); !ok {
			return nil, true, errors.New("they hold a credit loop")
		}
	}
	if shape.tree && slices.Equal(o.sequence, shape.order.sequence) {
		s.layers = shape.layers
	}
	if r.order, ok = used.bridged(o); !ok {
		return nil, looped, errors.New("no way was found to fill their holes without a credit loop")
	}
	return r.finishAdopting(s, hop), looped, nil
}

// finishAdopting makes the routes obey the router's order, and fills the holes.
func (r *router) finishAdopting(s *state, hop float64) *state {
	r.hop = hop
	for _, p := range r.loopedPorts() {
		r.eachLIDOn(p, func(lid int) { r.tables.Set(r.near(p), topo.LID(lid), topo.NoRoute) })
	}
	r.evictIllegal(r.sequence)
	r.fillHoles(s.layers)
	s.routing = r.routing
	return s
}

// eachLIDOn visits the LIDs that a switch sends by its port c.
func (r *routing) eachLIDOn(c channel, visit func(lid int)) {
	sw, num := r.near(c), r.Ports[c].Num
	for lid := 0; ; lid++ {
		skip := bytes.IndexByte(r.tables.Row(sw)[lid:], num)
		if skip < 0 {
			return
		}
		lid += skip
		visit(lid)
	}
}

// evictIllegal empties the routes that take one of some channels and then turn
// against the order.
func (r *router) evictIllegal(suspects []channel) {
	for _, c := range suspects {
		sw, far := r.near(c), r.far[c]
		r.eachLIDOn(c, func(lid int) {
			out := r.channelAt(far, r.tables.Row(far)[lid])
			switch {
			case out == hole || r.allows(c, out):
			case r.dests[lid] == nowhere:
				r.tables.Set(sw, topo.LID(lid), topo.NoRoute)
			default:
				r.open(lid)
				r.evict(sw)
				r.save()
			}
		})
	}
}

// reorder gives the router another order, and empties the routes that only the
// old one allowed.
func (r *router) reorder(o order) {
	old := r.order
	r.order = o
	if slices.Equal(old.sequence, o.sequence) {
		return
	}
	var suspects []channel
	for _, c := range o.sequence {
		if slices.ContainsFunc(r.links[r.far[c]], func(l link) bool { return old.allows(c, l.out) && !o.allows(c, l.out) }) {
			suspects = append(suspects, c)
		}
	}
	r.evictIllegal(suspects)
}
