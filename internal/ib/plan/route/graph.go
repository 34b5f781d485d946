package route

import (
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// channel is one direction of a link between two switches, named by the port
// that sends.
type channel = topo.PortID

// link is a cable to another switch, as one of its ends sees it.
type link struct {
	out, in channel
	far     topo.NodeID
}

// dest is where the routes to a LID end.
type dest struct {
	last   topo.NodeID // NoNode if nobody owns the LID
	weight int32       // its share of traffic: 1 for a host, 0 for a switch
	exit   uint8
	offset uint8 // among the LIDs of its port
}

var nowhere = dest{last: topo.NoNode}

// graph is the switches of a fabric, with the traffic that they send and receive.
// All-to-all traffic between hosts is what the engines balance.
type graph struct {
	*topo.Fabric
	port0    []topo.PortID // by switch
	links    [][]link      // by switch
	island   []topo.NodeID // by switch
	hosts    []int64       // by switch
	far      []topo.NodeID // by switch port; NoNode unless it is a channel
	slowness []float32     // by channel: the fastest link's rate over its own
	channels int
	dests    []dest // by LID
}

func newGraph(f *topo.Fabric, lids *topo.LIDs, blocks int) *graph {
	g := &graph{
		Fabric: f, far: f.FarSwitches(), island: f.Islands(),
		port0: make([]topo.PortID, f.Switches), links: make([][]link, f.Switches), hosts: make([]int64, f.Switches),
		dests: slices.Repeat([]dest{nowhere}, blocks*topo.BlockSize),
	}
	g.slowness = make([]float32, len(g.far))
	all := make([]link, 0, len(g.far))
	fastest := 0.0
	for sw := range topo.NodeID(f.Switches) {
		g.port0[sw] = f.Port(sw, 0)
		start := len(all)
		for num, port := range f.PortsOf(sw) {
			c := g.port0[sw] + channel(num)
			if g.far[c] == sw {
				g.far[c] = topo.NoNode // a cable from a switch to itself is of no use
			} else if g.far[c] != topo.NoNode {
				all = append(all, link{c, port.Peer, g.far[c]})
				fastest = max(fastest, port.Rate.Gbps())
			}
		}
		g.links[sw] = all[start:]
	}
	g.channels = len(all)
	for _, l := range all {
		g.slowness[l.out] = 1
		if rate := f.Ports[l.out].Rate.Gbps(); rate > 0 {
			g.slowness[l.out] = float32(fastest / rate)
		}
	}
	g.addDests(lids)
	return g
}

func (g *graph) addDests(lids *topo.LIDs) {
	for lid := range lids.Top() + 1 {
		owner := lids.Owner(lid)
		if owner == topo.NoPort {
			continue
		}
		last, exit := g.Exit(owner)
		if last == topo.NoNode {
			continue
		}
		base, _ := lids.Of(owner)
		g.dests[lid] = dest{last: last, weight: int32(min(exit, 1)), exit: exit, offset: uint8(lid - base)}
		if exit != 0 && lid == base {
			g.hosts[last]++
		}
	}
}

// near returns the switch that sends on c.
func (g *graph) near(c channel) topo.NodeID { return g.Ports[c].Node }

// channelAt returns the channel that a table entry of sw names, or NoPort.
func (g *graph) channelAt(sw topo.NodeID, entry uint8) channel {
	if c := g.port0[sw] + channel(entry); entry <= g.Nodes[sw].NumPorts && g.far[c] != topo.NoNode {
		return c
	}
	return topo.NoPort
}

// switchesWhere returns the switches that keep accepts.
func (g *graph) switchesWhere(keep func(topo.NodeID) bool) (list []topo.NodeID) {
	for sw := range topo.NodeID(g.Switches) {
		if keep(sw) {
			list = append(list, sw)
		}
	}
	return list
}

func (g *graph) senders() []topo.NodeID {
	return g.switchesWhere(func(sw topo.NodeID) bool { return g.hosts[sw] > 0 })
}

func (g *graph) allHosts() (count int64) {
	for _, hosts := range g.hosts {
		count += hosts
	}
	return count
}

// loopedPorts returns the ports that are cabled to their own switch.
func (g *graph) loopedPorts() (ports []topo.PortID) {
	for p := range topo.PortID(len(g.far)) {
		if g.far[p] == topo.NoNode && g.PeerNode(p) == g.near(p) {
			ports = append(ports, p)
		}
	}
	return ports
}

// ownedLIDs returns the LIDs that need routes.
func (g *graph) ownedLIDs() (lids []int) {
	for lid, d := range g.dests {
		if d != nowhere {
			lids = append(lids, lid)
		}
	}
	return lids
}

// distances returns each switch's hops from the nearest of some switches, or -1.
func (g *graph) distances(from ...topo.NodeID) []int32 {
	hops := slices.Repeat([]int32{-1}, g.Switches)
	for _, sw := range from {
		hops[sw] = 0
	}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		for _, l := range g.links[queue[0]] {
			if hops[l.far] < 0 {
				hops[l.far] = hops[queue[0]] + 1
				queue = append(queue, l.far)
			}
		}
	}
	return hops
}

// neighbours returns the distinct neighbours of each switch, in order.
func (g *graph) neighbours() [][]topo.NodeID {
	all := make([][]topo.NodeID, g.Switches)
	for sw, links := range g.links {
		for _, l := range links {
			all[sw] = append(all[sw], l.far)
		}
		slices.Sort(all[sw])
		all[sw] = slices.Compact(all[sw])
	}
	return all
}

// sample yields at most count items, evenly spaced.
func sample[T any](items []T, count int) []T {
	count = min(count, len(items))
	picked := make([]T, count)
	for i := range picked {
		picked[i] = items[i*len(items)/count]
	}
	return picked
}
