package topo_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/ib/topo"
)

func TestGenerators(t *testing.T) {
	for spec, want := range map[string][3]int{ // hosts, switches, links between switches
		"fat-tree:648":                 {648, 54, 648},
		"fat-tree:3456":                {3456, 720, 6912},
		"fat-tree:11664":               {11664, 1620, 23328},
		"fat-tree:40000":               {40000, 3669, 80780},
		"fat-tree:5,radix=4":           {5, 5, 6},
		"Fat-Tree:16,levels=3":         {16, 20, 32},
		"fat-tree:1024,remove=3":       {1024, 320, 1987},
		"torus:6x6x6":                  {864, 216, 648},
		"torus:2x3,hosts=1":            {6, 6, 9},
		"mesh:3x3,hosts=0":             {0, 9, 12},
		"dragonfly:8":                  {1056, 264, 1452},
		"random:9,degree=2,hosts=1":    {9, 9, 9},
		"torus:4x4,remove=53,hosts=1":  {16, 16, 15},
		"dragonfly:2,global=1,hosts=1": {6, 6, 6},
	} {
		f := must(topo.Load(spec)).Fabric
		channels := len(slices.DeleteFunc(f.FarSwitches(), func(n topo.NodeID) bool { return n == topo.NoNode }))
		if got := [3]int{len(f.Nodes) - f.Switches, f.Switches, channels / 2}; got != want || slices.Max(f.Islands()) != 0 {
			t.Errorf("%s: %v, want %v in one piece", spec, got, want)
		}
	}
}

func TestSeedsDecideRandomFabrics(t *testing.T) {
	text := func(spec string) string { return written(must(topo.Generate(spec))) }
	if text("random:20") != text("random:20,seed=1") || text("random:20") == text("random:20,seed=2") {
		t.Error("the seed does not decide the fabric")
	}
}

func TestBadSpecifications(t *testing.T) {
	for spec, want := range map[string]string{
		"fattree:648":             "it is not one of:\nfat-tree:HOSTS",
		"fat-tree:many":           `the number of hosts must be a whole number from 1 to 49151, not "many"`,
		"fat-tree:49000":          "need more than the 49151 LIDs",
		"fat-tree:17,radix=4":     "3 levels of 4-port switches hold only 16 hosts",
		"fat-tree:64,hosts=2":     `takes no option "hosts"`,
		"torus:999x999x999x999":   "need more than the 49151 LIDs",
		"torus:3,hosts=254":       "a switch would need 256 ports",
		"mesh:4,remove=50":        "would split the fabric",
		"testdata/no-such-file.x": "no such file",
	} {
		if _, err := topo.Load(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", spec, err, want)
		}
	}
}

func FuzzGenerate(fuzz *testing.F) {
	for _, spec := range []string{"fat-tree:20,radix=5", "torus:3x2", "dragonfly:3,global=1", "random:7,remove=9,seed=4"} {
		fuzz.Add(spec)
	}
	fuzz.Fuzz(func(t *testing.T, spec string) {
		if top, err := topo.Generate(spec); err == nil && slices.Max(top.Fabric.Islands()) != 0 {
			t.Errorf("%s is in pieces", spec)
		}
	})
}

func TestLIDs(t *testing.T) {
	f := must(read(site())).Fabric
	lids := must(topo.SequentialLIDs(f, 2))
	second := f.Port(2, 2)
	if base, lmc := lids.Of(second); base != 8 || lmc != 2 || lids.Owner(11) != second || lids.Owner(3) != topo.NoPort || lids.Top() != 15 {
		t.Errorf("the adapter's second port has %d/%d, and the top is %d", base, lmc, lids.Top())
	}
	free := f.Port(0, 4)
	for _, bad := range []struct {
		port topo.PortID
		base topo.LID
		lmc  uint8
	}{{free, 0, 0}, {free, 0xC000, 0}, {free, 17, 1}, {free, 2, 1}, {free, 256, 8}, {second, 64, 0}} {
		if lids.Assign(bad.port, bad.base, bad.lmc) == nil || lids.Top() != 15 || lids.Owner(3) != topo.NoPort {
			t.Errorf("%+v was not refused cleanly", bad)
		}
	}
	if _, err := topo.SequentialLIDs(must(topo.Generate("fat-tree:648")).Fabric, 7); err == nil {
		t.Error("648 hosts got 128 LIDs each")
	}
}

func TestCopiesOfTablesAreIndependent(t *testing.T) {
	f := must(topo.Generate("mesh:3")).Fabric
	a := topo.NewTables(f, 100)
	a.Set(2, 70, 1)
	b := a.Clone()
	a.Set(2, 70, 2)
	b.Forget(0, 0)
	if b.Get(2, 70) != 1 || b.Get(1, 70) != topo.NoRoute || b.Get(2, 999) != topo.NoRoute || !a.Known(0, 0) || b.Known(0, 0) {
		t.Error("a write reached another row or copy")
	}
	for sw, want := range [][]int{{0}, nil, {1}} {
		if got := slices.Collect(a.Diff(b, topo.NodeID(sw))); !slices.Equal(got, want) {
			t.Errorf("switch %d differs in %v, want %v", sw, got, want)
		}
	}
	if b.SetBlock(0, 0, a.Block(0, 0)); !b.Known(0, 0) {
		t.Error("a block that was set is unknown")
	}

	var builder topo.Builder
	for _, guid := range []uint64{f.Nodes[2].GUID + 1, f.Nodes[2].GUID} {
		must(0, builder.Add(topo.Node{GUID: guid, Kind: topo.Switch, NumPorts: 4}))
	}
	if c := a.For(builder.Freeze(), 200); c.Get(0, 70) != 2 || c.Get(1, 70) != topo.NoRoute || c.Row(0)[200] != topo.NoRoute {
		t.Error("rows did not follow their GUIDs")
	}
}

func TestCablesCanBeChanged(t *testing.T) {
	f := must(topo.Generate("mesh:3,hosts=1")).Fabric
	cut := f.Without(f.Port(1, 3))
	if !slices.Equal(cut.Islands(), []topo.NodeID{0, 0, 2}) || slices.Max(f.Islands()) != 0 {
		t.Errorf("islands %v, and %v in the original", cut.Islands(), f.Islands())
	}
	host := f.Port(3, 1)
	if sw, port := cut.With(host, f.Port(2, 2), topo.Rate{}).Exit(host); sw != 2 || port != 2 {
		t.Errorf("the moved host is on switch %d, port %d", sw, port)
	}
}
