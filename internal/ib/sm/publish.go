package sm

import (
	"log/slog"
	"slices"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/subnet"
)

func (m *Manager) publish(problems []string) {
	f := m.fabric
	s := &subnet.Snapshot{
		Fabric: f, LIDs: m.lids, Plan: m.plan, Self: f.Port(m.self.node.id, m.self.num), Problems: problems,
		Nodes: make([]mad.NodeInfo, len(f.Nodes)), Switches: make([]mad.SwitchInfo, f.Switches),
		Ports: make([]mad.PortInfo, len(f.Ports)), Keys: make([][]uint16, len(f.Ports)), Partitions: m.policy.Partitions,
	}
	for _, n := range m.nodes {
		if s.Nodes[n.id] = n.NodeInfo; n.sw != nil {
			s.Switches[n.id] = n.sw.info
		}
		first := int(f.Port(n.id, 0))
		for num := range n.ports {
			p := &n.ports[num]
			if s.Ports[first+num] = p.info; p.keys != nil {
				s.Keys[first+num] = slices.Clone(p.keys.keys)
			}
		}
	}
	s.Managers = []subnet.Manager{{Port: s.Self, SMInfo: m.ownInfo()}}
	for _, r := range m.rivals {
		s.Managers = append(s.Managers, subnet.Manager{Port: f.Port(r.port.node.id, r.port.num), SMInfo: r.SMInfo})
	}
	for i := range s.Managers {
		s.Managers[i].Key = 0
	}
	m.out.Publish = s
	m.notef(slog.LevelInfo, "SUBNET UP: %d switches, %d adapters and routers, %d left out; engine %s; %d packets, %d table blocks, %v",
		f.Switches, len(f.Nodes)-f.Switches, len(problems), m.plan.Engine,
		m.count.Sent-m.before.Sent, m.count.Blocks-m.before.Blocks, (m.now - m.began).Round(time.Microsecond))
}
