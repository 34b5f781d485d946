package mcast_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/plan/mcast"
	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/topo"
)

func routed(t interface{ Fatal(...any) }, spec string) (*topo.Fabric, *mcast.Tables) {
	topology, err := topo.Generate(spec)
	if err != nil {
		t.Fatal(err)
	}
	lids, _ := topo.SequentialLIDs(topology.Fabric, 0)
	plan, err := route.Compute(route.Request{Fabric: topology.Fabric, LIDs: lids})
	if err != nil {
		t.Fatal(err)
	}
	return topology.Fabric, mcast.New(topology.Fabric, plan.Trees)
}

// spread follows a packet that enters a switch by a port, and lists the end ports
// that it reaches. It reports whether every copy that it made reached one.
func spread(f *topo.Fabric, t *mcast.Tables, mlid uint16, sw topo.NodeID, in uint8, reached *[]uint64) (useful bool) {
	index, before := int(mlid-mad.MinMulticastLID), len(*reached)
	for num, port := range f.PortsOf(sw) {
		mask := t.Block(sw, index/mad.MFTBlockSize, num/mad.MFTMaskPorts)[index%mad.MFTBlockSize]
		switch {
		case num == int(in) || mask>>(num%mad.MFTMaskPorts)&1 == 0:
		case num == 0:
			*reached = append(*reached, port.GUID)
		case !f.IsSwitch(f.Ports[port.Peer].Node):
			*reached = append(*reached, f.Ports[port.Peer].GUID)
		case !spread(f, t, mlid, f.Ports[port.Peer].Node, f.Ports[port.Peer].Num, reached):
			return false
		}
	}
	return len(*reached) > before
}

func TestEachReceiverGetsOneCopyAndNoLinkCarriesAUselessOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, tables := routed(t, fmt.Sprintf("random:%d,hosts=17,degree=3,seed=%d", 2*rapid.IntRange(2, 6).Draw(t, "switches"), rapid.Uint8().Draw(t, "seed")))
		ports := rapid.SliceOfNDistinct(rapid.SampledFrom(slices.Collect(f.EndPorts())), 2, 12, rapid.ID).Draw(t, "members")
		g := mcast.Group{MLID: rapid.Uint16Range(mad.MinMulticastLID, mad.MaxMulticastLID).Draw(t, "LID")}
		for _, p := range ports {
			g.Members = append(g.Members, mcast.Member{GUID: f.Ports[p].GUID, Receives: rapid.Bool().Draw(t, "receives")})
		}
		joined := tables.With(g)
		for _, sender := range ports {
			var want, reached []uint64
			for _, m := range g.Members {
				if m.Receives && m.GUID != f.Ports[sender].GUID {
					want = append(want, m.GUID)
				}
			}
			sw, in := f.Exit(sender)
			useful := spread(f, joined, g.MLID, sw, in, &reached)
			slices.Sort(want)
			if slices.Sort(reached); !slices.Equal(reached, want) || !useful && want != nil {
				t.Fatalf("from %s: reached %x, not %x; all copies useful: %v", f.PortName(sender), reached, want, useful)
			}
		}
		if left := joined.With(mcast.Group{MLID: g.MLID}); tables.Top() != 0 || left.Top() != 0 {
			t.Fatal("entries without a group")
		}
	})
}

// The groups of IPoIB: one of all hosts, and a thousand of two.
func BenchmarkTrees(b *testing.B) {
	f, tables := routed(b, "fat-tree:11664")
	groups := []mcast.Group{{MLID: mad.MinMulticastLID}}
	for _, node := range f.Ports[f.SwitchPorts():] {
		if node.GUID != 0 {
			groups[0].Members = append(groups[0].Members, mcast.Member{GUID: node.GUID, Receives: true})
		}
	}
	for i := range uint16(1000) {
		groups = append(groups, mcast.Group{MLID: mad.MinMulticastLID + 1 + i, Members: []mcast.Member{groups[0].Members[i], groups[0].Members[11*i+1]}})
	}
	for b.Loop() {
		tables.With(groups...)
	}
}
