package sm

import (
	"bytes"
	"slices"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/plan/qos"
	"github.com/weft/weft/internal/ib/topo"
)

// portTables is what a port holds, apart from PortInfo and managed P_Keys.
type portTables struct {
	lanes    *subnet.PortLanes // nil if unknown
	lanesFor laneSource
	aliases  map[int]mad.GUIDBlock
	keys     []uint16 // as found, where they are not managed

	noLanes, noAliases bool // it keeps failing
}

// laneSource is all that a port's lane tables depend on.
type laneSource struct {
	settings    *qos.Settings
	routed      *topo.Lanes
	operational uint32
}

func (m *Manager) portID(p *port) topo.PortID { return m.fabric.Port(p.node.id, p.num) }

func (m *Manager) hasQoS() bool { return m.policy.QoS != nil && m.policy.QoS.Enabled }

// usableLanes returns how many lanes a routing engine may use.
func (m *Manager) usableLanes() int {
	if !m.hasQoS() {
		return 1
	}
	return m.policy.QoS.Lanes(m.fabric, func(id topo.PortID) *mad.PortInfo {
		end := &m.fabric.Ports[id]
		return new(m.settings(&m.switches[end.Node].ports[end.Num]))
	})
}

// arbitrates reports whether p has lanes to choose between.
func (m *Manager) arbitrates(p *port) bool {
	return m.hasQoS() && p.hasState() && p.info.Get(mad.PortVLCap) > 1
}

// setLevels puts what QoS and the routes ask of p into its settings.
func (m *Manager) setLevels(p *port, want *mad.PortInfo) {
	if m.arbitrates(p) {
		want.Set(mad.PortVLHighLimit, uint32(m.policy.QoS.Arbitration(m.fabric, m.lanes, m.portID(p), want).HighLimit))
	}
	if m.lanes != nil && p.isEnd() {
		from, _ := m.fabric.Exit(m.portID(p))
		to, _ := m.fabric.Exit(m.portID(m.self))
		want.Set(mad.PortSMSL, uint32(m.lanes.SL(from, to, m.opt.Ports.SMSL)))
	}
}

// writeLanes sends each port the lane maps and arbitration tables that it lacks.
func (m *Manager) writeLanes() {
	if !m.hasQoS() {
		return
	}
	alike := map[string]*subnet.PortLanes{} // most ports can share their tables
	m.eachPort(allNodes, func(p *port) {
		t, source := &p.tables, laneSource{m.policy.QoS, m.lanes, p.info.Get(mad.PortOperationalVLs)}
		if !p.infoFact.known || !p.hasState() || t.noLanes || t.lanes != nil && t.lanesFor == source {
			return
		}
		have, want := t.lanes, m.wantedLanes(p)
		if key := want.Key(); alike[key] != nil {
			want = alike[key]
		} else {
			alike[key] = want
		}
		if t.lanes, t.lanesFor = want, source; have == nil {
			have = new(subnet.PortLanes)
		}
		for i, block := range want.Arbitration {
			if old := have.Arbitration[i]; block != nil && (old == nil || *old != *block) {
				m.writeLaneTable(p, mad.AttrVLArb, mad.VLArbModifier(p.num, mad.VLArbLow+i), block, 2*p.arbitrationSlots(i))
			}
		}
		m.writeMaps(p, have.Maps, want.Maps)
	})
}

// arbitrationSlots returns the number of entries in one of p's four blocks.
func (p *port) arbitrationSlots(block int) int {
	capacity := int(p.info.Get([...]mad.PortField{mad.PortVLArbLowCap, mad.PortVLArbHighCap}[block/2]))
	return min(max(capacity-block%2*mad.VLArbBlockSize, 0), mad.VLArbBlockSize)
}

func (m *Manager) wantedLanes(p *port) *subnet.PortLanes {
	want, id := new(subnet.PortLanes), m.portID(p)
	if m.arbitrates(p) {
		tables := m.policy.QoS.Arbitration(m.fabric, m.lanes, id, &p.info)
		for i := range want.Arbitration {
			if entries := [...][]mad.VLArbEntry{tables.Low, tables.High}[i/2]; p.arbitrationSlots(i) > 0 {
				want.Arbitration[i] = new(mad.Data)
				mad.PutVLArb(want.Arbitration[i], entries[i%2*mad.VLArbBlockSize:])
			}
		}
	}
	if p.target().info.Get(mad.PortCapabilities)&mad.CapSLMapping == 0 {
		return want
	}
	inputs := 1
	if p.node.sw != nil {
		inputs = len(p.node.ports)
	}
	var data mad.Data
	for in := range inputs {
		if in == 0 || m.lanes != nil {
			m.policy.QoS.Map(m.fabric, m.lanes, id, uint8(in), &p.info).Put(&data)
		}
		want.Maps = append(want.Maps, [8]byte(data[:]))
	}
	return want
}

func (m *Manager) writeMaps(p *port, have, want [][8]byte) {
	write := func(modifier uint32, lanes [8]byte) {
		var data mad.Data
		m.writeLaneTable(p, mad.AttrSL2VL, modifier, &data, copy(data[:], lanes[:]))
	}
	switch sw := p.node.sw; {
	case slices.Equal(have, want) || len(want) == 0:
	case sw == nil:
		write(0, want[0])
	case p.num != 0 && sw.info.Get(mad.SwitchOptimizedSL2VL) != 0 && !sw.noWildcards && len(slices.Compact(slices.Clone(want))) == 1:
		write(mad.AllInputs|mad.SL2VLModifier(0, p.num), want[0])
	default:
		for in, lanes := range want {
			if in >= len(have) || have[in] != lanes {
				write(mad.SL2VLModifier(uint8(in), p.num), lanes)
			}
		}
	}
}

// writeLaneTable sends a table, of which the port must keep the first bytes.
func (m *Manager) writeLaneTable(p *port, attr mad.Attr, modifier uint32, data *mad.Data, kept int) {
	m.set(p, attr, modifier, data, func(reply *mad.Data, err error) {
		if err == nil && !bytes.Equal(reply[:kept], data[:kept]) {
			err = errNotKept
		}
		if err == nil {
			return
		}
		if attr == mad.AttrSL2VL && modifier&mad.AllInputs != 0 {
			p.node.sw.noWildcards = true
		}
		p.tables.lanes, m.derailed = nil, m.derailed || m.reliesOnLanes(p)
		m.fail(item{p, attr}, err)
	})
}

// reliesOnLanes reports whether the routes could deadlock without p's lane maps.
func (m *Manager) reliesOnLanes(p *port) bool { return m.lanes != nil && p.isTrunk() }

func (m *Manager) doWithoutLanes(f failure) {
	if m.reliesOnLanes(f.port) {
		m.refuse(f.port, "the routes need its lanes: %v: %v", f.attr, f.err)
		return
	}
	f.port.tables.noLanes = true
	m.warnf(aboutDevice, "%v: %v: %v; it goes without its QoS settings", f.port, f.attr, f.err)
}
