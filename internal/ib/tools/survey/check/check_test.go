package check_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/tools/survey/check"
	. "github.com/weft/weft/internal/ib/tools/survey/surveytest"
	"github.com/weft/weft/internal/ib/topo"
)

const tree = "fat-tree:128,radix=8,levels=3"

// expect requires the findings to start as given, each as "severity kind: text".
func expect(t *testing.T, n *survey.Network, plan *topo.Fabric, want ...string) {
	t.Helper()
	var got []string
	for _, f := range check.Run(n, check.Options{Expect: plan, Ignore: []string{check.Imbalance}}).Findings {
		got = append(got, strings.Join(append([]string{f.Severity.String() + " " + f.Kind + ": " + f.Text}, f.Details...), "\n"))
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// swap exchanges the far ends of two cables.
func swap(f *topo.Fabric, one, other string) *topo.Fabric {
	a, b := Port(f, one), Port(f, other)
	return f.With(a, f.Ports[b].Peer, f.Ports[a].Rate).With(b, f.Ports[a].Peer, f.Ports[a].Rate)
}

func withRate(f *topo.Fabric, port, rate string) *topo.Fabric {
	parsed, _ := topo.ParseRate(rate)
	return f.With(Port(f, port), f.Ports[Port(f, port)].Peer, parsed)
}

func TestSoundFabricsHaveNoFindings(t *testing.T) {
	for _, spec := range []string{
		tree, "fat-tree:100", "fat-tree:70,radix=8,levels=3", "fat-tree:200,radix=12,taper=2", "fat-tree:30,radix=8,rails=4",
		"torus:4x4x3", "mesh:16x16,hosts=1", "mesh:3x3", "dragonfly:4",
	} {
		t.Run(spec, func(t *testing.T) {
			expect(t, Route(Fabric(spec)), nil)
			expect(t, Route(Fabric(spec)), Fabric(spec))
		})
	}
}

func TestSlowAndNarrowLinks(t *testing.T) {
	plan := Fabric(tree)
	n := Route(withRate(withRate(plan, "S0/5", "4xFDR"), "H9", "1xEDR"))
	for _, plan := range []*topo.Fabric{nil, plan} {
		expect(t, n, plan, `warning slow-link: "S0"[5] - "S4"[1] runs at 4xFDR, not 4xEDR`, `warning narrow-link: "S2"[2] - "H9"[1] runs at 1xEDR, not 4xEDR`)
	}
	older := Fabric(tree)
	for _, host := range []string{"H1", "H2", "H3"} {
		older = withRate(older, host, "4xQDR")
		older.Nodes[older.Ports[Port(older, host)].Node].Device = 0x1003
	}
	expect(t, Route(older), nil)
}

func TestMissingAndMisplacedCables(t *testing.T) {
	plan := Fabric(tree)
	cut := Route(plan.Without(Port(plan, "S1/6")))
	expect(t, cut, nil, `warning missing-cable: "S1" has no cable to "S5", where 3 of the 3 switches like it have 1`)
	expect(t, cut, plan, `warning missing-cable: "S1"[6] - "S5"[2] is in the plan`)

	crossed := Route(swap(plan, "S0/5", "S9/6"))
	expect(t, crossed, nil,
		`warning misplaced-cable: "S0"[5] - "S13"[2] seems to belong on "S4"`, `warning misplaced-cable: "S9"[6] - "S4"[1] seems to belong on "S13"`)
	expect(t, crossed, plan,
		`warning misplaced-cable: "S0"[5] goes to "S13"[2], and should go to "S4"[1]`, `warning misplaced-cable: "S9"[6] goes to "S4"[1], and should go to "S13"[2]`)

	rails := Fabric("fat-tree:16,radix=16,rails=4")
	expect(t, Route(swap(rails, "H3 mlx5_0", "H3 mlx5_2")), nil,
		`warning misplaced-cable: "H3 mlx5_0"[1] - "S2"[4] is on the wrong rail`, `warning misplaced-cable: "H3 mlx5_2"[1] - "S0"[4] is on the wrong rail`)
	expect(t, Route(rails.Without(Port(rails, "H9 mlx5_1"))), nil, "warning missing-cable: host H9 has 3 adapters on the fabric, where those beside it have 4")

	torus := Fabric("torus:5x5")
	expect(t, Route(torus.Without(Port(torus, "S0/5"))), nil, `warning missing-cable: "S0" has 3 cables`, `warning missing-cable: "S5" has 3 cables`)
	expect(t, Route(Fabric("mesh:2,hosts=0")), Fabric("mesh:3,hosts=0"), `warning missing-node: "S2" is in the plan`)
}

func TestSinglePointsAndIslands(t *testing.T) {
	line := Fabric("mesh:3,hosts=2")
	expect(t, Route(line), line,
		`warning single-point: "S0"[3] - "S1"[3] is the only cable between 2 adapters and the rest`,
		`warning single-point: "S1"[4] - "S2"[3] is the only cable`,
		`warning single-point: if "S1" fails, it cuts off 2 adapters on other switches`)
	split := line.Without(Port(line, "S2/3"))
	expect(t, Route(split), split, "error unreachable: no cables join 2 adapters to the rest of the fabric\n"+`"H4"[1], on "S2"`, "warning single-point")
}

func TestBrokenRoutesAreExplained(t *testing.T) {
	n := Route(Fabric("fat-tree:8,radix=8,levels=2"))
	lid, _ := n.LIDs.Of(Port(n.Fabric, "H0"))
	for entry, want := range map[uint8]string{
		topo.NoRoute: "has no entry for it", 0: "keeps it for itself", 9: "sends it by port 9, which has no link",
		2: `delivers it to "H1"[1]`, 5: "sends it by port 5, from where it comes round again",
	} {
		tables := n.Tables.Clone()
		tables.Set(0, lid, entry)
		expect(t, n.With(n.Fabric, topo.Routing{Tables: tables}), nil,
			"error unreachable: 7 routes between adapters cannot arrive\n"+`"H1" to "H0" (LID 7): "S0" `+want, "note unreachable: 4 routes from switches")
	}
}

func TestACreditLoopIsShownInOrder(t *testing.T) {
	n := Route(Fabric("torus:5,hosts=1"))
	f, tables := n.Fabric, n.Tables.Clone()
	for sw := range topo.NodeID(5) { // everything goes clockwise
		for out, far := range n.Neighbours(sw) {
			for lid := topo.LID(1); lid <= n.LIDs.Top() && far == (sw+1)%5; lid++ {
				if last, _ := f.Exit(n.LIDs.Owner(lid)); last != sw {
					tables.Set(sw, lid, f.Ports[out].Num)
				}
			}
		}
	}
	r := check.Run(n.With(f, topo.Routing{Tables: tables}), check.Options{})
	loop := r.Findings[0]
	if !r.HostLoop || loop.Kind != check.CreditLoop || len(loop.Ports) != 5 || len(loop.Details) != 5 {
		t.Fatalf("%+v", r)
	}
	for i, p := range loop.Ports {
		if f.PeerNode(p) != f.Ports[loop.Ports[(i+1)%5]].Node || !strings.HasPrefix(loop.Details[i], f.PortName(p)) {
			t.Errorf("step %d is %s", i, loop.Details[i])
		}
	}
}

func TestEveryFaultOfTheVerifierIsAFinding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := Spoil(t, Route(Fabric(Spec(t))))
		r := check.Run(n, check.Options{RoutesOnly: true, Ignore: []string{check.Imbalance}})
		if err := verify.Check(n.Fabric, n.LIDs, n.Tables).Err(); (err == nil) != (len(r.Findings) == 0) {
			t.Fatalf("the verifier says %v, and the findings are %+v", err, r.Findings)
		}
		if stops := r.UnreachablePairs > 0 || r.HostLoop; stops != (r.Count(check.Error) > 0) {
			t.Fatalf("%+v", r)
		}
	})
}
