package sm

import (
	"log/slog"
	"slices"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
)

func (m *Manager) publish(problems []string) {
	f := m.fabric
	s := &subnet.Snapshot{
		Fabric: f, LIDs: m.lids, Plan: m.plan, Self: m.portID(m.self), Problems: problems,
		Nodes: make([]mad.NodeInfo, len(f.Nodes)), Switches: make([]mad.SwitchInfo, f.Switches),
		Ports: make([]mad.PortInfo, len(f.Ports)), Keys: make([][]uint16, len(f.Ports)), Partitions: m.policy.Partitions,
		Multicast: m.trees, Managers: m.managers(), Drained: m.spared,
	}
	s.Routers = m.policy.Routers
	if m.hasQoS() {
		s.QoS, s.Lanes = m.policy.QoS, make([]*subnet.PortLanes, len(f.Ports))
	}
	for _, n := range m.nodes {
		if s.Nodes[n.id] = n.NodeInfo; n.sw != nil {
			s.Switches[n.id] = n.sw.info
		}
		for num := range n.ports {
			p := &n.ports[num]
			id := m.portID(p)
			s.Ports[id] = p.info
			if s.Ports[id].SetMKey(0); p.keys != nil {
				s.Keys[id] = p.keys.shared()
			} else if p.peer != nil && len(p.tables.keys) > 0 {
				s.Keys[id] = p.tables.keys
			}
			if s.Lanes != nil {
				s.Lanes[id] = p.tables.lanes
			}
		}
	}
	m.published, m.out.Publish, m.outdated = s, s, false
}

// managers lists this manager and the others that answer.
func (m *Manager) managers() []subnet.Manager {
	list := []subnet.Manager{{Port: m.portID(m.self), SMInfo: m.ownInfo()}}
	for _, r := range m.rivals {
		list = append(list, subnet.Manager{Port: m.portID(r.port), SMInfo: r.SMInfo, Unknown: m.isStranger(r)})
	}
	for i := range list {
		list[i].Key = 0
	}
	slices.SortFunc(list[1:], func(a, b subnet.Manager) int { return int(a.Port - b.Port) })
	return list
}

// managersChanged reports whether the last snapshot is wrong about the managers.
func (m *Manager) managersChanged() bool {
	return !slices.EqualFunc(m.published.Managers, m.managers(), func(a, b subnet.Manager) bool {
		a.Activity = b.Activity
		return a == b
	})
}

func (m *Manager) announce() {
	f, problems := m.fabric, len(m.published.Problems)
	packets, blocks, took := m.count.Sent-m.before.Sent, m.count.Blocks-m.before.Blocks, (m.now - m.began).Round(time.Microsecond)
	m.notef(slog.LevelInfo, aboutUp, "SUBNET UP: %d switches, %d adapters and routers, %d left out; engine %s; %d packets, %d table blocks, %v",
		f.Switches, len(f.Nodes)-f.Switches, problems, m.plan.Engine, packets, blocks, took)
	note := &m.out.Notes[len(m.out.Notes)-1]
	note.Attrs = append(note.Attrs, slog.Int("switches", f.Switches), slog.Int("adapters", len(f.Nodes)-f.Switches),
		slog.Int("left_out", problems), slog.String("engine", m.plan.Engine), slog.Int("packets", packets),
		slog.Int("blocks", blocks), slog.Float64("seconds", took.Seconds()))
}
