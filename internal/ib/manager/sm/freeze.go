package sm

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// freeze turns the survey, which is complete by now, into the planners' types.
func (m *Manager) freeze() phase {
	m.fabric, m.switches = m.layOut()
	m.lids = topo.NewLIDs(m.fabric)
	for _, n := range m.nodes {
		frozen := m.fabric.PortsOf(n.id)
		for num := range n.ports {
			if err := m.freezePort(&n.ports[num], &frozen[num]); err != nil {
				return m.giveUp("the fabric contradicts itself: " + n.ports[num].String() + ": " + err.Error())
			}
		}
	}
	m.lanes = m.lanes.For(m.fabric)
	return m.rekeySwitches(m.readTables)
}

// layOut gives the nodes their IDs, and returns them without cables, and the switches.
func (m *Manager) layOut() (*topo.Fabric, []*node) {
	// The last fabric's order nearly sorts them.
	var order []*node
	if m.fabric != nil {
		order = make([]*node, len(m.fabric.Nodes))
	}
	for _, n := range m.nodes {
		if n.id == topo.NoNode {
			order = append(order, n)
		} else {
			order[n.id] = n
		}
	}
	order = slices.DeleteFunc(order, func(n *node) bool { return n == nil })
	slices.SortFunc(order, func(a, b *node) int { return topo.CompareNodes(a.frozen(), b.frozen()) })
	nodes := make([]topo.Node, len(order))
	for id, n := range order {
		n.id, nodes[id] = topo.NodeID(id), n.frozen()
	}
	f := topo.Uncabled(nodes)
	return f, slices.Clone(order[:f.Switches])
}

func (n *node) frozen() topo.Node {
	return topo.Node{
		GUID: n.GUID, SystemGUID: n.SystemGUID, Desc: n.desc,
		Vendor: n.Vendor, Device: n.Device, Kind: topo.Kind(n.Type), NumPorts: n.Ports,
	}
}

func (m *Manager) freezePort(p *port, frozen *topo.Port) error {
	if far := p.peer; far != nil {
		if far.peer != p || far == p {
			return fmt.Errorf("its link to %v does not lead back", far)
		}
		if frozen.Peer = m.portID(far); p.leads() {
			frozen.Rate = topo.Rate{Width: uint8(p.info.Lanes()), Speed: topo.Speed(p.info.Speed(&p.target().info))}
			m.fabric.Ports[frozen.Peer].Rate = frozen.Rate
		}
	}
	if !p.isEnd() || !m.inUse(p) {
		return nil
	}
	if frozen.GUID = p.guid; p.num != 0 && p.peer == nil {
		return nil
	}
	return m.lids.Assign(m.portID(p), topo.LID(p.lid), p.lmc)
}

// carries reports whether p's link forwards data in either direction.
func (p *port) carries() bool {
	return p.peer != nil && (p.info.State() == mad.Active || p.peer.info.State() == mad.Active)
}

// markUnheard finds the switches whose traps have no way to the manager. They
// are asked for changes once the routes are mended.
func (m *Manager) markUnheard() {
	for _, n := range m.switches {
		at := &n.ports[0]
		for hops := 0; at.node.sw != nil && at.target() != m.self && hops <= mad.MaxHops; hops++ {
			out := int(m.tables.Get(at.node.id, topo.LID(m.self.lid)))
			if out >= len(at.node.ports) || !at.node.ports[out].carries() {
				break
			}
			at = at.node.ports[out].peer
		}
		n.sw.unheard = n.sw.unheard || at.target() != m.self || !n.ports[0].configured
	}
}
