package qos

import (
	"cmp"
	"math/bits"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

const maxEntries = 2 * mad.VLArbBlockSize

// stock is OpenSM's default: lane 0 at high priority, and the others equal at low.
var stock = func() template {
	t := template{maxLanes: mad.ManagementLane, highLimit: new(uint8), lanes: &mad.SL2VL{15: 7}}
	for lane := range uint8(mad.ManagementLane) {
		low := 4 * min(lane, 1)
		t.high, t.low = append(t.high, mad.VLArbEntry{VL: lane, Weight: 4 - low}), append(t.low, mad.VLArbEntry{VL: lane, Weight: low})
		t.lanes[lane] = lane
	}
	return t
}()

func kindOf(f *topo.Fabric, p topo.PortID) portKind {
	switch port := &f.Ports[p]; {
	case f.Nodes[port.Node].Kind == topo.Adapter:
		return adapterPort
	case f.Nodes[port.Node].Kind == topo.Router:
		return routerPort
	case port.Num == 0:
		return managementPort
	}
	return externalPort
}

// template returns what holds for a kind of port, with nothing left unset.
func (s *Settings) template(kind portKind) template {
	t := s.templates[kind]
	for _, general := range [...]*template{&s.templates[anyPort], &stock} {
		t.maxLanes, t.highLimit, t.lanes = cmp.Or(t.maxLanes, general.maxLanes), cmp.Or(t.highLimit, general.highLimit), cmp.Or(t.lanes, general.lanes)
		if t.high == nil {
			t.high = general.high
		}
		if t.low == nil {
			t.low = general.low
		}
	}
	return t
}

// laneMask folds lanes onto those that a port operates.
func laneMask(info *mad.PortInfo) uint8 {
	return 1<<bits.Len(uint(max(mad.DataLanes(info.Get(mad.PortOperationalVLs)), 1)-1)) - 1
}

func capacity(info *mad.PortInfo, field mad.PortField) int {
	return min(int(info.Get(field)), maxEntries)
}

// Arbitration says how the lanes of an output port share its link.
type Arbitration struct {
	HighLimit uint8
	// Low and High have as many entries as the port holds, which may be none.
	Low, High []mad.VLArbEntry
}

// portTemplate returns what holds for one port. Where the routes give each of two
// classes four lanes between switches and one to a host, a switch port to a host
// takes the weights of each class's first lane.
func (s *Settings) portTemplate(f *topo.Fabric, routed *topo.Lanes, p topo.PortID) template {
	const lanesInClass = 4
	t := s.template(kindOf(f, p))
	if routed == nil || routed.Edge == nil || kindOf(f, p) != externalPort || f.IsSwitch(f.PeerNode(p)) {
		return t
	}
	byClass := func(entries []mad.VLArbEntry) (kept []mad.VLArbEntry) {
		for _, entry := range entries {
			if entry.VL == 0 || entry.VL == lanesInClass {
				kept = append(kept, mad.VLArbEntry{VL: entry.VL / lanesInClass, Weight: entry.Weight})
			}
		}
		return kept
	}
	t.low, t.high = byClass(t.low), byClass(t.high)
	return t
}

// Arbitration returns the tables of port p. Its info must have the operational
// lanes that the link has or will get.
func (s *Settings) Arbitration(f *topo.Fabric, routed *topo.Lanes, p topo.PortID, info *mad.PortInfo) Arbitration {
	t, mask := s.portTemplate(f, routed, p), laneMask(info)
	fit := func(entries []mad.VLArbEntry, field mad.PortField) []mad.VLArbEntry {
		table := make([]mad.VLArbEntry, capacity(info, field))
		for i := range copy(table, entries) {
			table[i].VL &= mask
		}
		return table
	}
	return Arbitration{*t.highLimit, fit(t.low, mad.PortVLArbLowCap), fit(t.high, mad.PortVLArbHighCap)}
}

// served returns a bit for each lane that arbitration gives a turn.
func (t *template) served(info *mad.PortInfo) (lanes uint16) {
	mask, low, high := laneMask(info), capacity(info, mad.PortVLArbLowCap), capacity(info, mad.PortVLArbHighCap)
	if mask == 0 || low+high == 0 { // the port has no tables
		return 1<<min(mask+1, mad.ManagementLane) - 1
	}
	for _, table := range [...][]mad.VLArbEntry{t.low[:min(low, len(t.low))], t.high[:min(high, len(t.high))]} {
		for _, entry := range table {
			lanes |= uint16(min(entry.Weight, 1)) << (entry.VL & mask)
		}
	}
	return lanes
}

// Map returns the lanes of packets that leave by port out, whose info is given,
// having entered its node by port number in. What the routes need comes first.
// Where they choose the levels, no level is dropped or starved at a host's link.
func (s *Settings) Map(f *topo.Fabric, routed *topo.Lanes, out topo.PortID, in uint8, info *mad.PortInfo) mad.SL2VL {
	t, mask := s.portTemplate(f, routed, out), laneMask(info)
	lanes, fixed := routed.Map(f, out, in)
	if !fixed {
		lanes = *t.lanes
	}
	for level, lane := range lanes {
		if lane != mad.ManagementLane {
			lanes[level] &= mask
		}
	}
	if routed != nil && (!f.IsSwitch(f.Ports[out].Node) || !f.IsSwitch(f.PeerNode(out))) {
		served := t.served(info)
		for level, lane := range lanes {
			if served>>lane&1 == 0 {
				lanes[level] = uint8(bits.TrailingZeros16(served) % 16)
			}
		}
	}
	return lanes
}

// Lanes returns how many lanes, from 0 up, a routing engine may use: those that
// every link between switches operates, and that its arbitration serves.
func (s *Settings) Lanes(f *topo.Fabric, info func(topo.PortID) *mad.PortInfo) int {
	if !s.Enabled {
		return 1
	}
	t := s.template(externalPort)
	count := t.maxLanes
	for p, far := range f.FarSwitches() {
		if far == topo.NoNode {
			continue
		}
		if info(f.Port(far, 0)).Get(mad.PortCapabilities)&mad.CapSLMapping == 0 {
			return 1
		}
		count = min(count, bits.TrailingZeros16(^t.served(info(topo.PortID(p)))))
	}
	return max(count, 1)
}

// Usable returns a bit for each service level that no map drops on the way from
// one end port to another.
func (s *Settings) Usable(f *topo.Fabric, routed *topo.Lanes, from, to topo.PortID) uint16 {
	usable := uint16(0xFFFF)
	if !s.Enabled || routed != nil || from == to {
		return usable
	}
	pass := func(kind portKind) {
		for level, lane := range s.template(kind).lanes {
			if lane == mad.ManagementLane {
				usable &^= 1 << level
			}
		}
	}
	if kind := kindOf(f, from); kind != managementPort {
		pass(kind)
	}
	if first, _ := f.Exit(from); first != topo.NoNode && f.Port(first, 0) != to {
		pass(externalPort)
	}
	return usable
}
