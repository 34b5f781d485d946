package route

import (
	"math/rand/v2"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// A fabric that has grown much is routed afresh, because routes that were chosen
// for a small part of it balance the whole badly.
const (
	fewHosts     = 16  // never count as growth
	maxNewCables = 256 // at once
	maxSkewGain  = 1.2 // once there are an eighth more hosts
)

// repairer carries a routing over to a changed fabric.
type repairer struct {
	*router
	last   *state
	result state
	match  matching  // from the last graph
	moved  []channel // by channel of the last graph: what it became, or NoPort
	lost   []channel // of the last graph
	gained []channel
	born   []int // LIDs with a new owner
}

// repair moves only the routes that the change breaks, and those that a new link
// should carry. It returns nil if the fabric had better be routed afresh.
func repair(last *state, g *graph) *state {
	p := newRepairer(last, g)
	if p.grewBy(g, last.firstHosts) || p.recabled(g) || !p.relayer(g) {
		return nil
	}
	p.carryOver(p.withdraw(g), g)
	if last.engine == "file" && len(p.gained)+len(p.born) > 0 {
		return nil // the file may have routes for them
	}
	unknown := p.result.outage.update(p)
	p.settle()
	if len(p.lost)+len(p.gained) > 0 && p.result.layers == nil && !p.completeOrder() {
		return nil
	}
	if len(p.gained)+len(p.born) == 0 {
		p.whole = p.former
	}
	p.fillHoles(p.result.layers)
	p.plantTrees(&p.result, p.seeds())
	p.result.outage.record(p)
	if p.attract(unknown); len(unknown) > 0 {
		p.plantTrees(&p.result, p.seeds()) // the tree need not obey the order, so new turns can be in its way
	}
	p.result.routing = p.routing
	if len(p.born) > 0 && p.grewBy(g, last.firstHosts/8) && p.skew() > maxSkewGain*last.firstSkew {
		return nil
	}
	return new(p.result)
}

func newRepairer(last *state, g *graph) *repairer {
	p := &repairer{last: last, result: *last, match: match(last.graph, g)}
	kept := make([]bool, len(g.far))
	p.moved = slices.Repeat([]channel{topo.NoPort}, len(p.last.far))
	for _, links := range p.last.links {
		for _, l := range links {
			if c := p.match.cable(l.out); c == topo.NoPort {
				p.lost = append(p.lost, l.out)
			} else {
				p.moved[l.out], kept[c] = c, true
			}
		}
	}
	for _, links := range g.links {
		for _, l := range links {
			if !kept[l.out] {
				p.gained = append(p.gained, l.out)
			}
		}
	}
	return p
}

// seeds returns what is left of the last multicast tree, and of that from before the outage.
func (p *repairer) seeds() (seeds [][]channel) {
	for _, s := range []*ordered{p.last.ordered(), p.last.outage.home} {
		if s != nil {
			m := match(s.graph, p.graph)
			seeds = append(seeds, m.cables(s.tree))
		}
	}
	return seeds
}

func (p *repairer) recabled(g *graph) bool {
	for _, c := range p.gained {
		if _, missed := p.last.outage.missing[cableOf(g, c)]; !missed {
			p.result.newCables++
		}
	}
	return p.result.newCables-p.last.newCables > 2*maxNewCables || p.result.newCables > max(g.channels/4, 8)
}

func (p *repairer) grewBy(g *graph, hosts int64) bool {
	return g.allHosts() > p.last.firstHosts+max(hosts, fewHosts)
}

// relayer finds the levels of the switches, and reports whether the routes still suit them.
func (p *repairer) relayer(g *graph) bool {
	last := p.last
	level, known, firstHosts := make([]int32, g.Switches), 0, false
	for old, sw := range p.match.switches {
		if sw == topo.NoNode {
			continue
		}
		known++
		firstHosts = firstHosts || last.hosts[old] == 0 && g.hosts[sw] > 0
		if last.layers != nil {
			level[sw] = last.layers.level[old]
		}
	}
	if last.layers == nil {
		// Without hosts a tree cannot be told from other graphs.
		return !firstHosts || last.levels != nil || last.engine == "file" || treeLevels(g) == nil
	}
	if known < g.Switches || firstHosts {
		fresh := last.levels(g)
		if fresh == nil {
			return false
		}
		if known == g.Switches && !slices.Equal(fresh, level) && g.allHosts() > last.firstHosts {
			return false
		}
		level = fresh
	}
	// The hinge moves only if it must, as routes by two hinges can form a loop.
	if p.result.layers = (&layers{level, last.layers.hinge}); !g.IsSwitch(g.Find(last.layers.hinge)) {
		p.result.layers = newLayers(g, level)
	}
	return true
}

// withdraw returns the last routing without the routes and traffic that are gone.
// Entries for a LID that lost its owner stay, as they do no harm and the host is
// likely to come back.
func (p *repairer) withdraw(g *graph) *routing {
	old, shrunk := p.last.routing, *p.last.graph
	shrunk.dests, shrunk.hosts = slices.Clone(old.dests), slices.Clone(old.hosts)
	old.graph, old.tables, old.load = &shrunk, old.tables.Clone(), slices.Clone(old.load)
	r := newRouter(old)
	for lid, now := range g.dests {
		if lid < len(r.dests) && r.dests[lid] != nowhere {
			was := r.dests[lid]
			if was.last = p.match.switches[was.last]; was == now && now != nowhere {
				continue
			}
			r.open(lid)
			r.pushAll(-1)
			r.dests[lid] = nowhere
		}
		if now != nowhere {
			p.born = append(p.born, lid)
		}
	}
	p.adjustSenders(r, g)
	for _, c := range p.lost {
		if sw := r.near(c); p.match.switches[sw] != topo.NoNode {
			r.eachLIDOn(c, func(lid int) {
				if r.dests[lid] != nowhere {
					r.open(lid)
					r.evict(sw)
					r.save()
				}
			})
		}
	}
	return &r.routing
}

// adjustSenders gives the switches of the last routing the hosts that they have now.
func (p *repairer) adjustSenders(r *router, g *graph) {
	for old, sw := range p.match.switches {
		if r.hosts[old] = 0; sw != topo.NoNode {
			r.hosts[old] = g.hosts[sw]
		}
	}
	changed := r.switchesWhere(func(sw topo.NodeID) bool { return r.hosts[sw] != p.last.hosts[sw] })
	for lid, d := range r.dests {
		if changed == nil || d.weight == 0 {
			continue
		}
		// Opening each LID would cost a step for every switch.
		for _, sw := range changed {
			traffic := (r.hosts[sw] - p.last.hosts[sw]) * int64(d.weight)
			for sw != d.last {
				c := r.channelAt(sw, r.tables.Row(sw)[lid])
				if c == hole {
					break
				}
				r.load[c] += traffic
				sw = r.far[c]
			}
		}
	}
}

// carryOver starts the router for the new graph. For now its order is the last
// one, with the gained channels at the end.
func (p *repairer) carryOver(old *routing, g *graph) {
	load := make([]int64, len(g.far))
	for c, now := range p.moved {
		if now != topo.NoPort {
			load[now] = old.load[c]
		}
	}
	top := topo.LID(len(g.dests) - 1)
	p.router = newRouter(routing{g, p.carriedOrder(old.order, g), old.pricing, old.tables.For(g.Fabric, top), load})
	p.former = p.last.tables.For(g.Fabric, top)
}

func (p *repairer) carriedOrder(o order, g *graph) order {
	sequence := make([]channel, 0, g.channels)
	for _, c := range o.sequence {
		if now := p.moved[c]; now != topo.NoPort {
			sequence = append(sequence, now)
		}
	}
	return newOrder(g, append(sequence, p.gained...))
}

// settle gives the router its new order, and makes all entries fit that order
// and the owners of their LIDs, with those of returned links back in place.
func (p *repairer) settle() {
	o := p.order
	if y := p.result.layers; y != nil && len(p.lost)+len(p.gained) > 0 {
		o = y.order(p.graph)
	} else if len(p.gained) > 0 {
		o = p.placeGained(o, 0)
	}
	p.restore(o)
	p.reorder(o)
}

// restore takes the entries of returned links and of new owners that obey o.
func (p *repairer) restore(o order) {
	wanted := p.result.outage.wanted(p)
	last := p.order
	p.order = o
	entries := make([]uint8, p.Switches)
	for lid, d := range p.dests {
		_, born := slices.BinarySearch(p.born, lid)
		if d == nowhere || !born && wanted[lid] == nil {
			continue
		}
		if p.open(lid); born {
			p.emptyAll()
		}
		fill(entries, topo.NoRoute)
		for _, e := range slices.Backward(wanted[lid]) {
			if entries[e.sw] = e.port; p.next(e.sw) == hole {
				p.set(e.sw, hole)
			} else {
				p.evict(e.sw)
			}
		}
		p.audit(entries)
	}
	p.order = last
}

// placeGained returns a lane's order from before the outage, or else o, with each
// channel that it lacks where it allows the most turns.
func (p *repairer) placeGained(o order, lane int) order {
	key, unplaced := o.keys(), p.gained
	if home := p.last.outage.home; home != nil && lane < len(home.orders) {
		m, placed := match(home.graph, p.graph), make([]bool, len(key))
		for rank, c := range home.orders[lane].sequence {
			if now := m.cable(c); now != topo.NoPort {
				key[now], placed[now] = float64(rank), true
			}
		}
		unplaced = slices.DeleteFunc(slices.Clone(o.sequence), func(c channel) bool { return placed[c] })
	}
	if len(unplaced) > 0 {
		turns, rng := newTurnTable(p.graph), rand.New(rand.NewPCG(0, 0))
		turns.sift(key, slices.Concat(unplaced, unplaced), rng)
	}
	return orderBy(p.graph, key)
}

// completeOrder closes the gaps that lost links leave in the order.
func (p *repairer) completeOrder() bool {
	if p.complete(p.graph) {
		return true
	}
	o, ok := p.usedTurns().bridged(p.order)
	if !ok && p.last.levels != nil {
		if level := p.last.levels(p.graph); level != nil {
			p.result.layers = newLayers(p.graph, level)
			o, ok = p.result.layers.order(p.graph), true
		}
	}
	if ok {
		p.reorder(o)
	}
	return ok
}
