package sim

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// Faults holds the chance, from 0 to 1, of each thing that can befall a packet.
type Faults struct {
	Loss      float64 // in each direction
	Delay     float64 // by up to a second, which is past any timeout
	Reorder   float64 // overtaken by its neighbours
	Duplicate float64
	Foreign   float64 // preceded by a packet of noise under a similar header
	Reboot    float64 // that a Set makes its device restart instead
	Liar      float64 // of each device, for AddLiars
}

// ParseFaults reads a list such as "loss=0.05,delay=0.01,seed=7".
func ParseFaults(list string) (faults Faults, seed uint64, err error) {
	chances := map[string]*float64{
		"loss": &faults.Loss, "delay": &faults.Delay, "reorder": &faults.Reorder,
		"duplicate": &faults.Duplicate, "foreign": &faults.Foreign, "reboot": &faults.Reboot, "liar": &faults.Liar,
	}
	for item := range strings.FieldsFuncSeq(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' }) {
		name, value, _ := strings.Cut(item, "=")
		switch chance := chances[name]; {
		case name == "seed":
			if seed, err = strconv.ParseUint(value, 0, 64); err != nil {
				return faults, 0, fmt.Errorf("the seed %q is not a whole number", value)
			}
		case chance == nil:
			return faults, 0, fmt.Errorf("%q is not loss, delay, reorder, duplicate, foreign, reboot, liar or seed", name)
		default:
			if *chance, err = strconv.ParseFloat(value, 64); err != nil || !(*chance >= 0 && *chance <= 1) {
				return faults, 0, fmt.Errorf("%s needs a chance from 0 to 1, not %q", name, value)
			}
		}
	}
	return faults, seed, nil
}

func (n *Network) chance(p float64) bool { return p > 0 && n.rng.Float64() < p }

func (n *Network) upTo(most time.Duration) time.Duration {
	return time.Duration(n.rng.Int64N(int64(most)))
}

// deliver sends a packet to the software on a port, through all the faults.
func (n *Network) deliver(to topo.PortID, d mad.Datagram, delay time.Duration) {
	if n.chance(n.Faults.Foreign) {
		n.schedule(to, n.forge(d), delay/2)
	}
	if n.chance(n.Faults.Loss) {
		return
	}
	if n.chance(n.Faults.Reorder) {
		delay += n.upTo(time.Millisecond)
	}
	if n.chance(n.Faults.Duplicate / 2) {
		n.schedule(to, d, delay+n.upTo(time.Second))
	}
	if n.chance(n.Faults.Delay) {
		delay += n.upTo(time.Second)
	}
	n.schedule(to, d, delay)
}

// forge returns noise whose header differs from d's in a single field.
func (n *Network) forge(d mad.Datagram) mad.Datagram {
	// The versions, class, method, transaction ID, attribute and modifier.
	offsets := [...]int{0, 1, 2, 3, 12, 16, 17, 20, 23}
	d.Packet[offsets[n.rng.IntN(len(offsets))]] ^= 0x80 >> n.rng.IntN(2)
	for i := range d.Data() {
		d.Data()[i] = uint8(n.rng.Uint32())
	}
	return d
}

// A Lie is how a faulty device handles requests. It turns p into the response,
// and reports whether to send it; honest does the same as a sound device would.
type Lie func(p *mad.Packet, honest func()) bool

// Mute ignores all requests for an attribute or, for zero, all whatever.
func Mute(attr mad.Attr) Lie {
	return func(p *mad.Packet, honest func()) bool {
		if attr == 0 || p.Attr() == attr {
			return false
		}
		honest()
		return true
	}
}

// Echo confirms each Set of an attribute without carrying it out.
func Echo(attr mad.Attr) Lie {
	return func(p *mad.Packet, honest func()) bool {
		if p.Attr() == attr && p.Method() == mad.Set {
			p.Respond(mad.StatusOK)
		} else {
			honest()
		}
		return true
	}
}

// Distort passes each response for an attribute through edit.
func Distort(attr mad.Attr, edit func(*mad.Data)) Lie {
	return func(p *mad.Packet, honest func()) bool {
		if honest(); p.Attr() == attr {
			edit(p.Data())
		}
		return true
	}
}

// AddLiars gives a lie to a random share of the devices, sparing one.
func (n *Network) AddLiars(spared topo.NodeID) {
	lies := [...]Lie{
		Mute(0), Mute(mad.AttrPortInfo), Mute(mad.AttrPKeyTable), Mute(mad.AttrLFT), Echo(mad.AttrPortInfo),
		Distort(mad.AttrNodeInfo, func(d *mad.Data) { clear(d[:]) }),
	}
	for id := range n.devices {
		if n.chance(n.Faults.Liar) && topo.NodeID(id) != spared {
			n.devices[id].Lie = lies[n.rng.IntN(len(lies))]
		}
	}
}

// Unplug pulls the cable from a port.
func (n *Network) Unplug(p topo.PortID) {
	if peer := n.fabric.Ports[p].Peer; peer != topo.NoPort {
		n.fabric = n.fabric.Without(p)
		n.retrain(p, peer)
	}
}

// Plug cables two ports together, after pulling any cables that they had.
func (n *Network) Plug(a, b topo.PortID, rate topo.Rate) {
	n.Unplug(a)
	n.Unplug(b)
	n.fabric = n.fabric.With(a, b, rate)
	n.retrain(a, b)
}

// Silence makes a link drop every packet while it stays up, or mends it.
func (n *Network) Silence(p topo.PortID, silent bool) {
	if n.ports[p].silent = silent; n.fabric.Ports[p].Peer != topo.NoPort {
		n.ports[n.fabric.Ports[p].Peer].silent = silent
	}
}

// Reboot resets a node, and retrains its links.
func (n *Network) Reboot(node topo.NodeID) {
	n.devices[node].powerOn()
	var links []topo.PortID
	for _, p := range n.fabric.PortsOf(node) {
		if p.Peer != topo.NoPort {
			links = append(links, p.Peer, n.fabric.Ports[p.Peer].Peer)
		}
	}
	n.retrain(links...)
	for num := range n.devices[node].ports() {
		n.devices[node].ports()[num].extra = nil // its counters start at zero
	}
}

// Rename changes a node's description, as the owner of a host can.
func (n *Network) Rename(node topo.NodeID, desc string) {
	n.devices[node].Desc = desc
	for num := range n.fabric.PortsOf(node) {
		if p := n.fabric.Port(node, uint8(num)); n.endPort(p) == p {
			n.reportChange(p, mad.ChangedDescription)
		}
	}
}

func (n *Network) retrain(ports ...topo.PortID) {
	for _, p := range ports {
		wasUp := n.ports[p].info.State() != mad.Down
		if n.train(p); wasUp {
			n.Count(p, mad.LinkDowned, 1)
		}
	}
	for _, p := range ports {
		if node := n.fabric.Ports[p].Node; n.fabric.IsSwitch(node) {
			n.devices[node].Switch.Set(mad.SwitchPortsChanged, 1)
			n.Trap(p, mad.TrapLinkState)
		}
	}
}
