package sim

import (
	"fmt"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

// The functions here judge a fabric by what its devices hold, not by what a
// manager believes of them.

// Carries reports whether data can leave by a port.
func (n *Network) Carries(p topo.PortID) bool {
	if p == topo.NoPort || n.fabric.Ports[p].Peer == topo.NoPort || n.ports[p].silent {
		return false
	}
	return n.ports[p].info.State() == mad.Active && n.ports[n.fabric.Ports[p].Peer].info.State() >= mad.Armed
}

// Trace returns the end port at which data for lid arrives, or NoPort.
func (n *Network) Trace(from topo.PortID, lid uint16) topo.PortID {
	at, _ := n.walk(from, lid, func(_, out topo.PortID) bool { return n.Carries(out) })
	if at == topo.NoPort {
		return at
	}
	return n.endPort(at)
}

// Flood returns the adapter and management ports that a multicast packet
// reaches, once for each copy. It fails if the packet would circulate.
func (n *Network) Flood(from topo.PortID, mlid uint16) ([]topo.PortID, error) {
	f := n.fabric
	var reached []topo.PortID
	queue := []topo.PortID{from}
	if f.Ports[from].Num != 0 {
		if !n.Carries(from) {
			return nil, nil
		}
		queue[0] = f.Ports[from].Peer
	}
	for seen := map[topo.PortID]bool{}; len(queue) > 0; queue = queue[1:] {
		in := queue[0]
		node := f.Ports[in].Node
		if !f.IsSwitch(node) {
			reached = append(reached, in)
			continue
		}
		if seen[in] {
			return nil, fmt.Errorf("packets for multicast LID %#x come to %s more than once", mlid, f.PortName(in))
		}
		seen[in] = true
		for _, num := range n.devices[node].Multicast(mlid) {
			if out := f.Port(node, num); out != in && num == 0 {
				reached = append(reached, out)
			} else if out != in && n.Carries(out) {
				queue = append(queue, f.Ports[out].Peer)
			}
		}
	}
	return reached, nil
}

// Live returns the links that carry data, and the tables in force.
func (n *Network) Live() (*topo.Fabric, *topo.Tables) {
	var idle []topo.PortID
	top := 0
	for id, p := range n.fabric.Ports {
		if p.Peer != topo.NoPort && !n.Carries(topo.PortID(id)) && !n.Carries(p.Peer) {
			idle = append(idle, topo.PortID(id))
		}
		top = max(top, n.devices[p.Node].Switch.Top())
	}
	f := n.fabric.Without(idle...)
	tables := topo.NewTables(f, topo.LID(top))
	for sw := range topo.NodeID(f.Switches) {
		d := &n.devices[sw]
		d.block(d.Switch.Top() / mad.LFTBlockSize)
		copy(tables.Edit(sw)[1:], d.lft[1:d.Switch.Top()+1])
	}
	return f, tables
}

// Audit checks all that is cabled to the manager on a port, apart from the
// links at the excused ports: each link is active and its ends agree, each end
// port has its own LIDs, each switch reaches them all, and no credit loop exists.
func (n *Network) Audit(manager topo.PortID, excused ...topo.PortID) error {
	return n.AuditLanes(manager, nil, excused...)
}

// AuditLanes is like Audit for routes that need lanes. No device holds the service
// levels of paths, so those are taken from levels. The lane maps are the devices'.
func (n *Network) AuditLanes(manager topo.PortID, levels *topo.Lanes, excused ...topo.PortID) error {
	report, err := n.Inspect(manager, levels, excused...)
	if err != nil {
		return err
	}
	return report.Err()
}

// Inspect is like AuditLanes, but leaves the verdict on the routes to its caller.
func (n *Network) Inspect(manager topo.PortID, levels *topo.Lanes, excused ...topo.PortID) (*verify.Report, error) {
	f := n.fabric.Without(excused...)
	lids := topo.NewLIDs(f)
	reached := make([]bool, len(f.Ports))
	reached[manager] = true
	for queue := []topo.PortID{manager}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if err := n.auditPort(f, id, manager, lids); err != nil {
			return nil, fmt.Errorf("%s: %w", f.PortName(id), err)
		}
		next := []topo.PortID{f.Ports[id].Peer, n.endPort(id)}
		if node := f.Ports[id].Node; f.Ports[id].Num == 0 {
			for num := range f.Nodes[node].NumPorts {
				next = append(next, f.Ports[f.Port(node, num+1)].Peer)
			}
		}
		for _, p := range next {
			if p != topo.NoPort && !reached[p] {
				reached[p], queue = true, append(queue, p)
			}
		}
	}
	var apart []topo.PortID
	for id := range f.Ports {
		if !reached[id] {
			apart = append(apart, topo.PortID(id))
		}
	}
	_, tables := n.Live()
	lanes := levels.For(f).Through(func(sw topo.NodeID, in, out uint8) topo.LaneMap { return n.devices[sw].SL2VL(in, out) })
	return verify.CheckRouting(f.Without(apart...), lids, topo.Routing{Tables: tables, Lanes: lanes}), nil
}

func (n *Network) auditPort(f *topo.Fabric, id, manager topo.PortID, lids *topo.LIDs) error {
	info := &n.ports[id].info
	if info.State() != mad.Active {
		return fmt.Errorf("in state %v", info.State())
	}
	if peer := f.Ports[id].Peer; peer != topo.NoPort {
		for _, field := range []mad.PortField{mad.PortNeighborMTU, mad.PortOperationalVLs} {
			if info.Get(field) != n.ports[peer].info.Get(field) {
				return fmt.Errorf("its MTU or lanes differ from those of %s", f.PortName(peer))
			}
		}
	}
	if n.endPort(id) != id {
		return nil
	}
	if got, want := info.Get(mad.PortSMLID), n.ports[manager].info.LID(); got != uint32(want) {
		return fmt.Errorf("its manager is LID %d, not %d", got, want)
	}
	return lids.Assign(id, topo.LID(info.LID()), uint8(info.Get(mad.PortLMC)))
}
