package sm

import (
	"log/slog"
	"slices"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
)

// election is this manager's standing among the others on the fabric.
type election struct {
	state  mad.SMState
	guid   uint64 // of its port, once that has been read
	rivals []rival
	lapsed map[uint64]bool // past leaders by port GUID, until they answer again
	anew   bool            // the role has changed, so all that is known must be forgotten

	// A manager that joins a running subnet shows itself as inactive at first, so
	// that no master hands over before it has copied what clients have registered.
	shy      bool
	shyUntil time.Duration

	// Of a standby:
	leader      rival // whom it polls
	misses      int
	heardAt     time.Duration
	nudgeAt     time.Duration
	refreshAt   time.Duration
	refreshing  bool   // it reads the fabric again, with no thought of taking it
	masterLID   uint16 // as its own port has it
	masterMoved bool
}

type rival struct {
	port *port
	mad.SMInfo
	presumed bool // it gives no SMInfo
}

// State returns the manager's role.
func (m *Manager) State() mad.SMState {
	if m.refreshing && m.state == mad.SMDiscovering {
		return mad.SMStandby
	}
	return m.state
}

// Unsure reports whether the manager stands by for a master that may be dead.
func (m *Manager) Unsure() bool { return m.state == mad.SMStandby && m.leader.presumed }

// MasterLID returns, to a standby, the LID of a master that has its key, or else 0.
func (m *Manager) MasterLID() uint16 {
	if m.State() != mad.SMStandby || m.leader.State != mad.SMMaster || m.isStranger(m.leader) || m.masterLID != m.leader.port.info.LID() {
		return 0
	}
	return m.masterLID
}

// Leader returns, to a standby, the name and the SMInfo of the manager that it polls.
func (m *Manager) Leader() (name string, info mad.SMInfo) {
	if m.State() != mad.SMStandby {
		return "", mad.SMInfo{}
	}
	info = m.leader.SMInfo
	info.Key = 0
	return m.leader.port.String(), info
}

// Info returns the manager's SMInfo, without its key.
func (m *Manager) Info() mad.SMInfo {
	info := m.ownInfo()
	info.Key = 0
	return info
}

func (m *Manager) ownInfo() mad.SMInfo {
	// Standbys take a count that stands still for a hung master.
	info := mad.SMInfo{GUID: m.guid, Key: m.opt.Key, Activity: uint32(m.count.Sent), Priority: m.opt.Priority, State: m.State()}
	if m.self == nil && m.opt.FirstRelease {
		info.GUID = 0
	}
	return info
}

func (m *Manager) readSMInfo(p *port) {
	m.rivals = slices.DeleteFunc(m.rivals, func(r rival) bool { return r.port == p })
	m.submit(m.askSMInfo(p, func(data *mad.Data, err error) {
		if err != nil {
			m.fail(item{p, mad.AttrSMInfo}, err)
			return
		}
		p.smFact.known = true
		delete(m.lapsed, p.guid)
		m.rivals = append(m.rivals, rival{port: p, SMInfo: mad.ParseSMInfo(data)})
	}))
}

// doWithoutSMInfo handles a manager that does not answer. A port that names
// itself as its manager is a master's, and that master may only be busy, so it
// gets as many polls as one that falls silent later.
func (m *Manager) doWithoutSMInfo(p *port, err error) {
	p.smFact.known = true
	lid := p.info.LID()
	if m.state == mad.SMMaster || m.lapsed[p.guid] || lid == 0 || uint32(lid) != p.info.Get(mad.PortSMLID) {
		m.warnf(aboutManager, "%v claims a subnet manager, which is taken for dead: %v: %v", p, mad.AttrSMInfo, err)
		return
	}
	m.rivals = append(m.rivals, rival{p, mad.SMInfo{GUID: p.guid, Key: m.opt.Key, State: mad.SMMaster}, true})
}

// isStranger reports whether a manager lacks the key, or is not on the list.
func (m *Manager) isStranger(r rival) bool {
	return !m.opt.FirstRelease && (!m.hasKey(r.SMInfo) || m.policy.Peers != nil && !slices.Contains(m.policy.Peers, r.port.guid))
}

func (m *Manager) hasKey(other mad.SMInfo) bool { return m.opt.Key == 0 || other.Key == m.opt.Key }

// yieldsTo reports whether the fabric is another manager's, or is about to be.
//
// Of two masters even the better one stands by, and is then handed the fabric,
// so that they never write at once. A stranger is never given the fabric, but
// neither is a fabric that it runs taken from it: its key may be the right one.
func (m *Manager) yieldsTo(r rival) bool {
	switch {
	case m.isStranger(r):
		return m.state != mad.SMMaster && r.State == mad.SMMaster && m.governs(r.port)
	case r.State == mad.SMMaster:
		return true
	case r.State == mad.SMNotActive || !r.Outranks(m.ownInfo()):
		return false
	}
	return m.state != mad.SMMaster || m.handsOver()
}

func (m *Manager) handsOver() bool { return !m.opt.Brief && !m.opt.FirstRelease }

// governs reports whether a switch, or the local port, names p as its manager's.
func (m *Manager) governs(p *port) bool {
	names := func(end *port) bool {
		return end != p && p.info.LID() != 0 && end.info.Get(mad.PortSMLID) == uint32(p.info.LID())
	}
	return names(m.self) || slices.ContainsFunc(m.nodes, func(n *node) bool { return n.sw != nil && names(&n.ports[0]) })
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
	if m.dropRivals() {
		m.forgetEndPorts()
		return m.discover()
	}
	var leader *rival
	for i := range m.rivals {
		r := &m.rivals[i]
		if m.reportRival(*r); m.yieldsTo(*r) && (leader == nil || m.prefers(r, leader)) {
			leader = r
		}
	}
	if leader != nil {
		m.giveWay(*leader)
		return nil
	}
	if m.shy = false; m.awaitShyRival() {
		return nil
	}
	if !m.owned && m.rereadAddresses() {
		return m.discover()
	}
	if m.refreshing = false; m.state != mad.SMMaster {
		m.state, m.leader = mad.SMMaster, rival{}
		m.notef(slog.LevelInfo, aboutRole, "master on %v, port GUID %#016x", m.self, m.self.guid)
	}
	return m.adopt()
}

// prefers reports whether r is a better manager to stand by for than other.
func (m *Manager) prefers(r, other *rival) bool {
	return r.State == mad.SMMaster && !r.presumed ||
		!m.opt.FirstRelease && other.State != mad.SMMaster && r.Outranks(other.SMInfo)
}

func (m *Manager) reportRival(r rival) {
	const who = "subnet manager on %v (GUID %#016x, priority %d)"
	switch {
	case m.opt.FirstRelease || r.presumed:
		return
	case !m.hasKey(r.SMInfo):
		m.warnf(aboutStranger, "unknown "+who+": it does not show this subnet's SM_Key, and will not be handed the fabric", r.port, r.port.guid, r.Priority)
	case m.isStranger(r):
		m.warnf(aboutStranger, "unknown "+who+": it is not in allowed_sm_guids, and will not be handed the fabric", r.port, r.port.guid, r.Priority)
	case m.state != mad.SMMaster:
	case m.opt.Key <= PublicKey && m.policy.Peers == nil:
		m.warnf(aboutManager, "another "+who+" is trusted, as any is while neither sm_key nor allowed_sm_guids is set", r.port, r.port.guid, r.Priority)
	default:
		m.oncef(slog.LevelInfo, aboutManager, "another "+who+" is trusted", r.port, r.port.guid, r.Priority)
	}
	if (r.State == mad.SMDiscovering || r.State == mad.SMNotActive && !m.knew(r)) && m.state == mad.SMMaster {
		m.lookLater(trap{r.port, mad.TrapLocalState}) // no trap will say that it is done
	}
}

// knew reports whether the last snapshot has a manager.
func (m *Manager) knew(r rival) bool {
	return m.published != nil && slices.ContainsFunc(m.published.Managers, func(old subnet.Manager) bool { return old.GUID == r.GUID })
}

// giveWay ends a sweep as a standby.
func (m *Manager) giveWay(leader rival) {
	wasMaster := m.state == mad.SMMaster
	m.standBy(leader)
	if m.opt.FirstRelease {
		return
	}
	m.shy, m.shyUntil = (m.shy || wasMaster) && (!leader.Outranks(m.ownInfo()) || m.opt.Brief), m.now+shyness
	m.clients, m.opt.Resume, m.opt.ReassignLIDs = clients{}, false, false
	if m.learnLIDs(); wasMaster && m.handsOver() && leader.Outranks(m.ownInfo()) {
		m.handOver(leader.port)
	}
}

// handOver need not be confirmed: a manager that misses it finds this one
// standing by, and takes the fabric for that reason.
func (m *Manager) handOver(to *port) {
	m.notef(slog.LevelInfo, aboutRole, "handing the fabric over to %v", to)
	info := m.ownInfo()
	info.State = mad.SMMaster
	var data mad.Data
	info.Put(&data)
	m.set(to, mad.AttrSMInfo, mad.SMHandover, &data, func(*mad.Data, error) {})
}

// obey carries out another manager's Set of SMInfo, if it fits both their roles.
func (m *Manager) obey(order uint32, from mad.SMInfo) bool {
	if order == mad.SMAcknowledge || from.State != mad.SMMaster {
		return order == mad.SMAcknowledge
	}
	switch role := m.State(); {
	case order == mad.SMHandover && role != mad.SMNotActive && !m.opt.Brief:
		m.takeOver(from)
	case order == mad.SMDiscover && role == mad.SMStandby, order == mad.SMGoStandby && role == mad.SMNotActive:
		m.anew = m.anew || m.state != mad.SMDiscovering
		m.state = mad.SMDiscovering
	case order == mad.SMDisable && m.state == mad.SMStandby:
		m.notef(slog.LevelWarn, aboutRole, "the subnet manager with GUID %#016x has made this one inactive", from.GUID)
		m.state = mad.SMNotActive
	default:
		return false
	}
	return true
}

func (m *Manager) takeOver(from mad.SMInfo) {
	m.notef(slog.LevelInfo, aboutRole, "master: the subnet manager with GUID %#016x hands the fabric over", from.GUID)
	switch m.state {
	case mad.SMStandby:
		m.anew = true
	case mad.SMMaster:
		m.heavyAt = min(m.heavyAt, max(m.now, m.lastHeavy+heavyPause)) // the other may have been writing
	}
	// What the other managers said is out of date.
	for _, r := range m.rivals {
		r.port.smFact.known = false
		r.port.node.stir()
	}
	m.activity++
	m.owned = m.owned && m.state == mad.SMMaster
	m.state, m.refreshing, m.shy, m.wanted, m.leader = mad.SMMaster, false, false, true, rival{}
}
