package verify

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// unspanned counts the switches that a tree does not join to the first of their island.
func (n *network) unspanned(tree topo.Tree) (count int) {
	if len(tree) != n.Switches {
		return n.Switches
	}
	ports, joined := tree.Ports(n.Fabric), make([]bool, n.Switches)
	for first, island := range n.island {
		if island == topo.NodeID(first) {
			joined[first] = true
			for queue := []topo.NodeID{island}; len(queue) > 0; queue = queue[1:] {
				for _, c := range ports[queue[0]] {
					if !joined[n.far[c]] {
						joined[n.far[c]], queue = true, append(queue, n.far[c])
					}
				}
			}
		}
		if !joined[first] {
			count++
		}
	}
	return count
}

// floodTree visits every turn of a packet that starts anywhere and floods a tree.
func (l *laneLayout) floodTree(tree topo.Tree, visit func(turn)) {
	if len(tree) != l.Switches {
		return
	}
	ports := tree.Ports(l.Fabric)
	for _, wanted := range l.wanted {
		flood := l.newFlood(l.lanes.GroupSL(wanted), ports, visit)
		for sw := range topo.NodeID(l.Switches) {
			flood.start(sw)
		}
	}
}

// flood visits the turns of packets that each switch copies to some of its ports.
type flood struct {
	*laneLayout
	sl    uint8
	ports [][]topo.PortID // by switch
	seen  []uint16        // by channel: a bit for each lane
	visit func(turn)
}

func (l *laneLayout) newFlood(sl uint8, ports [][]topo.PortID, visit func(turn)) *flood {
	return &flood{l, sl, ports, make([]uint16, len(l.far)), visit}
}

func (f *flood) start(sw topo.NodeID) {
	for _, c := range f.ports[sw] {
		if f.far[c] != topo.NoNode {
			for _, lane := range f.firstLanes(nil, c, f.sl) {
				f.follow(c, lane)
			}
		}
	}
}

func (f *flood) follow(in topo.PortID, lane uint8) {
	if lane == mad.ManagementLane || f.seen[in]>>lane&1 != 0 {
		return
	}
	f.seen[in] |= 1 << lane
	for _, out := range f.ports[f.far[in]] {
		if out != f.Ports[in].Peer && f.far[out] != topo.NoNode {
			if next := f.laneAfter(in, out, f.sl); next != mad.ManagementLane {
				f.visit(turn{f.id(in, lane), f.id(out, next)})
				f.follow(out, next)
			}
		}
	}
}

// Group is a multicast group as the switches hold it.
type Group struct {
	MLID uint16
	SL   uint8
	// Members send and receive, and Senders only send. Both are end ports.
	Members, Senders []topo.PortID
	// Ports are the switch ports to which the group's packets are copied.
	Ports []topo.PortID
}

// CheckGroups tests a routing as CheckRouting does, that the packets of each
// group reach every member once and no other host, and that they add no credit loop.
func CheckGroups(f *topo.Fabric, lids *topo.LIDs, r topo.Routing, groups []Group) error {
	report, all := new(Verifier).check(f, lids, r)
	for _, g := range groups {
		if g.SL > 15 || g.SL != r.Lanes.GroupSL(g.SL) {
			return fmt.Errorf("multicast LID %#04x has service level %d, which the routes do not keep for multicast", g.MLID, g.SL)
		}
		ports := make([][]topo.PortID, f.Switches)
		for _, p := range g.Ports {
			ports[f.Ports[p].Node] = append(ports[f.Ports[p].Node], p)
		}
		flood, tried := all.newFlood(g.SL, ports, all.turns.add), make([]bool, f.Switches)
		for _, sender := range slices.Concat(g.Members, g.Senders) {
			if sw, _ := f.Exit(sender); sw != topo.NoNode && !tried[sw] {
				if err := all.deliver(sw, ports, g.Members); err != nil {
					return fmt.Errorf("from %s, multicast LID %#04x %w", f.PortName(sender), g.MLID, err)
				}
				tried[sw] = true
				flood.start(sw)
			}
		}
	}
	report.Loop, report.LoopLanes = all.loop()
	return report.Err()
}

// deliver follows one packet from a switch.
func (n *network) deliver(from topo.NodeID, ports [][]topo.PortID, members []topo.PortID) error {
	type arrival struct {
		sw   topo.NodeID
		port topo.PortID
	}
	passed, receives := make([]bool, n.Switches), make([]bool, len(n.far))
	for queue := []arrival{{from, topo.NoPort}}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if passed[at.sw] {
			return fmt.Errorf("reaches %s twice", n.NodeName(at.sw))
		}
		passed[at.sw] = true
		for _, p := range ports[at.sw] {
			if n.far[p] == topo.NoNode {
				receives[p] = n.Ports[p].Num == 0 || n.Ports[p].Peer != topo.NoPort
			} else if p != at.port {
				queue = append(queue, arrival{n.far[p], n.Ports[p].Peer})
			}
		}
	}
	exits := make([]topo.PortID, 0, len(members))
	for _, member := range members {
		if sw, exit := n.Exit(member); sw != topo.NoNode && n.island[sw] == n.island[from] {
			if exits = append(exits, n.Port(sw, exit)); !receives[n.Port(sw, exit)] {
				return fmt.Errorf("does not reach %s", n.PortName(member))
			}
		}
	}
	for _, p := range exits {
		receives[p] = false
	}
	if p := slices.Index(receives, true); p >= 0 {
		return fmt.Errorf("leaves by %s, where it has no member", n.PortName(topo.PortID(p)))
	}
	return nil
}
