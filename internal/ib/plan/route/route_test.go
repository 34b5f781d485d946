package route_test

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/topo"
)

func engines(names ...string) route.Request {
	return route.Request{Options: route.Options{Engines: names}}
}

func wantWarning(t *testing.T, plan *route.Plan, engine, text string) {
	t.Helper()
	warnings := strings.Join(plan.Warnings, "\n")
	if plan.Engine != engine || !strings.Contains(warnings, text) || text == "" && warnings != "" {
		t.Errorf("engine %s with warnings %q; want %s and %q", plan.Engine, warnings, engine, text)
	}
}

// tree builds three levels: pods of leaves under aggregators, under cores.
// Aggregator a of each pod has wire(a, c) cables to core c.
type tree struct {
	pods, leaves, aggregators, cores int
	hosts                            func(leaf int) int
	spineHosts                       int
	wire                             func(a, c int) int
}

func (shape tree) build() fabric {
	var b topo.Builder
	used := map[uint64]uint8{}
	add := func(kind topo.Kind, ports uint8) uint64 {
		guid := uint64(len(used)+1) * 0x9E3779B97F4A7C15 // in no helpful order
		used[guid] = 0
		must(0, b.Add(topo.Node{GUID: guid, Kind: kind, NumPorts: ports}))
		return guid
	}
	link := func(x, y uint64) {
		used[x]++
		used[y]++
		must(0, b.Link(topo.End{Node: x, Port: used[x]}, topo.End{Node: y, Port: used[y]}, topo.Rate{}))
	}
	addSwitches := func(count int, hosts func(int) int) (guids []uint64) {
		for i := range count {
			guids = append(guids, add(topo.Switch, 40))
			for range hosts(i) {
				link(guids[i], add(topo.Adapter, 1))
			}
		}
		return guids
	}
	onSpine := func(int) int { return shape.spineHosts }
	cores := addSwitches(shape.cores, onSpine)
	for range shape.pods {
		leaves := addSwitches(shape.leaves, shape.hosts)
		for a, aggregator := range addSwitches(shape.aggregators, onSpine) {
			for _, leaf := range leaves {
				link(leaf, aggregator)
			}
			for c, core := range cores {
				for range shape.wire(a, c) {
					link(aggregator, core)
				}
			}
		}
	}
	return addressed(b.Freeze(), 0)
}

func TestASwitchIsReachedAsItsHostsAre(t *testing.T) {
	for _, spec := range []string{"torus:5x4", "random:24,hosts=2"} {
		f := load(spec)
		tables := f.compute(nil).Tables
		for sw := range topo.NodeID(f.Switches) {
			own, _ := f.lids.Of(f.Port(sw, 0))
			alike := func(port topo.Port) bool {
				if port.Peer == topo.NoPort || f.IsSwitch(f.Ports[port.Peer].Node) {
					return false
				}
				host, _ := f.lids.Of(port.Peer)
				for from := range topo.NodeID(f.Switches) {
					if from != sw && tables.Get(from, own) != tables.Get(from, host) {
						return false
					}
				}
				return true
			}
			if tables.Get(sw, own) != 0 || !slices.ContainsFunc(f.PortsOf(sw), alike) {
				t.Errorf("%s: %s has routes of its own", spec, f.NodeName(sw))
			}
		}
	}
}

func TestShapesAreRecognisedAndBalanced(t *testing.T) {
	eight := func(int) int { return 8 }
	planes := func(cables int) func(a, c int) int {
		return func(a, c int) int { return cables * (1 - min((a^c)%8, 1)) }
	}
	// In whole trees the busiest link is at its bound. Elsewhere the limits are
	// about a tenth worse than the engines do.
	for name, c := range map[string]struct {
		fabric
		shape   string
		busiest int
		share   float64
	}{
		"two levels":      {load("fat-tree:648"), "fat tree of 2 levels", 630, 0.65},
		"three levels":    {load("fat-tree:1024"), "fat tree of 3 levels", 1016, 0.52},
		"part full":       {load("fat-tree:700"), "fat tree of 3 levels", 760, 0.52},
		"degraded":        {load("fat-tree:1024,remove=3"), "fat tree of 3 levels", 1600, 0.48},
		"parallel cables": {tree{4, 8, 8, 16, eight, 0, planes(4)}.build(), "fat tree of 3 levels", 248, 0.6},
		"meshed cores":    {tree{4, 8, 8, 8, eight, 0, func(int, int) int { return 1 }}.build(), "fat tree of 3 levels", 248, 0.6},
		"tapered":         {tree{4, 8, 8, 8, func(int) int { return 24 }, 0, planes(4)}.build(), "fat tree of 3 levels", 3456, 0.21},
		"uneven":          {tree{4, 8, 8, 16, func(leaf int) int { return leaf * leaf / 4 }, 0, planes(4)}.build(), "fat tree of 3 levels", 210, 0.6},
		"spine adapters":  {tree{4, 8, 8, 16, eight, 1, planes(4)}.build(), "fat tree of 3 levels", 560, 0.48},
		"torus":           {load("torus:6x6x6"), "torus or mesh of 6x6x6 switches", 3800, 0.18},
		"torus of fours":  {load("torus:4x4x3"), "torus or mesh of 4x4x3 switches", 400, 0.35},
		"degraded torus":  {load("torus:8x6,remove=4"), "torus or mesh of 8x6 switches", 1700, 0.16},
		"mesh":            {load("mesh:6x5"), "torus or mesh of 6x5 switches", 720, 0.19},
		"dragonfly":       {load("dragonfly:6"), "dragonfly of 19 groups of 6 switches", 750, 0.44},
		"cut dragonfly":   {load("dragonfly:6,remove=4"), "dragonfly of 19 groups of 6 switches", 850, 0.42},
		"random":          {load("random:64,hosts=8,degree=8"), "general graph", 1650, 0.27},
	} {
		t.Run(name, func(t *testing.T) {
			plan := c.route(t, route.Request{})
			busiest, share := slices.Max(c.loads(plan.Tables, 0)), c.bandwidth(plan.Tables)
			if plan.Shape != c.shape || busiest > c.busiest || share < c.share {
				t.Errorf("%s, busiest link %d, share %.3f; want %s, %d, %.3f", plan.Shape, busiest, share, c.shape, c.busiest, c.share)
			}
		})
	}
}

func TestRoutesDoNotDependOnTheProcessors(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, f := range []fabric{load("fat-tree:1024,remove=2"), load("random:40,hosts=12")} {
		for _, req := range []route.Request{{}, inLanes("lash", 8)} {
			runtime.GOMAXPROCS(1)
			alone := f.route(t, req)
			runtime.GOMAXPROCS(5)
			if n := f.changedBlocks(alone.Tables, f.route(t, req).Tables); n > 0 {
				t.Errorf("%s: %d blocks differ", alone.Shape, n)
			}
		}
	}
}

func TestEachLIDOfAPortIsBalancedAndTakesItsOwnPath(t *testing.T) {
	f := addressed(load("fat-tree:128,radix=8").Fabric, 2)
	tables := f.route(t, route.Request{}).Tables
	firstHops := map[topo.PortID]bool{}
	for offset := range topo.LID(4) {
		if busiest := slices.Max(f.loads(tables, offset)); busiest != 124 {
			t.Errorf("offset %d: busiest link %d, want 124", offset, busiest)
		}
		firstHops[f.path(nil, tables, 0, f.hosts()[100], offset)[0]] = true
	}
	if len(firstHops) != 4 {
		t.Errorf("4 LIDs leave by %d ports", len(firstHops))
	}
}

func TestSlowLinksCarryLess(t *testing.T) {
	f := load("fat-tree:128,radix=16")
	slow := f.Port(1, 9)
	f.Fabric = f.With(slow, f.Ports[slow].Peer, topo.Rate{Width: 1, Speed: topo.EDR})
	loads := f.loads(f.route(t, route.Request{}).Tables, 0)
	if most := max(loads[slow], loads[f.Ports[slow].Peer]); most > 45 {
		t.Errorf("a link at a quarter of the rate carries %d routes, and the others up to %d", most, slices.Max(loads))
	}
}

func TestFabricsWithAlmostNothingInThem(t *testing.T) {
	for _, text := range []string{
		"Ca 1 \"a\"\n[1] \"b\"[1]\nCa 1 \"b\"",
		"Switch 4 \"s\"",
		"Switch 4 \"s\"\n[1] \"s\"[2]\n[3] \"a\"[1]\n[4] \"a\"[2]\nCa 2 \"a\"",
		"Switch 4 \"s\"\n[1] \"a\"[1]\nSwitch 4 \"t\"\n[1] \"a\"[2]\n[2] \"r\"[1]\nCa 2 \"a\"\nRt 2 \"r\"",
	} {
		f := addressed(must(topo.Read("net", strings.NewReader(text))).Fabric, 1)
		for _, name := range []string{"auto", "ftree", "updn", "dnup", "minhop", "file", "dfsssp", "lash", "nue", "dor", "torus-2QoS"} {
			req := inLanes(name, 8)
			req.Last = f.route(t, req)
			f.route(t, req)
		}
	}
}

func TestEnginesFallBackAndSayWhy(t *testing.T) {
	for _, c := range []struct {
		spec, list, engine, warning string
	}{
		{"fat-tree:64,radix=8", "ftree", "ftree", ""},
		{"fat-tree:64,radix=8", " MinHop ", "minhop", ""},
		{"mesh:4x4", "minhop", "minhop", ""},
		{"torus:5x5", "dnup", "dnup", ""},
		{"torus:5x5", "minhop", "auto", `"minhop" is passed over: its shortest routes leave a credit loop through "S`},
		{"torus:5x5", "ftree,updn", "updn", `"ftree" is passed over: the fabric is not a fat tree`},
		{"torus:5x5", "chain,updn,no_fallback", "updn", `"chain" is passed over: the engines are`},
		{"torus:5x5", "file", "auto", "no file"},
	} {
		wantWarning(t, load(c.spec).route(t, engines(strings.Split(c.list, ",")...)), c.engine, c.warning)
	}
	f, req := load("torus:5x5"), engines("ftree", "no_fallback")
	req.Fabric, req.LIDs = f.Fabric, f.lids
	if _, err := route.Compute(req); err == nil || !strings.Contains(err.Error(), "not a fat tree") {
		t.Errorf("no_fallback gave the error %v", err)
	}
}

func TestUpDownFollowsTheRootFile(t *testing.T) {
	f := load("torus:5,hosts=1")
	// On a ring of five, routes cannot cross the link that is opposite the root
	// on their way down and then up.
	for root, guid := range []uint64{f.Nodes[0].GUID, f.Nodes[6].GUID, f.Ports[f.Port(7, 1)].GUID} {
		req := engines("updn")
		req.Options.Roots = []uint64{42, guid}
		plan := f.route(t, req)
		wantWarning(t, plan, "updn", "")
		depth := func(sw topo.NodeID) int { return min((int(sw)-root+5)%5, (root-int(sw)+5)%5) }
		for _, to := range f.hosts() {
			for from := range topo.NodeID(5) {
				descended := false
				for _, p := range f.path(nil, plan.Tables, from, to, 0) {
					step := depth(f.PeerNode(p)) - depth(f.Ports[p].Node)
					if descended && step < 0 {
						t.Errorf("root S%d: the route from S%d to %s goes down and then up", root, from, f.PortName(to))
					}
					descended = descended || step > 0
				}
			}
		}
	}
	for _, file := range []string{"0x42", ""} {
		req := engines("updn")
		req.Options.Roots = must(route.ReadGUIDs("roots", strings.NewReader(file)))
		wantWarning(t, f.route(t, req), "updn", "the root file names no node")
	}
}

func TestSoundRoutesOfARunningFabricAreKept(t *testing.T) {
	for _, spec := range []string{"fat-tree:128,radix=8,remove=4", "torus:4x5", "random:30"} {
		f := load(spec)
		for _, name := range []string{"auto", "dnup"} {
			found := f.route(t, engines(name)).Tables
			for _, req := range []route.Request{{}, engines(name)} {
				req.Found = found
				plan := f.route(t, req)
				if n := f.changedBlocks(found, plan.Tables); n > 0 || plan.Warnings != nil {
					t.Errorf("%s from %s: %d blocks changed, with warnings %q", spec, name, n, plan.Warnings)
				}
			}
		}
	}
}

func TestHolesAndLoopsInFoundRoutesAreMended(t *testing.T) {
	f := load("fat-tree:32,radix=8")
	own := f.route(t, route.Request{}).Tables
	holed, looped := own.Clone(), own.Clone()
	for spine := topo.NodeID(8); spine < 12; spine++ {
		for lid := topo.LID(9); lid <= 12; lid++ {
			if topo.LID(spine)+1 != lid { // between spines, by no leaf or by various ones
				holed.Set(spine, lid, topo.NoRoute)
				looped.Set(spine, lid, uint8(1+(int(spine)+3*int(lid))%8))
			}
		}
	}
	if verify.Check(f.Fabric, f.lids, looped).Loop == nil {
		t.Fatal("the test's tables have no loop")
	}
	for found, warning := range map[*topo.Tables]string{holed: "", looped: "hold a credit loop"} {
		plan := f.route(t, route.Request{Found: found})
		wantWarning(t, plan, "auto", warning)
		if n := f.needlessMoves(found, plan.Tables); n > 0 {
			t.Errorf("%d routes between hosts moved", n)
		}
	}
}
