package sm_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/weft/weft/internal/ib/judge/sim"
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sm"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/plan/mcast"
	"github.com/weft/weft/internal/ib/topo"
)

const firstGroup = mad.MinMulticastLID

// join gives a group exactly these members.
func (r *rig) join(mlid uint16, ports ...topo.PortID) {
	g := mcast.Group{MLID: mlid}
	for _, p := range ports {
		g.Members = append(g.Members, mcast.Member{GUID: r.guid(p), Receives: true})
	}
	slices.SortFunc(g.Members, func(a, b mcast.Member) int { return cmp.Compare(a.GUID, b.GUID) })
	if r.groups == nil {
		r.groups = map[uint16]mcast.Group{}
	}
	r.groups[mlid] = g
	for _, m := range r.running {
		r.step(m, sm.Event{Groups: []mcast.Group{g}})
	}
}

// checkGroups requires a packet from each member to reach each other one once, and nobody else.
func (r *rig) checkGroups() {
	r.t.Helper()
	for mlid, g := range r.groups {
		members := slices.DeleteFunc(r.hosts(), func(p topo.PortID) bool {
			return !slices.Contains(g.Members, mcast.Member{GUID: r.guid(p), Receives: true}) || r.Trace(r.port, r.info(p).LID()) != p ||
				!r.Fabric().IsSwitch(r.Fabric().PeerNode(p))
		})
		for i, from := range members {
			got, err := r.Flood(from, mlid)
			if slices.Sort(got); err != nil || !slices.Equal(got, slices.Delete(slices.Clone(members), i, i+1)) {
				r.fatalf("group %#x of %v: a packet from %v reaches %v; %v", mlid, members, from, got, err)
			}
		}
	}
}

// checkSilent requires a multicast LID to lead nowhere.
func (r *rig) checkSilent(mlid uint16) {
	r.t.Helper()
	for _, from := range r.hosts() {
		if got, err := r.Flood(from, mlid); len(got) > 0 || err != nil {
			r.fatalf("a packet for %#x reaches %v; %v", mlid, got, err)
		}
	}
}

func TestGroupsAreWrittenAndRepaired(t *testing.T) {
	for _, fabric := range []string{tree, "fat-tree:72,radix=36,levels=2", "torus:4x4,hosts=2"} {
		r := up(t, fabric)
		hosts := r.hosts()
		r.join(firstGroup, hosts...)
		r.join(firstGroup+40, hosts[1], hosts[len(hosts)-1])
		r.settle()
		r.checkGroups()
		if sweeps := r.Counters().Sweeps; sweeps != 1 || len(r.snapshot.Multicast.LIDs()) != 2 {
			r.fatalf("%d sweeps, and the snapshot has the groups %#x", sweeps, r.snapshot.Multicast.LIDs())
		}

		sw, _ := r.Fabric().Exit(hosts[1])
		for _, num := range r.Device(sw).Multicast(firstGroup + 40) {
			if p := r.Fabric().Port(sw, num); r.Fabric().IsSwitch(r.Fabric().PeerNode(p)) {
				r.Unplug(p)
			}
		}
		r.settle()
		r.checkGroups()
		r.Reboot(r.Fabric().PeerNode(hosts[len(hosts)-1]))
		r.settle()
		r.checkGroups()

		r.join(firstGroup + 40)
		r.settle()
		r.checkSilent(firstGroup + 40)
	}
}

func TestAJoinWritesOnlyItsBranch(t *testing.T) {
	r := up(t, "fat-tree:648")
	hosts := r.hosts()
	r.join(firstGroup, hosts[1:]...)
	r.settle()
	before := r.Counters().Sent
	r.join(firstGroup, hosts...)
	r.settle()
	if r.checkGroups(); r.Counters().Sent != before+1 {
		t.Errorf("%d packets", r.Counters().Sent-before)
	}
}

func TestANewMasterKeepsTheTreesThatItWantsAndClearsTheRest(t *testing.T) {
	for _, hasTop := range []bool{true, false} {
		r := newRig(t, tree, 1)
		for sw := range topo.NodeID(r.Fabric().Switches) {
			if info := r.Device(sw).Port(0); !hasTop {
				info.Set(mad.PortCapabilities, info.Get(mad.PortCapabilities)&^mad.CapMFTTop)
			}
		}
		r.start(r.origin, nil)
		r.settle()
		r.join(firstGroup, r.hosts()...)
		r.join(firstGroup+100, r.hosts()...)
		r.settle()

		groups := r.groups
		r.groups = nil
		r.restart()
		r.settle()
		r.groups = groups
		r.checkGroups() // until the administrator has spoken

		delete(r.groups, firstGroup+100)
		r.AfterSet = func(*sim.Device, mad.Attr) { r.checkGroups() }
		r.step(r.manager, sm.Event{Groups: []mcast.Group{r.groups[firstGroup]}})
		r.settle()
		r.checkSilent(firstGroup + 100)
	}
}

func TestANewGroupDoesNotHideASwitchsRestart(t *testing.T) {
	r := newRig(t, tree, 1)
	r.options.SweepOnTrap = false
	r.start(r.origin, nil)
	r.settle()
	r.Reboot(r.node("S7"))
	r.join(firstGroup, r.hosts()...)
	r.settle()
	r.checkGroups()
}

func TestASwitchWhoseMulticastTableFailsKeepsItsRoutes(t *testing.T) {
	r := up(t, tree)
	r.device("S1").Lie = sim.Mute(mad.AttrMFT)
	r.join(firstGroup, r.hosts()...)
	r.run(time.Minute)
	r.settle()
	r.warned(`"S1"`, "multicast may not pass it")

	r.device("S1").Lie = nil
	r.step(r.manager, sm.Event{Command: sm.Sweep})
	r.settle()
	r.checkGroups()
}

func TestGroupsPastASwitchsCapacityAreReported(t *testing.T) {
	r := newRig(t, tree, 1)
	r.device("S1").Switch.Set(mad.SwitchMFTCap, 32)
	r.start(r.origin, nil)
	r.settle()
	r.join(firstGroup+32, r.hosts()...)
	r.settle()
	r.warned(`"S1" holds only 32 multicast groups`)
}

func TestAliasesAreWrittenAgainAfterARestart(t *testing.T) {
	r := up(t, tree)
	guid := r.guid(r.at("H5", 1))
	set := func(guids ...uint64) {
		r.step(r.manager, sm.Event{Aliases: []subnet.Aliases{{Port: guid, GUIDs: guids}}})
		r.settle()
	}
	holds := func(want ...uint64) {
		t.Helper()
		if got := r.device("H5").GUIDs(1); !slices.Equal(got[:len(want)], want) {
			t.Errorf("the port holds %#x, want %#x", got, want)
		}
	}
	want := []uint64{guid, 0xa1, 9: 0xa9}
	set(want...)
	holds(want...)
	r.restarted = nil
	r.Reboot(r.node("H5"))
	r.settle()
	if holds(want...); !slices.Equal(r.restarted, []uint64{guid}) {
		t.Errorf("said to have restarted: %#x", r.restarted)
	}
	set(guid)
	holds([]uint64{guid, 9: 0}...)

	r.device("H5").Lie = sim.Mute(mad.AttrGUIDInfo)
	set(guid, 0xb1)
	r.warned(`"H5"[1]`, "without its alias GUIDs")
}
