package sm

import (
	"cmp"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// freeze turns the survey, which is complete by now, into the planners' types.
func (m *Manager) freeze() phase {
	fabric, err := m.buildFabric()
	if err != nil {
		return m.giveUp("the fabric contradicts itself: " + err.Error())
	}
	m.fabric, m.lids = fabric, topo.NewLIDs(fabric)
	m.switches = make([]*node, fabric.Switches)
	for _, n := range m.nodes {
		if n.id = fabric.Find(n.GUID); n.sw != nil {
			m.switches[n.id] = n
		}
	}
	for id := range fabric.EndPorts() {
		p := m.byPortGUID[fabric.Ports[id].GUID]
		if err := m.lids.Assign(id, topo.LID(p.lid), p.lmc); err != nil {
			return m.giveUp(p.String() + ": " + err.Error())
		}
	}
	m.lanes = m.lanes.For(fabric)
	return m.rekeySwitches(m.readTables)
}

func (m *Manager) buildFabric() (*topo.Fabric, error) {
	var b topo.Builder
	var err error
	for _, n := range m.nodes {
		err = cmp.Or(err, b.Add(topo.Node{
			GUID: n.GUID, SystemGUID: n.SystemGUID, Desc: n.desc,
			Vendor: n.Vendor, Device: n.Device, Kind: topo.Kind(n.Type), NumPorts: n.Ports,
		}))
	}
	for _, n := range m.nodes {
		for num := range n.ports {
			p := &n.ports[num]
			here := topo.End{Node: n.GUID, Port: p.num}
			if p.isEnd() && m.inUse(p) {
				err = cmp.Or(err, b.SetPortGUID(here, p.guid))
			}
			if far := p.peer; far != nil && p.leads() {
				rate := topo.Rate{Width: uint8(p.info.Lanes()), Speed: topo.Speed(p.info.Speed(&p.target().info))}
				err = cmp.Or(err, b.Link(here, topo.End{Node: far.node.GUID, Port: far.num}, rate))
			}
		}
	}
	return b.Freeze(), err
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
