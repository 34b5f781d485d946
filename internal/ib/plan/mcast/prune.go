package mcast

import (
	"slices"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// pruner cuts a spanning tree down to the part that one group needs. Its work is
// in proportion to that part, not to the fabric.
type pruner struct {
	*Tables
	up      topo.Tree
	below   []tally // by switch: the members on it and on all switches under it
	touched []topo.NodeID
	bits    []uint32 // switch<<8 | port
}

type tally struct{ members, receivers int32 }

func newPruner(t *Tables) *pruner { return &pruner{Tables: t, below: make([]tally, t.fabric.Switches)} }

// parent returns the far end of the link from a switch to its parent, or NoPort.
func (p *pruner) parent(sw topo.NodeID) topo.PortID {
	if int(sw) >= len(p.up) || p.up[sw] == topo.NoPort {
		return topo.NoPort
	}
	return p.fabric.Ports[p.up[sw]].Peer
}

func (p *pruner) open(sw topo.NodeID, port uint8) {
	p.bits = append(p.bits, uint32(sw)<<8|uint32(port))
}

// climb visits a switch and all above it, and returns the last: its root.
func (p *pruner) climb(sw topo.NodeID, visit func(topo.NodeID)) topo.NodeID {
	for {
		visit(sw)
		up := p.parent(sw)
		if up == topo.NoPort {
			return sw
		}
		sw = p.fabric.Ports[up].Node
	}
}

// prune opens a link in one direction if it has a member behind it and a
// receiver ahead. So a port that only sends is sent nothing.
func (p *pruner) prune(g Group) (t tree) {
	if len(g.Members) < 2 {
		return nil // as is each IPv6 host's own group, until somebody sends to it
	}
	if p.touched, p.bits = p.touched[:0], p.bits[:0]; len(p.spanning) > 0 {
		p.up = p.spanning[int(g.MLID)%len(p.spanning)]
	}
	for _, m := range g.Members {
		p.count(m)
	}
	for _, sw := range p.touched {
		up := p.parent(sw)
		if up == topo.NoPort {
			continue
		}
		here, all := p.below[sw], p.below[p.climb(sw, func(topo.NodeID) {})]
		if all.receivers > here.receivers {
			p.open(sw, p.fabric.Ports[p.up[sw]].Num)
		}
		if here.receivers > 0 && all.members > here.members {
			p.open(p.fabric.Ports[up].Node, p.fabric.Ports[up].Num)
		}
	}
	for _, sw := range p.touched {
		p.below[sw] = tally{}
	}
	slices.Sort(p.bits)
	for _, bit := range p.bits {
		if at := bit / mad.MFTMaskPorts; len(t) == 0 || t[len(t)-1].place != at {
			t = append(t, entry{place: at})
		}
		t[len(t)-1].mask |= 1 << (bit % mad.MFTMaskPorts)
	}
	return t
}

func (p *pruner) count(m Member) {
	port, present := p.ports[m.GUID]
	if !present {
		return
	}
	sw, exit := p.fabric.Exit(port)
	if sw == topo.NoNode {
		return
	}
	if m.Receives {
		p.open(sw, exit)
	}
	p.climb(sw, func(sw topo.NodeID) {
		if p.below[sw].members++; p.below[sw].members == 1 {
			p.touched = append(p.touched, sw)
		}
		if m.Receives {
			p.below[sw].receivers++
		}
	})
}
