package sm

import (
	"fmt"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
)

// armPorts gives ports their settings and arms the new links. It comes before
// the partition keys, because a host that restarts after this cannot be
// activated, and so never joins with keys that it has lost.
func (m *Manager) armPorts() phase {
	m.eachPort(stirredNodes, func(p *port) {
		next := mad.NoStateChange
		if p.info.State() == mad.Init && p.hasState() {
			if next, p.unproven = mad.Armed, true; p.isEnd() {
				m.out.Restarted = append(m.out.Restarted, p.guid)
			}
		}
		if m.namesAnother(p) {
			m.recall(p)
		}
		m.configure(p, next)
	})
	return m.readKeys
}

// namesAnother reports whether p is an end port that takes another LID for its manager's.
func (m *Manager) namesAnother(p *port) bool {
	by := p.info.Get(mad.PortSMLID)
	return p.isEnd() && by != 0 && by != uint32(m.self.lid)
}

// hasState reports whether the manager moves p from state to state. A switch's
// port 0 is a real port only if it is enhanced.
func (p *port) hasState() bool { return p.num != 0 || p.node.sw.info.Get(mad.SwitchEnhancedPort0) != 0 }

// activate opens the chosen links whose two ends are ready.
func (m *Manager) activate(chosen func(*port) bool) {
	m.eachPort(stirredNodes, func(p *port) {
		if !chosen(p) {
			return
		}
		next := mad.NoStateChange
		if p.info.State() == mad.Armed && p.hasState() && m.fitForData(p) && (p.peer == nil || m.fitForData(p.peer)) {
			next = mad.Active
		}
		m.configureWith(p, next, p.recalled)
	})
}

func (m *Manager) fitForData(p *port) bool {
	return p.infoFact.known && p.info.State() >= mad.Armed && (!m.needsKeys(p) || p.keys != nil && p.keys.settled)
}

// settings returns the payload of a Set that gives p all that it should have.
func (m *Manager) settings(p *port) mad.PortInfo {
	want := p.info.Unchanged()
	if p.isEnd() {
		m.opt.Ports.Address(&want, p.lid, p.lmc, m.self.lid)
		m.protect(&want)
	} else if bits, decided := m.enforcement(p); decided {
		want.Set(mad.PortEnforcement, bits)
	}
	if far := p.peer; far != nil {
		m.opt.Ports.Guard(&want, p.node.Type, far.node.Type)
		// A link that is in use keeps what its ends have agreed on.
		if p.info.State() == mad.Init || p.info.Get(mad.PortNeighborMTU) != far.info.Get(mad.PortNeighborMTU) ||
			p.info.Get(mad.PortOperationalVLs) != far.info.Get(mad.PortOperationalVLs) {
			m.opt.Ports.Negotiate(&want, &far.info, p.node.quirk.And(far.node.quirk))
		}
	} else if p.num == 0 && p.hasState() {
		if subnet.SetOwnMTU(&want, p.node.quirk); !m.opt.FirstRelease {
			m.opt.Ports.Watch(&want)
		}
	}
	m.setLevels(p, &want)
	return want
}

// configure sends p its settings, if it lacks any, and moves it to the next state.
func (m *Manager) configure(p *port, next mad.LinkState) { m.configureWith(p, next, false) }

func (m *Manager) configureWith(p *port, next mad.LinkState, reregister bool) {
	if !p.infoFact.known || p.configured && next == mad.NoStateChange && !reregister {
		return
	}
	want := m.settings(p)
	if reregister {
		want.Set(mad.PortClientReregister, 1)
	}
	if next == mad.NoStateChange && want == p.info.Unchanged() {
		p.configured = true
		return
	}
	want.Set(mad.PortState, uint32(next))
	p.configured = false
	check := func(data *mad.Data, err error) {
		if err == nil {
			err = m.checkPort(p, &want, (*mad.PortInfo)(data))
		}
		if err == nil && p.isEnd() {
			// The response hides a new key from the old one that the request had.
			p.mkey, p.recalled = m.opt.MKey, p.recalled && !reregister
			p.info.SetMKey(want.MKey())
		}
		// Lane tables are cut to the lanes that a port has, which its link may just have changed.
		m.setback = m.setback || p.tables.lanes != nil && p.tables.lanesFor.operational != p.info.Get(mad.PortOperationalVLs) && next == mad.Active
		if p.configured = err == nil; err != nil {
			p.infoFact.known = false
			m.derailed = m.derailed || p.node.sw != nil && (p.num == 0 || p.peer == nil || p.isTrunk())
			m.fail(item{p, mad.AttrPortInfo}, err)
		}
	}
	modifier := uint32(p.num)
	if p.num != 0 && p.target().info.Get(mad.PortCapabilities)&mad.CapExtSpeeds != 0 {
		modifier |= mad.KnowsExtSpeeds
	}
	m.set(p, mad.AttrPortInfo, modifier, (*mad.Data)(&want), func(data *mad.Data, err error) {
		// A port refuses the state that it is in, as after a retry whose first try
		// got through. And some switches echo enforcement that they do not keep.
		if isRefusal(err) || err == nil && want.Get(mad.PortEnforcement)&^p.info.Get(mad.PortEnforcement) != 0 {
			m.get(p, mad.AttrPortInfo, uint32(p.num), check)
			return
		}
		check(data, err)
	})
}

// checkPort compares a port with what it was sent, in all that the subnet cannot do without.
func (m *Manager) checkPort(p *port, want, got *mad.PortInfo) error {
	least := max(want.State(), p.info.State())
	if err := m.learn(p, got); err != nil {
		return err
	}
	switch {
	case p.hasState() && got.State() < least:
		return fmt.Errorf("the port is in state %v, not %v", got.State(), least)
	case p.isEnd() && (got.LID() != p.lid || got.Get(mad.PortLMC) != uint32(p.lmc)):
		return fmt.Errorf("the port keeps LID %d and LMC %d, not %d and %d", got.LID(), got.Get(mad.PortLMC), p.lid, p.lmc)
	case !p.isEnd() && want.Get(mad.PortEnforcement)&^got.Get(mad.PortEnforcement) != 0:
		m.distrustEnforcement(p, "its ports do not keep the setting")
	}
	return nil
}
