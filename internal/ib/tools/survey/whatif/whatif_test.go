package whatif_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/tools/survey"
	. "github.com/weft/weft/internal/ib/tools/survey/surveytest"
	"github.com/weft/weft/internal/ib/tools/survey/whatif"
	"github.com/weft/weft/internal/ib/topo"
)

func benchOf(n *survey.Network) *whatif.Bench {
	return Must(whatif.New(n, route.Request{Fabric: n.Fabric, LIDs: n.LIDs}))
}

func TestAnOutcomeIsWhatEachPathShows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := benchOf(Spoil(t, Route(Fabric(Spec(t)))))
		ports := rapid.SliceOfN(rapid.SampledFrom(slices.Collect(survey.Cables(b.Fabric))), 0, 4).Draw(t, "cables")
		for _, sw := range rapid.SliceOfN(rapid.IntRange(0, b.Fabric.Switches-1), 0, 2).Draw(t, "switches") {
			ports = append(ports, whatif.PortsOf(b.Fabric, topo.NodeID(sw))...)
		}
		o, after, err := b.Remove(ports)
		if err != nil {
			t.Fatal(err)
		}
		var moved, interrupted int64
		for _, from := range after.Adapters() {
			for _, to := range after.Adapters() {
				was, _ := b.Path(from, to)
				now, arrives := after.Path(from, to)
				if !arrives {
					t.Fatalf("no route from %s to %s", b.Fabric.PortName(from), b.Fabric.PortName(to))
				}
				if !slices.Equal(was, now) {
					moved++
				}
				if slices.ContainsFunc(was, func(p topo.PortID) bool { return after.Fabric.Ports[p].Peer == topo.NoPort }) {
					interrupted++
				}
			}
		}
		if o.Routes.Moved != moved || o.Interrupted != interrupted || len(o.CutOff) != len(b.Adapters())-len(after.Adapters()) {
			t.Fatalf("%d moved and %d were interrupted, unlike %+v", moved, interrupted, o)
		}
	})
}

func TestTheLossOfAnUplinkAndOfALeaf(t *testing.T) {
	b := benchOf(Route(Fabric("fat-tree:32,radix=8")))
	o, _, err := b.Remove([]topo.PortID{Port(b.Fabric, "S1/5")})
	if err != nil || o.Interrupted != 2*28 || o.Busiest != (whatif.Figure{Before: 28, After: 40}) || math.Abs(o.Loss-(1-31.0/40)) > 1e-9 {
		t.Errorf("%+v, %v", o, err)
	}
	if o, _, _ = b.Remove(whatif.PortsOf(b.Fabric, 1)); !slices.Equal(o.LostHosts, []string{"H4", "H5", "H6", "H7"}) {
		t.Errorf("%+v", o)
	}
	b = benchOf(Route(Fabric("fat-tree:8,radix=8,rails=2")))
	if o, _, _ = b.Remove(whatif.PortsOf(b.Fabric, 0)); len(o.CutOff) != 4 || len(o.LostHosts) != 0 {
		t.Errorf("with a second rail: %+v", o)
	}
}

func TestTheWorstFailureComesFirst(t *testing.T) {
	f := Fabric("fat-tree:32,radix=8")
	b := benchOf(Route(f.Without(Port(f, "S2/5"), Port(f, "S2/6"), Port(f, "S2/7"), Port(f, "S5/5"), Port(f, "S5/6"))))
	for _, simulate := range []int{0, 3, math.MaxInt} {
		r := Must(b.Rank(simulate, func(int) {}))
		if len(r.Switches) != 12 || len(r.Cables) != 27 || r.Cables[0].Cable.From.String() != `"S2"[8]` || r.Cables[0].CutOff != 4 {
			t.Fatalf("simulating %d: %+v", simulate, r.Cables[0])
		}
		if second := r.Cables[1]; second.Simulated != (simulate > 0) || second.Busiest < 96 || second.CutOff != 0 {
			t.Errorf("simulating %d: %+v", simulate, second)
		}
	}
}
