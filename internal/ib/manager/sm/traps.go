package sm

import (
	"log/slog"
	"slices"
	"time"

	"github.com/weft/weft/internal/ib/mad"
)

const (
	// maxTrapped bounds the traps that wait for a sweep. Past it, every switch is asked.
	maxTrapped = 256
	// A trap joins the first few passes of a sweep. Later ones wait for the next,
	// so that a storm of traps cannot keep a sweep from finishing.
	openPasses = 3
)

// trap is a reason to look at a port again. Without a port, it is a reason to
// ask every switch.
type trap struct {
	from   *port
	number uint16
}

func (t trap) apply() {
	if t.number == mad.TrapLinkState {
		t.from.node.sw.infoFact.known = false
	} else {
		t.from.node.descFact.known = false
		t.from.reread()
	}
}

// throttle counts traps by the LID that they come from, which a sender cannot choose.
type throttle struct {
	thisSecond, lastSecond map[uint16]int
	secondEnds             time.Duration
}

// floods counts a trap, and reports whether its sender is past the limit in this
// second or was in the last.
func (m *Manager) floods(lid uint16) bool {
	if m.opt.TrapLimit == 0 {
		return false
	}
	if m.now >= m.secondEnds {
		if m.lastSecond = m.thisSecond; m.now >= m.secondEnds+time.Second {
			m.lastSecond = nil
		}
		m.thisSecond, m.secondEnds = map[uint16]int{}, m.now+time.Second
	}
	m.thisSecond[lid]++
	if m.thisSecond[lid] == m.opt.TrapLimit+1 {
		m.warnf(aboutTrap, "%v sends more than %d traps a second; looking at it once a second while that lasts", m.holder(lid), m.opt.TrapLimit)
	}
	return max(m.thisSecond[lid], m.lastSecond[lid]) > m.opt.TrapLimit
}

func (m *Manager) takeTrap(d mad.Datagram) {
	m.count.Traps++
	notice := mad.ParseNotice(d.Data())
	if d.LID == 0 && m.self != nil {
		d.LID = m.self.lid // the local adapter's own traps cross no link, and have no source
	}
	source, flooding := m.owner(d.LID), m.floods(d.LID)
	if flooding {
		m.count.Flooded++
	} else if d.Repress(); d.LID != 0 {
		if source != nil && !m.opt.FirstRelease {
			d.SetMKey(source.mkey)
		}
		m.reply(d)
	}
	if m.state == mad.SMStandby || m.state == mad.SMNotActive {
		return
	}
	t := trap{m.owner(notice.Issuer), notice.Number}
	if !flooding && source != nil && source == t.from {
		m.out.Notices = append(m.out.Notices, notice.WithoutKeys())
	}
	switch {
	case !notice.Generic:
	case t.number != mad.TrapLinkState && t.number != mad.TrapLocalState && t.number != mad.TrapSystemGUID:
		if t.from != nil && !flooding {
			m.reportTrap(t.from, notice)
		}
	case !m.opt.SweepOnTrap:
	case t.number == mad.TrapLinkState && t.from != nil && t.from.node.sw == nil:
		m.count.Stray++
	case flooding && t.from == source:
		m.lookLater(t)
	case flooding:
		m.lookLater(trap{})
	default:
		m.follow(t)
	}
}

func (m *Manager) follow(t trap) {
	switch {
	case t.from == nil || len(m.trapped) == maxTrapped:
		m.periodicAt = m.now
	case m.discovering && m.passes <= openPasses && t.number == mad.TrapLinkState && t.from.node.sw.infoFact.asked != m.round:
		t.apply()
		m.explore(t.from.node)
	case !slices.Contains(m.trapped, t):
		m.notef(slog.LevelDebug, aboutTrap, "trap %d from %v", t.number, t.from)
		m.trapped, m.wanted = append(m.trapped, t), true
	}
}

// lookLater follows a trap within a second, and only once however often it comes.
func (m *Manager) lookLater(t trap) {
	if len(m.later) >= maxTrapped {
		t = trap{}
	}
	if !slices.Contains(m.later, t) {
		m.later = append(m.later, t)
	}
	m.laterAt = min(m.laterAt, m.now+time.Second)
}

var linkTraps = map[uint16]string{
	mad.TrapLinkIntegrity: "too many physical errors",
	mad.TrapBufferOverrun: "too many buffer overruns",
	mad.TrapFlowControl:   "no flow control from its far end",
}

var keyTraps = map[uint16]string{
	mad.TrapBadMKey: "M_Key", mad.TrapBadPKey: "P_Key", mad.TrapBadQKey: "Q_Key", mad.TrapSwitchBadPKey: "P_Key",
}

func (m *Manager) reportTrap(from *port, notice mad.Notice) {
	fault, key := linkTraps[notice.Number], keyTraps[notice.Number]
	if fault != "" && from.node.sw != nil && int(notice.Port()) < len(from.node.ports) && !m.opt.FirstRelease {
		from = &from.node.ports[notice.Port()]
	}
	switch {
	case m.opt.FirstRelease || fault+key == "":
		m.warnf(aboutTrap, "%v sends trap %d", from, notice.Number)
	case key != "":
		m.warnf(aboutTrap, "%v sends trap %d: a packet from %v had the wrong %s", from, notice.Number, m.holder(notice.LID()), key)
	case from.peer != nil:
		m.warnf(aboutTrap, "%v sends trap %d: its link to %v has %s", from, notice.Number, from.peer, fault)
	default:
		m.warnf(aboutTrap, "%v sends trap %d: it has %s", from, notice.Number, fault)
	}
}
