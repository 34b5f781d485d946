package topo

// Routing is all that decides where packets go and whose buffers they wait for.
type Routing struct {
	Tables *Tables
	// Lanes is nil if the routes are safe on one lane, and so on any.
	Lanes *Lanes
	// Trees are for multicast. Any mix of their subtrees, at Lanes.GroupSL, is
	// safe beside the tables.
	Trees []Tree
}

// Tree spans the switches of each island. It holds, by switch, the port that
// leads towards the root, or NoPort.
type Tree []PortID

// Ports returns, by switch, the ports at both ends of the tree's links.
func (t Tree) Ports(f *Fabric) [][]PortID {
	ports := make([][]PortID, f.Switches)
	for sw, up := range t {
		if up != NoPort && f.IsSwitch(f.PeerNode(up)) {
			parent := f.PeerNode(up)
			ports[sw], ports[parent] = append(ports[sw], up), append(ports[parent], f.Ports[up].Peer)
		}
	}
	return ports
}
