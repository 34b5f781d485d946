package sm

import (
	"reflect"
	"slices"
	"time"

	"github.com/weft/weft/internal/ib/mad"
)

// What was left out is tried again after a pause that doubles each time.
const (
	firstRetry = time.Second
	lastRetry  = 64 * time.Second
)

// heavyPause spaces the full readings that a device of changing identity causes.
const heavyPause = 10 * time.Second

// schedule says when the next sweep is due, and what it must look at.
type schedule struct {
	wanted, rerouteWanted bool
	nextPolicy            *Policy
	trapped, later        []trap

	periodicAt, retryAt time.Duration
	heavyAt, lastHeavy  time.Duration // of sweeps that read everything again
	laterAt, leaseAt    time.Duration
	retryPause          time.Duration

	// Of the sweep under way:
	began       time.Duration
	before      Counters
	passes      int
	discovering bool
	leisurely   bool // nothing but the clock has called for it
	tending     bool // it only writes what clients have asked for
	setback     bool // something failed, so another turn is needed
	intruder    bool // somebody else has been writing
	wrote       bool

	finished int
	problems []string
	trouble  string
}

// Trouble says why the last sweep brought no subnet up, or is empty if it did.
func (m *Manager) Trouble() string { return m.trouble }

// Finished returns the number of the last sweep that has ended. An event has had
// its effect once that is more than Counters().Sweeps was before the event.
func (m *Manager) Finished() int { return m.finished }

func (s *schedule) cancelTimers() {
	s.periodicAt, s.retryAt, s.heavyAt, s.laterAt, s.leaseAt = Never, Never, Never, Never, Never
}

// due returns the first phase of a sweep, if one is due.
func (m *Manager) due() phase {
	if m.anew {
		if !m.refreshing {
			delete(m.reported, m.trouble)
		}
		m.startOver()
		m.cancelTimers()
		m.anew, m.wanted, m.trapped = false, true, nil
	}
	if m.state == mad.SMStandby || m.state == mad.SMNotActive {
		return m.dueAsBystander()
	}
	if m.now >= m.laterAt {
		for _, t := range m.later {
			m.follow(t)
		}
		m.later, m.laterAt = m.later[:0], Never
	}
	periodic, retry, heavy, lease := m.now >= m.periodicAt, m.now >= m.retryAt, m.now >= m.heavyAt, m.now >= m.leaseAt
	if !m.wanted && !periodic && !retry && !heavy && !lease {
		return m.dueToClients()
	}
	m.count.Sweeps++
	m.leisurely = !m.wanted
	m.began, m.before, m.passes, m.wanted, m.wrote = m.now, m.count, 0, false, false
	if m.nextPolicy != nil {
		m.changePolicy(heavy)
	}
	if m.rerouteWanted {
		m.rerouteWanted, m.afresh, m.changed = false, true, true
	}
	if retry || heavy {
		m.retryAt = Never
		m.forgive()
	}
	if heavy || periodic && m.opt.HeavySweeps {
		m.forgetAll()
	} else if periodic {
		m.forgetSwitches()
	}
	if periodic {
		m.periodicAt = Never
	}
	if lease {
		m.leaseAt = Never
		m.forgetEndPorts()
	}
	if m.self != nil && (periodic || retry) {
		m.self.reread()
	}
	return m.beginTurn
}

func (m *Manager) dueToClients() phase {
	if m.untended && !m.changed && m.published != nil {
		return m.tend
	}
	return nil
}

// beginTurn starts one turn of discovering, planning and writing.
func (m *Manager) beginTurn() phase {
	for _, t := range m.trapped {
		t.apply()
	}
	m.trapped, m.discovering = m.trapped[:0], true
	return m.discover()
}

func (m *Manager) changePolicy(reloaded bool) {
	if !reflect.DeepEqual(m.policy.Routing, m.nextPolicy.Routing) {
		m.plan = nil
	}
	m.policy, m.nextPolicy, m.changed = m.nextPolicy, nil, true
	for _, n := range m.nodes {
		n.quirk = m.policy.Quirks.Of(&n.NodeInfo)
		n.stir()
		for num := range n.ports {
			if t := n.ports[num].keys; t != nil && !t.broken {
				t.settled = false
			}
		}
	}
	if reloaded {
		clear(m.reported)
	}
}

// forgetSwitches makes a light sweep: each switch says whether a port has changed.
func (m *Manager) forgetSwitches() {
	for _, n := range m.nodes {
		if n.sw != nil {
			n.sw.infoFact.known = false
		}
	}
	for _, r := range m.rivals {
		r.port.reread()
	}
}

func (m *Manager) forgetEndPorts() {
	for _, p := range m.byPortGUID {
		p.reread()
	}
}

func (m *Manager) forgetAll() {
	m.heavyAt, m.lastHeavy, m.intruder, m.changed = Never, m.now, false, true
	for _, n := range m.nodes {
		if n.descFact.known = false; n.sw != nil {
			n.sw.tableLost, n.sw.adopted = true, false
		}
		for num := range n.ports {
			n.ports[num].forget()
			n.ports[num].peerFact.known = false
		}
	}
}

// adopt makes the first write to each new switch, now that no other master is
// known to have it.
func (m *Manager) adopt() phase {
	for _, n := range m.nodes {
		if n.sw == nil || n.sw.adopted {
			continue
		}
		if n.sw.adopted = true; n.sw.info.Get(mad.SwitchPortsChanged) != 0 {
			// A port in Init is spared a second read: arming it shows its state.
			m.acknowledge(n, func(p *port) bool { return p.num == 0 || p.info.State() != mad.Init })
		} else {
			m.explore(n)
		}
	}
	if !m.drained() || len(m.disputes) > 0 {
		return m.discover
	}
	m.discovering, m.setback = false, false
	if !m.changed && m.leisurely && m.observeKeys(maxPorts) {
		return m.endSweep
	}
	if !m.changed {
		return m.endSweep()
	}
	return m.address()
}

// endTurn goes round again if anything failed, or may have changed unheard.
func (m *Manager) endTurn() phase {
	if m.tending {
		return m.endTending()
	}
	m.changed = m.setback
	again := m.setback
	for _, n := range m.nodes {
		if n.sw != nil && n.sw.unheard && !m.setback {
			n.sw.unheard, n.sw.infoFact.known, again = false, false, true
		}
	}
	if m.wrote = true; again {
		return m.beginTurn()
	}
	return m.endSweep()
}

func (m *Manager) endSweep() phase {
	var problems []string
	for _, n := range m.nodes {
		if n.quiet {
			continue
		}
		for num := range n.ports {
			if p := &n.ports[num]; p.problem != "" {
				problems = append(problems, p.problem)
			} else {
				p.relapse = ""
			}
		}
		n.quiet = m.isQuiet(n)
	}
	slices.Sort(problems)
	problems = slices.Compact(problems)
	for _, problem := range m.problems {
		if _, still := slices.BinarySearch(problems, problem); !still {
			delete(m.reported, problem)
		}
	}
	for _, problem := range problems {
		if _, old := slices.BinarySearch(m.problems, problem); !old {
			m.retryAt, m.retryPause = Never, 0 // a host that is still booting should not wait long
		}
	}
	if m.wrote || !slices.Equal(problems, m.problems) {
		m.publish(problems)
		m.announce()
		m.storeKeys()
	} else if m.outdated || m.managersChanged() {
		m.publish(problems)
	}
	m.opt.Resume = false
	delete(m.reported, m.trouble)
	m.problems, m.trouble = problems, ""
	m.rest(len(problems) > 0)
	return m.dueToClients() // before the next sweep, or a run of sweeps could starve them
}

// giveUp ends a sweep that cannot bring the subnet up.
func (m *Manager) giveUp(reason string) phase {
	m.trouble, m.changed = m.warnf(aboutSweep, "%s", reason), true
	m.rest(true)
	return nil
}

func (m *Manager) rest(retry bool) {
	clear(m.strikes)
	m.doubts = nil
	m.discovering, m.refreshing, m.finished = false, false, m.count.Sweeps
	if pause := m.leasePause(); pause > 0 && m.leaseAt == Never {
		m.leaseAt = m.now + pause
	}
	if m.periodicAt == Never && m.opt.SweepInterval > 0 {
		m.periodicAt = m.now + m.opt.SweepInterval
	}
	if !retry {
		m.retryAt, m.retryPause = Never, 0
	} else if m.retryAt == Never {
		m.retryPause = min(max(2*m.retryPause, firstRetry), lastRetry)
		m.retryAt = m.now + m.retryPause
	}
	if release := m.nextRelease(); retry {
		m.retryAt = min(m.retryAt, release)
	}
}
