package route

import (
	"cmp"
	"maps"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// maxDisplaced bounds the memory of an outage. Beyond it, links that return are
// treated as new.
const maxDisplaced = 1 << 21

// outage remembers what was moved since links went down, so that the routes can
// be exactly as before when they are back. Plans share it, so nothing in it is
// changed in place.
type outage struct {
	// missing holds the channels that are down, and whether the LIDs are still
	// those that were routed while they were up.
	missing   map[cable]bool
	displaced []displaced // by switch and LID
	home      *ordered    // from before the first loss
}

type ordered struct {
	*graph
	orders []order // by lane
	tree   topo.Tree
}

func (s *state) ordered() *ordered {
	if s.orders != nil {
		return &ordered{s.graph, s.orders, s.trees[0]}
	}
	return &ordered{s.graph, []order{s.order}, s.trees[0]}
}

// cable names a channel across fabrics.
type cable struct{ near, far topo.End }

func cableOf(g *graph, c channel) cable {
	end := func(p topo.PortID) topo.End {
		return topo.End{Node: g.Nodes[g.near(p)].GUID, Port: g.Ports[p].Num}
	}
	return cable{end(c), end(g.Ports[c].Peer)}
}

// displaced is what an entry was before a loss changed it.
type displaced struct {
	guid uint64
	lid  topo.LID
	port uint8
}

// update notes the links that went and came, and returns those that came and
// that restoring entries will not bring into full use.
func (o *outage) update(p *repairer) (unknown []channel) {
	o.missing = maps.Clone(o.missing)
	if o.missing == nil {
		o.missing = map[cable]bool{}
	}
	for _, c := range p.gained {
		if !o.missing[cableOf(p.graph, c)] {
			unknown = append(unknown, c)
		}
		delete(o.missing, cableOf(p.graph, c))
	}
	for _, c := range p.lost {
		o.missing[cableOf(p.last.graph, c)] = true
	}
	if o.home == nil && len(p.lost) > 0 {
		o.home = p.last.ordered()
	}
	return unknown
}

// entry is a port that a switch should send some LID by.
type entry struct {
	sw   topo.NodeID
	port uint8
}

// wanted returns, by LID and best first, the entries to try again now that
// links are back. It also clears the entries that still name a port that has
// got a cable to a switch: only LIDs without an owner left them there.
func (o *outage) wanted(p *repairer) [][]entry {
	wanted := make([][]entry, len(p.dests))
	if len(p.gained) > 0 {
		sw, guid := topo.NoNode, uint64(0)
		for i, d := range o.displaced {
			if i == 0 || d.guid != guid {
				sw, guid = p.Find(d.guid), d.guid
			}
			if p.IsSwitch(sw) {
				wanted[d.lid] = append(wanted[d.lid], entry{sw, d.port})
			}
		}
	}
	for _, c := range slices.Concat(p.gained, p.loopedPorts()) {
		sw := p.near(c)
		p.eachLIDOn(c, func(lid int) {
			wanted[lid] = append(wanted[lid], entry{sw, p.Ports[c].Num})
			p.tables.Set(sw, topo.LID(lid), topo.NoRoute)
		})
	}
	return wanted
}

// record adds what this repair displaced, and forgets what is back in place.
func (o *outage) record(p *repairer) {
	if len(o.missing) > 0 && len(p.lost)+len(p.gained) > 0 {
		o.displaced = slices.Clone(o.displaced)
		for old, sw := range p.match.switches {
			o.recordSwitch(p, topo.NodeID(old), sw)
		}
		// An entry that moves twice still belongs where it was first.
		byEntry := func(a, b displaced) int { return cmp.Or(cmp.Compare(a.guid, b.guid), cmp.Compare(a.lid, b.lid)) }
		slices.SortStableFunc(o.displaced, byEntry)
		o.displaced = slices.CompactFunc(o.displaced, func(a, b displaced) bool { return byEntry(a, b) == 0 })
		o.displaced = slices.DeleteFunc(o.displaced, func(d displaced) bool {
			sw := p.Find(d.guid)
			return p.IsSwitch(sw) && p.tables.Get(sw, d.lid) == d.port
		})
	}
	if slices.ContainsFunc(p.born, p.wasRerouted) {
		for c := range o.missing {
			o.missing[c] = false
		}
	}
	if len(o.missing) == 0 || len(o.displaced) > maxDisplaced {
		*o = outage{}
	}
}

func (o *outage) recordSwitch(p *repairer, old, sw topo.NodeID) {
	guid, was := p.last.Nodes[old].GUID, p.last.tables.Row(old)
	note := func(from, to int) {
		for lid := from; lid < min(to, len(was)) && len(o.displaced) <= maxDisplaced; lid++ {
			if was[lid] != topo.NoRoute && (sw == topo.NoNode || p.tables.Row(sw)[lid] != was[lid]) {
				o.displaced = append(o.displaced, displaced{guid, topo.LID(lid), was[lid]})
			}
		}
	}
	if sw == topo.NoNode {
		note(0, len(was))
		return
	}
	for block := range p.former.Diff(p.tables, sw) {
		note(block*topo.BlockSize, (block+1)*topo.BlockSize)
	}
}

// wasRerouted reports whether a LID's routes are not simply those it had before.
func (p *repairer) wasRerouted(lid int) bool {
	d := p.dests[lid]
	return p.former.Row(d.last)[lid] != d.exit
}
