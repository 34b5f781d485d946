package survey

import (
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// Cuts says how many adapter ports each single failure would part from the
// largest piece of their island.
type Cuts struct {
	Switches []int // by switch, counting those on the switch itself
	Cables   []int // by switch port, for links between switches
}

// Cuts finds them all in one search of the cables.
func (n *Network) Cuts() Cuts {
	f := n.Fabric
	cuts := Cuts{make([]int, f.Switches), make([]int, len(n.far))}
	island, peers := f.Islands(), make([]int, f.Switches)
	for sw := range topo.NodeID(f.Switches) {
		peers[island[sw]] += n.Attached(sw)
	}
	depth := make([]int, f.Switches)
	// visit returns the adapters below a switch in the search, and the least depth that a cable from there reaches.
	var visit func(sw topo.NodeID, entry topo.PortID, at int) (below, reach int)
	visit = func(sw topo.NodeID, entry topo.PortID, at int) (below, reach int) {
		depth[sw], below, reach = at, n.Attached(sw), at
		all := peers[island[sw]]
		pieces := []int{all - below} // the first is what hangs on by another way
		for p, far := range n.Neighbours(sw) {
			if depth[far] != 0 {
				if p != entry {
					reach = min(reach, depth[far])
				}
				continue
			}
			size, highest := visit(far, f.Ports[p].Peer, at+1)
			below, reach = below+size, min(reach, highest)
			if highest >= at {
				pieces[0] -= size
				pieces = append(pieces, size)
			}
			if highest > at {
				cuts.Cables[p], cuts.Cables[f.Ports[p].Peer] = min(size, all-size), min(size, all-size)
			}
		}
		cuts.Switches[sw] = all - slices.Max(pieces)
		return below, reach
	}
	for sw := range topo.NodeID(f.Switches) {
		if depth[sw] == 0 {
			visit(sw, topo.NoPort, 1)
		}
	}
	return cuts
}
