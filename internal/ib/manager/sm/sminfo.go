package sm

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
)

// Managers know each other by the SM_Key in their answers, so a manager must
// show its key to the others, but to nobody else.
//
// A Weft proves in its request that it has the key. OpenSM's request is empty,
// like that of any tool, but OpenSM shows its key when asked. So an empty request
// waits while its sender is asked back: first whether its port announces a
// manager, and then for that manager's key.

// maxWaiting bounds the requests that wait, from one port or for the manager to know
// its own. maxInquiries bounds the ports that are being asked back.
const maxWaiting, maxInquiries = 8, 256

type inquiry struct {
	path     []uint8 // back to the sender
	requests []mad.Datagram
	tid      uint32
	deadline time.Duration
}

// keyIsSecret reports whether the SM_Key is kept from those who lack it.
func (m *Manager) keyIsSecret() bool { return m.opt.Key > PublicKey && !m.opt.FirstRelease }

func (m *Manager) askSMInfo(p *port, done func(*mad.Data, error)) request {
	r := request{to: p, method: mad.Get, attr: mad.AttrSMInfo, done: done}
	if m.keyIsSecret() {
		subnet.Credential{From: m.self.guid, To: p.guid, Key: m.opt.Key}.Put(&r.data)
	}
	return r
}

// answer responds to a request from another manager or a diagnostic tool.
func (m *Manager) answer(d mad.Datagram) {
	keyless := m.opt.MKey != 0 && d.MKey() != m.opt.MKey
	switch asker := subnet.ParseCredential(d.Data()); {
	case d.Attr() != mad.AttrSMInfo:
		d.Respond(mad.StatusUnsupported)
		m.reply(d)
	case !m.oriented && !m.opt.FirstRelease:
		m.early = waitWith(m.early, d)
	case keyless && (d.Method() == mad.Set || m.opt.MKeyLevel >= 2):
		m.count.Stray++
	case d.Method() == mad.Set:
		m.answerSet(d)
	case keyless && m.opt.MKeyLevel == 1:
		m.tell(d, mad.StatusOK, false)
	case !m.keyIsSecret():
		m.tell(d, mad.StatusOK, true)
	case asker.From != 0:
		m.tell(d, mad.StatusOK, asker.Key == m.opt.Key && asker.To == m.guid)
	default:
		m.inquire(d)
	}
}

func waitWith(others []mad.Datagram, d mad.Datagram) []mad.Datagram {
	if len(others) == maxWaiting {
		others = slices.Delete(others, 0, 1)
	}
	return append(others, d)
}

// orient answers the requests that came before the manager knew its own port.
func (m *Manager) orient() {
	if m.oriented {
		return
	}
	master := m.self.info.Get(mad.PortSMLID)
	m.oriented, m.shy = true, m.shy && master != 0 && master != uint32(m.self.info.LID())
	for _, d := range m.early {
		m.answer(d)
	}
	m.early = nil
}

func (m *Manager) answerSet(d mad.Datagram) {
	from := mad.ParseSMInfo(d.Data())
	if m.opt.FirstRelease {
		if m.state == mad.SMStandby {
			m.periodicAt = m.now
		}
		m.tell(d, mad.StatusUnsupported, true)
		return
	}
	status := mad.StatusInvalidField
	switch listed := m.policy.Peers == nil || slices.Contains(m.policy.Peers, from.GUID); {
	case !m.hasKey(from) || !listed:
		m.warnf(aboutStranger, "refusing orders from unknown subnet managers")
	case m.obey(d.Modifier(), from):
		status = mad.StatusOK
	}
	m.tell(d, status, m.hasKey(from))
}

func (m *Manager) tell(d mad.Datagram, status mad.Status, withKey bool) {
	info := m.ownInfo()
	if !withKey {
		info.Key = 0
	}
	if m.shy {
		info.State = mad.SMNotActive
	}
	info.Put(d.Data())
	d.Respond(status)
	m.reply(d)
}

// inquire begins to ask back. It tries again only when the sender repeats its request.
func (m *Manager) inquire(d mad.Datagram) {
	source, _ := d.DirectedLIDs()
	if d.Class() != mad.ClassDirected || source != mad.PermissiveLID || len(d.ReturnPath()) == 0 {
		m.tell(d, mad.StatusOK, false) // managers ask each other by directed routes
		return
	}
	path := slices.Clone(d.ReturnPath())
	slices.Reverse(path)
	i := slices.IndexFunc(m.inquiries, func(q inquiry) bool { return slices.Equal(q.path, path) })
	if i < 0 {
		if len(m.inquiries) == maxInquiries {
			m.inquiries = slices.Delete(m.inquiries, 0, 1)
		}
		i = len(m.inquiries)
		m.inquiries = append(m.inquiries, inquiry{path: path})
	}
	q := &m.inquiries[i]
	if q.requests = waitWith(q.requests, d); m.now >= q.deadline {
		m.askBack(q, mad.AttrPortInfo)
	}
}

func (m *Manager) askBack(q *inquiry, attr mad.Attr) {
	d := mad.Datagram{LID: mad.PermissiveLID}
	q.tid, q.deadline = m.asideID(), m.now+m.opt.Timeout
	d.Init(mad.ClassDirected, mad.Get, attr, 0, q.tid)
	d.SetPath(q.path)
	if d.SetMKey(m.opt.MKey); attr == mad.AttrSMInfo {
		subnet.Credential{From: m.guid}.Put(d.Data()) // so that it is not asked back in turn
	}
	m.reply(d)
}

// settleInquiry takes a response, and reports whether an inquiry was waiting for it.
func (m *Manager) settleInquiry(p *mad.Packet, lost bool) bool {
	i := slices.IndexFunc(m.inquiries, func(q inquiry) bool { return q.tid == p.TID() })
	if i < 0 {
		return false
	}
	q, sound := &m.inquiries[i], p.Status() == mad.StatusOK
	switch {
	case lost: // to say "no key" to a true peer would make it a second master
	case sound && p.Attr() == mad.AttrPortInfo && (*mad.PortInfo)(p.Data()).Get(mad.PortCapabilities)&mad.CapIsSM != 0:
		m.askBack(q, mad.AttrSMInfo)
		return true
	default:
		for _, request := range q.requests {
			m.tell(request, mad.StatusOK, sound && p.Attr() == mad.AttrSMInfo && m.hasKey(mad.ParseSMInfo(p.Data())))
		}
	}
	m.inquiries = slices.Delete(m.inquiries, i, i+1)
	return true
}
