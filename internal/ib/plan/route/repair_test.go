package route_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/topo"
)

// follow repairs a plan, and fails the test if a route between hosts that
// works is interrupted on the way.
func (f fabric) follow(t *testing.T, last *route.Plan) *route.Plan {
	t.Helper()
	plan := f.route(t, route.Request{Last: last})
	schedule := must(new(verify.Verifier).Update(f.Fabric, f.lids, last.Tables, plan.Tables))
	if schedule.Interrupted == 0 {
		return plan
	}
	now := last.Tables.For(f.Fabric, f.lids.Top())
	working := f.workingRoutes(now)
	for _, stage := range schedule.Stages {
		for _, w := range stage {
			now.SetBlock(w.Switch, int(w.Block), w.Ports)
		}
		if n := f.workingRoutes(now); n < working {
			t.Fatalf("%d routes between hosts are interrupted", working-n)
		}
	}
	return plan
}

func (f fabric) workingRoutes(t *topo.Tables) (count int) {
	hosts := f.hosts()
	for _, from := range hosts {
		for _, to := range hosts {
			if path := f.path(nil, t, f.PeerNode(from), to, 0); path != nil && f.PeerNode(path[len(path)-1]) == f.PeerNode(to) {
				count++
			}
		}
	}
	return count
}

func TestAnyCutInATreeMovesOnlyItsRoutesAndIsUndone(t *testing.T) {
	f := load("fat-tree:128,radix=8")
	whole := f.route(t, route.Request{})
	for _, link := range f.links() {
		cut := f.without(link)
		plan := cut.follow(t, whole)
		// The other three links of a leaf have to carry 166 routes each.
		if moved, busiest := cut.needlessMoves(whole.Tables, plan.Tables), slices.Max(cut.loads(plan.Tables, 0)); moved > 0 || busiest > 176 {
			t.Errorf("without %s: %d needless moves, busiest link %d", f.PortName(link), moved, busiest)
		}
		if n := f.changedBlocks(whole.Tables, f.follow(t, plan).Tables); n > 0 {
			t.Errorf("%s is back, and %d blocks differ", f.PortName(link), n)
		}
	}
}

func TestACutTouchesFewBlocks(t *testing.T) {
	f := load("fat-tree:3456")
	whole := f.route(t, route.Request{})
	cut := f.without(f.Port(1, 13))
	// One block in each other leaf, the leaf's own table, and routes of switches.
	if n := f.changedBlocks(whole.Tables, cut.follow(t, whole).Tables); n > 480 {
		t.Errorf("%d blocks changed", n)
	}
}

func TestOverlappingOutagesAreUndoneInAnyOrder(t *testing.T) {
	for _, spec := range []string{"fat-tree:128,radix=8", "torus:4x3x3", "dragonfly:4", "random:24,degree=6"} {
		f := load(spec)
		whole := f.route(t, route.Request{})
		for seed := range uint64(10) {
			rng, links, plan := rand.New(rand.NewPCG(seed, 4)), f.links(), whole
			rng.Shuffle(len(links), func(i, j int) { links[i], links[j] = links[j], links[i] })
			for _, down := range [][]topo.PortID{links[:1], links[:2], links[:3], links[1:3], links[1:2], nil} {
				plan = f.without(down...).route(t, route.Request{Last: plan})
			}
			if n := f.changedBlocks(whole.Tables, plan.Tables); n > 0 {
				t.Errorf("%s, seed %d: %d blocks differ", spec, seed, n)
			}
		}
	}
}

func TestCutsInATorusKeepItBalanced(t *testing.T) {
	f := load("torus:6x6x6,hosts=1")
	plan, rng := f.route(t, route.Request{}), rand.New(rand.NewPCG(1, 1))
	for range 8 {
		links := f.links()
		f = f.without(links[rng.IntN(len(links))])
		plan = f.route(t, route.Request{Last: plan})
	}
	// A ring that has become a line carries 9 * 36 routes at its middle.
	if busiest := slices.Max(f.loads(plan.Tables, 0)); busiest > 324 {
		t.Errorf("busiest link %d", busiest)
	}
}

func TestAnyNodeOfATreeCanLeaveAndReturn(t *testing.T) {
	f := load("fat-tree:54,radix=6")
	whole := f.route(t, route.Request{})
	for gone := range topo.NodeID(len(f.Nodes)) {
		less := f.only(func(n topo.NodeID) bool { return n != gone })
		plan := less.follow(t, whole)
		if n := less.needlessMoves(whole.Tables, plan.Tables); n > 0 {
			t.Errorf("without %s: %d needless moves", f.NodeName(gone), n)
		}
		if n := less.changedBlocks(whole.Tables, plan.Tables); n > 0 && !f.IsSwitch(gone) {
			t.Errorf("without %s: %d blocks changed", f.NodeName(gone), n)
		}
		if n := f.needlessMoves(whole.Tables, f.follow(t, plan).Tables); n > 0 {
			t.Errorf("%s is back, and %d routes differ", f.NodeName(gone), n)
		}
	}
}

func TestALinkThatWasDownAtStartIsBroughtIntoUse(t *testing.T) {
	f := load("fat-tree:432")
	three := load("fat-tree:432,radix=12")
	for _, c := range []struct {
		fabric
		link topo.PortID
	}{{f, f.Port(1, 19)}, {three, three.Port(1, 7)}, {three, three.Port(19, 8)}} {
		ideal := c.loads(c.route(t, route.Request{}).Tables, 0)
		plan := c.follow(t, c.without(c.link).route(t, route.Request{}))
		loads := c.loads(plan.Tables, 0)
		least := min(loads[c.link], loads[c.Ports[c.link].Peer])
		if 10*least < 7*ideal[c.link] || 10*slices.Max(loads) > 12*slices.Max(ideal) {
			t.Errorf("%s carries %d routes and the busiest link %d; afresh, %d and %d",
				c.PortName(c.link), least, slices.Max(loads), ideal[c.link], slices.Max(ideal))
		}
	}
}

func TestHostsThatBootOneByOneEndUpBalanced(t *testing.T) {
	f := load("fat-tree:250,radix=10")
	for name, order := range map[string][]int{"at random": rand.New(rand.NewPCG(1, 1)).Perm(250), "in order": nil} {
		var plan *route.Plan
		for up := range 251 {
			plan = f.only(func(n topo.NodeID) bool {
				host := int(n) - f.Switches
				return host < 0 || order == nil && host < up || order != nil && order[host] < up
			}).route(t, route.Request{Last: plan})
		}
		busiest, share := slices.Max(f.loads(plan.Tables, 0)), f.bandwidth(plan.Tables)
		if plan.Shape != "fat tree of 3 levels" || busiest > 245*5/4 || share < 0.54 {
			t.Errorf("%s: %s, busiest link %d, share %.3f", name, plan.Shape, busiest, share)
		}
	}
}
