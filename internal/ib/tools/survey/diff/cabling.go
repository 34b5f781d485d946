// Package diff finds what changed between two snapshots of a fabric.
package diff

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/topo"
)

// The kinds of change. Scripts match them, so they never change.
const (
	NodeRemoved  = "node-removed"
	NodeAdded    = "node-added"
	NodeReplaced = "node-replaced"
	NodeRenamed  = "node-renamed"
	CableRemoved = "cable-removed"
	CableAdded   = "cable-added"
	CableMoved   = "cable-moved"
	RateChanged  = "rate-changed"
	LIDChanged   = "lid-changed"
)

// Change is one difference. Its text quotes every name that a node chose.
type Change struct {
	Kind   string          `json:"kind"`
	Text   string          `json:"text"`
	Node   *survey.NodeRef `json:"node,omitzero"`
	Cables int             `json:"cables,omitzero"` // that came or went with the node
	// Was and Now start at the same port, if there are both.
	Was *survey.LinkRef `json:"was,omitzero"`
	Now *survey.LinkRef `json:"now,omitzero"`

	// What it concerns in the newer fabric.
	Ports []topo.PortID `json:"-"`
	Nodes []topo.NodeID `json:"-"`
}

// match pairs the nodes of two fabrics.
type match struct {
	old, now     *topo.Fabric
	toNow, toOld []topo.NodeID
}

// newMatch goes by GUID, and then by a name that only one node of each has: that
// is a replaced device, or a plan whose GUIDs are made up.
func newMatch(old, now *topo.Fabric) *match {
	none := []topo.NodeID{topo.NoNode}
	m := &match{old, now, slices.Repeat(none, len(old.Nodes)), slices.Repeat(none, len(now.Nodes))}
	pair := func(a, b topo.NodeID) {
		if a != topo.NoNode && b != topo.NoNode && old.Nodes[a].Kind == now.Nodes[b].Kind {
			m.toNow[a], m.toOld[b] = b, a
		}
	}
	for a := range old.Nodes {
		pair(topo.NodeID(a), now.Find(old.Nodes[a].GUID))
	}
	unmatched := func(f *topo.Fabric, partner []topo.NodeID) map[string]topo.NodeID {
		byName := map[string]topo.NodeID{"": topo.NoNode}
		for n, node := range f.Nodes {
			if _, twice := byName[node.Desc]; twice || partner[n] != topo.NoNode {
				byName[node.Desc] = topo.NoNode
			} else {
				byName[node.Desc] = topo.NodeID(n)
			}
		}
		return byName
	}
	newcomers := unmatched(now, m.toOld)
	for name, a := range unmatched(old, m.toNow) {
		if b, found := newcomers[name]; found {
			pair(a, b)
		}
	}
	return m
}

// across returns the port of one fabric that stands for a port of the other, or NoPort.
func across(from, to *topo.Fabric, partner []topo.NodeID, p topo.PortID) topo.PortID {
	if p == topo.NoPort || partner[from.Ports[p].Node] == topo.NoNode {
		return topo.NoPort
	}
	return to.Port(partner[from.Ports[p].Node], from.Ports[p].Num)
}

func (m *match) inNow(p topo.PortID) topo.PortID { return across(m.old, m.now, m.toNow, p) }
func (m *match) inOld(p topo.PortID) topo.PortID { return across(m.now, m.old, m.toOld, p) }

// Cabling returns the changes of nodes and cables. The cables of a node that
// came or went are counted with it.
func Cabling(old, now *topo.Fabric) []Change {
	m := newMatch(old, now)
	return slices.Concat(m.nodes(), m.cables())
}

func (m *match) nodes() (changes []Change) {
	whole := func(kind, verb string, f *topo.Fabric, n topo.NodeID) Change {
		c := Change{Kind: kind, Node: new(survey.NodeOf(f, n))}
		last := topo.NoPort
		for _, port := range f.PortsOf(n) {
			if port.Peer != topo.NoPort {
				c.Cables, last = c.Cables+1, port.Peer
			}
		}
		if c.Text = fmt.Sprintf("%v %s, with %s", c.Node, verb, survey.Count(c.Cables, "cable")); c.Cables == 1 {
			c.Text += " to " + f.PortName(last)
		}
		return c
	}
	for a, b := range m.toNow {
		if b == topo.NoNode {
			changes = append(changes, whole(NodeRemoved, "is gone", m.old, topo.NodeID(a)))
		}
	}
	for i, a := range m.toOld {
		b := topo.NodeID(i)
		c := Change{Node: new(survey.NodeOf(m.now, b))}
		switch {
		case a == topo.NoNode:
			c = whole(NodeAdded, "is new", m.now, b)
		case m.old.Nodes[a].GUID != m.now.Nodes[b].GUID:
			c.Kind, c.Text = NodeReplaced, fmt.Sprintf("%v has the GUID %s, and had %#016x", c.Node, c.Node.GUID, m.old.Nodes[a].GUID)
		case m.old.Nodes[a].Desc != m.now.Nodes[b].Desc:
			c.Kind, c.Text = NodeRenamed, fmt.Sprintf("%s is now called %v", m.old.NodeName(a), c.Node)
		default:
			continue
		}
		c.Nodes = []topo.NodeID{b}
		changes = append(changes, c)
	}
	return changes
}

func (m *match) cables() (changes []Change) {
	told := make([]bool, len(m.now.Ports))
	// fresh reports whether a port has a cable now that it lacked, and that no change tells of yet.
	fresh := func(p topo.PortID) bool {
		if p == topo.NoPort || told[p] || m.now.Ports[p].Peer == topo.NoPort || m.toOld[m.now.PeerNode(p)] == topo.NoNode {
			return false
		}
		was, peer := m.inOld(p), m.inOld(m.now.Ports[p].Peer)
		return was == topo.NoPort || peer == topo.NoPort || m.old.Ports[was].Peer != peer
	}
	tell := func(c Change, p topo.PortID) Change {
		c.Now, c.Ports = new(survey.LinkOf(m.now, p)), []topo.PortID{p, m.now.Ports[p].Peer}
		told[p], told[m.now.Ports[p].Peer] = true, true
		return c
	}
	for a := range survey.Cables(m.old) {
		b := m.old.Ports[a].Peer
		if m.toNow[m.old.Ports[a].Node] == topo.NoNode || m.toNow[m.old.Ports[b].Node] == topo.NoNode {
			continue
		}
		if fresh(m.inNow(b)) && (!fresh(m.inNow(a)) || !m.old.IsSwitch(m.old.Ports[b].Node)) {
			a, b = b, a // tell it from the end that still has a cable, or from the host
		}
		p, q := m.inNow(a), m.inNow(b)
		kept := p != topo.NoPort && q != topo.NoPort && m.now.Ports[p].Peer == q
		if kept && (m.old.Ports[a].Rate == m.now.Ports[p].Rate || m.old.Ports[a].Rate.Width == 0 || m.now.Ports[p].Rate.Width == 0) {
			continue
		}
		c := Change{Was: new(survey.LinkOf(m.old, a))}
		switch {
		case kept:
			c = tell(c, p)
			c.Kind, c.Text = RateChanged, fmt.Sprintf("%v runs at %s, and ran at %s", c.Now, c.Now.Rate, c.Was.Rate)
		case fresh(p):
			c = tell(c, p)
			c.Kind, c.Text = CableMoved, fmt.Sprintf("%v goes to %v, and went to %v", c.Now.From, c.Now.To, c.Was.To)
		default:
			c.Kind, c.Text = CableRemoved, fmt.Sprintf("%v is gone", c.Was)
			c.Ports = slices.DeleteFunc([]topo.PortID{p, q}, func(p topo.PortID) bool { return p == topo.NoPort })
		}
		changes = append(changes, c)
	}
	for p := range survey.Cables(m.now) {
		if m.toOld[m.now.Ports[p].Node] != topo.NoNode && fresh(p) {
			c := tell(Change{Kind: CableAdded}, p)
			c.Text = fmt.Sprintf("%v is new", c.Now)
			changes = append(changes, c)
		}
	}
	return changes
}
