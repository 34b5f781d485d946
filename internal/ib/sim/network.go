// Package sim simulates an InfiniBand fabric as a subnet manager sees it, in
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

	fabric   *topo.Fabric // the cabling at present
	devices  []Device
	ports    []port
	managers map[topo.PortID]bool

	now, busyUntil time.Duration
	rng            *rand.Rand
	arrivals       arrivals
	sequence       uint64
	asker          map[uint32]topo.PortID // of requests from one manager to another, by transaction ID
}

// New returns a fabric that has just been switched on.
func New(fabric *topo.Fabric, seed uint64) *Network {
	n := &Network{
		fabric: fabric, devices: make([]Device, len(fabric.Nodes)), ports: make([]port, len(fabric.Ports)),
		managers: map[topo.PortID]bool{}, asker: map[uint32]topo.PortID{}, rng: rand.New(rand.NewPCG(seed, 0)),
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

// Attach starts or ends the presence of a subnet manager on a port.
func (n *Network) Attach(at topo.PortID, present bool) {
	n.managers[at] = present
	n.trap(at, mad.TrapLocalState)
}

// Send takes a packet from the manager on a port.
//
// Requests act on their device in the order in which they are sent, as packets
// on one lane of one path do. Whatever comes back may be late or out of order.
func (n *Network) Send(from topo.PortID, d *mad.Datagram) {
	n.busyUntil = max(n.busyUntil, n.now) + sendTime
	if d.Check() != nil || d.Class() != mad.ClassDirected || n.chance(n.Faults.Loss) {
		return
	}
	delay := n.busyUntil - n.now + time.Duration(len(d.Path())+1)*hopTime
	if d.Method() == mad.GetResp {
		if to, asked := n.asker[d.TID()]; asked {
			delete(n.asker, d.TID())
			n.deliver(to, *d, delay)
		}
		return
	}
	at := n.follow(from, d.Path())
	if at == topo.NoPort {
		return
	}
	if end := n.endPort(at); d.Attr() == mad.AttrSMInfo {
		if n.managers[end] {
			n.asker[d.TID()] = from
			n.deliver(end, *d, delay)
		}
		return
	}
	if d.Method() == mad.Set && n.chance(n.Faults.Reboot) {
		n.Reboot(n.fabric.Ports[at].Node)
		return
	}
	for again := true; again; again = n.chance(n.Faults.Duplicate / 2) {
		response := *d
		if n.devices[n.fabric.Ports[at].Node].serve(at, &response.Packet) {
			n.deliver(from, response, delay)
		}
	}
}

// follow returns the port at which a directed route ends.
func (n *Network) follow(from topo.PortID, path []uint8) topo.PortID {
	at := from
	for hop, num := range path {
		node := n.fabric.Ports[at].Node
		out := n.fabric.Port(node, num)
		if out == topo.NoPort || !n.fabric.IsSwitch(node) && (hop > 0 || out != from) || n.ports[out].silent {
			return topo.NoPort
		}
		if at = n.fabric.Ports[out].Peer; at == topo.NoPort {
			return topo.NoPort
		}
	}
	return at
}

// endPort returns the port that holds the LID for p.
func (n *Network) endPort(p topo.PortID) topo.PortID {
	if node := n.fabric.Ports[p].Node; n.fabric.IsSwitch(node) {
		return n.fabric.Port(node, 0)
	}
	return p
}

// trap sends a notice to the port's manager, once, by the forwarding tables. So
// it is lost if the fault that it reports has broken its route.
func (n *Network) trap(from topo.PortID, number uint16) {
	info := &n.ports[from].info
	to := n.Trace(from, uint16(info.Get(mad.PortSMLID)))
	if info.LID() == 0 || !n.managers[to] {
		return
	}
	d := mad.Datagram{LID: info.LID()}
	d.Init(mad.ClassLIDRouted, mad.Trap, mad.AttrNotice, 0, uint32(n.sequence))
	mad.Notice{Generic: true, Number: number, Issuer: info.LID()}.Put(d.Data())
	n.deliver(to, d, hopTime)
}

// Receive advances time to the next arrival at any manager and stores it in d,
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
