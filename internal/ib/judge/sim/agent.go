package sim

import (
	"cmp"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// serve turns a request that came in by a port into its response, and reports
// whether there is one.
func (d *Device) serve(in topo.PortID, p *mad.Packet) bool {
	lie, answer := d.Lie, (*Device).answer
	if p.Class() == mad.ClassPerf {
		lie, answer = d.PerfLie, (*Device).answerPerf
	}
	if lie == nil {
		answer(d, in, p)
		return true
	}
	return lie(p, func() { answer(d, in, p) })
}

// PortGUID returns the GUID of the end port that the port with a number belongs to.
func (d *Device) PortGUID(num uint8) uint64 {
	// It follows that of its node, should that have been changed.
	f := d.net.fabric
	own := f.Nodes[d.id].GUID
	return cmp.Or(f.Ports[d.net.endPort(f.Port(d.id, num))].GUID, own+uint64(num)) - own + d.Info.GUID
}

func (d *Device) answer(in topo.PortID, p *mad.Packet) {
	set, data, status := p.Method() == mad.Set, p.Data(), mad.StatusOK
	cable := &d.net.fabric.Ports[in]
	switch attr := p.Attr(); {
	case attr == mad.AttrNodeInfo && !set:
		info := d.Info
		info.LocalPort, info.PortGUID = cable.Num, d.PortGUID(cable.Num)
		info.Put(data)
	case attr == mad.AttrNodeDesc && !set:
		*data = mad.Data{}
		copy(data[:], d.Desc)
	case attr == mad.AttrPortInfo:
		status = d.portInfo(cable.Num, p.Modifier(), set, (*mad.PortInfo)(data))
		if !set && d.net.hidesKey(d.net.endPort(in), p) {
			(*mad.PortInfo)(data).SetMKey(0)
		}
	case attr == mad.AttrGUIDInfo:
		status = d.guidTable(cable.Num, p.Modifier(), set, data)
	case attr == mad.AttrSL2VL:
		status = d.laneTable(cable.Num, p.Modifier(), set, data)
	case attr == mad.AttrVLArb:
		status = d.arbiterTable(cable.Num, p.Modifier(), set, data)
	case attr == mad.AttrMFT && d.isSwitch():
		status = d.multicastTable(p.Modifier(), set, data)
	case attr == mad.AttrPKeyTable:
		status = d.keyTable(cable.Num, p.Modifier(), set, data)
	case attr == mad.AttrSwitchInfo && d.isSwitch():
		status = d.switchInfo(set, (*mad.SwitchInfo)(data))
	case attr == mad.AttrLFT && d.isSwitch():
		if uint64(p.Modifier())*mad.LFTBlockSize >= uint64(d.Switch.Get(mad.SwitchLFTCap)) {
			status = mad.StatusInvalidField
		} else if block := d.block(int(p.Modifier())); set {
			*block = *data
		} else {
			*data = *block
		}
	default:
		status = mad.StatusUnsupported
	}
	if p.Respond(status); set && status == mad.StatusOK && d.net.AfterSet != nil {
		d.net.AfterSet(d, p.Attr())
	}
}

func (d *Device) switchInfo(set bool, info *mad.SwitchInfo) mad.Status {
	if set {
		if info.Get(mad.SwitchLFTTop) >= max(d.Switch.Get(mad.SwitchLFTCap), 1) {
			return mad.StatusInvalidField
		}
		for _, field := range [...]mad.SwitchField{mad.SwitchLFTTop, mad.SwitchLifeTime, mad.SwitchMFTTop, mad.SwitchDefaultPorts} {
			d.Switch.Set(field, info.Get(field))
		}
		d.Switch.Set(mad.SwitchPortsChanged, d.Switch.Get(mad.SwitchPortsChanged)&^info.Get(mad.SwitchPortsChanged))
	}
	*info = d.Switch
	return mad.StatusOK
}

func (d *Device) keyTable(num uint8, modifier uint32, set bool, data *mad.Data) mad.Status {
	if d.isSwitch() {
		if num = uint8(modifier >> 16); modifier>>16 >= uint32(len(d.ports())) {
			return mad.StatusInvalidField
		}
	}
	keys, first := d.Keys(num), int(uint16(modifier))*mad.PKeyBlockSize
	if first >= len(keys) {
		return mad.StatusInvalidField
	}
	if set {
		mad.ParsePKeys(data, keys[first:])
	}
	mad.PutPKeys(data, keys[first:])
	return mad.StatusOK
}

func (d *Device) portInfo(in uint8, modifier uint32, set bool, info *mad.PortInfo) mad.Status {
	num := uint8(modifier)
	if num == 0 && !d.isSwitch() {
		num = in
	}
	if int(num) >= len(d.ports()) || set && !d.isSwitch() && num != in {
		return mad.StatusInvalidField
	}
	id := d.net.fabric.Port(d.id, num)
	status, reregister := mad.StatusOK, uint32(0)
	if set {
		if status = d.net.setPort(id, info); status == mad.StatusOK && d.Port(num).Get(mad.PortCapabilities)&mad.CapClientReregister != 0 {
			reregister = info.Get(mad.PortClientReregister)
		}
	}
	*info = d.net.PortInfo(id)
	info.Set(mad.PortLocalPort, uint32(in))
	info.Set(mad.PortClientReregister, reregister)
	if reregister != 0 && d.net.OnReregister != nil {
		d.net.OnReregister(id)
	}
	return status
}

// setPort is as strict as the specification lets a port be.
func (n *Network) setPort(id topo.PortID, want *mad.PortInfo) mad.Status {
	p, cable := &n.ports[id], &n.fabric.Ports[id]
	have, next, physical := &p.info, want.State(), want.Get(mad.PortPhysState)
	switch {
	case physical > mad.PhysDisabled || cable.Num == 0 && (physical != 0 || next == mad.Down),
		next > mad.Down && (next < mad.Armed || next != have.State()+1),
		next == mad.Active && cable.Peer != topo.NoPort && n.ports[cable.Peer].info.State() < mad.Armed,
		want.Get(mad.PortNeighborMTU) > have.Get(mad.PortMTUCap),
		want.Get(mad.PortOperationalVLs) > have.Get(mad.PortVLCap),
		n.endPort(id) == id && (want.LID() == 0 || want.LID() > mad.MaxUnicastLID):
		return mad.StatusInvalidField
	}
	if have.SetPrefix(want.Prefix()); n.endPort(id) == id {
		have.SetMKey(want.MKey())
	}
	lanes := cmp.Or(want.Get(mad.PortOperationalVLs), have.Get(mad.PortOperationalVLs))
	for _, field := range settable {
		have.Set(field, want.Get(field))
	}
	have.Set(mad.PortOperationalVLs, lanes)
	for _, field := range violations {
		if want.Get(field) == 0 {
			have.Set(field, 0)
		}
	}
	have.Set(mad.PortState, uint32(max(next, have.State())))
	if physical != 0 {
		p.disabled = physical == mad.PhysDisabled
	}
	if physical != 0 || next == mad.Down {
		if cable.Peer == topo.NoPort {
			n.train(id)
		} else {
			n.retrain(id, cable.Peer)
		}
		// OpenSM takes a link down with the very Set that changes these.
		have.Set(mad.PortOperationalVLs, lanes)
		have.Set(mad.PortNeighborMTU, want.Get(mad.PortNeighborMTU))
	}
	return mad.StatusOK
}
