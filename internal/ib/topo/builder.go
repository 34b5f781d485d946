package topo

import (
	"cmp"
	"fmt"
	"slices"
)

// Builder collects nodes and links, in any order, for a Fabric. It names nodes
// by GUID because IDs exist only after Freeze. The zero Builder is ready to use,
// and a call that fails leaves it unchanged.
type Builder struct {
	draft Fabric // in order of arrival
	index map[uint64]NodeID
}

// End names a port by its node's GUID and its number.
type End struct {
	Node uint64
	Port uint8
}

// Add adds a node. Port 0 of a switch starts with the node's GUID.
func (b *Builder) Add(node Node) error {
	if other, taken := b.index[node.GUID]; taken {
		return fmt.Errorf("%q has the GUID %#016x, and so has %s", node.Desc, node.GUID, b.draft.NodeName(other))
	}
	if node.Kind < Adapter || node.Kind > Router {
		return fmt.Errorf("%q has the unknown node type %d", node.Desc, node.Kind)
	}
	if node.NumPorts == 0 || node.NumPorts > MaxPorts {
		return fmt.Errorf("%q has %d ports; a node has 1 to %d", node.Desc, node.NumPorts, MaxPorts)
	}
	if b.index == nil {
		b.index = map[uint64]NodeID{}
	}
	id := NodeID(len(b.draft.Nodes))
	b.index[node.GUID] = id
	node.port0 = PortID(len(b.draft.Ports))
	b.draft.Nodes = append(b.draft.Nodes, node)
	for num := range node.NumPorts + 1 {
		b.draft.Ports = append(b.draft.Ports, Port{Node: id, Peer: NoPort, Num: num})
	}
	if node.Kind == Switch {
		b.draft.Ports[node.port0].GUID = node.GUID
	}
	return nil
}

func (b *Builder) port(end End) (PortID, error) {
	n, found := b.index[end.Node]
	if !found {
		return NoPort, fmt.Errorf("no node has the GUID %#016x", end.Node)
	}
	p := b.draft.Port(n, end.Port)
	if p == NoPort {
		return NoPort, fmt.Errorf("%s has no port %d", b.draft.NodeName(n), end.Port)
	}
	return p, nil
}

// SetPortGUID gives a port its GUID.
func (b *Builder) SetPortGUID(end End, guid uint64) error {
	p, err := b.port(end)
	if err == nil {
		b.draft.Ports[p].GUID = guid
	}
	return err
}

// Link cables two ports together. A link may be given again, from either end.
func (b *Builder) Link(from, to End, rate Rate) error {
	p, err := b.port(from)
	if err != nil {
		return err
	}
	q, err := b.port(to)
	if err != nil {
		return err
	}
	f := &b.draft
	if p == q || from.Port == 0 || to.Port == 0 {
		return fmt.Errorf("no cable can join %s and %s", f.PortName(p), f.PortName(q))
	}
	for _, pair := range [][2]PortID{{p, q}, {q, p}} {
		if peer := f.Ports[pair[0]].Peer; peer != NoPort && peer != pair[1] {
			return fmt.Errorf("%s is cabled to both %s and %s", f.PortName(pair[0]), f.PortName(peer), f.PortName(pair[1]))
		}
	}
	f.Ports[p].Peer, f.Ports[q].Peer = q, p
	if rate != (Rate{}) {
		f.Ports[p].Rate, f.Ports[q].Rate = rate, rate
	}
	return nil
}

// Freeze returns the fabric built so far. The Builder stays usable.
func (b *Builder) Freeze() *Fabric {
	draft := &b.draft
	f := &Fabric{Nodes: make([]Node, 0, len(draft.Nodes)), Ports: make([]Port, 0, len(draft.Ports))}
	var switches, others []NodeID
	for n := range draft.Nodes {
		if draft.Nodes[n].Kind == Switch {
			switches = append(switches, NodeID(n))
		} else {
			others = append(others, NodeID(n))
		}
	}
	f.Switches = len(switches)
	moved := make([]PortID, len(draft.Ports))
	for _, group := range [][]NodeID{switches, others} {
		slices.SortFunc(group, func(x, y NodeID) int { return cmp.Compare(draft.Nodes[x].GUID, draft.Nodes[y].GUID) })
		for _, n := range group {
			node := draft.Nodes[n]
			start := PortID(len(f.Ports))
			for num, port := range draft.PortsOf(n) {
				moved[int(node.port0)+num] = PortID(len(f.Ports))
				port.Node = NodeID(len(f.Nodes))
				f.Ports = append(f.Ports, port)
			}
			node.port0 = start
			f.Nodes = append(f.Nodes, node)
		}
	}
	for i := range f.Ports {
		if p := &f.Ports[i]; p.Peer != NoPort {
			p.Peer = moved[p.Peer]
		}
	}
	return f
}
