package subnet

import (
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// Drain returns both ends of each link between switches that routes can be kept
// off, and the named ports whose link is the only way to some part of the fabric.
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
		if kept[p], kept[peer] = true, true; i >= len(whole) {
			needed = append(needed, p)
		}
	}
	slices.Sort(spared)
	return slices.Compact(spared), needed
}
