package route_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/topo"
)

func inLanes(engine string, lanes int) route.Request {
	req := engines(engine)
	req.Lanes = lanes
	return req
}

// after routes a changed fabric, and fails the test if any write on the way
// there leaves a loop.
func (f fabric) after(t *testing.T, req route.Request, last *route.Plan) *route.Plan {
	t.Helper()
	req.Last = last
	plan := f.route(t, req)
	now := plan.Routing
	if now.Tables = last.Tables.For(f.Fabric, topo.LID(plan.Tables.Blocks()*topo.BlockSize-1)); now.Lanes == nil {
		now.Lanes = last.Lanes
	}
	if verify.CheckRouting(f.Fabric, f.lids, now).Loop != nil {
		return plan // the old routes are unsafe with the new levels or trees, which nothing uses yet
	}
	for i, stage := range must(new(verify.Verifier).Change(f.Fabric, f.lids, last.Routing, plan.Routing)).Stages {
		for half := range 2 {
			for k := half; k < len(stage); k += 2 {
				now.Tables.SetBlock(stage[k].Switch, int(stage[k].Block), stage[k].Ports)
			}
			if report := verify.CheckRouting(f.Fabric, f.lids, now); report.Loop != nil {
				t.Fatalf("in stage %d: %v", i, report.Err())
			}
		}
	}
	return plan
}

// newLevels counts the pairs of switches whose level differs between two plans.
func (f fabric) newLevels(a, b *route.Plan) (count int) {
	before, now := a.Lanes.For(f.Fabric), b.Lanes.For(f.Fabric)
	for from := range topo.NodeID(f.Switches) {
		for to := range from {
			if before.SL(from, to, 0) != now.SL(from, to, 0) {
				count++
			}
		}
	}
	return count
}

// detours counts the routes from switches to hosts that are longer than they must be.
func (f fabric) detours(t *topo.Tables) (count int) {
	for _, to := range f.hosts() {
		distance := map[topo.NodeID]int{f.PeerNode(to): 0}
		for queue := []topo.NodeID{f.PeerNode(to)}; len(queue) > 0; queue = queue[1:] {
			if len(f.path(nil, t, queue[0], to, 0)) > distance[queue[0]] {
				count++
			}
			for num := range f.Nodes[queue[0]].NumPorts {
				far := f.PeerNode(f.Port(queue[0], num+1))
				if _, seen := distance[far]; !seen && f.IsSwitch(far) {
					distance[far], queue = distance[queue[0]]+1, append(queue, far)
				}
			}
		}
	}
	return count
}

func TestLanesGiveShortBalancedRoutesWithOneLevelBothWays(t *testing.T) {
	// The limits are about a tenth worse than the engines do, and better than one lane allows.
	for _, c := range []struct {
		spec    string
		busiest int
	}{{"torus:7x6,hosts=2", 180}, {"torus:6x5,hosts=2,remove=5", 150}, {"dragonfly:4", 88}, {"random:48,hosts=2,degree=4", 215}} {
		f := load(c.spec)
		for _, engine := range []string{"dfsssp", "lash", "nue"} {
			plan := f.route(t, inLanes(engine, 8))
			wantWarning(t, plan, engine, "")
			busiest := slices.Max(f.loads(plan.Tables, 0))
			if plan.Lanes == nil || busiest > c.busiest || engine != "nue" && f.detours(plan.Tables) > 0 {
				t.Fatalf("%s, %s: lanes %v, busiest link %d, %d detours", c.spec, engine, plan.Lanes != nil, busiest, f.detours(plan.Tables))
			}
			for a := range topo.NodeID(f.Switches) {
				for b := range a {
					if there, back := plan.Lanes.SL(a, b, 5), plan.Lanes.SL(b, a, 0); there != back {
						t.Fatalf("%s, %s: level %d from switch %d to %d, and %d back", c.spec, engine, there, a, b, back)
					}
				}
			}
		}
	}
}

func TestEnginesKeepToTheLanesThatTheyHave(t *testing.T) {
	f := load("random:48,hosts=2,degree=4")
	for _, c := range []struct {
		engine          string
		lanes, nue, low int
		high            uint8
		warning         string
	}{
		{"dfsssp", 1, 0, 0, 0, "more lanes need -Q"},
		{"dfsssp", 2, 0, 0, 1, "need more lanes than 2"},
		{"lash", 15, 0, 6, 14, ""},
		{"nue", 8, 1, 0, 0, ""},
		{"nue", 8, 4, 0, 3, ""},
	} {
		req := inLanes(c.engine, c.lanes)
		req.Options.NueLanes, req.Options.FirstLane = c.nue, c.low
		plan := f.route(t, req)
		wantWarning(t, plan, c.engine, c.warning)
		if l := plan.Lanes; l == nil && c.high > 1 || l != nil && (int(slices.Min(l.Levels)) < c.low || slices.Max(l.Levels) > c.high || int(l.GroupSL(3)) != c.low) {
			t.Errorf("%+v: lanes %+v", c, l)
		}
	}
}

func TestTreesAndMeshesNeedNoLanes(t *testing.T) {
	for spec, names := range map[string][]string{
		"fat-tree:128,radix=8": {"dfsssp", "sssp", "lash", "nue"},
		"mesh:5x4":             {"dfsssp", "sssp", "lash", "nue", "dor"},
		"mesh:2x2x2x2x2":       {"dor"},
	} {
		for _, engine := range names {
			f := load(spec)
			plan := f.route(t, inLanes(engine, 8))
			if wantWarning(t, plan, engine, ""); plan.Lanes != nil || spec[0] == 'm' && f.detours(plan.Tables) > 0 {
				t.Errorf("%s, %s: lanes %v, %d detours", spec, engine, plan.Lanes != nil, f.detours(plan.Tables))
			}
		}
	}
	wantWarning(t, load("dragonfly:4").route(t, engines("dor")), "auto", "not a mesh")
}

func TestLanesThatComeOrGoAreHeeded(t *testing.T) {
	f := load("torus:7x6,hosts=1")
	plan := f.route(t, inLanes("dfsssp", 1))
	for _, lanes := range []int{8, 2, 1} {
		if plan = f.after(t, inLanes("dfsssp", lanes), plan); (plan.Lanes == nil) != (lanes == 1) || lanes > 1 && int(slices.Max(plan.Lanes.Levels)) >= lanes {
			t.Errorf("with %d lanes: %+v", lanes, plan.Lanes)
		}
	}
}

func TestACutChangesFewLevelsAndSaysSo(t *testing.T) {
	for _, spec := range []string{"dragonfly:4", "random:40,hosts=2,degree=6"} {
		f, req := load(spec), inLanes("dfsssp", 8)
		whole, links, changed := f.route(t, req), f.links(), 0
		for _, link := range links[:15] {
			cut := f.without(link)
			plan := cut.after(t, req, whole)
			n := f.newLevels(whole, plan)
			if changed += n; (n > 0) != (plan.Warnings != nil) {
				t.Errorf("%s without %s: %d new levels, and the warnings %q", spec, f.PortName(link), n, plan.Warnings)
			}
			if back := f.after(t, req, plan); f.loads(back.Tables, 0)[link] < f.loads(whole.Tables, 0)[link]*3/4 {
				t.Errorf("%s: %s is back, and hardly used", spec, f.PortName(link))
			}
		}
		if pairs := f.Switches * (f.Switches - 1) / 2; changed > 15*pairs/200 {
			t.Errorf("%s: 15 cuts changed the levels of %d pairs, which is over one in 200 each", spec, changed)
		}
	}
}

func TestHostsNeverChangeLevelsOrOthersRoutes(t *testing.T) {
	f, req := load("dragonfly:4"), inLanes("dfsssp", 8)
	hosts := rand.New(rand.NewPCG(1, 1)).Perm(len(f.Nodes) - f.Switches)
	with := func(up []int) fabric {
		return f.only(func(n topo.NodeID) bool { return f.IsSwitch(n) || slices.Contains(up, int(n)-f.Switches) })
	}
	first := with(nil).route(t, req)
	plan := first
	for up := range hosts {
		last := plan
		plan = with(hosts[:up+1]).after(t, req, last)
		if n := with(hosts[:up]).needlessMoves(last.Tables, plan.Tables); n > 0 || f.newLevels(first, plan) > 0 {
			t.Fatalf("host %d moved %d routes, and changed %d levels", up, n, f.newLevels(first, plan))
		}
	}
	if busiest := slices.Max(f.loads(plan.Tables, 0)); busiest > 100 {
		t.Errorf("busiest link %d", busiest)
	}
	less := with(hosts[1:]).after(t, req, plan)
	if n := f.changedBlocks(plan.Tables, less.Tables) + f.changedBlocks(plan.Tables, f.after(t, req, less).Tables); n > 0 {
		t.Errorf("a host that went and came back changed %d blocks", n)
	}
}

func TestATakeoverKeepsRoutesAndLevels(t *testing.T) {
	for _, engine := range []string{"dfsssp", "lash", "nue"} {
		f, req := load("random:40,hosts=2,degree=4"), inLanes(engine, 8)
		before := f.route(t, req)
		req.Found = before.Tables
		plan := f.route(t, req)
		if blocks, levels := f.changedBlocks(before.Tables, plan.Tables), f.newLevels(before, plan); blocks+levels > 0 || !slices.Equal(before.Trees[0], plan.Trees[0]) {
			t.Errorf("%s: %d blocks and %d levels changed, or the tree", engine, blocks, levels)
		}
	}
}

func TestMulticastTreesOfAFatTreeAreShallowAndSpread(t *testing.T) {
	f := load("fat-tree:432,radix=12")
	roots := map[int]bool{}
	for _, tree := range f.without(f.Port(1, 7)).route(t, route.Request{}).Trees {
		roots[slices.Index(tree, topo.NoPort)] = true
		far := 0
		for _, host := range f.hosts() {
			depth := 0
			for sw := f.PeerNode(host); tree[sw] != topo.NoPort; sw = f.PeerNode(tree[sw]) {
				depth++
			}
			far += min(depth-2, 1)
		}
		if far > 6 { // the hosts of the leaf that lost a link
			t.Errorf("%d hosts are more than two hops from the root", far)
		}
	}
	if len(roots) < 3 {
		t.Errorf("the trees have the roots %v", roots)
	}
}

func TestALargeTorusWithFaultsIsRoutedOnOneLane(t *testing.T) {
	plan := load("torus:11x10x10,hosts=0,remove=2").route(t, inLanes("nue", 8))
	if wantWarning(t, plan, "nue", ""); plan.Lanes != nil {
		t.Error("it uses lanes")
	}
}
