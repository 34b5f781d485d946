package verify_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/topo"
)

// oracle judges tables in the plainest way, by following every route.
type oracle struct {
	*topo.Fabric
	lids *topo.LIDs
}

type turn [2]topo.PortID

func load(t testing.TB, spec string) oracle {
	t.Helper()
	top, err := topo.Generate(spec)
	if err != nil {
		t.Fatal(err)
	}
	lids, err := topo.SequentialLIDs(top.Fabric, 0)
	if err != nil {
		t.Fatal(err)
	}
	return oracle{top.Fabric, lids}
}

func (o oracle) hop(t *topo.Tables, sw topo.NodeID, lid topo.LID) (topo.PortID, topo.NodeID) {
	if p := o.Port(sw, t.Get(sw, lid)); p != topo.NoPort && o.IsSwitch(o.PeerNode(p)) {
		return p, o.PeerNode(p)
	}
	return topo.NoPort, topo.NoNode
}

func (o oracle) working(t *topo.Tables) map[verify.Route]bool {
	routes := map[verify.Route]bool{}
	for p := range o.EndPorts() {
		lid, _ := o.lids.Of(p)
		last, exit := o.Exit(p)
		for from := range topo.NodeID(o.Switches) {
			for sw, hops := from, 0; sw != topo.NoNode && hops <= o.Switches; hops++ {
				if sw == last && t.Get(sw, lid) == exit {
					routes[verify.Route{From: from, LID: lid}] = true
				}
				_, sw = o.hop(t, sw, lid)
			}
		}
	}
	return routes
}

func (o oracle) turns(t *topo.Tables) map[turn]bool {
	turns := map[turn]bool{}
	for lid := range topo.LID(t.Blocks() * topo.BlockSize) {
		for sw := range topo.NodeID(o.Switches) {
			if in, next := o.hop(t, sw, lid); in != topo.NoPort {
				if out, _ := o.hop(t, next, lid); out != topo.NoPort {
					turns[turn{in, out}] = true
				}
			}
		}
	}
	return turns
}

func (o oracle) onCycle(turns map[turn]bool, x turn) bool {
	seen := map[topo.PortID]bool{}
	var reaches func(c topo.PortID) bool
	reaches = func(c topo.PortID) bool {
		if c == x[0] || seen[c] {
			return c == x[0]
		}
		seen[c] = true
		far := o.PeerNode(c)
		for num := range o.Nodes[far].NumPorts + 1 {
			if next := o.Port(far, num); turns[turn{c, next}] && reaches(next) {
				return true
			}
		}
		return false
	}
	return reaches(x[1])
}

// routed returns tables of shortest paths over the links that use accepts.
func (o oracle) routed(rng *rand.Rand, use func(topo.PortID) bool) *topo.Tables {
	t := topo.NewTables(o.Fabric, o.lids.Top())
	for p := range o.EndPorts() {
		lid, _ := o.lids.Of(p)
		last, exit := o.Exit(p)
		t.Set(last, lid, exit)
		for queue := []topo.NodeID{last}; len(queue) > 0; queue = queue[1:] {
			ports := o.PortsOf(queue[0])
			for _, num := range rng.Perm(len(ports)) {
				if peer := ports[num].Peer; peer != topo.NoPort && use(peer) {
					if far := o.Ports[peer]; o.IsSwitch(far.Node) && t.Get(far.Node, lid) == topo.NoRoute {
						t.Set(far.Node, lid, far.Num)
						queue = append(queue, far.Node)
					}
				}
			}
		}
	}
	return t
}

// shortest returns complete tables, which often hold a credit loop.
func (o oracle) shortest(rng *rand.Rand) *topo.Tables {
	return o.routed(rng, func(topo.PortID) bool { return true })
}

// sound returns tables that follow a random spanning tree.
func (o oracle) sound(rng *rand.Rand) *topo.Tables {
	tree := o.shortest(rng)
	root := topo.LID(1 + rng.IntN(o.Switches))
	inTree := map[topo.PortID]bool{}
	for sw := range topo.NodeID(o.Switches) {
		if p, _ := o.hop(tree, sw, root); p != topo.NoPort {
			inTree[p], inTree[o.Ports[p].Peer] = true, true
		}
	}
	return o.routed(rng, func(p topo.PortID) bool { return inTree[p] })
}

// damaged returns the tables with some entries overwritten at random.
func (o oracle) damaged(rng *rand.Rand, t *topo.Tables, count int) *topo.Tables {
	t = t.Clone()
	for range count {
		sw := topo.NodeID(rng.IntN(o.Switches))
		t.Set(sw, topo.LID(rng.IntN(int(o.lids.Top())+1)), uint8(rng.IntN(int(o.Nodes[sw].NumPorts)+3)-1))
	}
	return t
}

func randomOracle(t testing.TB, rng *rand.Rand) oracle {
	t.Helper()
	hosts := 1 + rng.IntN(3)
	switches := 2 + rng.IntN(9)
	if rng.IntN(8) == 0 { // more than one block, and ports beyond one word of a mask
		switches, hosts = 3, 64
	}
	o := load(t, fmt.Sprintf("random:%d,hosts=%d,degree=%d,seed=%d", switches, hosts, 2+rng.IntN(3), rng.Int32()))
	if rng.IntN(4) == 0 {
		sw := topo.NodeID(rng.IntN(switches))
		looped := o.With(o.Port(sw, uint8(hosts+1)), o.Port(sw, uint8(hosts+2)), topo.Rate{})
		if o.connected(looped) {
			o.Fabric = looped
		}
	}
	return o
}

func (oracle) connected(f *topo.Fabric) bool {
	for _, island := range f.Islands() {
		if island != 0 {
			return false
		}
	}
	return true
}

// cut returns the fabric less one link, if it can spare the one that rng picks.
func (o oracle) cut(rng *rand.Rand) oracle {
	p := topo.PortID(rng.IntN(o.SwitchPorts()))
	if f := o.Without(p); o.IsSwitch(o.PeerNode(p)) && o.connected(f) {
		o.Fabric = f
	}
	return o
}
