package diff_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/weft/weft/internal/ib/tools/survey/diff"
	. "github.com/weft/weft/internal/ib/tools/survey/surveytest"
	"github.com/weft/weft/internal/ib/topo"
)

// edited returns a fabric after some replacements in its file.
func edited(f *topo.Fabric, pairs ...string) *topo.Fabric {
	var text bytes.Buffer
	if err := (&topo.Topology{Fabric: f, LIDs: topo.NewLIDs(f)}).Write(&text); err != nil {
		panic(err)
	}
	return Must(topo.Read("edited", strings.NewReader(strings.NewReplacer(pairs...).Replace(text.String())))).Fabric
}

func TestEachKindOfChange(t *testing.T) {
	old := Fabric("fat-tree:8,radix=8")
	rate := old.Ports[Port(old, "H0")].Rate
	now := old.Without(Port(old, "S0/5")).With(Port(old, "H1"), Port(old, "S1/4"), rate).With(Port(old, "S2/7"), Port(old, "S3/7"), rate)
	now = now.With(Port(now, "S1/8"), Port(now, "S5/2"), topo.Rate{Width: 1, Speed: topo.EDR})
	now = edited(now, `"H2"`, `"H2 mlx5_0"`, "1000000000006", "1000000000066", "100000000000e", "10000000000ee", `"H7"`, `"H8"`)
	var got []string
	for _, change := range diff.Cabling(old, now) {
		got = append(got, change.Kind+": "+change.Text)
	}
	want := []string{
		`node-removed: "H7" is gone, with 1 cable to "S1"[4]`,
		`node-renamed: "H2" is now called "H2 mlx5_0"`,
		`node-replaced: "H3" has the GUID 0x0001000000000066, and had 0x0001000000000006`,
		`node-added: "H8" is new, with 0 cables`,
		`cable-moved: "H1"[1] goes to "S1"[4], and went to "S0"[2]`,
		`cable-removed: "S0"[5] - "S2"[1] is gone`,
		`rate-changed: "S1"[8] - "S5"[2] runs at 1xEDR, and ran at 4xEDR`,
		`cable-added: "S2"[7] - "S3"[7] is new`,
	}
	if difference := cmp.Diff(want, got); difference != "" {
		t.Error(difference)
	}
}

func TestRoutesFollowPortsToTheirNewLIDs(t *testing.T) {
	old := Route(Fabric("fat-tree:8,radix=8"))
	f, now := old.Fabric, Route(old.Fabric)
	lids, tables := topo.NewLIDs(f), topo.NewTables(f, 200)
	for p := range f.EndPorts() {
		lid, _ := old.LIDs.Of(p)
		if err := lids.Assign(p, 200-lid, 0); err != nil {
			t.Fatal(err)
		}
		for sw := range topo.NodeID(f.Switches) {
			tables.Set(sw, 200-lid, old.Tables.Get(sw, lid))
		}
	}
	lid, _ := lids.Of(Port(f, "H0"))
	tables.Set(1, lid, 5+tables.Get(1, lid)%4)
	tables.Set(1, lid-1, topo.NoRoute)
	now.LIDs = lids
	now = now.With(f, topo.Routing{Tables: tables})
	if r := diff.Routing(old, now); r.Pairs != 56 || r.Moved != 4 || r.Broken != 4 || r.Entries != 2 || r.Switches[0].Node != "S1" {
		t.Errorf("%+v", r)
	}
	if r := diff.Routing(now, old); r.Mended != 4 || r.Broken != 0 {
		t.Errorf("backwards: %+v", r)
	}
	if changes := diff.Addresses(old, now); len(changes) != 14 || changes[0].Text != `"S0"[0] has LID 199, and had 1` {
		t.Errorf("%+v", changes)
	}
}
