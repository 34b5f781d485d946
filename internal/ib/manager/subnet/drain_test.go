package subnet_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/topo"
)

func TestADrainSparesAllThatItCanAndCutsNothingOff(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		topology, err := topo.Generate(fmt.Sprintf("random:8,hosts=1,degree=3,seed=%d", rapid.IntRange(0, 99).Draw(t, "seed")))
		if err != nil {
			t.Fatal(err)
		}
		f := topology.Fabric
		var ends []topo.End
		ports := rapid.SliceOfN(rapid.IntRange(0, len(f.Ports)-1), 0, 12).Draw(t, "ports")
		for _, p := range ports {
			ends = append(ends, topo.End{Node: f.Nodes[f.Ports[p].Node].GUID, Port: f.Ports[p].Num})
		}
		spared, needed := subnet.Drain(f, append(ends, topo.End{Node: 99}))
		rest := f.Without(spared...)
		if !slices.Equal(rest.Islands(), f.Islands()) {
			t.Fatalf("without %v the fabric is in pieces", spared)
		}
		for _, p := range ports {
			p := topo.PortID(p)
			if !rest.IsSwitch(rest.Ports[p].Node) || !rest.IsSwitch(rest.PeerNode(p)) {
				continue
			}
			if slices.Equal(rest.Without(p).Islands(), f.Islands()) || !slices.Contains(needed, p) && !slices.Contains(needed, f.Ports[p].Peer) {
				t.Fatalf("%s is kept without need, or without a word", f.PortName(p))
			}
		}
	})
}
