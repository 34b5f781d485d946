package survey_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/tools/survey/check"
	. "github.com/weft/weft/internal/ib/tools/survey/surveytest"
	"github.com/weft/weft/internal/ib/topo"
	"github.com/weft/weft/internal/traffic"
)

func TestAllToAllIsTheSumOfItsPaths(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := Spoil(t, Route(Fabric(Spec(t))))
		want, lost := make([]float64, len(n.Fabric.Ports)), 0.0
		for _, from := range n.Adapters() {
			for _, to := range n.Adapters() {
				path, arrives := n.Path(from, to)
				if !arrives {
					lost, path = lost+1, path[:1]
				}
				for _, p := range path {
					want[p]++
				}
			}
		}
		if load := n.AllToAll(nil); !slices.Equal(load.Ports, want) || load.Lost != lost {
			t.Fatalf("lost %v, want %v: %s", load.Lost, lost, cmp.Diff(want, load.Ports))
		}
	})
}

func TestNoEngineBeatsTheLowerBound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := Fabric(Spec(t))
		if p := rapid.SampledFrom(slices.Collect(survey.Cables(f))).Draw(t, "slow"); rapid.Bool().Draw(t, "slowed") {
			f = f.With(p, f.Ports[p].Peer, topo.Rate{Width: 1, Speed: topo.EDR})
		}
		n := Route(f)
		n = n.WithPlan(f, Must(route.Compute(route.Request{Fabric: f, LIDs: n.LIDs, Lanes: 8, Options: route.Options{
			Engines: []string{rapid.SampledFrom([]string{"auto", "dfsssp", "updn"}).Draw(t, "engine")},
		}})))
		if load := n.AllToAll(nil); load.Strain(load.Busiest()) < n.LowerBound()-1e-6 {
			t.Fatalf("the busiest link has %v, below the bound of %v", load.Strain(load.Busiest()), n.LowerBound())
		}
	})
}

func TestLowerBoundsWorkedByHand(t *testing.T) {
	for spec, want := range map[string]float64{
		"fat-tree:648":                 18 * 630 / 18, // a leaf's uplinks
		"fat-tree:64,radix=20,taper=4": 16 * 48 / 4,
		"torus:8x4,hosts=1":            16 * 16 / 8, // the plane across the long side
		"mesh:6x6,hosts=2":             36 * 36 / 6,
	} {
		if got := Route(Fabric(spec)).LowerBound(); math.Abs(got-want) > 1e-6 {
			t.Errorf("%s: %v, want %v", spec, got, want)
		}
	}
	f := Fabric("fat-tree:648")
	if got := Route(f.Without(Port(f, "S1/19"))).LowerBound(); got != 18*38 {
		t.Errorf("with 17 uplinks for 630 hosts: %v", got)
	}
}

func TestCutsAreWhatRemovalShows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := Route(Fabric(Spec(t)))
		cuts, f := n.Cuts(), n.Fabric
		without := func(ports ...topo.PortID) int {
			rest := n.With(f.Without(ports...), topo.Routing{})
			return len(n.Adapters()) - len(rest.Adapters()) + len(rest.Stranded())
		}
		for p := range n.Channels() {
			if want := without(p); cuts.Cables[p] != want {
				t.Fatalf("%s cuts off %d, not %d", f.PortName(p), want, cuts.Cables[p])
			}
		}
		for sw := range topo.NodeID(f.Switches) {
			var ports []topo.PortID
			for _, port := range f.PortsOf(sw) {
				ports = append(ports, f.Port(sw, port.Num))
			}
			if want := without(ports...); cuts.Switches[sw] != want {
				t.Fatalf("%s cuts off %d, not %d", f.NodeName(sw), want, cuts.Switches[sw])
			}
		}
	})
}

func TestHostsByTheirAdaptersDescriptions(t *testing.T) {
	f := Fabric("fat-tree:9")
	for i, desc := range []string{
		"n10 mlx5_1", "n9 HCA-1", "N10 mlx5_0", "MT4129 ConnectX7   Mellanox Technologies", "Mellanox Technologies Aggregation Node",
		"localhost HCA-1", "$(reboot) HCA-1", "-oProxyCommand=x", "io.site.org HCA-1",
	} {
		f.Nodes[f.Switches+i].Desc = desc
	}
	n := Route(f)
	var got []string
	for _, host := range n.Hosts() {
		got = append(got, fmt.Sprint(host.Name, ":", len(host.Ports)))
	}
	if want := "[N10:2 io.site.org:1 n9:1 :1 :1 :1 :1]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if found, err := n.FindHosts([]string{"me@n9.site.org", "IO"}); err != nil || found[0].Ports[0] != Port(f, "n9") || found[1].Name != "IO" {
		t.Errorf("got %v, %v", found, err)
	}
	for names, want := range map[string]string{"n9 N9": "are the same host", "n11": `no adapter's description starts with "n11"`} {
		if _, err := n.FindHosts(strings.Fields(names)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", names, err)
		}
	}
}

func TestPatternsAndRecordedJobs(t *testing.T) {
	n := Route(Fabric("fat-tree:64,radix=20,taper=4"))
	for pattern, want := range map[string]float64{"all-to-all": 192, "shift": 4, "Shift:16": 4, "shift:65": 1, "ring-allreduce": 1} {
		if load := n.Carry(Must(survey.Pattern(pattern, n.Hosts()))); load.Strain(load.Busiest()) != want || load.Lost != 0 {
			t.Errorf("%s: the busiest link has %v, want %v", pattern, load.Strain(load.Busiest()), want)
		}
	}
	if load := n.Carry(Must(survey.Pattern("random:7", n.Hosts()))); load.Sent != 64 || load.Pace() != 1 {
		t.Errorf("a random permutation sends %v, and up to %v at a host", load.Sent, load.Pace())
	}
	for _, bad := range []string{"shift:64", "shift:x", "ring:2", "butterfly"} {
		if _, err := survey.Pattern(bad, n.Hosts()); err == nil {
			t.Errorf("%s is accepted", bad)
		}
	}
	n = Route(Fabric("fat-tree:8,radix=8,rails=2"))
	load := n.Carry(Must(n.Recorded(&traffic.Matrix{
		Hosts: []string{"H0", "H0", "H7"}, Flows: []traffic.Flow{{From: 0, To: 1, Bytes: 999}, {From: 0, To: 2, Bytes: 600}, {From: 1, To: 2, Bytes: 400}},
	})))
	if load.Sent != 1000 || load.Ports[Port(n.Fabric, "H0 mlx5_1")] != 500 {
		t.Errorf("two rails carry %v, and the second %v", load.Sent, load.Ports[Port(n.Fabric, "H0 mlx5_1")])
	}
}

func snapshotOf(n *survey.Network) string {
	var text bytes.Buffer
	if err := n.WriteSnapshot(&text); err != nil {
		panic(err)
	}
	return text.String()
}

func inLanes(spec string) *survey.Network {
	n := Route(Fabric(spec))
	return n.WithPlan(n.Fabric, Must(route.Compute(route.Request{Fabric: n.Fabric, LIDs: n.LIDs, Lanes: 8, Options: route.Options{Engines: []string{"dfsssp"}}})))
}

func TestASnapshotKeepsRoutesAndLanes(t *testing.T) {
	n := inLanes("torus:5x5,hosts=1")
	text := snapshotOf(n)
	back := Must(survey.ReadSnapshot("saved", strings.NewReader("\ufeff"+text)))
	if snapshotOf(back) != text || check.Run(back, check.Options{}).AnyLoop {
		t.Error("the snapshot came back different")
	}
	if back.Lanes = nil; !check.Run(back, check.Options{}).HostLoop {
		t.Error("these routes should need their lanes")
	}
	if _, err := survey.ReadSnapshot("saved", strings.NewReader(text[:999])); err == nil || !strings.Contains(err.Error(), "saved:1: at byte 999") {
		t.Errorf("cut off: %v", err)
	}
}

// firstSnapshot is version 1 as it was released, and must always open.
const firstSnapshot = `{"format":"weft-fabric","version":1,"engine":"auto","nodes":[
{"guid":"0x10","name":"leaf","kind":"switch","ports":2,"addresses":[{"port":0,"port_guid":"0x10","lid":1,"lmc":0}],"table":"/wABAg==","trees":[0]},
{"guid":"0x20","name":"a HCA-1","kind":"adapter","ports":1,"addresses":[{"port":1,"port_guid":"0x21","lid":2,"lmc":0}]},
{"guid":"0x30","name":"b HCA-1","kind":"adapter","ports":1,"addresses":[{"port":1,"port_guid":"0x31","lid":3,"lmc":0}]}],
"links":[{"from":{"guid":"0x10","port":1},"to":{"guid":"0x20","port":1},"rate":"4xNDR"},{"from":{"guid":"0x10","port":2},"to":{"guid":"0x30","port":1}}]}`

func TestTheFirstSnapshotsOpen(t *testing.T) {
	r := check.Run(Must(survey.ReadSnapshot("saved", strings.NewReader(firstSnapshot))), check.Options{})
	if r.Pairs != 2 || r.UnreachablePairs != 0 || len(r.Findings) != 0 {
		t.Errorf("%+v", r)
	}
}

func FuzzReadSnapshot(f *testing.F) {
	f.Add(firstSnapshot)
	f.Add(snapshotOf(inLanes("torus:5,hosts=1")))
	f.Fuzz(func(_ *testing.T, text string) {
		if n, err := survey.ReadSnapshot("saved", strings.NewReader(text)); err == nil {
			check.Run(n, check.Options{})
			snapshotOf(n)
		}
	})
}
