package verify_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/topo"
)

type buffer struct {
	port topo.PortID
	lane uint8
}

// waits follows a packet from every end port to every other, and returns the
// buffers that each buffer waits for.
func (o oracle) waits(t *topo.Tables, lanes *topo.Lanes) map[buffer][]buffer {
	waits := map[buffer][]buffer{}
	for from := range o.EndPorts() {
		for to := range o.EndPorts() {
			lid, _ := o.lids.Of(to)
			last, _ := o.Exit(to)
			for _, wanted := range []uint8{0, 15} {
				sw, in := o.Exit(from)
				sl, held := lanes.SL(sw, last, wanted), buffer{port: topo.NoPort}
				for range 2*o.Switches + 2 {
					out, next := o.hop(t, sw, lid)
					if out == topo.NoPort {
						break
					}
					wants := buffer{out, lanes.Maps(sw, in, o.Ports[out].Num)[sl]}
					if held.port != topo.NoPort && !slices.Contains(waits[held], wants) {
						waits[held] = append(waits[held], wants)
					}
					sw, in, held = next, o.Ports[o.Ports[out].Peer].Num, wants
				}
			}
		}
	}
	return waits
}

func cyclic(waits map[buffer][]buffer) bool {
	state := map[buffer]int{}
	var visit func(b buffer) bool
	visit = func(b buffer) bool {
		if state[b] == 0 {
			state[b] = 1
			if slices.ContainsFunc(waits[b], visit) {
				return true
			}
			state[b] = 2
		}
		return state[b] == 1
	}
	for b := range waits {
		if visit(b) {
			return true
		}
	}
	return false
}

// randomLanes has maps that depend on both ports or, if straight, on neither.
func (o oracle) randomLanes(rng *rand.Rand, count int, straight bool) *topo.Lanes {
	lanes := topo.NewLanes(o.Fabric)
	for a := range topo.NodeID(o.Switches) {
		for b := range a {
			level := uint8(rng.IntN(count))
			lanes.Row(a)[b], lanes.Row(b)[a] = level, level
		}
	}
	lanes.Free = uint8(8 * rng.IntN(2))
	var maps [5]topo.LaneMap
	for i := range maps {
		for sl := range maps[i] {
			if maps[i][sl] = uint8(sl % count); !straight {
				maps[i][sl] = uint8(rng.IntN(count))
			}
		}
	}
	return lanes.Through(func(sw topo.NodeID, in, out uint8) topo.LaneMap {
		return maps[(int(sw)+int(in)*3+int(out)*7)%len(maps)]
	})
}

func TestLanesAreFollowedAsTheOracleDoes(t *testing.T) {
	looped, savedByLanes := 0, 0
	for seed := range uint64(150) {
		rng := rand.New(rand.NewPCG(seed, 6))
		o := load(t, []string{"torus:7,hosts=1", "torus:5x3,hosts=1", "random:12,hosts=2,degree=3"}[seed%3])
		r := topo.Routing{Tables: o.shortest(rng), Lanes: o.randomLanes(rng, 1+rng.IntN(8), seed%2 == 0)}
		report, waits := verify.CheckRouting(o.Fabric, o.lids, r), o.waits(r.Tables, r.Lanes)
		if cyclic(waits) != (report.Loop != nil) || report.Broken > 0 {
			t.Fatalf("seed %d: %v; the oracle finds a loop: %v", seed, report.Err(), cyclic(waits))
		}
		for i, p := range report.Loop {
			next := (i + 1) % len(report.Loop)
			if !slices.Contains(waits[buffer{p, report.LoopLanes[i]}], buffer{report.Loop[next], report.LoopLanes[next]}) {
				t.Fatalf("seed %d: no route takes step %d of %v", seed, i, report.Err())
			}
		}
		if report.Loop != nil {
			looped++
		} else if verify.Check(o.Fabric, o.lids, r.Tables).Loop != nil {
			savedByLanes++
		}
	}
	if min(looped, savedByLanes) < 20 {
		t.Errorf("too few of a kind: %d with a loop, %d saved by lanes", looped, savedByLanes)
	}
}

func TestNoStepOfAScheduleLoopsOnAnyLane(t *testing.T) {
	staged, interrupted := 0, 0
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 7))
		o := load(t, []string{"torus:4x3,hosts=0", "random:10,hosts=1,degree=3"}[seed%2])
		lanes := o.randomLanes(rng, 3+rng.IntN(3), seed%4 > 0)
		safe := func() topo.Routing {
			r := topo.Routing{Tables: o.shortest(rng), Lanes: lanes}
			if rng.IntN(2) == 0 || verify.CheckRouting(o.Fabric, o.lids, r).Err() != nil {
				r.Tables = o.sound(rng)
			}
			return r
		}
		old, next := safe(), safe()
		if seed%5 == 0 { // the routes stop needing lanes, whose maps are still in the switches
			next = topo.Routing{Tables: o.sound(rng)}
		}
		s, err := new(verify.Verifier).Change(o.Fabric, o.lids, old, next)
		if err != nil {
			t.Fatal(err)
		}
		now := old.Tables.Clone()
		for i, stage := range s.Stages {
			for _, pick := range rng.Perm(len(stage)) {
				if now.SetBlock(stage[pick].Switch, int(stage[pick].Block), stage[pick].Ports); cyclic(o.waits(now, lanes)) {
					t.Fatalf("seed %d: a loop in stage %d", seed, i)
				}
			}
			if s.Interrupted == 0 && len(o.working(now)) != o.Switches*int(o.lids.Top()) {
				t.Fatalf("seed %d: stage %d breaks a route", seed, i)
			}
		}
		for sw := range topo.NodeID(o.Switches) {
			if !slices.Equal(now.Row(sw), next.Tables.Row(sw)) {
				t.Fatalf("seed %d: switch %d is left wrong", seed, sw)
			}
		}
		if s.Interrupted > 0 {
			interrupted++
		} else {
			staged++
		}
	}
	if min(staged, interrupted) < 3 {
		t.Errorf("too few of a kind: %d ordered, %d interrupted", staged, interrupted)
	}
}

func TestALevelThatIsDroppedBreaksItsRoutes(t *testing.T) {
	o := load(t, "mesh:3,hosts=1")
	lanes := topo.NewLanes(o.Fabric).Through(func(topo.NodeID, uint8, uint8) topo.LaneMap { return topo.LaneMap{1: 15} })
	lanes.Row(0)[2], lanes.Row(2)[0] = 1, 1
	r := topo.Routing{Tables: o.sound(rand.New(rand.NewPCG(1, 1))), Lanes: lanes}
	if broken := verify.CheckRouting(o.Fabric, o.lids, r).Broken; broken != 4 {
		t.Errorf("%d broken routes, want those of the two ends to each other's two LIDs", broken)
	}
}

// line returns the tree of a ring that lacks the link after a switch.
func (o oracle) line(root topo.NodeID) topo.Tree {
	tree := slices.Repeat(topo.Tree{topo.NoPort}, o.Switches)
	for p, far := range o.FarSwitches() {
		if sw := o.Ports[p].Node; sw != root && far == (sw+1)%topo.NodeID(o.Switches) {
			tree[sw] = topo.PortID(p)
		}
	}
	return tree
}

// along returns tables that keep to a tree.
func (o oracle) along(tree topo.Tree) *topo.Tables {
	return o.routed(rand.New(rand.NewPCG(1, 1)), func(p topo.PortID) bool { return slices.Contains(tree, p) || slices.Contains(tree, o.Ports[p].Peer) })
}

func TestTreesCountAgainstTheRoutes(t *testing.T) {
	o := load(t, "torus:6,hosts=1")
	parted := o.line(0)
	parted[3] = topo.NoPort
	for want, tree := range map[string]topo.Tree{"": o.line(0), "a credit loop": o.line(3), "3 switches that a multicast tree leaves out": parted} {
		err := verify.CheckRouting(o.Fabric, o.lids, topo.Routing{Tables: o.along(o.line(0)), Trees: []topo.Tree{tree}}).Err()
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestGroupsAreJudgedByWhereTheirPacketsGo(t *testing.T) {
	o := load(t, "torus:6,hosts=1")
	var hosts, exits []topo.PortID
	for n := range topo.NodeID(6) {
		hosts, exits = append(hosts, o.Port(6+n, 1)), append(exits, o.Port(n, 1))
	}
	links := func(root topo.NodeID) []topo.PortID { return slices.Concat(o.line(root).Ports(o.Fabric)...) }
	for want, g := range map[string]verify.Group{
		"":                     {Members: hosts[1:], Senders: hosts[:1], Ports: slices.Concat(links(0), exits[1:])},
		`does not reach "H0"`:  {Members: hosts, Ports: slices.Concat(links(0), exits[1:])},
		`leaves by "S0"[1]`:    {Members: hosts[1:], Ports: slices.Concat(links(0), exits)},
		"twice":                {Members: hosts, Ports: slices.Concat(links(0), links(3), exits)},
		"a credit loop":        {Members: hosts, Ports: slices.Concat(links(3), exits)},
		"has service level 16": {SL: 16},
	} {
		err := verify.CheckGroups(o.Fabric, o.lids, topo.Routing{Tables: o.along(o.line(0))}, []verify.Group{g})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}
