// Package topo describes an InfiniBand fabric: its cabling, its addresses and
// its forwarding tables. It reads and writes ibnetdiscover files and generates
// common topologies.
package topo

import (
	"fmt"
	"iter"
	"slices"
	"sort"
)

// NodeID indexes Fabric.Nodes. Switches come first, so the ID of a switch also
// indexes Tables.
type NodeID int32

// PortID indexes Fabric.Ports.
type PortID int32

// NoNode and NoPort stand for the absence of a node or port.
const (
	NoNode NodeID = -1
	NoPort PortID = -1
)

// MaxPorts is the highest port number that InfiniBand allows.
const MaxPorts = 254

// Kind is a node's type, numbered as in NodeInfo.
type Kind uint8

// The kinds of node. Only switches forward packets within a subnet.
const (
	Adapter Kind = 1
	Switch  Kind = 2
	Router  Kind = 3
)

// Node is an adapter, a switch or a router.
type Node struct {
	GUID       uint64
	SystemGUID uint64
	Desc       string // set by whoever owns the node: quote it before printing
	Vendor     uint32
	Device     uint16
	Kind       Kind
	NumPorts   uint8 // external ports, numbered from 1

	port0 PortID
}

// Port is one port of a node. Every node has a port 0: on a switch it is the
// management port, and on other nodes it is a placeholder.
type Port struct {
	GUID uint64 // of an adapter or router port, or of port 0 of a switch; else 0
	Node NodeID
	Peer PortID // NoPort when no link is up
	Num  uint8
	Rate Rate
}

// Fabric is a frozen graph of nodes and links. Nothing may change it, so any
// number of goroutines may read it. Switches come first and each group is in
// GUID order: the same set of nodes always gets the same IDs.
type Fabric struct {
	Nodes    []Node
	Ports    []Port
	Switches int // Nodes[:Switches] are the switches

	// Namesakes, if set, holds the descriptions that several nodes have.
	Namesakes map[string]bool
}

// Port returns the port of node n with the given number, or NoPort.
func (f *Fabric) Port(n NodeID, num uint8) PortID {
	node := &f.Nodes[n]
	if num > node.NumPorts {
		return NoPort
	}
	return node.port0 + PortID(num)
}

// PortsOf returns the ports of node n, indexed by port number.
func (f *Fabric) PortsOf(n NodeID) []Port {
	node := &f.Nodes[n]
	return f.Ports[node.port0 : node.port0+PortID(node.NumPorts)+1]
}

// IsSwitch reports whether n is a switch.
func (f *Fabric) IsSwitch(n NodeID) bool { return n >= 0 && int(n) < f.Switches }

// PeerNode returns the node at the far end of p, or NoNode.
func (f *Fabric) PeerNode(p PortID) NodeID {
	if peer := f.Ports[p].Peer; peer != NoPort {
		return f.Ports[peer].Node
	}
	return NoNode
}

// Find returns the node with the given GUID, or NoNode.
func (f *Fabric) Find(guid uint64) NodeID {
	for _, group := range [][2]int{{0, f.Switches}, {f.Switches, len(f.Nodes)}} {
		nodes := f.Nodes[group[0]:group[1]]
		i := sort.Search(len(nodes), func(i int) bool { return nodes[i].GUID >= guid })
		if i < len(nodes) && nodes[i].GUID == guid {
			return NodeID(group[0] + i)
		}
	}
	return NoNode
}

// EndPorts yields the ports that need a LID: port 0 of each switch, then every
// linked port of an adapter or router.
func (f *Fabric) EndPorts() iter.Seq[PortID] {
	return func(yield func(PortID) bool) {
		for id := range f.Ports {
			p := &f.Ports[id]
			needsLID := p.Peer != NoPort
			if f.IsSwitch(p.Node) {
				needsLID = p.Num == 0
			}
			if needsLID && !yield(PortID(id)) {
				return
			}
		}
	}
}

// Exit returns the last switch on every route to end port p, and the port by
// which packets leave it. It returns NoNode when p is not on a switch, as with
// two hosts cabled back to back.
func (f *Fabric) Exit(p PortID) (NodeID, uint8) {
	port := &f.Ports[p]
	if f.IsSwitch(port.Node) {
		return port.Node, 0
	}
	if n := f.PeerNode(p); f.IsSwitch(n) {
		return n, f.Ports[port.Peer].Num
	}
	return NoNode, NoRoute
}

// Without returns the fabric without the links at the given ports. IDs stay the
// same, so LIDs made for f are valid for the result.
func (f *Fabric) Without(ports ...PortID) *Fabric {
	g := &Fabric{Nodes: f.Nodes, Ports: slices.Clone(f.Ports), Switches: f.Switches, Namesakes: f.Namesakes}
	for _, p := range ports {
		if peer := g.Ports[p].Peer; peer != NoPort {
			g.Ports[p].Peer, g.Ports[p].Rate = NoPort, Rate{}
			g.Ports[peer].Peer, g.Ports[peer].Rate = NoPort, Rate{}
		}
	}
	return g
}

// With returns the fabric with a link between a and b in place of any links
// that they had. IDs stay the same.
func (f *Fabric) With(a, b PortID, rate Rate) *Fabric {
	g := f.Without(a, b)
	g.Ports[a].Peer, g.Ports[a].Rate = b, rate
	g.Ports[b].Peer, g.Ports[b].Rate = a, rate
	return g
}

// NodeName names a node for an operator: its quoted description, or its GUID.
func (f *Fabric) NodeName(n NodeID) string {
	node := &f.Nodes[n]
	return Name(node.Desc, fmt.Sprintf("%#016x", node.GUID), f.Namesakes[node.Desc])
}

// FullName is NodeName with the GUID always.
func (f *Fabric) FullName(n NodeID) string {
	return Name(f.Nodes[n].Desc, fmt.Sprintf("%#016x", f.Nodes[n].GUID), true)
}

// Name spells a node's description and GUID for an operator.
func Name(desc, guid string, both bool) string {
	switch {
	case desc == "":
		return guid
	case both:
		return fmt.Sprintf("%q (%s)", desc, guid)
	}
	return fmt.Sprintf("%q", desc)
}

// WithNamesakes returns the fabric with the same IDs, and names that tell apart the
// nodes of one description. All unmanaged switches of a model have the same.
func (f *Fabric) WithNamesakes() *Fabric {
	g, seen := *f, make(map[string]bool, len(f.Nodes))
	g.Namesakes = map[string]bool{}
	for _, node := range f.Nodes {
		if seen[node.Desc] {
			g.Namesakes[node.Desc] = true
		}
		seen[node.Desc] = true
	}
	return &g
}

// PortName names a port for an operator, such as "leaf 1"[19].
func (f *Fabric) PortName(p PortID) string {
	return fmt.Sprintf("%s[%d]", f.NodeName(f.Ports[p].Node), f.Ports[p].Num)
}

// SameSwitches reports whether f and g give the same IDs to the same switches
// and their ports, however those are cabled.
func (f *Fabric) SameSwitches(g *Fabric) bool {
	return slices.EqualFunc(f.Nodes[:f.Switches], g.Nodes[:g.Switches], func(a, b Node) bool {
		return a.GUID == b.GUID && a.NumPorts == b.NumPorts
	})
}

// SwitchPorts returns the number of ports on switches, which come first in Ports.
func (f *Fabric) SwitchPorts() int {
	if f.Switches == len(f.Nodes) {
		return len(f.Ports)
	}
	return int(f.Nodes[f.Switches].port0)
}

// FarSwitches returns, for each switch port, the switch at its far end or NoNode.
func (f *Fabric) FarSwitches() []NodeID {
	far := make([]NodeID, f.SwitchPorts())
	for p := range far {
		far[p] = NoNode
		if peer := f.Ports[p].Peer; peer != NoPort && int(peer) < len(far) {
			far[p] = f.Ports[peer].Node
		}
	}
	return far
}

// Islands returns, for each switch, the first switch that it can reach through
// other switches. In a connected fabric that is switch 0 for all.
func (f *Fabric) Islands() []NodeID {
	island := slices.Repeat([]NodeID{NoNode}, f.Switches)
	switchPorts := PortID(f.SwitchPorts())
	for first := range NodeID(f.Switches) {
		if island[first] != NoNode {
			continue
		}
		island[first] = first
		for queue := []NodeID{first}; len(queue) > 0; queue = queue[1:] {
			for _, port := range f.PortsOf(queue[0]) {
				if port.Peer == NoPort || port.Peer >= switchPorts {
					continue
				}
				if n := f.Ports[port.Peer].Node; island[n] == NoNode {
					island[n] = first
					queue = append(queue, n)
				}
			}
		}
	}
	return island
}
