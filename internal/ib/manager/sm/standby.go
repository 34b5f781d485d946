package sm

import (
	"cmp"
	"log/slog"
	"maps"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
)

// refreshPause spaces a standby's readings of the fabric, from which it learns
// the LIDs of hosts that may be down when it takes over.
const refreshPause = 5 * time.Minute

// shyness is the longest that a standby waits to be prepared before it asks for the fabric.
const shyness = 3 * time.Second

func (m *Manager) pollPause() time.Duration {
	return min(cmp.Or(m.opt.Watch, Never), m.opt.PollInterval)
}

// patience is how long a master may be silent.
func (m *Manager) patience() time.Duration {
	return time.Duration(m.opt.PollRetries) * m.opt.PollInterval
}

func (m *Manager) standBy(leader rival) {
	m.state, m.leader, m.misses, m.discovering, m.refreshing = mad.SMStandby, leader, 0, false, false
	m.heardAt, m.nudgeAt, m.refreshAt = m.now, m.now, m.now+refreshPause
	m.masterLID, m.masterMoved = uint16(m.self.info.Get(mad.PortSMLID)), false
	m.cancelTimers()
	m.periodicAt, m.finished = m.now+m.pollPause(), m.count.Sweeps
	if leader.presumed {
		m.trouble = m.warnf(aboutRole, "the master on %v (GUID %#016x) does not answer; writing nothing until it has missed %d polls, %v apart",
			leader.port, leader.GUID, m.opt.PollRetries, m.opt.PollInterval)
		return
	}
	m.trouble = m.warnf(aboutRole, "the subnet manager on %v (GUID %#016x, priority %d) has the fabric; standing by and writing nothing",
		leader.port, leader.GUID, leader.Priority)
}

// learnLIDs enters the addresses that the master has given in the book.
func (m *Manager) learnLIDs() {
	var holders []subnet.Applicant
	for _, p := range m.endPorts() {
		if lid := p.info.LID(); lid != 0 && p.isRunning() {
			holders = append(holders, subnet.Applicant{GUID: p.guid, LMC: uint8(p.info.Get(mad.PortLMC)), Current: lid, Active: true})
		}
	}
	if m.book.Assign(holders, mad.MaxUnicastLID) {
		m.out.LIDs = maps.Clone(m.book)
	}
}

// dueAsBystander returns the next phase of a manager that stands by or is inactive.
func (m *Manager) dueAsBystander() phase {
	poll := m.periodicAt
	if m.cancelTimers(); m.state == mad.SMNotActive {
		if m.self == nil && m.passes == 0 {
			return func() phase { m.findSelf(); return nil } // its answers need its GUID
		}
		return nil
	}
	if m.periodicAt = poll; m.now >= poll {
		return m.poll
	}
	return nil
}

// poll asks the leader whether it still leads.
//
// A master that is silent may only be busy, and is outwaited. But when its
// process ends, its port stops announcing it, and that is believed at once.
func (m *Manager) poll() phase {
	leader, watching, gone := m.leader.port, m.opt.Watch > 0, false
	m.shy = m.shy && m.now < m.shyUntil
	lookAtLeader := func() {
		m.get(leader, mad.AttrPortInfo, uint32(leader.num), func(data *mad.Data, err error) {
			if info := (*mad.PortInfo)(data); err != nil || info.Get(mad.PortCapabilities)&mad.CapIsSM == 0 {
				gone = true
			} else {
				leader.info.Set(mad.PortLID, uint32(info.LID()))
			}
		})
	}
	ask := m.askSMInfo(leader, func(data *mad.Data, err error) {
		switch {
		case m.state != mad.SMStandby:
		case err == nil:
			gone = !m.hear(rival{port: leader, SMInfo: mad.ParseSMInfo(data)})
		default:
			if m.misses++; watching {
				lookAtLeader()
			}
		}
	})
	ask.once = watching
	if m.submit(ask); watching {
		m.readMasterLID()
	}
	return func() phase {
		m.periodicAt = m.now + m.pollPause()
		outwaited := m.misses >= m.opt.PollRetries && m.now-m.heardAt >= m.patience()
		switch {
		case m.state != mad.SMStandby:
		case gone || outwaited:
			m.notef(slog.LevelWarn, aboutRole, "the subnet manager on %v no longer leads; discovering the fabric", leader)
			if outwaited || !watching {
				m.lapsed[leader.guid] = true
			}
			m.state, m.anew, m.shy = mad.SMDiscovering, true, false
		case watching && m.misses == 0 && !m.shy && (m.masterMoved || m.now >= m.refreshAt):
			m.state, m.anew, m.refreshing = mad.SMDiscovering, true, true
		}
		return nil
	}
}

// hear takes the leader's answer to a poll, and reports whether it still leads.
func (m *Manager) hear(r rival) bool {
	if !m.yieldsTo(r) {
		return false
	}
	if m.leader.presumed {
		delete(m.reported, m.trouble)
		m.reportRival(r)
		m.standBy(r)
	}
	m.leader, m.misses, m.heardAt = r, 0, m.now
	if r.State == mad.SMMaster && !r.Outranks(m.ownInfo()) && m.handsOver() && !m.shy && !m.isStranger(r) && m.now >= m.nudgeAt {
		m.nudge()
	}
	return true
}

// readMasterLID notices a master other than the leader, by the local port's address for it.
func (m *Manager) readMasterLID() {
	m.get(m.self, mad.AttrPortInfo, uint32(m.self.num), func(data *mad.Data, err error) {
		if err != nil {
			return
		}
		info := (*mad.PortInfo)(data)
		lid := uint16(info.Get(mad.PortSMLID))
		m.masterMoved = m.masterMoved || lid != m.masterLID && lid != m.leader.port.info.LID()
		m.masterLID = lid
		m.self.info.Set(mad.PortLID, uint32(info.LID()))
	})
}

// nudge has a master look at this manager, which outranks it, and so hand over.
func (m *Manager) nudge() {
	d := mad.Datagram{LID: m.leader.port.info.LID()}
	notice := mad.Notice{
		Generic: true, Type: mad.NoticeInfo, Producer: uint32(m.self.node.Type), Number: mad.TrapLocalState, Issuer: m.self.info.LID(),
	}
	if d.LID == 0 || notice.Issuer == 0 {
		return
	}
	notice.SetLID(notice.Issuer)
	notice.SetCapabilities(m.self.info.Get(mad.PortCapabilities))
	notice.SetChanges(mad.ChangedSMPriority)
	d.Init(mad.ClassLIDRouted, mad.Trap, mad.AttrNotice, 0, m.asideID())
	d.SetMKey(m.leader.port.mkey)
	notice.Put(d.Data())
	m.reply(d)
	m.nudgeAt = m.now + m.opt.PollInterval // OpenSM ignores a port whose traps come often
}
