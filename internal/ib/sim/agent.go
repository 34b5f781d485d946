package sim

import (
	"cmp"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// serve turns a request that came in by a port into its response, and reports
// whether there is one.
func (d *Device) serve(in topo.PortID, p *mad.Packet) bool {
	if d.Lie == nil {
		d.answer(in, p)
		return true
	}
	edited := *p
	answered := d.Lie(&edited, func() { d.answer(in, &edited) })
	*p = edited
	return answered
}

func (d *Device) answer(in topo.PortID, p *mad.Packet) {
	set, data, status := p.Method() == mad.Set, p.Data(), mad.StatusOK
	cable := &d.net.fabric.Ports[in]
	switch attr := p.Attr(); {
	case attr == mad.AttrNodeInfo && !set:
		info := d.Info
		info.LocalPort = cable.Num
		// A port's GUID follows that of its node, should that have been changed.
		own := d.net.fabric.Nodes[d.id].GUID
		info.PortGUID = cmp.Or(d.net.fabric.Ports[d.net.endPort(in)].GUID, own+uint64(cable.Num)) - own + info.GUID
		info.Put(data)
	case attr == mad.AttrNodeDesc && !set:
		*data = mad.Data{}
		copy(data[:], d.Desc)
	case attr == mad.AttrPortInfo:
		status = d.portInfo(cable.Num, p.Modifier(), set, (*mad.PortInfo)(data))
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
		d.Switch.Set(mad.SwitchLFTTop, info.Get(mad.SwitchLFTTop))
		d.Switch.Set(mad.SwitchLifeTime, info.Get(mad.SwitchLifeTime))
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
	status := mad.StatusOK
	if set {
		status = d.net.setPort(id, info)
	}
	*info = *d.Port(num)
	info.Set(mad.PortLocalPort, uint32(in))
	if d.net.managers[id] {
		info.Set(mad.PortCapabilities, info.Get(mad.PortCapabilities)|mad.CapIsSM)
	}
	return status
}

// setPort is as strict as the specification lets a port be.
func (n *Network) setPort(id topo.PortID, want *mad.PortInfo) mad.Status {
	have, peer := &n.ports[id].info, n.fabric.Ports[id].Peer
	next := want.State()
	switch {
	case want.Get(mad.PortPhysState) != 0,
		next != mad.NoStateChange && (next < mad.Armed || next != have.State()+1),
		next == mad.Active && peer != topo.NoPort && n.ports[peer].info.State() < mad.Armed,
		want.Get(mad.PortNeighborMTU) > have.Get(mad.PortMTUCap),
		want.Get(mad.PortOperationalVLs) > have.Get(mad.PortVLCap),
		n.endPort(id) == id && (want.LID() == 0 || want.LID() > mad.MaxUnicastLID):
		return mad.StatusInvalidField
	}
	have.SetPrefix(want.Prefix())
	for _, field := range settable {
		have.Set(field, want.Get(field))
	}
	have.Set(mad.PortState, uint32(max(next, have.State())))
	return mad.StatusOK
}
