package sm

import (
	"errors"
	"fmt"
	"strings"

	"github.com/weft/weft/internal/ib/mad"
)

// maxStrikes is the number of phases in which an item must fail, each time with
// all its retries, before the manager does without it.
const maxStrikes = 3

// item is one attribute of one port. NodeInfo stands for a probe through the
// port, and Notice for a dispute over what the probe found.
type item struct {
	port *port
	attr mad.Attr
}

type strikes struct {
	count int
	last  uint32
}

type failure struct {
	item
	err   error
	round uint32
}

// fail records a request that did not do its job. The sweep will come round again.
func (m *Manager) fail(what item, err error) {
	m.setback = true
	if !errors.Is(err, errSkipped) {
		m.failures = append(m.failures, failure{what, err, m.round})
	}
}

func (m *Manager) strike(what item) int {
	s := m.strikes[what]
	if s.last != m.round {
		s = strikes{s.count + 1, m.round}
		m.strikes[what] = s
	}
	return s.count
}

// judge weighs the failures of the phase that has just ended. Silence may be the
// fault of any link on the way, so an item is blamed only if its node answered
// something else. Otherwise the whole way there is checked in the next pass,
// which pins the fault on the first link that has it.
func (m *Manager) judge() {
	failures := append(m.doubts, m.failures...)
	if m.failures, m.doubts = nil, nil; len(failures)+len(m.disputes) > 0 {
		m.stirAll()
	}
	for _, f := range failures {
		p := f.port
		if m.self == nil || p.node.gone {
			continue
		}
		if f.round == m.round {
			m.suspect(p)
		}
		if p.target().answered < f.round && p.target() != m.self {
			if f.round != m.round || !m.discovering {
				m.doubts = append(m.doubts, f)
			}
			continue
		}
		if f.attr == mad.AttrNodeInfo && p.isTrunk() {
			m.suspectAllLinks(p.peer.node)
		}
		// Nothing is lost by leaving out a link that carries nothing, until the next retry.
		unused := f.attr == mad.AttrNodeInfo && p.peer == nil && (p.relapse != "" || p.info.State() == mad.Init)
		if m.strike(f.item) >= maxStrikes || unused {
			m.doWithout(f)
		}
	}
	if m.self != nil {
		m.settleDisputes()
	}
}

func (m *Manager) suspect(p *port) {
	for hops := 0; p != nil && hops <= mad.MaxHops; hops++ {
		if p.node.sw != nil {
			p.node.sw.infoFact.known = false
		} else if p == m.self {
			p.infoFact.known = false
		}
		if p = m.upstream(p); p != nil {
			p.peerFact.known = false
		}
	}
}

// suspectAllLinks tries every way to a silent switch at once, not one after another.
func (m *Manager) suspectAllLinks(n *node) {
	for num := range n.ports {
		if p := &n.ports[num]; p.isTrunk() {
			p.peer.peerFact.known, p.peer.node.sw.infoFact.known = false, false
		}
	}
}

func (m *Manager) doWithout(f failure) {
	p := f.port
	if errors.Is(f.err, errTimeout) && p.target().hidesKey() && !p.target().configured && f.attr != mad.AttrNodeInfo && !m.opt.FirstRelease {
		f.err = errors.New("it is protected by an M_Key that this manager does not have")
	}
	switch {
	case f.attr == mad.AttrNodeDesc:
		p.node.descFact.known = true
		m.warnf(aboutDevice, "%v: %v: %v; it is named by its GUID", p.node, f.attr, f.err)
	case f.attr == mad.AttrSMInfo:
		m.doWithoutSMInfo(p, f.err)
	case f.attr == mad.AttrPKeyTable:
		m.doWithoutKeys(p, f.err)
	case f.attr == mad.AttrMFT:
		m.doWithoutMasks(p.node, f.err)
	case f.attr == mad.AttrSL2VL || f.attr == mad.AttrVLArb:
		m.doWithoutLanes(f)
	case f.attr == mad.AttrGUIDInfo:
		p.tables.noAliases = true
		m.warnf(aboutDevice, "%v: %v: %v; it goes without its alias GUIDs", p, f.attr, f.err)
	case f.attr == mad.AttrNodeInfo:
		m.refuse(p, "the link is up, but its far end gives no NodeInfo: %v", f.err)
	case p.num == 0 || p == m.self:
		m.refuseNode(p.node, "%v: %v", f.attr, f.err)
	default:
		m.refuse(p, "%v: %v", f.attr, f.err)
		p.unreadable = p.problem != "" && !p.infoFact.known
	}
}

// refuse leaves p's link out of the subnet until the next retry.
func (m *Manager) refuse(p *port, format string, args ...any) {
	reason := fmt.Sprintf(format, args...)
	if strings.HasSuffix(p.relapse, reason) {
		m.exclude(p, p.relapse) // which may name a far end that is no longer known
		return
	}
	if p.peer != nil {
		m.exclude(p, m.warnf(aboutLeftOut, "the link from %v to %v is left out: %s", p, p.peer, reason))
		return
	}
	m.exclude(p, m.warnf(aboutLeftOut, "%v is left out: %s", p, reason))
}

// refuseNode leaves out every link of n.
func (m *Manager) refuseNode(n *node, format string, args ...any) {
	problem := m.warnf(aboutLeftOut, "%v is left out: %s", n, fmt.Sprintf(format, args...))
	if n == m.self.node {
		m.startOver()
		m.next = m.discover
		return
	}
	for num := range n.ports {
		m.exclude(&n.ports[num], problem)
	}
}

func (m *Manager) exclude(p *port, problem string) {
	for _, end := range [...]*port{p, p.peer} {
		// An adapter's port is found afresh through its switch, which keeps the verdict.
		if end != nil && (end.node.sw != nil || end == m.self) {
			end.problem = problem
			end.node.stir()
		}
	}
	m.unlink(p)
	m.setback = true
}

// forgive gives everything that was left out another try.
func (m *Manager) forgive() {
	for _, n := range m.nodes {
		for num := range n.ports {
			if p := &n.ports[num]; p.problem != "" {
				p.problem, p.relapse, p.unreadable, p.peerFact.known = "", p.problem, false, false
				p.forget()
			}
		}
	}
}
