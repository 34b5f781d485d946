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
	f := Uncabled(slices.SortedFunc(slices.Values(draft.Nodes), CompareNodes))
	moved := make([]PortID, len(draft.Nodes)) // by how much each node's ports
	for _, node := range f.Nodes {
		n := b.index[node.GUID]
		moved[n] = node.port0 - draft.Nodes[n].port0
	}
	for p, port := range draft.Ports {
		frozen := &f.Ports[PortID(p)+moved[port.Node]]
		if frozen.GUID, frozen.Rate = port.GUID, port.Rate; port.Peer != NoPort {
			frozen.Peer = port.Peer + moved[draft.Ports[port.Peer].Node]
		}
	}
	return f
}

// CompareNodes gives the order of Fabric.Nodes.
func CompareNodes(a, b Node) int {
	switch {
	case (a.Kind == Switch) == (b.Kind == Switch):
		return cmp.Compare(a.GUID, b.GUID)
	case a.Kind == Switch:
		return -1
	}
	return 1
}

// Uncabled takes over valid and distinct nodes, in the order of CompareNodes. The
// caller fills in the GUIDs, peers and rates of the ports before it shares the fabric.
func Uncabled(nodes []Node) *Fabric {
	f, ports := &Fabric{Nodes: nodes}, 0
	for n := range nodes {
		nodes[n].port0 = PortID(ports)
		if ports += int(nodes[n].NumPorts) + 1; nodes[n].Kind == Switch {
			f.Switches++
		}
	}
	f.Ports = make([]Port, 0, ports)
	for n := range nodes {
		for num := range nodes[n].NumPorts + 1 {
			f.Ports = append(f.Ports, Port{Node: NodeID(n), Peer: NoPort, Num: num})
		}
	}
	return f
}
