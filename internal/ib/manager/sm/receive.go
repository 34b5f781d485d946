package sm

import (
	"fmt"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

func (m *Manager) receive(d *mad.Datagram, lost bool) {
	if err := d.Check(); err != nil {
		if m.count.Malformed++; !lost {
			m.warnf(aboutDevice, "dropping malformed packets from %s: %v", m.sender(d), err)
		}
		return
	}
	switch method := d.Method(); {
	case lost && (method == mad.Get || method == mad.Set) || method == mad.GetResp:
		if !m.settleInquiry(&d.Packet, lost) {
			m.match(&d.Packet, lost)
		}
	case lost:
	case method == mad.Get || method == mad.Set:
		m.answer(*d)
	case method == mad.Trap && d.Attr() == mad.AttrNotice:
		m.takeTrap(*d)
	default:
		m.count.Stray++
	}
}

func (m *Manager) reply(d mad.Datagram) {
	m.out.Send = append(m.out.Send, d)
	m.count.Sent++
}

// sender names the source of a packet as well as it can be told.
func (m *Manager) sender(d *mad.Datagram) string {
	if r := m.slots[d.TID()%MaxWindow]; r != nil && r.tid == d.TID() && r.to != nil {
		if r.through {
			return "the far end of " + r.to.String()
		}
		return r.to.String()
	}
	return fmt.Sprint(m.holder(d.LID))
}

// owner returns the port that had lid when the fabric was last frozen, or nil.
func (m *Manager) owner(lid uint16) *port {
	if m.lids == nil || m.lids.Owner(topo.LID(lid)) == topo.NoPort {
		return nil
	}
	return m.byPortGUID[m.fabric.Ports[m.lids.Owner(topo.LID(lid))].GUID]
}

// holder names the port that has a LID.
func (m *Manager) holder(lid uint16) any {
	if p := m.owner(lid); p != nil {
		return p
	}
	return "an unknown port"
}
