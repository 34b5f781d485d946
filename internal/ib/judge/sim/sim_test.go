package sim

import (
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

func ring(t *testing.T) (*Network, topo.PortID) {
	topology, err := topo.Generate("torus:4,hosts=1")
	if err != nil {
		t.Fatal(err)
	}
	return New(topology.Fabric, 1), topology.Origin
}

func TestEachFaultHappens(t *testing.T) {
	const sent = 2000
	observe := func(faults Faults) (received, late, overtaken int) {
		n, origin := ring(t)
		n.Faults = faults
		var d mad.Datagram
		for tid := range uint32(sent) {
			d.Init(mad.ClassDirected, mad.Get, mad.AttrNodeInfo, 0, tid)
			n.Send(origin, &d)
		}
		for last := uint32(0); n.Receive(&d, time.Minute) != topo.NoPort; last = d.TID() {
			if received++; n.Now() > 10*time.Millisecond {
				late++
			} else if d.TID() < last {
				overtaken++
			}
		}
		return received, late, overtaken
	}
	near := func(got, want int) bool { return got > want*9/10 && got < want*11/10 }
	if received, late, overtaken := observe(Faults{}); received != sent || late+overtaken != 0 {
		t.Errorf("without faults: %d received, %d late, %d overtaken", received, late, overtaken)
	}
	if received, _, _ := observe(Faults{Loss: 0.3}); !near(received, sent*49/100) {
		t.Errorf("loss: %d received", received)
	}
	if _, late, _ := observe(Faults{Delay: 0.5}); !near(late, sent/2) {
		t.Errorf("delay: %d late", late)
	}
	if _, _, overtaken := observe(Faults{Reorder: 1}); !near(overtaken, sent/2) {
		t.Errorf("reorder: %d overtaken", overtaken)
	}
	if received, _, _ := observe(Faults{Duplicate: 0.4}); !near(received, sent*3/2) {
		t.Errorf("duplicate: %d received", received)
	}
	if received, _, _ := observe(Faults{Foreign: 0.5}); !near(received, sent*3/2) {
		t.Errorf("foreign: %d received", received)
	}
}

func TestAuditFindsEachKindOfFault(t *testing.T) {
	n, origin := ring(t)
	f := n.Fabric()
	want := func(cause string) {
		t.Helper()
		if err := n.Audit(origin); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	want("in state Init")
	for id := range n.ports {
		n.ports[id].info.Set(mad.PortState, uint32(mad.Active))
		n.ports[id].info.Set(mad.PortLID, 1)
		n.ports[id].info.Set(mad.PortSMLID, 1)
	}
	want("LID 1 is in use")
	lid := uint32(1)
	for p := range f.EndPorts() {
		if p != origin {
			lid++
			n.ports[p].info.Set(mad.PortLID, lid)
		}
	}
	want("route")

	// Everything goes one way round the ring: complete, and a credit loop.
	for sw := range topo.NodeID(f.Switches) {
		d := n.Device(sw)
		d.Switch.Set(mad.SwitchLFTTop, lid)
		for p := range f.EndPorts() {
			last, out := f.Exit(p)
			for num := range f.Nodes[sw].NumPorts {
				if last != sw && f.PeerNode(f.Port(sw, num+1)) == (sw+1)%4 {
					out = num + 1
				}
			}
			d.block(0)[n.ports[p].info.LID()] = out
		}
	}
	want("credit loop")
}
