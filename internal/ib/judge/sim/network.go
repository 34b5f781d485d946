// Package sim simulates an InfiniBand fabric as management software sees it, in
// virtual time and with faults drawn from a seed. It knows nothing of the manager.
package sim

import (
	"container/heap"
	"math/rand/v2"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// The time that a management packet takes. These are round figures, not a model
// of any hardware.
const (
	sendTime = time.Microsecond
	hopTime  = 5 * time.Microsecond
)

// Network is a fabric of simulated devices. It is not safe for concurrent use.
type Network struct {
	Faults Faults
	// AfterSet, if not nil, is called whenever a device has carried out a Set.
	AfterSet func(*Device, mad.Attr)
	// OnReregister, if not nil, is called when a port's clients are told to
	// register with the subnet administrator again.
	OnReregister func(topo.PortID)
	// Hosted says that a kernel runs on every end port, in real time. Packets then
	// take no time of their own, and SMInfo is passed up with or without a manager.
	Hosted bool

	fabric   *topo.Fabric // the cabling at present
	devices  []Device
	ports    []port
	managers map[topo.PortID]bool

	now, busyUntil time.Duration
	rng            *rand.Rand
	arrivals       arrivals
	sequence       uint64
	sent           uint64
}

// New returns a fabric that has just been switched on.
func New(fabric *topo.Fabric, seed uint64) *Network {
	n := &Network{
		fabric: fabric, devices: make([]Device, len(fabric.Nodes)), ports: make([]port, len(fabric.Ports)),
		managers: map[topo.PortID]bool{}, rng: rand.New(rand.NewPCG(seed, 0)),
	}
	for id := range n.devices {
		n.devices[id].init(n, topo.NodeID(id))
	}
	return n
}

// Fabric returns the cabling at present. IDs never change.
func (n *Network) Fabric() *topo.Fabric { return n.fabric }

// Device returns a node's device.
func (n *Network) Device(id topo.NodeID) *Device { return &n.devices[id] }

// Now returns the virtual time.
func (n *Network) Now() time.Duration { return n.now }

// Sent returns the number of packets that Send has taken.
func (n *Network) Sent() uint64 { return n.sent }

// Attach starts or ends the presence of a subnet manager on a port.
func (n *Network) Attach(at topo.PortID, present bool) {
	n.managers[at] = present
	n.reportChange(at, 0)
}

// HasManager reports whether a subnet manager is attached to a port.
func (n *Network) HasManager(at topo.PortID) bool { return n.managers[at] }

// PortInfo returns the state of a port as its own host sees it.
func (n *Network) PortInfo(id topo.PortID) mad.PortInfo {
	info := n.ports[id].info
	if n.managers[id] {
		info.Set(mad.PortCapabilities, info.Get(mad.PortCapabilities)|mad.CapIsSM)
	}
	return info
}

// Send takes a packet from the software on an end port. Devices answer what is
// theirs to answer. The rest comes out of Receive at the port that it reaches.
//
// Requests act on their device in the order in which they are sent, as packets
// on one lane of one path do. Whatever comes back may be late or out of order.
func (n *Network) Send(from topo.PortID, d *mad.Datagram) {
	n.sent++
	n.busyUntil = max(n.busyUntil, n.now) + n.lasting(sendTime)
	switch class := d.Class(); {
	case class.IsSMP() && d.Check() != nil || n.chance(n.Faults.Loss):
	case class == mad.ClassDirected:
		n.sendDirected(from, *d)
	case class == mad.ClassLIDRouted:
		n.sendRouted(from, *d)
	default:
		n.sendGeneral(from, *d)
	}
}

func (n *Network) lasting(span time.Duration) time.Duration {
	if n.Hosted {
		return 0
	}
	return span
}

// transit returns how long the packet sent last takes to cross some links.
func (n *Network) transit(links int) time.Duration {
	return n.busyUntil - n.now + time.Duration(links+1)*n.lasting(hopTime)
}

func (n *Network) deviceAt(p topo.PortID) *Device { return &n.devices[n.fabric.Ports[p].Node] }

// endPort returns the port that holds the LID for p.
func (n *Network) endPort(p topo.PortID) topo.PortID {
	if node := n.fabric.Ports[p].Node; n.fabric.IsSwitch(node) {
		return n.fabric.Port(node, 0)
	}
	return p
}

// Receive advances time to the next arrival at any end port and stores it in d,
// or else to the deadline and returns NoPort.
func (n *Network) Receive(d *mad.Datagram, deadline time.Duration) topo.PortID {
	if len(n.arrivals) == 0 || n.arrivals[0].at > deadline {
		n.now = max(n.now, deadline)
		return topo.NoPort
	}
	first := heap.Pop(&n.arrivals).(*arrival)
	n.now, *d = max(n.now, first.at), first.Datagram
	return first.to
}

// Quiet reports whether no packet is on its way.
func (n *Network) Quiet() bool { return len(n.arrivals) == 0 }

// Next returns the time of the next arrival. The network must not be Quiet.
func (n *Network) Next() time.Duration { return n.arrivals[0].at }

func (n *Network) schedule(to topo.PortID, d mad.Datagram, delay time.Duration) {
	n.sequence++
	heap.Push(&n.arrivals, &arrival{d, to, n.now + delay, n.sequence})
}

type arrival struct {
	mad.Datagram
	to       topo.PortID
	at       time.Duration
	sequence uint64
}

type arrivals []*arrival

func (a arrivals) Len() int      { return len(a) }
func (a arrivals) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *arrivals) Push(x any)   { *a = append(*a, x.(*arrival)) }

func (a arrivals) Less(i, j int) bool {
	return a[i].at < a[j].at || a[i].at == a[j].at && a[i].sequence < a[j].sequence
}

func (a *arrivals) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
