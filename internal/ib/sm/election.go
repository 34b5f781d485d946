package sm

import (
	"log/slog"
	"slices"

	"github.com/weft/weft/internal/ib/mad"
)

// election is this manager's standing among the others on the fabric.
type election struct {
	state  mad.SMState
	rivals []rival
	leader *port // whom a standby polls
	misses int
	unsure bool            // the leader has not answered yet
	lapsed map[uint64]bool // past leaders by port GUID, until they answer again
}

type rival struct {
	port *port
	mad.SMInfo
	presumed bool // it gives no SMInfo
}

// State returns the manager's role.
func (m *Manager) State() mad.SMState { return m.state }

// Unsure reports whether the manager stands by for a master that may be dead.
func (m *Manager) Unsure() bool { return m.state == mad.SMStandby && m.unsure }

func (m *Manager) ownInfo() mad.SMInfo {
	// Standbys take a count that stands still for a hung master.
	info := mad.SMInfo{Key: m.opt.Key, Activity: uint32(m.count.Sent), Priority: m.opt.Priority, State: m.state}
	if m.self != nil {
		info.GUID = m.self.guid
	}
	return info
}

// answer responds to a request from another manager or a diagnostic tool.
func (m *Manager) answer(d mad.Datagram) {
	status := mad.StatusUnsupported
	if d.Attr() == mad.AttrSMInfo {
		m.ownInfo().Put(d.Data())
		if d.Method() == mad.Get {
			status = mad.StatusOK
		} else if m.state == mad.SMStandby {
			m.periodicAt = m.now // the master may be stepping down
		}
	}
	d.Respond(status)
	m.reply(d)
}

func (m *Manager) readSMInfo(p *port) {
	m.rivals = slices.DeleteFunc(m.rivals, func(r rival) bool { return r.port == p })
	m.get(p, mad.AttrSMInfo, 0, func(data *mad.Data, err error) {
		if err != nil {
			m.fail(item{p, mad.AttrSMInfo}, err)
			return
		}
		p.smFact.known = true
		delete(m.lapsed, p.guid)
		m.rivals = append(m.rivals, rival{port: p, SMInfo: mad.ParseSMInfo(data)})
	})
}

// doWithoutSMInfo handles a manager that does not answer. A port that names
// itself as its manager is a master's, and that master may only be busy, so it
// gets as many polls as one that falls silent later.
func (m *Manager) doWithoutSMInfo(p *port, err error) {
	p.smFact.known = true
	lid := p.info.LID()
	if m.state == mad.SMMaster || m.lapsed[p.guid] || lid == 0 || uint32(lid) != p.info.Get(mad.PortSMLID) {
		m.warnf("%v claims a subnet manager, which is taken for dead: %v: %v", p, mad.AttrSMInfo, err)
		return
	}
	m.rivals = append(m.rivals, rival{p, mad.SMInfo{GUID: p.guid, State: mad.SMMaster}, true})
}

// yieldsTo reports whether the fabric is another manager's, or is about to be.
func (m *Manager) yieldsTo(other mad.SMInfo) bool {
	return other.State == mad.SMMaster ||
		m.state != mad.SMMaster && other.State != mad.SMNotActive && other.Outranks(m.ownInfo())
}

// elect stands between discovery, which only reads from switches that are not
// yet ours, and everything that writes.
func (m *Manager) elect() phase {
	if m.intruder {
		m.forgetAll()
		return m.discover()
	}
	if m.self.node.sw == nil && m.self.info.State() == mad.Down {
		return m.giveUp("the link of the local port " + m.self.String() + " is down")
	}
	if m.self.problem != "" {
		return m.giveUp(m.self.problem)
	}
	m.rivals = slices.DeleteFunc(m.rivals, func(r rival) bool {
		return r.port.node.gone || !m.inUse(r.port) || r.port.info.Get(mad.PortCapabilities)&mad.CapIsSM == 0
	})
	var leader *rival
	for i := range m.rivals {
		if r := &m.rivals[i]; m.yieldsTo(r.SMInfo) && (leader == nil || r.State == mad.SMMaster && !r.presumed) {
			leader = r
		}
	}
	if leader == nil {
		if m.state != mad.SMMaster {
			m.state = mad.SMMaster
			m.notef(slog.LevelInfo, "master on %v, port GUID %#016x", m.self, m.self.guid)
		}
		return m.adopt()
	}
	m.standBy(*leader)
	return nil
}

func (m *Manager) standBy(leader rival) {
	m.state, m.leader, m.misses, m.discovering = mad.SMStandby, leader.port, 0, false
	m.periodicAt, m.retryAt, m.heavyAt = m.now+m.opt.PollInterval, Never, Never
	if m.unsure = leader.presumed; m.unsure {
		m.trouble = m.warnf("the master on %v (GUID %#016x) does not answer; writing nothing until it has missed %d polls, %v apart",
			leader.port, leader.GUID, m.opt.PollRetries, m.opt.PollInterval)
		return
	}
	m.trouble = m.warnf("the subnet manager on %v (GUID %#016x, priority %d) has the fabric; standing by and writing nothing",
		leader.port, leader.GUID, leader.Priority)
}

// poll asks the leader whether it still leads.
func (m *Manager) poll() phase {
	m.get(m.leader, mad.AttrSMInfo, 0, func(data *mad.Data, err error) {
		switch {
		case err != nil:
			m.misses++
		case m.yieldsTo(mad.ParseSMInfo(data)):
			if m.misses = 0; m.unsure {
				delete(m.reported, m.trouble)
				m.standBy(rival{port: m.leader, SMInfo: mad.ParseSMInfo(data)})
			}
		default:
			m.misses = m.opt.PollRetries
		}
	})
	return func() phase {
		if m.periodicAt = m.now + m.opt.PollInterval; m.misses >= m.opt.PollRetries {
			m.notef(slog.LevelWarn, "the subnet manager on %v no longer leads; discovering the fabric", m.leader)
			delete(m.reported, m.trouble)
			m.lapsed[m.leader.guid] = true
			m.startOver()
			m.state, m.wanted, m.periodicAt, m.trapped = mad.SMDiscovering, true, Never, nil
		}
		return nil
	}
}
