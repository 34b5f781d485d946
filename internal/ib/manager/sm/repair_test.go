package sm_test

import (
	"maps"
	"testing"
	"time"

	"github.com/weft/weft/internal/ib/judge/sim"
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sm"
	"github.com/weft/weft/internal/ib/topo"
)

// busiest returns the most host-to-host routes that share a link.
func (r *rig) busiest() int {
	f, tables := r.Live()
	load := make([]int, len(f.Ports))
	most := 0
	for from := range f.EndPorts() {
		for to := range f.EndPorts() {
			if f.Ports[from].Num == 0 || f.Ports[to].Num == 0 {
				continue
			}
			for at := f.PeerNode(from); at != f.PeerNode(to); {
				out := f.Port(at, tables.Get(at, topo.LID(r.info(to).LID())))
				load[out]++
				at, most = f.PeerNode(out), max(most, load[out])
			}
		}
	}
	return most
}

func TestACutTouchesOnlyWhatItMust(t *testing.T) {
	r := up(t, "fat-tree:648")
	balanced := r.busiest()
	_, before := r.Live()
	uplink := r.at("S1", 19)
	spine := r.peer(uplink)

	reads, writes := 0, 0
	r.onSend = func(d *mad.Datagram) {
		if d.Method() == mad.Get && d.Attr() != mad.AttrSwitchInfo {
			reads++
		} else if d.Attr() == mad.AttrLFT {
			writes++
		}
	}
	r.Unplug(uplink)
	r.settle()
	f, after := r.Live()
	differ := 0
	for sw := range topo.NodeID(f.Switches) {
		for range before.Diff(after, sw) {
			differ++
		}
	}
	// A safe order may write a block twice.
	if reads > 2*(2*37+1) || writes < differ || writes > 2*differ || differ > 150 {
		t.Errorf("%d reads and %d block writes, for 2 switches and %d blocks that changed", reads, writes, differ)
	}

	r.Plug(uplink, spine, edr)
	if r.settle(); r.busiest() != balanced {
		t.Errorf("the busiest link had %d routes, and has %d now that the cable is back", balanced, r.busiest())
	}
}

func TestAQuietSweepOnlyAsksEachSwitch(t *testing.T) {
	r := newRig(t, tree, 1)
	r.options.SweepInterval = 10 * time.Second
	r.start(r.origin, nil)
	r.settle()
	before, snapshot := r.Counters(), r.snapshot
	r.run(35 * time.Second)
	if after := r.Counters(); after.Sweeps-before.Sweeps != 3 || after.Sent-before.Sent != 3*(12+1) || after.Sets != before.Sets || r.snapshot != snapshot {
		t.Errorf("from %+v to %+v", before, after)
	}
}

func TestPeriodicSweepsFindWhatNoTrapReports(t *testing.T) {
	r := newRig(t, tree, 1)
	r.options.SweepInterval, r.options.SweepOnTrap = 10*time.Second, false
	r.start(r.origin, nil)
	r.settle()
	r.Reboot(r.node("S3"))
	if r.run(5 * time.Second); r.Audit(r.port) == nil {
		t.Fatal("the trap was followed up")
	}
	r.run(6 * time.Second)
	r.settle()
}

func TestNodesComeAndGo(t *testing.T) {
	for _, name := range []string{"H7", "H31", "S3", "S8"} {
		r := up(t, tree)
		lids, node := r.lids(), r.node(name)
		var cables [][2]topo.PortID
		for _, p := range r.links(node) {
			cables = append(cables, [2]topo.PortID{p, r.peer(p)})
			r.Unplug(p)
		}
		r.settle()
		r.Reboot(node)
		for _, cable := range cables {
			r.Plug(cable[0], cable[1], edr)
		}
		r.settle()
		r.Reboot(node)
		if r.settle(); !maps.Equal(lids, r.lids()) {
			t.Errorf("%s: LIDs were %v, and are %v", name, lids, r.lids())
		}
	}
}

func TestTheManagersOwnLinkComesBack(t *testing.T) {
	r := newRig(t, tree, 1)
	leaf := r.peer(r.origin)
	r.Unplug(r.origin)
	r.start(r.origin, nil)
	r.run(5 * time.Second)
	r.warned(`"H0"[1] is down`)
	r.Plug(r.origin, leaf, edr)
	r.run(5 * time.Second)
	r.settle()
}

func TestAFlappingLinkIsHeldOut(t *testing.T) {
	r := up(t, tree)
	a := r.at("S1", 6)
	b := r.peer(a)
	flap := func(times int) {
		for range times {
			r.Unplug(a)
			r.run(time.Second)
			r.Plug(a, b, edr)
			r.run(time.Second)
		}
	}
	flap(3)
	r.settle()
	flap(1)
	r.warned(`"S1"[6]`, "flapping")
	blocks := r.Counters().Blocks
	flap(20)
	if r.settle(a); r.Counters().Blocks != blocks || r.Carries(a) {
		r.fatalf("%d blocks were written for a link that should be held", r.Counters().Blocks-blocks)
	}
	r.run(330 * time.Second)
	r.settle()
}

func TestAStormOfTrapsStarvesNoRepair(t *testing.T) {
	r := newRig(t, tree, 1)
	r.options.TrapLimit = 0
	r.start(r.origin, nil)
	r.settle()
	trap := mad.Datagram{LID: 3}
	trap.Init(mad.ClassLIDRouted, mad.Trap, mad.AttrNotice, 0, 7)
	repressed := 0
	r.onSend = func(d *mad.Datagram) {
		if d.Method() == mad.TrapRepress && d.TID() == 7 && d.LID == 3 {
			repressed++
		}
	}
	r.Unplug(r.at("S1", 5))
	for i := range 2000 {
		mad.Notice{Generic: true, Number: mad.TrapLinkState, Issuer: uint16(i % 60)}.Put(trap.Data())
		r.step(r.manager, sm.Event{Packet: &trap})
		r.run(10 * time.Microsecond)
	}
	if err := r.Audit(r.port); err != nil || repressed != 2000 {
		r.fatalf("%d traps repressed; %v", repressed, err)
	}
}

func TestASilentLinkIsRoutedAround(t *testing.T) {
	r := newRig(t, tree, 1)
	r.options.SweepInterval = 10 * time.Second
	r.start(r.origin, nil)
	r.settle()
	// Most directed routes cross this link, so most of the fabric falls silent with it.
	link := r.at("S0", 5)
	r.Silence(link, true)
	r.run(20 * time.Second)
	r.settle(link)
	if r.warned(`"S0"[5]`, "no response"); len(r.snapshot.Problems) != 1 {
		r.fatalf("left out: %q", r.snapshot.Problems)
	}
	r.Silence(link, false)
	r.run(70 * time.Second)
	r.settle()
}

func TestAHungSwitchIsRoutedAround(t *testing.T) {
	r := newRig(t, tree, 1)
	r.options.SweepInterval = 10 * time.Second
	r.start(r.origin, nil)
	r.settle()
	r.device("S8").Lie = sim.Mute(0)
	r.run(25 * time.Second)
	r.settle(r.links(r.node("S8"))...)
	r.warned(`"S8"`, "no response")
}

func TestCablesSwappedAtAnyMomentOfBringUp(t *testing.T) {
	for after := time.Duration(0); after < 2*time.Millisecond; after += 10 * time.Microsecond {
		r := newRig(t, tree, 1)
		r.start(r.origin, nil)
		r.run(after)
		for _, pair := range [][2]topo.PortID{{r.at("S2", 6), r.at("S5", 7)}, {r.at("S3", 1), r.at("S6", 2)}} {
			a, b := r.peer(pair[0]), r.peer(pair[1])
			r.Plug(pair[0], b, edr)
			r.Plug(pair[1], a, edr)
		}
		r.run(15 * time.Second)
		r.settle()
	}
}
