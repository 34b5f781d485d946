// Package survey measures a fabric and its routes without touching either: who
// is on it, which way packets go, and how much each link carries. The packages
// below it are the analyses of `weft fabric`; docs/fabric.md explains them.
package survey

import (
	"iter"
	"slices"
	"sync"

	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/topo"
)

// Network is a fabric with its addresses and routes. Once its fields are set it
// is read-only, and any number of goroutines may use it.
type Network struct {
	Fabric *topo.Fabric
	LIDs   *topo.LIDs
	topo.Routing

	Name    string        // the file, specification or manager
	Origin  string        // where the routes come from, for the operator
	Engine  string        // that made the routes, if it is known
	Plan    *route.Plan   // nil unless the routes were computed here
	Drained []topo.PortID // ports whose links are up, but are to carry no route
	Clashes []topo.Clash  // as the source gave them; LIDs has each for its first port alone
	// Unaddressed holds the ports that the routes know no LID for. Each has a made-up one, which nothing reaches.
	Unaddressed map[topo.PortID]bool

	Shape string  // such as "fat tree of 3 levels"
	Level []int32 // by switch, with leaves at 0; nil unless it is a tree

	far      []topo.NodeID // by switch port; NoNode unless it leads to a switch
	adapters []topo.PortID // the linked ports of adapters and routers that are on a switch
	attached []float64     // by switch: how many of those
	fastest  float64       // in Gb/s, of the links between switches
	hosts    func() []Host
	bound    func() float64
}

// New returns the network of a fabric. The tables may be nil, for one without routes.
func New(f *topo.Fabric, lids *topo.LIDs, routing topo.Routing) *Network {
	n := &Network{Fabric: f, LIDs: lids}
	n.Shape, n.Level = route.Recognise(f)
	n.index(routing)
	return n
}

// With returns the network with other routes, on a fabric that has the same IDs.
// It keeps the shape and the levels.
func (n *Network) With(f *topo.Fabric, routing topo.Routing) *Network {
	other := &Network{Fabric: f, LIDs: n.LIDs, Name: n.Name, Drained: n.Drained, Clashes: n.Clashes, Shape: n.Shape, Level: n.Level}
	if other.index(routing); f == n.Fabric {
		other.bound = n.bound
	}
	return other
}

// WithPlan is With for routes that were just computed.
func (n *Network) WithPlan(f *topo.Fabric, plan *route.Plan) *Network {
	other := n.With(f, plan.Routing)
	other.Plan, other.Engine, other.Origin = plan, plan.Engine, "computed here by the engine "+plan.Engine
	return other
}

func (n *Network) index(routing topo.Routing) {
	f := n.Fabric
	n.Routing = routing
	n.Tables = routing.Tables.For(f, n.LIDs.Top())
	n.far, n.attached = f.FarSwitches(), make([]float64, f.Switches)
	for p := range f.EndPorts() {
		if sw, exit := f.Exit(p); sw != topo.NoNode && exit != 0 {
			n.adapters = append(n.adapters, p)
			n.attached[sw]++
		}
	}
	for p := range n.Channels() {
		n.fastest = max(n.fastest, f.Ports[p].Rate.Gbps())
	}
	n.hosts, n.bound = sync.OnceValue(n.findHosts), sync.OnceValue(n.findBound)
}

// InService returns the fabric without its drained links.
func (n *Network) InService() *topo.Fabric {
	if len(n.Drained) == 0 {
		return n.Fabric
	}
	return n.Fabric.Without(n.Drained...)
}

// Adapters returns the ports of adapters and routers that are cabled to a switch.
func (n *Network) Adapters() []topo.PortID { return n.adapters }

// Attached returns how many of those are on a switch.
func (n *Network) Attached(sw topo.NodeID) int { return int(n.attached[sw]) }

// Channels yields the ports that lead from a switch to a switch.
func (n *Network) Channels() iter.Seq[topo.PortID] {
	return func(yield func(topo.PortID) bool) {
		for p, far := range n.far {
			if far != topo.NoNode && !yield(topo.PortID(p)) {
				return
			}
		}
	}
}

// Neighbours yields the ports of a switch that lead to another switch, and that switch.
func (n *Network) Neighbours(sw topo.NodeID) iter.Seq2[topo.PortID, topo.NodeID] {
	return func(yield func(topo.PortID, topo.NodeID) bool) {
		first := n.Fabric.Port(sw, 0)
		for num, far := range n.far[first:][:n.Fabric.Nodes[sw].NumPorts+1] {
			if far != topo.NoNode && far != sw && !yield(first+topo.PortID(num), far) {
				return
			}
		}
	}
}

// Cables yields each link once, by its end with the lower ID. That is on a
// switch if either end is.
func Cables(f *topo.Fabric) iter.Seq[topo.PortID] {
	return func(yield func(topo.PortID) bool) {
		for p := range topo.PortID(len(f.Ports)) {
			if f.Ports[p].Peer > p && !yield(p) {
				return
			}
		}
	}
}

// Capacity returns a link's rate as a share of the fastest between switches. An
// unknown rate counts as that.
func (n *Network) Capacity(p topo.PortID) float64 {
	if rate := n.Fabric.Ports[p].Rate.Gbps(); rate > 0 && n.fastest > 0 {
		return rate / n.fastest
	}
	return 1
}

// Distances returns each switch's hops from one of them, or -1.
func (n *Network) Distances(from topo.NodeID) []int32 {
	hops := slices.Repeat([]int32{-1}, n.Fabric.Switches)
	hops[from] = 0
	for queue := append(make([]topo.NodeID, 0, len(hops)), from); len(queue) > 0; queue = queue[1:] {
		for _, far := range n.Neighbours(queue[0]) {
			if hops[far] < 0 {
				hops[far] = hops[queue[0]] + 1
				queue = append(queue, far)
			}
		}
	}
	return hops
}

// Groups returns ever coarser partitions of the switches, each of which gives,
// by switch, the first switch of its group. In a tree, tier k holds the subtrees
// up to level k+1, such as pods; a higher switch is a group by itself. The last
// tier is always the fabric's islands.
func (n *Network) Groups() (tiers [][]int32) {
	top := int32(1)
	if n.Level != nil {
		top = max(top, slices.Max(n.Level))
	}
	for limit := int32(1); limit <= top; limit++ {
		within := func(sw topo.NodeID) bool { return limit == top || n.Level[sw] <= limit }
		group := slices.Repeat([]int32{-1}, n.Fabric.Switches)
		for first := range topo.NodeID(len(group)) {
			if group[first] >= 0 {
				continue
			}
			group[first] = int32(first)
			for queue := []topo.NodeID{first}; len(queue) > 0 && within(first); queue = queue[1:] {
				for _, far := range n.Neighbours(queue[0]) {
					if group[far] < 0 && within(far) {
						group[far], queue = int32(first), append(queue, far)
					}
				}
			}
		}
		tiers = append(tiers, group)
	}
	return tiers
}

// Stranded returns the adapter ports that no cables join to the part of the
// fabric that has the most.
func (n *Network) Stranded() (ports []topo.PortID) {
	if len(n.adapters) == 0 {
		return nil
	}
	island, size := n.Fabric.Islands(), make([]float64, n.Fabric.Switches)
	for sw, count := range n.attached {
		size[island[sw]] += count
	}
	largest := topo.NodeID(slices.Index(size, slices.Max(size)))
	for _, p := range n.adapters {
		if island[n.Fabric.PeerNode(p)] != largest {
			ports = append(ports, p)
		}
	}
	return ports
}

// Path returns the ports by which a packet leaves each node on its way from one
// end port to the first LID of another, as far as it gets, and whether it arrives.
func (n *Network) Path(from, to topo.PortID) ([]topo.PortID, bool) {
	return n.AppendPath(nil, from, to)
}

// AppendPath is Path, appending to a list.
func (n *Network) AppendPath(path []topo.PortID, from, to topo.PortID) ([]topo.PortID, bool) {
	lid, _ := n.LIDs.Of(to)
	return n.AppendRoute(path, from, lid)
}

// AppendRoute is AppendPath to any LID.
func (n *Network) AppendRoute(path []topo.PortID, from topo.PortID, lid topo.LID) ([]topo.PortID, bool) {
	f, start, to := n.Fabric, len(path), n.LIDs.Owner(lid)
	if from == to || to == topo.NoPort {
		return path, from == to
	}
	sw := f.Ports[from].Node
	if !f.IsSwitch(sw) {
		if path, sw = append(path, from), f.PeerNode(from); !f.IsSwitch(sw) {
			return path, f.Ports[from].Peer == to
		}
	}
	for {
		out := f.Port(sw, n.Tables.Get(sw, lid))
		if out == topo.NoPort || f.Ports[out].Peer == topo.NoPort || slices.Contains(path[start:], out) {
			return path, out == to
		}
		if path, sw = append(path, out), n.far[out]; sw == topo.NoNode {
			return path, f.Ports[out].Peer == to
		}
	}
}
