package sm

import "github.com/weft/weft/internal/ib/mad"

// A node is quiet if a sweep has ended with nothing left to read from or write to
// its ports. Later sweeps pass it over, so that following up one trap does not cost
// a look at every port in each phase. Whatever gives a port work must stir its node.

func (n *node) stir() { n.quiet = false }

func (m *Manager) stirAll() {
	for _, n := range m.nodes {
		n.stir()
	}
}

// reread has the PortInfo of p read again.
func (p *port) reread() {
	p.infoFact.known = false
	p.node.stir()
}

// isQuiet works out what node.quiet remembers.
func (m *Manager) isQuiet(n *node) bool {
	for num := range n.ports {
		p := &n.ports[num]
		if p.problem != "" || p.relapse != "" || (n.sw != nil || m.inUse(p)) && !m.isExplored(p) || m.inUse(p) && !m.isReady(p) {
			return false
		}
	}
	return true
}

func (m *Manager) isExplored(p *port) bool {
	return p.infoFact.known && (p.smFact.known || !m.showsManager(p)) && (p.peerFact.known || !m.leadsOn(p))
}

func (m *Manager) isReady(p *port) bool {
	return p.configured && !p.recalled && !m.namesAnother(p) && p.info.State() == mad.Active &&
		(p.keys != nil && p.keys.settled || p.keys == nil && !m.needsKeys(p))
}

// eachPort visits the ports in use, as the window makes room.
func (m *Manager) eachPort(quietToo bool, visit func(*port)) {
	nodes := m.nodes
	m.each(len(nodes), func(i int) {
		if n := nodes[i]; quietToo || !n.quiet {
			for num := range n.ports {
				if p := &n.ports[num]; m.inUse(p) {
					visit(p)
				}
			}
		}
	})
}

// Arguments of eachPort.
const stirredNodes, allNodes = false, true
