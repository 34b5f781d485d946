package sm

import (
	"log/slog"
	"maps"
	"slices"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
)

// address gives LIDs to the end ports that have none, and leaves out what
// cannot be addressed.
func (m *Manager) address() phase {
	ends := m.endPorts()
	if slices.ContainsFunc(ends, func(p *port) bool { return p.lid == 0 }) {
		m.assign(ends)
	}
	top := 0
	for _, p := range ends {
		top = max(top, int(p.lid)+1<<p.lmc-1)
	}
	for _, p := range ends {
		switch {
		case m.self == nil:
		case p.node.sw != nil && p.node.capacity() <= top:
			m.refuseNode(p.node, "its forwarding table holds %d LIDs, and the subnet needs %d", p.node.capacity(), top+1)
		case p.lid == 0 && (p.node.sw != nil || p == m.self):
			m.refuseNode(p.node, "no LID is free")
		case p.lid == 0 && p.peer != nil:
			m.refuse(p, "no LID is free at LMC %d", p.lmc)
		}
	}
	if m.setback || m.self == nil {
		return m.discover
	}
	return m.freeze()
}

// endPorts lists the manager's port, then the switches, then the hosts leaf by
// leaf. LIDs given in that order run out where it hurts least, and the entries
// that one fault moves lie in few blocks.
func (m *Manager) endPorts() []*port {
	ends := append(make([]*port, 0, len(m.nodes)), m.self)
	for _, n := range m.nodes {
		if n.sw != nil && n != m.self.node {
			ends = append(ends, &n.ports[0])
		}
	}
	for _, n := range m.nodes {
		for num := range n.ports {
			if p := &n.ports[num]; (n.sw != nil || p == m.self) && p.peer != nil && p.peer.isEnd() && p.peer != m.self {
				ends = append(ends, p.peer)
			}
		}
	}
	return ends
}

// capacity returns the number of entries in a switch's forwarding table.
func (n *node) capacity() int { return int(min(n.sw.info.Get(mad.SwitchLFTCap), mad.MaxUnicastLID+1)) }

func (m *Manager) assign(ends []*port) {
	applicants := make([]subnet.Applicant, len(ends))
	var capacities []int
	needed := 1 << m.opt.LMC
	for i, p := range ends {
		if p.lmc = m.opt.LMC; p.node.sw != nil {
			p.lmc = 0
			capacities = append(capacities, p.node.capacity())
		}
		needed += 1 << p.lmc
		applicants[i] = subnet.Applicant{GUID: p.guid, LMC: p.lmc, LID: p.lid, Active: p.isRunning()}
		if !m.opt.ReassignLIDs || m.fabric != nil {
			applicants[i].Current = p.info.LID()
		}
	}
	// Stay within the smallest table that is large enough. If most are too small
	// they set the limit, but a few small switches must not shut out the rest.
	top := mad.MaxUnicastLID
	if len(capacities) > 0 {
		slices.Sort(capacities)
		enough, _ := slices.BinarySearch(capacities, needed)
		top = capacities[min(enough, len(capacities)/2)] - 1
	}
	if m.book.Assign(applicants, top) {
		m.out.LIDs = maps.Clone(m.book)
	}
	for i, p := range ends {
		a := applicants[i]
		if p.lid == 0 && a.Active && a.Current != 0 && a.LID != 0 && a.Current != a.LID {
			m.notef(slog.LevelWarn, aboutAddress, "%v moves from LID %d, which is taken or does not fit, to %d", p, a.Current, a.LID)
		}
		if p.lid == 0 {
			m.recall(p)
		}
		p.lid = a.LID
	}
}
