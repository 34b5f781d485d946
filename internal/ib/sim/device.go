package sim

import (
	"cmp"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// Device is the management agent of one node. Its exported fields may be
// changed to make another kind of device, or a faulty one.
type Device struct {
	Info   mad.NodeInfo // with the GUID of port 0, to which a port adds its offset
	Desc   string
	Switch mad.SwitchInfo
	Lie    Lie

	net *Network
	id  topo.NodeID
	lft []uint8 // grows as it is touched
}

type port struct {
	info   mad.PortInfo
	keys   []uint16 // nil until touched
	silent bool
}

func (d *Device) init(n *Network, id topo.NodeID) {
	node := &n.fabric.Nodes[id]
	*d = Device{net: n, id: id, Desc: node.Desc, Info: mad.NodeInfo{
		Type: mad.NodeType(node.Kind), Ports: node.NumPorts, GUID: node.GUID, SystemGUID: cmp.Or(node.SystemGUID, node.GUID),
		Vendor: node.Vendor, Device: node.Device, PKeyCap: 64,
	}}
	if node.Kind == topo.Switch {
		d.Info.PKeyCap = 8
		d.Switch.Set(mad.SwitchLFTCap, mad.MaxUnicastLID+1)
		d.Switch.Set(mad.SwitchPKeyCap, 32)
		d.Switch.Set(mad.SwitchEnforcement, mad.EnforceIn|mad.EnforceOut)
		d.Switch.Set(mad.SwitchEnhancedPort0, uint32(node.GUID&1))
	}
	for num := range d.ports() {
		info := d.Port(uint8(num))
		info.Set(mad.PortCapabilities, mad.CapExtSpeeds|mad.CapMask2)
		info.Set(mad.PortCapabilities2, mad.Cap2ExtSpeeds2)
		info.Set(mad.PortMTUCap, 5)
		info.Set(mad.PortVLCap, 4)
	}
	d.powerOn()
}

func (d *Device) ports() []port {
	return d.net.ports[d.net.fabric.Port(d.id, 0):][:len(d.net.fabric.PortsOf(d.id))]
}

// Port returns the state of one port.
func (d *Device) Port(num uint8) *mad.PortInfo { return &d.ports()[num].info }

// Keys returns the P_Key table of one port.
func (d *Device) Keys(num uint8) []uint16 {
	p := &d.ports()[num]
	if p.keys == nil {
		size := int(d.Info.PKeyCap)
		if d.isSwitch() && num != 0 {
			size = int(d.Switch.Get(mad.SwitchPKeyCap))
		}
		p.keys = append([]uint16{0xFFFF}, make([]uint16, size)...)[:size]
	}
	return p.keys
}

func (d *Device) isSwitch() bool { return d.net.fabric.IsSwitch(d.id) }

// settable lists the fields of PortInfo that a Set stores and a reset clears.
var settable = [...]mad.PortField{
	mad.PortLID, mad.PortSMLID, mad.PortLMC, mad.PortSMSL, mad.PortSubnetTimeout, mad.PortNeighborMTU,
	mad.PortOperationalVLs, mad.PortEnforcement, mad.PortHOQLife, mad.PortVLStallCount,
	mad.PortPhyErrors, mad.PortOverrunErrors,
}

func (d *Device) powerOn() {
	d.lft = nil
	d.Switch.Set(mad.SwitchLFTTop, 0)
	d.Switch.Set(mad.SwitchLifeTime, 0)
	d.Switch.Set(mad.SwitchPortsChanged, 1)
	for num := range d.ports() {
		p := &d.ports()[num]
		p.keys = nil
		p.info.SetPrefix(0)
		for _, field := range settable {
			p.info.Set(field, 0)
		}
		d.net.train(d.net.fabric.Port(d.id, uint8(num)))
	}
}

// train puts a port in the state that its cable, or the lack of one, leads to.
func (n *Network) train(id topo.PortID) {
	const polling, linkUp = 2, 5
	cable, info := &n.fabric.Ports[id], &n.ports[id].info
	state, physical := mad.Init, uint32(linkUp)
	switch {
	case cable.Num == 0 && n.devices[cable.Node].Switch.Get(mad.SwitchEnhancedPort0) == 0:
		state = mad.Active
	case cable.Num != 0 && cable.Peer == topo.NoPort:
		state, physical = mad.Down, polling
	}
	info.Set(mad.PortState, uint32(state))
	info.Set(mad.PortPhysState, physical)
	info.Set(mad.PortNeighborMTU, 1)
	info.Set(mad.PortOperationalVLs, 1)
	info.SetSpeed(mad.Speed(cmp.Or(cable.Rate.Speed, topo.SDR)))
	info.SetLanes(int(cmp.Or(cable.Rate.Width, 4)))
}

// Forward returns the port by which a switch sends a LID, or mad.NoPort.
func (d *Device) Forward(lid uint16) uint8 {
	if lid == 0 || int(lid) > d.Switch.Top() {
		return mad.NoPort
	}
	return d.block(int(lid) / mad.LFTBlockSize)[lid%mad.LFTBlockSize]
}

// block returns a block of the forwarding table. The specification promises
// nothing of its content after a reset, so it starts out as harmful rubbish.
func (d *Device) block(number int) *mad.Data {
	for lid := len(d.lft); lid < (number+1)*mad.LFTBlockSize; lid++ {
		d.lft = append(d.lft, 1+uint8(lid+int(d.id))&d.Info.Ports)
	}
	return (*mad.Data)(d.lft[number*mad.LFTBlockSize:])
}
