package survey

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

func (s *snapshot) addRoutes(n *Network) error {
	f := n.Fabric
	for sw := range topo.NodeID(f.Switches) {
		node := &s.Nodes[sw]
		node.Table = n.Tables.Row(sw)[:n.LIDs.Top()+1]
		for _, tree := range n.Trees {
			if node.Trees = append(node.Trees, 0); tree[sw] != topo.NoPort {
				node.Trees[len(node.Trees)-1] = int(f.Ports[tree[sw]].Num)
			}
		}
	}
	if n.Lanes == nil {
		return nil
	}
	lanes, serving := n.Lanes.For(f), n.InService()
	s.Lanes = &snapshotLanes{Base: lanes.Base, Free: lanes.Free, Maps: []topo.LaneMap{{}}}
	for sw := range topo.NodeID(f.Switches) {
		node, ports := &s.Nodes[sw], serving.PortsOf(sw)
		node.Levels, node.Maps = lanes.Row(sw), make([]byte, len(ports)*len(ports))
		for out := range n.Neighbours(sw) {
			num := f.Ports[out].Num
			for in := range ports {
				if ports[num].Peer == topo.NoPort || in != 0 && ports[in].Peer == topo.NoPort {
					continue
				}
				m := lanes.Maps(sw, uint8(in), num)
				index := slices.Index(s.Lanes.Maps, m)
				if index < 0 {
					index, s.Lanes.Maps = len(s.Lanes.Maps), append(s.Lanes.Maps, m)
				}
				if node.Maps[int(num)*len(ports)+in] = byte(index); index > 255 {
					return errors.New("a snapshot holds up to 256 different lane maps")
				}
			}
		}
	}
	return nil
}

// routing returns no tables if the snapshot has none.
func (s *snapshot) routing(f *topo.Fabric, lids *topo.LIDs) (r topo.Routing, err error) {
	nodes := make([]*snapshotNode, f.Switches)
	for i := range s.Nodes {
		if sw := f.Find(uint64(s.Nodes[i].GUID)); f.IsSwitch(sw) {
			nodes[sw] = &s.Nodes[i]
		}
	}
	if !slices.ContainsFunc(nodes, func(node *snapshotNode) bool { return node.Table != nil }) {
		return r, nil
	}
	const mostTrees = 64
	r.Tables, r.Trees = topo.NewTables(f, lids.Top()), make([]topo.Tree, min(len(nodes[0].Trees), mostTrees))
	for i, node := range nodes {
		sw := topo.NodeID(i)
		if len(node.Table) != int(lids.Top())+1 || len(node.Trees) != len(r.Trees) {
			return r, fmt.Errorf("%s needs a table of %d entries, and %d trees", f.NodeName(sw), lids.Top()+1, len(r.Trees))
		}
		copy(r.Tables.Edit(sw), node.Table)
		for t, num := range node.Trees {
			up := f.Port(sw, uint8(num))
			if num == 0 {
				up = topo.NoPort
			} else if num != int(uint8(num)) || up == topo.NoPort || !f.IsSwitch(f.PeerNode(up)) {
				return r, fmt.Errorf("a tree leaves %s by port %d, which leads to no switch", f.NodeName(sw), num)
			}
			r.Trees[t] = append(r.Trees[t], up)
		}
	}
	if s.Lanes != nil {
		r.Lanes, err = s.Lanes.read(f, nodes)
	}
	return r, err
}

func (s *snapshotLanes) read(f *topo.Fabric, nodes []*snapshotNode) (*topo.Lanes, error) {
	const highest = 15
	if s.Base|s.Free > highest || slices.ContainsFunc(s.Maps, func(m topo.LaneMap) bool { return slices.Max(m[:]) > highest }) {
		return nil, fmt.Errorf("a lane or a service level is above %d", highest)
	}
	for sw, node := range nodes {
		width := int(node.Ports) + 1
		if len(node.Levels) != len(nodes) || slices.Max(node.Levels) > highest || len(node.Maps) != width*width || int(slices.Max(node.Maps)) >= len(s.Maps) {
			return nil, fmt.Errorf("the service levels or lane maps of %s do not fit the fabric", f.NodeName(topo.NodeID(sw)))
		}
	}
	lanes := topo.NewLanes(f)
	for sw, node := range nodes {
		copy(lanes.Row(topo.NodeID(sw)), node.Levels)
	}
	lanes.Base, lanes.Free = s.Base, s.Free
	lanes.Maps = func(sw topo.NodeID, in, out uint8) topo.LaneMap {
		return s.Maps[nodes[sw].Maps[int(out)*(int(nodes[sw].Ports)+1)+int(in)]]
	}
	return lanes, nil
}
