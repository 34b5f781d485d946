package route_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/topo"
)

// fabric is a fabric with addresses, and a judge of routes on it.
type fabric struct {
	*topo.Fabric
	lids *topo.LIDs
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func addressed(f *topo.Fabric, lmc uint8) fabric { return fabric{f, must(topo.SequentialLIDs(f, lmc))} }

func load(source string) fabric { return addressed(must(topo.Load(source)).Fabric, 0) }

func (f fabric) without(ports ...topo.PortID) fabric { return fabric{f.Without(ports...), f.lids} }

// route computes a plan, and fails the test unless the verifier accepts it.
func (f fabric) route(t testing.TB, req route.Request) *route.Plan {
	t.Helper()
	req.Fabric, req.LIDs = f.Fabric, f.lids
	plan, err := route.Compute(req)
	if err == nil {
		err = verify.CheckRouting(f.Fabric, f.lids, plan.Routing).Err()
	}
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func (f fabric) hosts() (ports []topo.PortID) {
	for p := range f.EndPorts() {
		if sw, exit := f.Exit(p); sw != topo.NoNode && exit != 0 {
			ports = append(ports, p)
		}
	}
	return ports
}

// links returns one end of each link between switches.
func (f fabric) links() (ports []topo.PortID) {
	for p, far := range f.FarSwitches() {
		if far != topo.NoNode && topo.PortID(p) < f.Ports[p].Peer {
			ports = append(ports, topo.PortID(p))
		}
	}
	return ports
}

// path appends the links from a switch to one of a port's LIDs, up to any break.
func (f fabric) path(path []topo.PortID, t *topo.Tables, sw topo.NodeID, to topo.PortID, offset topo.LID) []topo.PortID {
	base, _ := f.lids.Of(to)
	for range f.Switches {
		p := f.Port(sw, t.Get(sw, base+offset))
		if p == topo.NoPort || !f.IsSwitch(f.PeerNode(p)) {
			break
		}
		path, sw = append(path, p), f.PeerNode(p)
	}
	return path
}

// loads counts the routes between hosts on each port.
func (f fabric) loads(t *topo.Tables, offset topo.LID) []int {
	hosts, senders := f.hosts(), make([]int, f.Switches)
	for _, p := range hosts {
		senders[f.PeerNode(p)]++
	}
	load := make([]int, f.SwitchPorts())
	var path []topo.PortID
	for _, to := range hosts {
		for sw, count := range senders {
			if count > 0 {
				path = f.path(path[:0], t, topo.NodeID(sw), to, offset)
				for _, p := range path {
					load[p] += count
				}
			}
		}
	}
	return load
}

// bandwidth returns a flow's mean share of a link in random permutations.
func (f fabric) bandwidth(t *topo.Tables) float64 {
	const rounds = 50
	hosts, rng, total := f.hosts(), rand.New(rand.NewPCG(1, 1)), 0.0
	paths := make([][]topo.PortID, len(hosts))
	for range rounds {
		load := make([]int, f.SwitchPorts())
		for from, to := range rng.Perm(len(hosts)) {
			paths[from] = f.path(paths[from][:0], t, f.PeerNode(hosts[from]), hosts[to], 0)
			for _, p := range paths[from] {
				load[p]++
			}
		}
		for _, path := range paths {
			sharers := 1
			for _, p := range path {
				sharers = max(sharers, load[p])
			}
			total += 1 / float64(sharers)
		}
	}
	return total / float64(rounds*len(hosts))
}

// changedBlocks counts the blocks in which two sets of tables differ.
func (f fabric) changedBlocks(a, b *topo.Tables) (count int) {
	a, b = a.For(f.Fabric, f.lids.Top()), b.For(f.Fabric, f.lids.Top())
	for sw := range topo.NodeID(f.Switches) {
		for range a.Diff(b, sw) {
			count++
		}
	}
	return count
}

// needlessMoves counts the routes between hosts that still work in the old
// tables and take another path in the new.
func (f fabric) needlessMoves(old, next *topo.Tables) (count int) {
	old = old.For(f.Fabric, f.lids.Top())
	senders := map[topo.NodeID]bool{}
	for _, p := range f.hosts() {
		senders[f.PeerNode(p)] = true
	}
	var was, now []topo.PortID
	for _, to := range f.hosts() {
		for sw := range senders {
			was, now = f.path(was[:0], old, sw, to, 0), f.path(now[:0], next, sw, to, 0)
			if len(was) > 0 && f.PeerNode(was[len(was)-1]) == f.PeerNode(to) && !slices.Equal(was, now) {
				count++
			}
		}
	}
	return count
}

// only rebuilds the fabric with the nodes that keep accepts, as discovery would:
// IDs shift, and ports keep their LIDs.
func (f fabric) only(keep func(topo.NodeID) bool) fabric {
	var b topo.Builder
	end := func(p topo.PortID) topo.End {
		return topo.End{Node: f.Nodes[f.Ports[p].Node].GUID, Port: f.Ports[p].Num}
	}
	for n, node := range f.Nodes {
		if keep(topo.NodeID(n)) {
			must(0, b.Add(node))
		}
	}
	for p, port := range f.Ports {
		if !keep(port.Node) {
			continue
		}
		must(0, b.SetPortGUID(end(topo.PortID(p)), port.GUID))
		if port.Peer != topo.NoPort && keep(f.Ports[port.Peer].Node) {
			must(0, b.Link(end(topo.PortID(p)), end(port.Peer), port.Rate))
		}
	}
	part := fabric{Fabric: b.Freeze()}
	part.lids = topo.NewLIDs(part.Fabric)
	for p := range part.EndPorts() {
		port := part.Ports[p]
		if lid, lmc := f.lids.Of(f.Port(f.Find(part.Nodes[port.Node].GUID), port.Num)); lid != 0 {
			must(0, part.lids.Assign(p, lid, lmc))
		}
	}
	return part
}
