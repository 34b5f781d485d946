package subnet

import (
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// Drain returns both ends of each link between switches that routes can be kept
// off, and the drained ports whose link is the only way to some part of the fabric.
//
// Port 0 names all the links of a switch. It keeps as few as connect everything,
// which for a spine is one, by which only its own management traffic passes.
func Drain(f *topo.Fabric, ends []topo.End) (spared, needed []topo.PortID) {
	var whole, named []topo.PortID
	for _, end := range ends {
		sw := f.Find(end.Node)
		if !f.IsSwitch(sw) {
			continue
		}
		for _, port := range f.PortsOf(sw) {
			p := f.Port(sw, port.Num)
			switch {
			case !f.IsSwitch(f.PeerNode(p)):
			case end.Port == port.Num:
				named = append(named, p)
			case end.Port == 0:
				whole = append(whole, p)
			}
		}
	}
	whole = slices.DeleteFunc(whole, func(p topo.PortID) bool {
		return slices.Contains(named, p) || slices.Contains(named, f.Ports[p].Peer)
	})
	links := slices.Concat(whole, named)
	if len(links) == 0 {
		return nil, nil
	}
	island, kept := f.Without(links...).Islands(), map[topo.PortID]bool{}
	inUse := islandsInUse(f, island, ends)
	for i, p := range links {
		peer := f.Ports[p].Peer
		here, there := island[f.Ports[p].Node], island[f.Ports[peer].Node]
		if here == there {
			if !kept[p] {
				spared = append(spared, p, peer)
			}
			continue
		}
		for sw := range island {
			if island[sw] == there {
				island[sw] = here
			}
		}
		if kept[p], kept[peer] = true, true; i >= len(whole) || inUse[here] && inUse[there] {
			needed = append(needed, p)
		}
		inUse[here] = inUse[here] || inUse[there]
	}
	slices.Sort(spared)
	return slices.Compact(spared), needed
}

// islandsInUse returns the islands that have a host, or a switch that is not drained.
func islandsInUse(f *topo.Fabric, island []topo.NodeID, ends []topo.End) map[topo.NodeID]bool {
	inUse := map[topo.NodeID]bool{}
	for sw := range topo.NodeID(f.Switches) {
		if !inUse[island[sw]] && (HasHosts(f, sw) || !slices.Contains(ends, topo.End{Node: f.Nodes[sw].GUID})) {
			inUse[island[sw]] = true
		}
	}
	return inUse
}

// HasHosts reports whether an adapter or a router is cabled to a switch.
func HasHosts(f *topo.Fabric, sw topo.NodeID) bool {
	return slices.ContainsFunc(f.PortsOf(sw), func(port topo.Port) bool {
		return port.Peer != topo.NoPort && !f.IsSwitch(f.Ports[port.Peer].Node)
	})
}

// StillCarries reports whether hosts' traffic can cross a drained port or, for port 0,
// a drained switch. It takes the ports that Drain says are needed.
func StillCarries(f *topo.Fabric, p topo.PortID, needed []topo.PortID) bool {
	node, peer := f.Ports[p].Node, f.Ports[p].Peer
	switch {
	case !f.IsSwitch(node):
		return true
	case f.Ports[p].Num == 0:
		return HasHosts(f, node) || slices.ContainsFunc(needed, func(q topo.PortID) bool { return f.Ports[q].Node == node || f.PeerNode(q) == node })
	}
	return peer != topo.NoPort && !f.IsSwitch(f.PeerNode(p)) || slices.Contains(needed, p) || slices.Contains(needed, peer)
}
