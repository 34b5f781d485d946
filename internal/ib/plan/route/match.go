package route

import (
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// matching relates the switches and ports of two graphs by GUID.
type matching struct {
	from, to *graph
	switches []topo.NodeID // by switch of from; NoNode if it is gone
}

func match(from, to *graph) matching {
	m := matching{from, to, slices.Repeat([]topo.NodeID{topo.NoNode}, from.Switches)}
	next := 0
	for sw := range m.switches {
		node := &from.Nodes[sw]
		for next < to.Switches && to.Nodes[next].GUID < node.GUID {
			next++
		}
		if next < to.Switches && to.Nodes[next].GUID == node.GUID {
			m.switches[sw] = topo.NodeID(next)
		}
	}
	return m
}

func (m matching) port(p topo.PortID) topo.PortID {
	port := &m.from.Ports[p]
	if sw := m.switches[port.Node]; sw != topo.NoNode {
		return m.to.Port(sw, port.Num)
	}
	return topo.NoPort
}

// cable returns the port that p became, if it still leads to the same switch port.
func (m matching) cable(p topo.PortID) topo.PortID {
	near, far := m.port(p), m.port(m.from.Ports[p].Peer)
	if near == topo.NoPort || far == topo.NoPort || m.to.Ports[near].Peer != far {
		return topo.NoPort
	}
	return near
}

// cables returns the ports that those of a tree became, where they kept their cables.
func (m matching) cables(tree topo.Tree) (kept []topo.PortID) {
	for _, p := range tree {
		if p != topo.NoPort && m.cable(p) != topo.NoPort {
			kept = append(kept, m.cable(p))
		}
	}
	return kept
}
