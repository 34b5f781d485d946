package sm

import (
	"log/slog"
	"slices"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

const (
	// maxTrapped bounds the traps that wait for a sweep. Past it, every switch is asked.
	maxTrapped = 256
	// A trap joins the first few passes of a sweep. Later ones wait for the next,
	// so that a storm of traps cannot keep a sweep from finishing.
	openPasses = 3
)

func (m *Manager) receive(d *mad.Datagram, lost bool) {
	if err := d.Check(); err != nil {
		if m.count.Malformed++; !lost {
			m.warnf("dropping malformed packets from %s: %v", m.sender(d), err)
		}
		return
	}
	switch method := d.Method(); {
	case lost && (method == mad.Get || method == mad.Set) || method == mad.GetResp:
		m.match(&d.Packet, lost)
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
	if p := m.owner(d.LID); p != nil {
		return p.String()
	}
	return "an unknown port"
}

// owner returns the port that had lid when the fabric was last frozen, or nil.
func (m *Manager) owner(lid uint16) *port {
	if m.lids == nil || m.lids.Owner(topo.LID(lid)) == topo.NoPort {
		return nil
	}
	return m.byPortGUID[m.fabric.Ports[m.lids.Owner(topo.LID(lid))].GUID]
}

// trap is a reason to look at a port again.
type trap struct {
	from   *port
	number uint16
}

func (t trap) apply() {
	if t.number == mad.TrapLinkState {
		t.from.node.sw.infoFact.known = false
	} else {
		t.from.infoFact.known, t.from.node.descFact.known = false, false
	}
}

func (m *Manager) takeTrap(d mad.Datagram) {
	m.count.Traps++
	notice := mad.ParseNotice(d.Data())
	if d.LID == 0 && m.self != nil {
		d.LID = m.self.lid // the local adapter's own traps cross no link, and have no source
	}
	if d.Repress(); d.LID != 0 {
		m.reply(d)
	}
	if !notice.Generic || m.state == mad.SMStandby {
		return
	}
	t := trap{m.owner(notice.Issuer), notice.Number}
	if t.number != mad.TrapLinkState && t.number != mad.TrapLocalState && t.number != mad.TrapSystemGUID {
		if t.from != nil {
			m.warnf("%v sends trap %d", t.from, t.number)
		}
		return
	}
	if !m.opt.SweepOnTrap {
		return
	}
	switch {
	case t.from == nil || len(m.trapped) == maxTrapped:
		m.periodicAt = m.now
	case t.number == mad.TrapLinkState && t.from.node.sw == nil:
		m.count.Stray++
	case m.discovering && m.passes <= openPasses && t.number == mad.TrapLinkState && t.from.node.sw.infoFact.asked != m.round:
		t.apply()
		m.explore(t.from.node)
	case !slices.Contains(m.trapped, t):
		m.notef(slog.LevelDebug, "trap %d from %v", t.number, t.from)
		m.trapped, m.wanted = append(m.trapped, t), true
	}
}
