package sim

import (
	"slices"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// walk follows the forwarding tables from an end port for as long as cross lets
// the packet, which came into a node by one port, leave by another. It returns
// the port by which the packet enters the owner of lid, or NoPort.
func (n *Network) walk(from topo.PortID, lid uint16, cross func(in, out topo.PortID) bool) (at topo.PortID, links int) {
	f, at := n.fabric, from
	for ; links < f.Switches+2; links++ {
		end, out := n.endPort(at), at
		info := &n.ports[end].info
		mine := lid != 0 && lid>>info.Get(mad.PortLMC) == info.LID()>>info.Get(mad.PortLMC)
		if node := f.Ports[at].Node; f.IsSwitch(node) {
			out = f.Port(node, n.devices[node].Forward(lid))
			mine = mine && (out == end || links == 0)
		} else if !mine && links > 0 {
			break
		}
		if mine {
			return at, links
		}
		if !cross(at, out) {
			break
		}
		at = f.Ports[out].Peer
	}
	return topo.NoPort, links
}

// manages reports whether subnet management can leave by a port. Unlike data, it
// needs no manager to have brought the link up.
func (n *Network) manages(_, out topo.PortID) bool {
	return out != topo.NoPort && n.fabric.Ports[out].Peer != topo.NoPort &&
		!n.ports[out].silent && n.ports[out].info.State() != mad.Down
}

// step returns the far end of one hop of a directed route, or NoPort. An adapter
// forwards nothing, so it can only be the first.
func (n *Network) step(at topo.PortID, num uint8, first bool) topo.PortID {
	node := n.fabric.Ports[at].Node
	out := n.fabric.Port(node, num)
	if !n.manages(at, out) || !n.fabric.IsSwitch(node) && (!first || out != at) {
		return topo.NoPort
	}
	return n.fabric.Ports[out].Peer
}

// sendDirected carries a packet along its directed route, which may start at a
// switch that is reached by LID.
func (n *Network) sendDirected(from topo.PortID, d mad.Datagram) {
	source, destination := d.DirectedLIDs()
	if destination != mad.PermissiveLID {
		return
	}
	path, back, at := d.Path(), d.ReturnPath(), from
	if d.Method() == mad.GetResp {
		for hop := len(back); hop > 0 && at != topo.NoPort; hop-- {
			at = n.step(at, back[hop-1], hop == len(back))
		}
		if at != topo.NoPort && source != mad.PermissiveLID {
			at, _ = n.walk(n.endPort(at), source, n.manages)
		}
		if at != topo.NoPort {
			d.SetHopPointer(0)
			n.deliver(n.endPort(at), d, n.transit(len(path)))
		}
		return
	}
	if source != mad.PermissiveLID {
		if at, _ = n.walk(from, d.LID, n.manages); at == topo.NoPort {
			return
		}
	}
	for hop, num := range path {
		if at = n.step(at, num, hop == 0); at == topo.NoPort {
			return
		}
		back[hop] = n.fabric.Ports[at].Num
	}
	d.LID = mad.PermissiveLID
	n.arrive(at, &d, len(path), func(response *mad.Datagram) { n.deliver(from, *response, n.transit(len(path))) })
}

// sendRouted carries a subnet management packet by the forwarding tables.
func (n *Network) sendRouted(from topo.PortID, d mad.Datagram) {
	at, links := n.walk(from, d.LID, n.manages)
	if at == topo.NoPort {
		return
	}
	n.readdress(&d, from, n.endPort(at))
	n.arrive(at, &d, links, func(response *mad.Datagram) { n.sendRouted(n.endPort(at), *response) })
}

// readdress turns the address that a packet was sent to into the one that it came from.
func (n *Network) readdress(d *mad.Datagram, from, to topo.PortID) {
	mask := func(p topo.PortID) uint16 { return 1<<n.ports[p].info.Get(mad.PortLMC) - 1 }
	d.LID, d.PathBits = n.ports[from].info.LID()|uint16(d.PathBits)&mask(from), uint8(d.LID&mask(to))
}

// arrive gives a subnet management packet to the device or to the software above it.
func (n *Network) arrive(at topo.PortID, d *mad.Datagram, links int, reply func(*mad.Datagram)) {
	end, method := n.endPort(at), d.Method()
	switch request := method == mad.Get || method == mad.Set; {
	case method == mad.TrapRepress:
	case !request || d.Attr() == mad.AttrSMInfo:
		if method == mad.GetResp || n.managers[end] || n.Hosted {
			if d.Class() == mad.ClassDirected {
				d.SetHopPointer(uint8(links + 1))
			}
			n.deliver(end, *d, n.transit(links))
		}
	case !n.admits(end, d):
	case method == mad.Set && n.chance(n.Faults.Reboot):
		n.Reboot(n.fabric.Ports[at].Node)
	default:
		for again := true; again; again = n.chance(n.Faults.Duplicate / 2) {
			if response := *d; n.deviceAt(at).serve(at, &response.Packet) {
				reply(&response)
			}
		}
	}
}

// sendGeneral carries a packet of any other class. It is data: it needs active
// links, a lane for its service level and a P_Key, and it is counted.
func (n *Network) sendGeneral(from topo.PortID, d mad.Datagram) {
	keys := n.keysOf(from)
	if int(d.PKeyIndex) >= len(keys) || d.QP > 1 || n.ports[from].info.State() != mad.Active {
		return
	}
	key := keys[d.PKeyIndex]
	at, links := n.walk(from, d.LID, func(in, out topo.PortID) bool { return n.relay(in, out, d.SL, key) })
	if at == topo.NoPort {
		return
	}
	end := n.endPort(at)
	index := slices.IndexFunc(n.keysOf(end), func(own uint16) bool { return keysMatch(own, key) })
	if index < 0 {
		n.refuseKey(end, n.ports[from].info.LID(), key)
		return
	}
	n.readdress(&d, from, end)
	d.PKeyIndex, d.QP = uint16(index), 1
	if method := d.Method(); d.Class() != mad.ClassPerf || method != mad.Get && method != mad.Set {
		n.deliver(end, d, n.transit(links))
	} else if n.deviceAt(at).serve(at, &d.Packet) {
		n.sendGeneral(end, d)
	}
}

// relay reports whether data crosses the link at out, and counts what becomes of it.
func (n *Network) relay(in, out topo.PortID, sl uint8, key uint16) bool {
	const words = 72 // of a management packet with its headers
	f := n.fabric
	switch {
	case out == topo.NoPort || f.Ports[out].Num == 0:
		n.Count(in, mad.RcvSwitchRelayErrors, 1)
	case n.ports[out].silent:
	case !n.Carries(out) || !n.hasLane(in, out, sl):
		n.Count(out, mad.XmitDiscards, 1)
	case n.filters(out, mad.EnforceOut, key):
		n.Count(out, mad.XmitConstraintErrors, 1)
	case n.filters(f.Ports[out].Peer, mad.EnforceIn, key):
		n.Count(f.Ports[out].Peer, mad.RcvConstraintErrors, 1)
	default:
		n.Count(out, mad.XmitPackets, 1)
		n.Count(out, mad.XmitData, words)
		n.Count(f.Ports[out].Peer, mad.RcvPackets, 1)
		n.Count(f.Ports[out].Peer, mad.RcvData, words)
		return true
	}
	return false
}

func (n *Network) hasLane(in, out topo.PortID, sl uint8) bool {
	lane := n.deviceAt(out).SL2VL(n.fabric.Ports[in].Num, n.fabric.Ports[out].Num)[sl%16]
	return int(lane) < mad.DataLanes(n.ports[out].info.Get(mad.PortOperationalVLs))
}
