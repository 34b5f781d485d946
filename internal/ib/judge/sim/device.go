package sim

import (
	"cmp"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// Device is the management agent of one node. Its exported fields may be
// changed to make another kind of device, or a faulty one.
type Device struct {
	Info    mad.NodeInfo // with the GUID of port 0, to which a port adds its offset
	Desc    string
	Switch  mad.SwitchInfo
	Perf    mad.PerfCaps
	Lie     Lie // about subnet management
	PerfLie Lie // about counters

	net *Network
	id  topo.NodeID
	lft []uint8                 // grows as it is touched
	mft map[uint32]mad.MFTBlock // by modifier
}

type port struct {
	info     mad.PortInfo
	keys     []uint16 // nil until touched
	extra    *extra   // nil until touched
	silent   bool
	disabled bool
}

// extra is what most ports of most simulations never need.
type extra struct {
	lanes    []mad.SL2VL // by input port
	arbiter  *[4]mad.Data
	guids    []uint64
	leaseEnd time.Duration // of the M_Key; 0 while nobody has broken it
	narrow   mad.Counters  // the two counter attributes are cleared apart
	wide     mad.Counters
}

func (p *port) more() *extra {
	if p.extra == nil {
		p.extra = new(extra)
	}
	return p.extra
}

func (d *Device) init(n *Network, id topo.NodeID) {
	node := &n.fabric.Nodes[id]
	*d = Device{net: n, id: id, Desc: node.Desc, Info: mad.NodeInfo{
		Type: mad.NodeType(node.Kind), Ports: node.NumPorts, GUID: node.GUID, SystemGUID: cmp.Or(node.SystemGUID, node.GUID),
		Vendor: node.Vendor, Device: node.Device, PKeyCap: 64,
	}}
	d.Perf = mad.PerfExtended | mad.PerfXmitWait | mad.PerfExtendedAll
	capabilities := uint32(mad.CapExtSpeeds | mad.CapMask2 | mad.CapTrap | mad.CapSLMapping | mad.CapSystemGUID |
		mad.CapCapabilityTrap | mad.CapLocalChangesTrap)
	if node.Kind != topo.Switch {
		capabilities |= mad.CapClientReregister
	} else {
		capabilities |= mad.CapMFTTop
		d.Perf |= mad.PerfAllPorts
		d.Switch.Set(mad.SwitchMFTCap, mad.MaxMulticastLID-mad.MinMulticastLID+1)
		d.Switch.Set(mad.SwitchOptimizedSL2VL, 1)
		d.Info.PKeyCap = 8
		d.Switch.Set(mad.SwitchLFTCap, mad.MaxUnicastLID+1)
		d.Switch.Set(mad.SwitchPKeyCap, 32)
		d.Switch.Set(mad.SwitchEnforcement, mad.EnforceIn|mad.EnforceOut)
		d.Switch.Set(mad.SwitchEnhancedPort0, uint32(node.GUID&1))
	}
	for num := range d.ports() {
		info := d.Port(uint8(num))
		info.Set(mad.PortCapabilities, capabilities)
		info.Set(mad.PortCapabilities2, mad.Cap2ExtSpeeds2|mad.Cap2Width2x|mad.Cap2HDR|mad.Cap2NDR)
		info.Set(mad.PortVLArbLowCap, 8)
		info.Set(mad.PortVLArbHighCap, 8)
		info.Set(mad.PortRespTime, 16)
		if id := n.fabric.Port(id, uint8(num)); n.endPort(id) == id {
			info.Set(mad.PortGUIDCap, 32)
		}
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
	mad.PortPhyErrors, mad.PortOverrunErrors, mad.PortVLHighLimit, mad.PortMKeyLease, mad.PortMKeyProtect,
	mad.PortFilterRaw, mad.PortInitTypeReply,
}

// violations are counters that a Set can only clear.
var violations = [...]mad.PortField{mad.PortMKeyViolations, mad.PortPKeyViolations, mad.PortQKeyViolations}

func (d *Device) powerOn() {
	d.lft, d.mft = nil, nil
	d.Switch.Set(mad.SwitchMFTTop, 0)
	d.Switch.Set(mad.SwitchDefaultPorts, 0)
	d.Switch.Set(mad.SwitchLFTTop, 0)
	d.Switch.Set(mad.SwitchLifeTime, 0)
	d.Switch.Set(mad.SwitchPortsChanged, 1)
	for num := range d.ports() {
		p := &d.ports()[num]
		p.keys, p.extra, p.disabled = nil, nil, false
		p.info.SetPrefix(0)
		p.info.SetMKey(0)
		for _, field := range violations {
			p.info.Set(field, 0)
		}
		for _, field := range settable {
			p.info.Set(field, 0)
		}
		d.net.train(d.net.fabric.Port(d.id, uint8(num)))
	}
}

// train puts a port in the state that its cable, or the lack of one, leads to.
func (n *Network) train(id topo.PortID) {
	cable, info := &n.fabric.Ports[id], &n.ports[id].info
	state, physical := mad.Init, uint32(mad.PhysLinkUp)
	switch {
	case cable.Num == 0 && n.devices[cable.Node].Switch.Get(mad.SwitchEnhancedPort0) == 0:
		state = mad.Active
	case n.ports[id].disabled:
		state, physical = mad.Down, mad.PhysDisabled
	case cable.Num != 0 && (cable.Peer == topo.NoPort || n.ports[cable.Peer].disabled):
		state, physical = mad.Down, mad.PhysPolling
	}
	info.Set(mad.PortState, uint32(state))
	info.Set(mad.PortPhysState, physical)
	info.Set(mad.PortDownDefault, mad.PhysPolling)
	info.Set(mad.PortNeighborMTU, 1)
	info.Set(mad.PortOperationalVLs, 1)
	info.Set(mad.PortSpeedExtActive, 0)
	info.Set(mad.PortSpeedExt2Active, 0)
	info.SetSpeed(mad.Speed(cmp.Or(cable.Rate.Speed, topo.SDR)))
	info.SetLanes(int(cmp.Or(cable.Rate.Width, 4)))
	// A port can do what its cable does, and all that is slower.
	upTo := func(active mad.PortField, fields ...mad.PortField) {
		for _, field := range fields {
			info.Set(field, max(info.Get(active)<<1, 1)-1)
		}
	}
	upTo(mad.PortSpeedActive, mad.PortSpeedSupported, mad.PortSpeedEnabled)
	upTo(mad.PortSpeedExtActive, mad.PortSpeedExtSupported, mad.PortSpeedExtEnabled)
	info.Set(mad.PortWidthSupported, info.Get(mad.PortWidthActive)|1)
	info.Set(mad.PortWidthEnabled, info.Get(mad.PortWidthActive)|1)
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
