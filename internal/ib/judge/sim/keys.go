package sim

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

const fullMember = 0x8000

func (n *Network) keysOf(p topo.PortID) []uint16 { return n.deviceAt(p).Keys(n.fabric.Ports[p].Num) }

func samePartition(a, b uint16) bool { return a&^fullMember != 0 && (a^b)&^fullMember == 0 }

// keysMatch reports whether the holders of two P_Keys may talk.
func keysMatch(a, b uint16) bool { return samePartition(a, b) && (a|b)&fullMember != 0 }

// filters reports whether a switch port stops a P_Key. On the way in, a host may
// not claim more than its membership. On the way out it gets what it could accept.
func (n *Network) filters(p topo.PortID, direction uint32, key uint16) bool {
	if !n.deviceAt(p).isSwitch() || n.ports[p].info.Get(mad.PortEnforcement)&direction == 0 {
		return false
	}
	return !slices.ContainsFunc(n.keysOf(p), func(entry uint16) bool {
		if direction == mad.EnforceIn {
			return samePartition(entry, key) && entry >= key
		}
		return keysMatch(entry, key)
	})
}

func (n *Network) countViolation(p topo.PortID, field mad.PortField) {
	info := &n.ports[p].info
	info.Set(field, min(info.Get(field)+1, 0xFFFF))
}

func (n *Network) refuseKey(end topo.PortID, sender, key uint16) {
	n.countViolation(end, mad.PortPKeyViolations)
	notice := mad.Notice{Type: mad.NoticeSecurity, Number: mad.TrapBadPKey}
	notice.SetLID(sender)
	notice.SetBadKey(n.ports[end].info.LID(), key)
	n.notify(end, notice)
}

// admits checks the M_Key of a request to an end port. A wrong one starts the
// lease: unless the right one comes before that ends, anybody may read the key.
func (n *Network) admits(end topo.PortID, d *mad.Datagram) bool {
	p := &n.ports[end]
	if p.info.MKey() == 0 {
		return true
	}
	lease := &p.more().leaseEnd
	if *lease != 0 && n.now >= *lease {
		*lease = 0
		p.info.Set(mad.PortMKeyProtect, 0)
	}
	if d.MKey() == p.info.MKey() {
		*lease = 0
		return true
	}
	if d.Method() == mad.Get && p.info.Get(mad.PortMKeyProtect) < 2 {
		return true
	}
	if seconds := p.info.Get(mad.PortMKeyLease); *lease == 0 && seconds != 0 {
		*lease = n.now + time.Duration(seconds)*time.Second
	}
	n.countViolation(end, mad.PortMKeyViolations)
	notice := mad.Notice{Type: mad.NoticeSecurity, Number: mad.TrapBadMKey}
	notice.SetLID(d.LID)
	notice.SetOffender(&d.Packet)
	n.notify(end, notice)
	return false
}

// hidesKey reports whether the answer to a Get leaves the M_Key out.
func (n *Network) hidesKey(end topo.PortID, request *mad.Packet) bool {
	info := &n.ports[end].info
	return request.MKey() != info.MKey() && info.Get(mad.PortMKeyProtect) != 0
}
