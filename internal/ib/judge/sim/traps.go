package sim

import (
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// Trap makes a port's node send a generic trap about that port.
func (n *Network) Trap(p topo.PortID, number uint16) {
	if number == mad.TrapLocalState {
		n.reportChange(n.endPort(p), 0)
		return
	}
	notice := mad.Notice{Type: mad.NoticeUrgent, Number: number}
	if number >= mad.TrapBadMKey {
		notice.Type = mad.NoticeSecurity
	}
	notice.SetLID(n.ports[n.endPort(p)].info.LID())
	if number >= mad.TrapLinkIntegrity && number <= mad.TrapFlowControl {
		notice.SetPort(n.fabric.Ports[p].Num)
	}
	n.notify(n.endPort(p), notice)
}

func (n *Network) reportChange(end topo.PortID, changes uint16) {
	info := n.PortInfo(end)
	notice := mad.Notice{Type: mad.NoticeInfo, Number: mad.TrapLocalState}
	notice.SetLID(info.LID())
	notice.SetCapabilities(info.Get(mad.PortCapabilities))
	notice.SetChanges(changes)
	n.notify(end, notice)
}

// notify sends a notice to the port's manager, once, by the forwarding tables. So
// it is lost if the fault that it reports has broken its route.
func (n *Network) notify(from topo.PortID, notice mad.Notice) {
	info := &n.ports[from].info
	to, _ := n.walk(from, uint16(info.Get(mad.PortSMLID)), n.manages)
	if info.LID() == 0 || to == topo.NoPort || !n.managers[n.endPort(to)] {
		return
	}
	d := mad.Datagram{LID: info.LID()}
	d.Init(mad.ClassLIDRouted, mad.Trap, mad.AttrNotice, 0, uint32(n.sequence))
	d.SetMKey(info.MKey())
	notice.Generic, notice.Producer, notice.Issuer = true, uint32(n.deviceAt(from).Info.Type), info.LID()
	notice.Put(d.Data())
	n.deliver(n.endPort(to), d, n.lasting(hopTime))
}
