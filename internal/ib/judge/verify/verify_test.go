package verify_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/topo"
)

func TestCheckAgreesWithTheOracle(t *testing.T) {
	var v verify.Verifier // reused, so that its incremental counting is tested too
	loops, broken, sound := 0, 0, 0
	for seed := range uint64(150) {
		rng := rand.New(rand.NewPCG(seed, 1))
		whole := randomOracle(t, rng)
		for _, tables := range []*topo.Tables{whole.sound(rng), whole.shortest(rng)} {
			for damage := range 4 {
				o := whole
				if rng.IntN(3) == 0 {
					o = whole.cut(rng)
				}
				tables := o.damaged(rng, tables, damage)
				report := v.Check(o.Fabric, o.lids, tables)
				if want := o.Switches*int(o.lids.Top()) - len(o.working(tables)); report.Broken != want {
					t.Fatalf("seed %d: %d broken routes, want %d", seed, report.Broken, want)
				}
				turns, cyclic := o.turns(tables), false
				for x := range turns {
					cyclic = cyclic || o.onCycle(turns, x)
				}
				if cyclic != (report.Loop != nil) {
					t.Fatalf("seed %d: loop %v, want one: %v", seed, report.Loop, cyclic)
				}
				for i, p := range report.Loop {
					if !turns[turn{p, report.Loop[(i+1)%len(report.Loop)]}] {
						t.Fatalf("seed %d: no route takes step %d of the loop %v", seed, i, report.Loop)
					}
				}
				switch {
				case report.Err() == nil:
					sound++
				case report.Broken > 0:
					broken++
				default:
					loops++
				}
			}
		}
	}
	if min(loops, broken, sound) < 20 {
		t.Errorf("too few of a kind: %d with only a loop, %d broken, %d sound", loops, broken, sound)
	}
}

// without returns the fabric that lacks one switch and its hosts, with the same LIDs.
func (o oracle) without(t *testing.T, gone topo.NodeID) oracle {
	var b topo.Builder
	stays := func(n topo.NodeID) bool {
		return n != gone && n != topo.NoNode && (o.IsSwitch(n) || o.PeerNode(o.Port(n, 1)) != gone)
	}
	end := func(p topo.PortID) topo.End {
		return topo.End{Node: o.Nodes[o.Ports[p].Node].GUID, Port: o.Ports[p].Num}
	}
	var err error
	for n, node := range o.Nodes {
		if stays(topo.NodeID(n)) {
			err = errors.Join(err, b.Add(node))
		}
	}
	for p := range topo.PortID(len(o.Ports)) {
		if stays(o.Ports[p].Node) && stays(o.PeerNode(p)) {
			err = errors.Join(err, b.Link(end(p), end(o.Ports[p].Peer), topo.Rate{}))
		}
	}
	f := b.Freeze()
	lids := topo.NewLIDs(f)
	for p := range f.EndPorts() {
		lid, _ := o.lids.Of(o.Port(o.Find(f.Nodes[f.Ports[p].Node].GUID), f.Ports[p].Num))
		err = errors.Join(err, lids.Assign(p, lid, 0))
	}
	if err != nil {
		t.Fatal(err)
	}
	return oracle{f, lids}
}

// A switch that comes or goes renumbers the others, whose counts are carried over.
func TestAUsedVerifierAgreesWithANewOne(t *testing.T) {
	var v verify.Verifier
	sound := 0
	for seed := range uint64(100) {
		rng := rand.New(rand.NewPCG(seed, 2))
		whole := randomOracle(t, rng)
		for range 8 {
			o := whole
			if rng.IntN(3) > 0 {
				o = whole.without(t, topo.NodeID(rng.IntN(whole.Switches)))
			}
			tables := o.damaged(rng, o.sound(rng), rng.IntN(3)/2).For(o.Fabric, whole.lids.Top())
			var fresh verify.Verifier
			got, want := v.Check(o.Fabric, o.lids, tables), fresh.Check(o.Fabric, o.lids, tables)
			if got.Broken != want.Broken || !slices.Equal(got.Loop, want.Loop) || !v.SameCounts(&fresh) {
				t.Fatalf("seed %d: other counts, or %v in place of %v", seed, got.Err(), want.Err())
			}
			if got.Err() == nil {
				sound++
			}
		}
	}
	if sound < 100 {
		t.Errorf("only %d were sound", sound)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	o := load(t, "torus:5,hosts=1")
	tables := o.shortest(rand.New(rand.NewPCG(1, 1)))
	tables.Set(0, 6, topo.NoRoute)
	_, err := new(verify.Verifier).Update(o.Fabric, o.lids, nil, tables)
	for _, want := range []string{`5 broken routes, such as from "S0" to LID 6 on "H0"[1]`, `credit loop through "S1"[3] -> "S2"[3] -> "S3"[3] -> "S4"[3] -> "S0"[2]`} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %q lacks %q", err, want)
		}
	}
}

func TestMovedLIDsAreNoticed(t *testing.T) {
	o := load(t, "mesh:2,hosts=1")
	tables := o.sound(rand.New(rand.NewPCG(1, 1)))
	var v verify.Verifier
	if err := v.Check(o.Fabric, o.lids, tables).Err(); err != nil {
		t.Fatal(err)
	}
	moved := topo.NewLIDs(o.Fabric)
	if err := moved.Assign(o.lids.Owner(3), 4, 0); err != nil {
		t.Fatal(err)
	}
	if got := v.Check(o.Fabric, moved, tables).Broken; got != 2 {
		t.Errorf("%d broken routes, want 2", got)
	}
}

func TestIslandsNeedNoRoutesBetweenThem(t *testing.T) {
	o := load(t, "mesh:2,hosts=1")
	tables := o.sound(rand.New(rand.NewPCG(1, 1)))
	if err := verify.Check(o.Without(o.Port(0, 2)), o.lids, tables).Err(); err != nil {
		t.Error(err)
	}
}
