package sa_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sa"
	"github.com/weft/weft/internal/ib/plan/qos"
	"github.com/weft/weft/internal/ib/topo"
)

// The masks are those of ipoib_mcast_join and cma_join_ib_multicast in Linux 6.1.
func TestGroupsAsLinuxJoins(t *testing.T) {
	r := tenantRig(t)
	var all *mad.Record
	for _, n := range []int{3, 4, 5} { // a limited member too gives the full key
		all = r.host(n).must(mad.Set, mad.MemberRecord, r.host(n).membership(broadcast(0x22), mad.JoinFull).and(with{mad.MemberPKey: 0x8022}))
		expect(t, all, with{mad.MemberGID: r.host(n).gid(), mad.MemberQKey: 0x0B1B, mad.MemberMTU.Value: 5, mad.MemberState: mad.JoinFull})
	}
	likeBroadcast := with{}
	for _, c := range []mad.Component{
		mad.MemberPKey, mad.MemberQKey, mad.MemberMTU.Selector, mad.MemberMTU.Value, mad.MemberTClass,
		mad.MemberRate.Selector, mad.MemberRate.Value, mad.MemberSL, mad.MemberFlowLabel, mad.MemberHopLimit,
	} {
		likeBroadcast[c] = all.Get(c)
	}
	group := ipGroup(0x22, 0xFB)
	sender := r.host(6).must(mad.Set, mad.MemberRecord, r.host(6).membership(group, mad.JoinSendOnlyFull).and(likeBroadcast))
	expect(t, sender, likeBroadcast)
	mlid := uint16(sender.Get(mad.MemberMLID))
	for _, n := range []int{3, 4} {
		expect(t, r.host(n).must(mad.Set, mad.MemberRecord, r.host(n).membership(group, mad.JoinFull).and(likeBroadcast)), with{mad.MemberMLID: mlid})
	}
	r.run(soon)
	r.host(4).reaches(uint16(all.Get(mad.MemberMLID)), 3, 5)
	r.host(6).reaches(mlid, 3, 4)
	r.host(3).reaches(mlid, 4)

	udp := group
	udp[3] = 0x01 // RDMA CM's signature, with its own Q_Key
	r.host(3).must(mad.Set, mad.MemberRecord, r.host(3).membership(udp, mad.JoinFull).and(founding(0x22)).and(with{mad.MemberQKey: 0x01234567}))
	made := r.host(3).must(mad.Set, mad.MemberRecord, r.host(3).membership(mad.GID{}, mad.JoinFull).and(founding(0x22))).GID(mad.MemberMGID)
	equal(t, "the start of a made-up MGID", [4]byte(made[:]), [4]byte{0xFF, 0x12, 0xA0, 0x1B})
	r.host(4).must(mad.Set, mad.MemberRecord, r.host(4).membership(made, mad.JoinFull))

	for _, n := range []int{3, 4} {
		r.host(n).must(mad.Delete, mad.MemberRecord, r.host(n).membership(group, mad.JoinFull))
	}
	r.run(soon)
	r.host(6).reaches(mlid)
	r.host(6).must(mad.Delete, mad.MemberRecord, r.host(6).membership(group, mad.JoinSendOnlyFull))
	r.host(6).gets(mad.StatusNoRecords, mad.Get, mad.MemberRecord, with{mad.MemberMGID: group})
}

func TestRefusedJoinsSayWhy(t *testing.T) {
	r := newRig(t, mixedLinks).start()
	slow, h := r.host(3), r.host(1)
	slow.gets(mad.StatusInvalid, mad.Set, mad.MemberRecord, slow.membership(broadcast(0x7FFF), mad.JoinFull))
	equal(t, "warnings", r.logged(`"H3"[1] may not join multicast group ff12:401b:ffff::ffff:ffff: the group's rate is above`), 1)
	h.gets(mad.StatusFewComponents, mad.Set, mad.MemberRecord, h.membership(broadcast(5), mad.JoinFull))
	equal(t, "warnings", r.logged(`"H1"[1] cannot start IPoIB on P_Key 0x8005`), 1)
	for _, wrong := range []with{
		{mad.MemberQKey: 1}, {mad.MemberSL: 1}, {mad.MemberState: mad.JoinNonMember},
		{mad.MemberMTU.Selector: mad.Greater, mad.MemberMTU.Value: 5}, {mad.MemberMGID: h.gid()},
	} {
		h.gets(mad.StatusInvalid, mad.Set, mad.MemberRecord, h.membership(ipGroup(0x7FFF, 1), mad.JoinFull).and(founding(0x7FFF)).and(wrong))
	}
	equal(t, "groups", r.server.Counters().Groups, 1)
}

func TestNoJoinAcrossPartitions(t *testing.T) {
	r := tenantRig(t)
	red, both, blue := r.host(1), r.host(3), r.host(4)
	private := mad.NewGID(0xFF12<<48, 1)
	blue.join(0x22, private)
	for _, key := range []uint16{0x11, 0x22, 0x7FFF, 0} {
		for _, mgid := range []mad.GID{broadcast(0x22), ipGroup(0x22, 7), private} {
			join := red.membership(mgid, mad.JoinFull).and(founding(key))
			red.trusted().gets(mad.StatusInvalid, mad.Set, mad.MemberRecord, join)
			both.gets(mad.StatusInvalid, mad.Set, mad.MemberRecord, join)                                     // on red's behalf
			red.gets(mad.StatusInvalid, mad.Set, mad.MemberRecord, join.and(with{mad.MemberGID: both.gid()})) // and the other way round
		}
	}
	equal(t, "members", r.server.Counters().Members, 1)
}

func TestNobodyRemovesAnothersMembership(t *testing.T) {
	r := tenantRig(t)
	member, proxy, other := r.host(1), r.host(2), r.host(3)
	own := member.membership(broadcast(0x11), mad.JoinFull)
	refused := func(h host) {
		t.Helper()
		h.trusted().gets(mad.StatusInvalid, mad.Set, mad.MemberRecord, own) // which would make it the proxy
		h.trusted().gets(mad.StatusInvalid, mad.Delete, mad.MemberRecord, own)
		equal(t, "members", r.server.Counters().Members, 1)
	}
	member.must(mad.Set, mad.MemberRecord, own)
	refused(other)
	member.must(mad.Delete, mad.MemberRecord, own)

	expect(t, proxy.must(mad.Set, mad.MemberRecord, own), with{mad.MemberProxy: 1})
	refused(other)
	proxy.must(mad.Delete, mad.MemberRecord, own)

	proxy.must(mad.Set, mad.MemberRecord, own)
	member.must(mad.Set, mad.MemberRecord, own) // from now on it is its own
	refused(proxy)
}

func TestGroupsFollowThePartitions(t *testing.T) {
	r := tenantRig(t)
	var mlid uint16
	for n := 1; n <= 3; n++ {
		mlid = r.host(n).join(0x11, broadcast(0x11))
	}
	r.host(2).must(mad.Set, mad.ServiceRecord, with{mad.ServiceID: 1, mad.ServiceGID: r.host(2).gid(), mad.ServicePKey: 0x11})
	r.repartition("Default=0x7fff: ALL, SELF=full; red=0x11, ipoib: H1=full, H3=full; green=0x33, ipoib, scope=5: H3=full;")
	r.host(1).reaches(mlid, 3)
	equal(t, "services", r.server.Counters().Services, 0)
	var mgids []string
	for _, g := range r.host(3).table(mad.MemberRecord, nil) {
		mgids = append(mgids, g.GID(mad.MemberMGID).String())
	}
	if !slices.Equal(mgids, []string{"ff12:401b:8011::ffff:ffff", "ff12:401b:8033::ffff:ffff", "ff15:401b:8033::ffff:ffff"}) {
		t.Error(mgids)
	}
	equal(t, "groups", r.server.Counters().Groups, 3)
}

func TestMembershipsEndWithTheirHost(t *testing.T) {
	r := newRig(t, "fat-tree:16,radix=8").start()
	var mlid uint16
	for _, n := range []int{1, 5, 9, 13} {
		mlid = r.host(n).join(0x7FFF, broadcast(0x7FFF))
	}
	r.Unplug(r.host(5).port)
	r.Reboot(r.Fabric().Ports[r.host(9).port].Node)
	r.run(5 * time.Second)
	r.host(1).reaches(mlid, 13)
	equal(t, "members", r.server.Counters().Members, 2)
}

func TestSolicitedNodeGroupsShareALID(t *testing.T) {
	r := newRig(t, "fat-tree:16,radix=8")
	r.server = sa.New(sa.Options{ShareSolicited: true})
	r.start()
	solicited := func(n int) mad.GID { return mad.NewGID(0xFF12601BFFFF0000, 0x1FF000000+uint64(n)) }
	mlid := r.host(1).join(0x7FFF, solicited(1))
	equal(t, "LID", r.host(9).join(0x7FFF, solicited(9)), mlid)
	equal(t, "LID", r.host(12).join(0x7FFF, solicited(12)), mlid)
	r.host(12).must(mad.Delete, mad.MemberRecord, r.host(12).membership(solicited(12), mad.JoinFull))
	r.run(soon)
	r.host(1).reaches(mlid, 9)
}

// With an engine that needs lanes, paths and groups must get the levels that it chose.
func TestLevelsFollowTheRoutes(t *testing.T) {
	r := newRig(t, "torus:5x5,hosts=1")
	r.policy.QoS, r.policy.Routing.Engines = &qos.Settings{Enabled: true}, []string{"dfsssp"}
	h, used := r.start().host(1), map[uint64]bool{}
	f, lanes := r.snapshot.Fabric, r.snapshot.Plan.Lanes
	exit := func(lid uint64) topo.NodeID { sw, _ := f.Exit(r.snapshot.LIDs.Owner(topo.LID(lid))); return sw }
	for _, path := range h.table(mad.PathRecord, nil) {
		used[path.Get(mad.PathSL)] = true
		expect(t, &path, with{mad.PathSL: lanes.SL(exit(path.Get(mad.PathSLID)), exit(path.Get(mad.PathDLID)), 0)})
	}
	equal(t, "several levels are used", len(used) > 1, true)
	h.gets(mad.StatusInvalid, mad.Set, mad.MemberRecord, h.membership(mad.GID{}, mad.JoinFull).and(founding(0x7FFF)).and(with{mad.MemberSL: 1}))
}

// After each fault the simulated switches must deliver every group to exactly
// its members, and hold no credit loop in unicast and multicast together.
func TestTreesAreRepaired(t *testing.T) {
	for _, spec := range []string{"fat-tree:54,radix=6,levels=3", "torus:4x4,hosts=1", "dragonfly:3", "random:20,hosts=1"} {
		t.Run(spec, func(t *testing.T) {
			t.Parallel()
			r, rng := newRig(t, spec).start(), rand.New(rand.NewPCG(1, 2))
			members := map[uint16][]int{}
			for g := range uint32(9) {
				for _, n := range rng.Perm(r.hosts())[:max(2, r.hosts()>>(g%4))] {
					mlid := r.host(n).join(0x7FFF, ipGroup(0x7FFF, g))
					members[mlid] = append(members[mlid], n)
				}
			}
			original := r.Fabric()
			var cut []topo.PortID
			for range 16 {
				switch p := topo.PortID(rng.IntN(original.SwitchPorts())); {
				case len(cut) > 3:
					r.Plug(cut[0], original.Ports[cut[0]].Peer, original.Ports[cut[0]].Rate)
					cut = cut[1:]
				case original.IsSwitch(original.PeerNode(p)) && slices.Max(original.Without(append(cut, p)...).Islands()) == 0:
					r.Unplug(p)
					cut = append(cut, p)
				}
				r.run(70 * time.Second) // longer than it takes a link to count as steady
				for mlid, hosts := range members {
					for i, n := range hosts {
						r.host(n).reaches(mlid, slices.Delete(slices.Clone(hosts), i, i+1)...)
					}
				}
				if loop := r.creditLoop(members); loop {
					t.Fatalf("a credit loop after cutting %v", cut)
				}
			}
		})
	}
}

// creditLoop searches the turns that the switches' tables allow for a cycle.
func (r *rig) creditLoop(groups map[uint16][]int) bool {
	f, tables := r.Live()
	next := map[topo.PortID]map[topo.PortID]bool{}
	turn := func(in topo.PortID, out uint8) {
		if next[in] == nil {
			next[in] = map[topo.PortID]bool{}
		}
		if f.IsSwitch(f.PeerNode(in)) && f.Port(f.PeerNode(in), out) != f.Ports[in].Peer {
			next[in][f.Port(f.PeerNode(in), out)] = true
		}
	}
	for sw := range topo.NodeID(f.Switches) {
		for lid, out := range tables.Row(sw) {
			if in := f.Port(sw, out); in != topo.NoPort && f.IsSwitch(f.PeerNode(in)) {
				turn(in, tables.Get(f.PeerNode(in), topo.LID(lid)))
			}
		}
		for mlid := range groups {
			for _, out := range r.Device(sw).Multicast(mlid) {
				if in := f.Port(sw, out); f.IsSwitch(f.PeerNode(in)) {
					for _, onward := range r.Device(f.PeerNode(in)).Multicast(mlid) {
						turn(in, onward)
					}
				}
			}
		}
	}
	const open, closed = 1, 2
	state := map[topo.PortID]int{}
	var cyclic func(topo.PortID) bool
	cyclic = func(p topo.PortID) bool {
		if state[p] != 0 {
			return state[p] == open
		}
		state[p] = open
		for q := range next[p] {
			if cyclic(q) {
				return true
			}
		}
		state[p] = closed
		return false
	}
	for p := range next {
		if cyclic(p) {
			return true
		}
	}
	return false
}
