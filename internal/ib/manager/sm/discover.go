package sm

import (
	"fmt"
	"log/slog"

	"github.com/weft/weft/internal/ib/mad"
)

// maxPasses ends a sweep that keeps finding more to do. Most take a handful.
const maxPasses = 256

// discover asks for every fact that is not known, and each answer at once asks
// for what it uncovers. It repeats until a pass has nothing to ask. The same
// code finds a whole fabric and follows up one trap.
func (m *Manager) discover() phase {
	if m.self == nil {
		return m.findSelf()
	}
	if m.passes++; m.passes > maxPasses {
		m.startOver()
		return m.giveUp("the fabric does not hold still; starting afresh")
	}
	m.reach()
	before := m.activity
	nodes := m.nodes
	m.each(len(nodes), func(i int) { m.explore(nodes[i]) })
	return func() phase {
		if m.activity != before || m.self == nil {
			return m.discover()
		}
		return m.elect()
	}
}

func (m *Manager) findSelf() phase {
	if m.passes > 0 {
		return m.giveUp("the local port does not work")
	}
	m.passes++
	m.get(nil, mad.AttrNodeInfo, 0, func(data *mad.Data, err error) {
		var info mad.NodeInfo
		if err == nil {
			info, err = mad.ParseNodeInfo(data)
		}
		if err != nil {
			m.warnf(aboutDevice, "the local port: NodeInfo: %v", err)
			return
		}
		m.self = m.addNode(info).ports[info.LocalPort].target()
		m.self.guid, m.byPortGUID[info.PortGUID] = info.PortGUID, m.self
		m.guid = info.PortGUID
		m.guessKey(m.self)
		if m.state == mad.SMNotActive {
			m.orient()
		}
	})
	return m.discover
}

func (m *Manager) explore(n *node) {
	if n.descFact.needed(m.round) {
		m.readDesc(m.anyPort(n))
	}
	if n.sw != nil && !n.sw.infoFact.known {
		if n.sw.infoFact.needed(m.round) {
			m.readSwitch(n)
		}
		return
	}
	for num := 0; num < len(n.ports) && !n.quiet; num++ {
		if p := &n.ports[num]; n.sw != nil || m.inUse(p) {
			m.explorePort(p)
		}
	}
}

func (m *Manager) explorePort(p *port) {
	if !p.infoFact.known {
		if !p.unreadable && p.infoFact.needed(m.round) {
			m.readPort(p)
		}
		return
	}
	if m.showsManager(p) && p.smFact.needed(m.round) {
		m.readSMInfo(p)
	}
	if m.leadsOn(p) && !p.probesLater() && p.problem == "" && p.peerFact.needed(m.round) {
		m.probe(p)
	}
}

// showsManager reports whether p claims to have another manager.
func (m *Manager) showsManager(p *port) bool {
	return p.isEnd() && p != m.self && p.info.Get(mad.PortCapabilities)&mad.CapIsSM != 0
}

// leadsOn reports whether a directed route can leave by p.
func (m *Manager) leadsOn(p *port) bool {
	return p.num != 0 && (p.node.sw != nil || p == m.self) && p.info.State() != mad.Down
}

// probesLater reports whether the probe that confirms a claim on p should wait
// until its switch is adopted, when it also shows that no cable has moved since.
func (p *port) probesLater() bool { return p.claimed && !p.node.sw.adopted }

func (m *Manager) readDesc(p *port) {
	m.get(p, mad.AttrNodeDesc, 0, func(data *mad.Data, err error) {
		if err != nil {
			m.fail(item{p, mad.AttrNodeDesc}, err)
			return
		}
		desc := mad.ParseNodeDesc(data)
		m.changed = m.changed || desc != p.node.desc
		p.node.desc, p.node.descFact.known = desc, true
	})
}

func (m *Manager) readSwitch(n *node) {
	m.get(&n.ports[0], mad.AttrSwitchInfo, 0, func(data *mad.Data, err error) {
		if err != nil {
			m.fail(item{&n.ports[0], mad.AttrSwitchInfo}, err)
			return
		}
		info := mad.SwitchInfo(*data)
		if info.Get(mad.SwitchLFTTop) > mad.MaxUnicastLID {
			info.Set(mad.SwitchLFTTop, 0) // some Mellanox switches start with a value that may not be written back
		}
		if n.sw.adopted && info.Top() != n.sw.info.Top() {
			// Once is a restart. A switch that does it again and again is left out.
			m.restarted(n)
			m.fail(item{&n.ports[0], mad.AttrSwitchInfo}, errNotKept)
		}
		if info != n.sw.info {
			n.sw.info = info
			n.stir()
		}
		if n.sw.adopted && info.Get(mad.SwitchPortsChanged) != 0 {
			m.confirm(n)
			return
		}
		n.sw.infoFact.known = true
		m.explore(n)
	})
}

// confirm makes sure who reported a change, for the change may be a moved cable
// that now leads this directed route to another switch.
func (m *Manager) confirm(n *node) {
	m.get(&n.ports[0], mad.AttrNodeInfo, 0, func(data *mad.Data, err error) {
		if err == nil {
			if info, _ := mad.ParseNodeInfo(data); info.GUID != n.GUID {
				err = fmt.Errorf("%#016x answers in its place", info.GUID)
			}
		}
		if err != nil {
			m.fail(item{&n.ports[0], mad.AttrSwitchInfo}, err)
			return
		}
		m.acknowledge(n, func(*port) bool { return true })
	})
}

// acknowledge clears a switch's flag for changed ports, and only then reads the
// stale ones, so that no change can slip between the two.
func (m *Manager) acknowledge(n *node, stale func(*port) bool) {
	n.sw.infoFact.known = false
	n.stir()
	m.set(&n.ports[0], mad.AttrSwitchInfo, 0, (*mad.Data)(&n.sw.info), func(_ *mad.Data, err error) {
		for num := range n.ports {
			p := &n.ports[num]
			p.infoFact.known = p.infoFact.known && !stale(p)
			// Replugging a link before it is armed leaves no trace in its state.
			if p.unproven || p.info.State() == mad.Init && (stale(p) || p.peer != nil && p.leads()) {
				p.peerFact.known, p.unproven = false, false
			}
		}
		if err != nil {
			m.fail(item{&n.ports[0], mad.AttrSwitchInfo}, err)
			return
		}
		n.sw.info.Set(mad.SwitchPortsChanged, 0)
		n.sw.infoFact.known = true
		m.explore(n)
	})
}

// restarted discards what was written to a switch.
func (m *Manager) restarted(n *node) {
	n.sw.tableLost, m.changed = true, true
	for num := range n.ports {
		n.ports[num].unset()
	}
}

func (m *Manager) readPort(p *port) {
	m.get(p, mad.AttrPortInfo, uint32(p.num), func(data *mad.Data, err error) {
		if err == nil {
			err = m.learn(p, (*mad.PortInfo)(data))
		}
		if err != nil {
			m.fail(item{p, mad.AttrPortInfo}, err)
			return
		}
		if p.smFact.known = false; p == m.self {
			m.orient()
		}
		m.explorePort(p)
	})
}

// learn takes in a port's PortInfo, and draws the consequences of any change.
func (m *Manager) learn(p *port, info *mad.PortInfo) error {
	if !p.hasState() {
		info.Set(mad.PortState, uint32(mad.Active)) // the field means nothing here
	}
	if err := info.Check(); err != nil {
		return err
	}
	old := p.info
	p.info, p.infoFact.known = *info, true
	if p.isEnd() {
		m.learnKey(p)
		m.outdated = m.outdated || info.Get(mad.PortCapabilities) != old.Get(mad.PortCapabilities)
	}
	if p.isEnd() && p.configured && (info.LID() != old.LID() || info.Get(mad.PortSMLID) != old.Get(mad.PortSMLID)) {
		m.overwritten(p)
	}
	state := info.State()
	if state >= old.State() && (state != mad.Down || p.peer == nil) {
		m.changed = m.changed || m.inUse(p) && (state != old.State() || !p.configured)
		return nil
	}
	// The link went down, and may be back with something else at its end.
	m.changed = m.changed || m.inUse(p)
	p.unset()
	p.peerFact.known = false
	if p.node.sw != nil && !p.node.anyLink(mad.Armed) {
		m.restarted(p.node)
	}
	far := p.peer
	if state == mad.Down {
		p.problem = ""
		m.unlink(p)
	} else if far != nil && far.info.State() != mad.Init {
		far.forget()
	}
	// Of the two ends, the first to be read reports it.
	if far != nil && far.info.State() > mad.Init && old.State() > mad.Init {
		m.notef(slog.LevelInfo, aboutLink, "the link from %v to %v went down", p, far)
		far.node.descFact.known = far.node.descFact.known && far.node.sw != nil
		m.countFlap(p, far)
	} else if far == nil && old.State() == mad.Init && m.held(p) {
		m.flapped(p)
	}
	if state != mad.Down {
		m.damp(p)
	}
	return nil
}

// overwritten handles an end port whose address changed behind our back.
func (m *Manager) overwritten(p *port) {
	p.unset()
	if m.changed = true; p.node.sw != nil {
		m.restarted(p.node)
	}
	if m.namesAnother(p) {
		m.notef(slog.LevelWarn, aboutManager, "%v now names LID %d as its subnet manager; reading the whole fabric again", p, p.info.Get(mad.PortSMLID))
		m.intruder = true
	}
}

// anyLink reports whether some link of n is in the given state or beyond.
func (n *node) anyLink(state mad.LinkState) bool {
	for num := 1; num < len(n.ports); num++ {
		if n.ports[num].info.State() >= state {
			return true
		}
	}
	return false
}
