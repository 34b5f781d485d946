package sm

import (
	"fmt"
	"log/slog"

	"github.com/weft/weft/internal/ib/mad"
)

// maxPorts stops a device that keeps inventing neighbours. A full subnet of
// 49,151 LIDs has a few hundred thousand ports.
const maxPorts = 1 << 21

// probe asks who is at the far end of p's link.
func (m *Manager) probe(p *port) {
	if m.damp(p) {
		return
	}
	if m.reachable(p, false) && !m.reachable(p, true) {
		if p.peerFact.known = true; p.peer == nil {
			m.refuse(p, "what lies beyond is more than %d hops from the manager", mad.MaxHops)
		}
		return
	}
	m.submit(request{to: p, through: true, method: mad.Get, attr: mad.AttrNodeInfo, done: func(data *mad.Data, err error) {
		var info mad.NodeInfo
		if err == nil {
			if info, err = mad.ParseNodeInfo(data); err == nil && info.LocalPort == 0 {
				err = fmt.Errorf("a cable into port 0 of %#016x", info.GUID)
			}
			if err != nil {
				p.target().answered = m.round
				err = fmt.Errorf("malformed: %w", err)
			}
		}
		if err != nil {
			m.fail(item{p, mad.AttrNodeInfo}, err)
		} else if p.problem == "" && p.info.State() != mad.Down {
			p.peerFact.known = true
			m.meet(p, info)
		}
	}})
}

// meet takes in the answer to a probe through p.
func (m *Manager) meet(p *port, info mad.NodeInfo) {
	n := m.byGUID[info.GUID]
	var far *port
	if n != nil && n.Type == info.Type && n.Ports == info.Ports {
		far = &n.ports[info.LocalPort]
	}
	holder := m.byPortGUID[info.PortGUID]
	if far != nil && far == p.peer && holder == far.target() {
		if m.upstream(far) == p {
			far.target().answered = m.round
		}
		return
	}
	if p.peer != nil {
		// Requests meant for the old neighbour may have reached the new one.
		m.heavyAt = min(m.heavyAt, max(m.now, m.lastHeavy+heavyPause))
		m.notef(slog.LevelInfo, aboutLink, "%v no longer leads to %v", p, p.peer)
		m.countFlap(p, p.peer)
		m.unlink(p)
		p.peerFact.known = true
		holder = m.byPortGUID[info.PortGUID]
	}
	switch {
	case n != nil && far == nil:
		m.dispute(p, m.anyPort(n))
	case holder != nil && (far == nil || holder != far.target()):
		m.dispute(p, holder)
	case n == nil && m.portCount > maxPorts:
		m.refuse(p, "the fabric has more than %d ports", maxPorts)
	case n == nil:
		n = m.addNode(info)
		if n.sw != nil {
			n.sw.via = p
		}
		m.admit(p, &n.ports[info.LocalPort], info.PortGUID)
	case far.problem != "":
		p.problem = far.problem
	case n.sw == nil && far.peer == nil && far != m.self:
		far.forget()
		m.admit(p, far, info.PortGUID)
	case far.claim == p && far != p:
		m.link(p, far)
	default:
		// Two switches can share a GUID, so a link to a known one counts only when
		// a probe from its end finds p too.
		m.dispute(p, far)
		far.claimed = n.sw != nil && far.peer == nil && !far.peerFact.known
		if far.infoFact.known && far.peer == nil && (far.peerFact.known || far.info.State() == mad.Down) {
			far.forget()
			far.peerFact.known = false
			m.explore(n)
		}
	}
}

// admit links p to a port that nothing else leads to.
func (m *Manager) admit(p, far *port, guid uint64) {
	end := far.target()
	end.guid, end.answered, m.byPortGUID[guid] = guid, m.round, end
	m.guessKey(end)
	m.link(p, far)
	m.explore(far.node)
}

func (m *Manager) anyPort(n *node) *port {
	for num := range n.ports {
		if m.inUse(&n.ports[num]) {
			return &n.ports[num]
		}
	}
	return &n.ports[0]
}

func (m *Manager) dispute(p, claim *port) {
	p.claim = claim
	m.disputes = append(m.disputes, p)
}

// settleDisputes has both sides of each open claim looked at again. If a cable
// has moved, that resolves it; a claim that stays open is a duplicate GUID.
func (m *Manager) settleDisputes() {
	disputes := m.disputes
	m.disputes = nil
	for _, p := range disputes {
		rival := p.claim
		if rival == nil || p.node.gone {
			continue
		}
		if rival.problem != "" && rival.node.sw != nil && rival.node.ports[0].problem != "" {
			m.exclude(p, rival.problem) // a switch that is left out cannot confirm the link
			continue
		}
		if rival.probesLater() && !rival.node.gone {
			m.disputes = append(m.disputes, p)
			continue
		}
		p.peerFact.known = false
		where := "the manager's own node"
		if from := m.upstream(rival); from != nil {
			from.peerFact.known, from.infoFact.known = false, false
			where = "the node at " + from.String()
		}
		rival.infoFact.known, rival.peerFact.known = false, false
		if m.strike(item{p, mad.AttrNotice}) >= maxStrikes {
			m.refuse(p, "duplicate GUID: the node there has a GUID of %v (%#016x), %s", rival.node, rival.node.GUID, where)
		}
	}
}
