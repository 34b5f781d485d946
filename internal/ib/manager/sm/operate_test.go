package sm_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/weft/weft/internal/ib/judge/sim"
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sm"
	"github.com/weft/weft/internal/ib/plan/partition"
	"github.com/weft/weft/internal/ib/topo"
)

func (r *rig) drain(ports ...topo.PortID) {
	r.amend(func(policy *sm.Policy) {
		policy.Drained = nil
		for _, p := range ports {
			port := r.Fabric().Ports[p]
			policy.Drained = append(policy.Drained, topo.End{Node: r.Fabric().Nodes[port.Node].GUID, Port: port.Num})
		}
	})
	r.settle()
}

// routesOver counts the table entries that lead onto a link, from either end.
func (r *rig) routesOver(p topo.PortID) (count int) {
	_, tables := r.Live()
	for _, end := range []topo.Port{r.Fabric().Ports[p], r.Fabric().Ports[r.peer(p)]} {
		count += bytes.Count(tables.Row(end.Node), []byte{end.Num})
		for mlid := range r.groups {
			count += bytes.Count(r.Device(end.Node).Multicast(mlid), []byte{end.Num})
		}
	}
	return count
}

func TestADrainedLinkIsEmptiedWithoutBreakingARoute(t *testing.T) {
	for _, fabric := range []string{tree, "torus:4x4,hosts=2"} {
		r := up(t, fabric)
		for mlid := range uint16(8) {
			r.join(firstGroup+mlid, r.hosts()...)
		}
		r.settle()
		links := r.links(r.node("S1"))
		link := links[len(links)-1]
		r.watchEveryWrite(r.workingRoutes())
		r.drain(link)
		if r.checkGroups(); r.routesOver(link) != 0 || !r.Carries(link) || len(r.snapshot.Drained) != 2 || len(r.warnings) > 0 {
			r.fatalf("%d routes are left; drained: %v", r.routesOver(link), r.snapshot.Drained)
		}
		r.AfterSet = nil

		// What a drain is for: changing the cable disturbs nothing.
		blocks, far := r.Counters().Blocks, r.peer(link)
		r.Unplug(link)
		r.settle()
		r.Plug(link, far, edr)
		if r.settle(); r.Counters().Blocks != blocks {
			r.fatalf("%d blocks were written", r.Counters().Blocks-blocks)
		}
		if r.drain(); r.routesOver(link) == 0 {
			r.fatalf("no route came back")
		}
	}
}

func TestADrainedSpineCarriesOnlyItsOwnRoutes(t *testing.T) {
	r := up(t, tree)
	r.drain(r.at("S9", 0))
	for _, link := range r.links(r.node("S9")) {
		leaf := r.Fabric().Ports[r.peer(link)]
		for _, host := range r.hosts() {
			if r.Device(leaf.Node).Forward(r.info(host).LID()) == leaf.Num {
				r.fatalf("%s still routes through it", r.Fabric().NodeName(leaf.Node))
			}
		}
	}
}

func TestADrainedLinkIsUsedRatherThanCutHostsOff(t *testing.T) {
	r := up(t, cabled("H1:1-S1:1", "S1:2-S2:2", "S1:3-S2:3", "H2:1-S2:1"))
	r.drain(r.at("S1", 2))
	r.Unplug(r.at("S1", 3))
	r.settle()
	r.warned(`"S1"[2] is drained, but no other link`)
}

func TestAChangeOfPartitionsWritesOnlyItsPorts(t *testing.T) {
	r := up(t, tree)
	host := r.at("H5", 1)
	var written []string
	r.AfterSet = func(d *sim.Device, _ mad.Attr) { written = append(written, d.Desc) }
	before := r.Counters().Sent
	r.amend(func(policy *sm.Policy) {
		policy.Partitions, _ = policy.Partitions.With([]partition.Change{{Key: 0x10, Definition: fmt.Sprintf("a: %#x=full;", r.guid(host))}})
	})
	r.settle()
	if slices.Sort(written); !slices.Contains(r.keys(host), 0x8010) || !slices.Equal(written, []string{"H5", "S1"}) || r.Counters().Sent > before+4 {
		t.Errorf("keys %#x after %d packets, with writes to %v", r.keys(host), r.Counters().Sent-before, written)
	}
}

func TestRerouteKeepsNothing(t *testing.T) {
	r := up(t, tree)
	_, fresh := r.Live()
	link, far := r.at("S1", 5), r.peer(r.at("S1", 5))
	r.Unplug(link)
	r.settle()
	r.Plug(link, far, edr)
	r.settle()
	for _, command := range []sm.Command{sm.Sweep, sm.Reroute} {
		sweeps := r.Counters().Sweeps
		r.step(r.manager, sm.Event{Command: command})
		if r.settle(); r.Finished() != sweeps+1 {
			r.fatalf("sweep %d has finished, not %d", r.Finished(), sweeps+1)
		}
	}
	_, now := r.Live()
	for sw := range topo.NodeID(r.Fabric().Switches) {
		if !bytes.Equal(now.Row(sw), fresh.Row(sw)) {
			r.fatalf("%s has not its first table", r.Fabric().NodeName(sw))
		}
	}
}

func TestAFloodOfTrapsCostsOneLookASecondAndHidesNothing(t *testing.T) {
	for _, flooder := range []string{"H5", "S1"} {
		r := up(t, tree)
		from, number := r.at(flooder, 0), uint16(mad.TrapLinkState)
		if flooder == "H5" {
			from, number = r.at(flooder, 1), mad.TrapLocalState
		}
		flood := func(span time.Duration) {
			for range span / time.Millisecond {
				r.Trap(from, number)
				r.run(time.Millisecond)
			}
		}
		flood(time.Second)
		r.warned(flooder, "more than 50 traps a second")
		before, notices := r.Counters(), len(r.notices)
		flood(5 * time.Second)
		if now := r.Counters(); now.Sweeps > before.Sweeps+5 || now.Sent > before.Sent+20 || now.Flooded != before.Flooded+5000 || len(r.notices) != notices {
			r.fatalf("from %+v to %+v, with %d notices", before, now, len(r.notices)-notices)
		}

		r.Unplug(r.at("S2", 5))
		flood(10 * time.Millisecond)
		if err := r.Audit(r.port); err != nil {
			r.fatalf("another port's fault waits: %v", err)
		}
		r.Rename(r.node("H5"), "renamed")
		r.Unplug(r.at("S1", 1))
		flood(1100 * time.Millisecond)
		if f := r.snapshot.Fabric; f.Nodes[f.Find(r.device("H5").Info.GUID)].Desc != "renamed" || f.Find(r.device("H4").Info.GUID) != topo.NoNode {
			r.fatalf("the flooder's own change is missed")
		}
		r.run(2 * time.Second)
		notices = len(r.notices)
		r.Trap(from, number)
		if r.settle(); len(r.notices) != notices+1 {
			r.fatalf("it is still held against the port")
		}
	}
}

func TestTrapsNameTheirCause(t *testing.T) {
	r := up(t, tree)
	r.Trap(r.at("S1", 5), mad.TrapLinkIntegrity)
	r.settle()
	r.warned(`"S1"[5]`, `its link to "S8"[2] has too many physical errors`)

	r = protected(t, 0)
	d := mad.Datagram{LID: r.info(r.at("H5", 1)).LID()}
	d.Init(mad.ClassLIDRouted, mad.Set, mad.AttrPortInfo, 1, 1)
	d.SetMKey(0x1122334455667788)
	r.Send(r.at("H9", 1), &d)
	r.settle()
	r.warned(`"H5"[1] sends trap 256: a packet from "H9"[1] had the wrong M_Key`)
	if last := r.notices[len(r.notices)-1]; last.Number != mad.TrapBadMKey || bytes.Contains(last.Details[:], []byte{0x11, 0x22}) {
		t.Errorf("passed on as %+v", last)
	}
}

func TestResponsesThatWaitBehindAFloodOfTrapsAreNotLost(t *testing.T) {
	r := up(t, "fat-tree:8,radix=4")
	var trap, packet mad.Datagram
	r.onReceive = func(d *mad.Datagram) {
		if d.Method() == mad.Trap {
			trap = *d
		}
	}
	r.Trap(r.at("H5", 1), mad.TrapLocalState)
	r.settle()
	r.onReceive = nil
	r.step(r.manager, sm.Event{Command: sm.Sweep})
	var behind []mad.Datagram
	for range 3000 {
		for until := r.Now() + time.Millisecond; r.Receive(&packet, until) != topo.NoPort; {
			behind = append(behind, packet)
		}
		r.step(r.manager, sm.Event{Packet: new(trap)})
	}
	for i := range behind {
		r.step(r.manager, sm.Event{Packet: &behind[i]})
	}
	r.settle()
	if r.warned("more than 50 traps"); len(r.warnings) != 1 || r.Counters().Retries > 0 {
		r.fatalf("%d retries, and the warnings %q", r.Counters().Retries, r.warnings)
	}
}
