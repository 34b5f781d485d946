package sm

import (
	"slices"

	"github.com/weft/weft/internal/ib/mad"
)

// upstream returns the port from which directed routes take their last hop to p.
func (m *Manager) upstream(p *port) *port {
	if p.target() == m.self {
		return nil
	}
	if sw := p.node.sw; sw != nil {
		return sw.via
	}
	return p.peer
}

// path returns the directed route to p, or through it to its link's far end.
func (m *Manager) path(p *port, through bool, hops *[mad.MaxHops]uint8) ([]uint8, bool) {
	if p == nil {
		return nil, true
	}
	count, ok := m.trace(p, hops, len(hops))
	if !ok || !through {
		return hops[:count], ok
	}
	return append(hops[:count], p.num), count < len(hops)
}

// trace puts a route of at most limit hops to p at the start of hops, and returns its
// length. A switch's is remembered only until any link goes or any route changes.
func (m *Manager) trace(p *port, hops *[mad.MaxHops]uint8, limit int) (int, bool) {
	sw := p.node.sw
	if sw != nil && sw.tracedIn == m.era {
		return copy(hops[:], sw.hops[:sw.distance]), int(sw.distance) <= limit
	}
	count := 0
	if p.target() != m.self {
		from := m.upstream(p)
		if limit == 0 || from == nil || from.peer == nil || from.peer.node != p.node {
			return 0, false
		}
		before, ok := m.trace(from, hops, limit-1)
		if !ok {
			return 0, false
		}
		hops[before], count = from.num, before+1
	}
	if sw != nil {
		sw.tracedIn, sw.distance = m.era, uint8(copy(sw.hops[:], hops[:count]))
	}
	return count, true
}

func (m *Manager) reachable(p *port, through bool) bool {
	_, ok := m.path(p, through, new([mad.MaxHops]uint8))
	return ok
}

// reach finds the shortest directed route to every node, and drops the nodes
// that have none.
func (m *Manager) reach() {
	if m.reachedIn == m.recablings {
		return
	}
	m.era++
	order := append(make([]*node, 0, len(m.nodes)), m.self.node)
	m.self.node.reached = m.round
	for i := 0; i < len(order); i++ {
		n := order[i]
		for num := range n.ports {
			p := &n.ports[num]
			if p.peer == nil || n.sw == nil && p != m.self || p.peer.node.reached == m.round {
				continue
			}
			far := p.peer.node
			if far.reached = m.round; far.sw != nil {
				far.sw.via = p
			}
			order = append(order, far)
		}
	}
	if len(order) < len(m.nodes) {
		for _, n := range slices.DeleteFunc(m.nodes, func(n *node) bool { return n.reached == m.round }) {
			m.drop(n)
		}
	}
	m.nodes, m.reachedIn = order, m.recablings
}
