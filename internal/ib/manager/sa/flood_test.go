package sa_test

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sa"
)

func (r *rig) answersTo(h host) (count int) {
	for _, m := range r.sent {
		if m.LID == h.lid() {
			count++
		}
	}
	return count
}

func TestFloodStarvesNobody(t *testing.T) {
	for name, flood := range map[string]func(host) mad.Message{
		"paths":  func(h host) mad.Message { return h.request(mad.Get, mad.PathRecord, between(h, h)) },
		"tables": func(h host) mad.Message { return h.request(mad.GetTable, mad.PathRecord, nil) },
		"joins": func(h host) mad.Message {
			return h.request(mad.Set, mad.MemberRecord, h.membership(broadcast(0x7FFF), mad.JoinFull))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "fat-tree:16,radix=8").start()
			flooder, victim := r.host(1), r.host(2)
			burst := slices.Repeat([]mad.Message{flood(flooder)}, 255)
			for round := range 50 {
				request := victim.request(mad.Get, mad.PathRecord, between(victim, flooder))
				if round%2 == 0 {
					request = victim.request(mad.Set, mad.MemberRecord, victim.membership(ipGroup(0x7FFF, uint32(round)), mad.JoinFull).and(founding(0x7FFF)))
				}
				r.sent = nil
				r.stepServer(sa.Event{Messages: append(burst, request)})
				if r.answersTo(victim) != 1 {
					t.Fatalf("in round %d the other host is not answered at once", round)
				}
			}
			if c := r.server.Counters(); c.Dropped+c.Requests < 50*256-1024 {
				t.Errorf("more than 1,024 requests wait: %+v", c)
			}
			if warnings := r.logged(`"H1"[1] floods`); warnings != 1 {
				t.Errorf("%d warnings", warnings)
			}
		})
	}
}

func TestStatedRates(t *testing.T) {
	r := newRig(t, "fat-tree:1024").start()
	nodes := len(r.host(0).table(mad.PathRecord, with{mad.PathSLID: r.host(1).lid()}))
	equal(t, "paths from one host", nodes, len(r.Fabric().Nodes))
	// rate spends a host's savings on a table that is too large, and then counts
	// the answers that it gets in a second.
	rate := func(h host, request mad.Message) int {
		h.gets(mad.StatusNoResources, mad.GetTable, mad.PathRecord, nil)
		r.stepServer(sa.Event{Messages: slices.Repeat([]mad.Message{request}, 1000)})
		r.run(200 * time.Millisecond)
		r.sent = nil
		r.run(100 * time.Millisecond)
		return 10 * r.answersTo(h)
	}
	h := r.host(1)
	if changes := rate(h, h.request(mad.Set, mad.MemberRecord, h.membership(broadcast(0x7FFF), mad.JoinFull))); changes < 1980 || changes > 2020 {
		t.Errorf("%d changes a second, not 2,000", changes)
	}
	h = r.host(2)
	if records := nodes * rate(h, h.request(mad.GetTable, mad.NodeRecord, with{mad.NodeDescription: "H5"})); records < 980_000 || records > 1_020_000 {
		t.Errorf("%d records a second, not a million", records)
	}
	equal(t, "warnings", r.logged("asks for a table of more than 64 MiB"), 2)
}

func TestOnePortCannotTakeAll(t *testing.T) {
	r := newRig(t, "fat-tree:16,radix=8")
	r.Device(2).Switch.Set(mad.SwitchMFTCap, 64)
	r.start()
	until := func(h host, l *mad.Layout, request func(int) with) (count int) {
		for ; ; count++ {
			if status, _ := h.ask(mad.Set, l, request(count)); status != mad.StatusOK {
				equal(t, "status", status, mad.StatusNoResources)
				return count
			}
		}
	}
	for n, want := range []int{32, 16, 8} { // half of what is left
		h := r.host(n)
		equal(t, "groups", until(h, mad.MemberRecord, func(int) with { return h.membership(mad.GID{}, mad.JoinFull).and(founding(0x7FFF)) }), want)
		equal(t, "services", until(h, mad.ServiceRecord, func(id int) with { return with{mad.ServiceID: id, mad.ServiceGID: h.gid()} }), 1024)
		equal(t, "subscriptions", until(h, mad.InformInfo, subscription), 64)
	}
}

// randomRequest is well-formed enough to get past the first checks.
func (r *rig) randomRequest(rng *rand.Rand) mad.Message {
	pick := func(n int) host { return r.host(1 + rng.IntN(n)) }
	h, key := pick(6), []uint16{0x11, 0x22}[rng.IntN(2)]
	subject, method := []host{h, h, pick(6)}[rng.IntN(3)], []mad.Method{mad.Set, mad.Delete}[rng.IntN(2)]
	switch rng.IntN(5) {
	case 0:
		return h.request(method, mad.ServiceRecord, subject.service(rng.IntN(8)).and(with{mad.ServicePKey: key, mad.ServiceLease: rng.IntN(9)}))
	case 1:
		return h.request(method, mad.GUIDRecord, subject.alias(rng.IntN(4), rng.Uint64N(8)))
	case 2:
		return h.request(mad.Set, mad.InformInfo, subscription(64+rng.IntN(4)).and(with{mad.InformSubscribe: rng.IntN(2)}))
	}
	join := subject.membership(ipGroup(key, uint32(rng.IntN(6)-1)), 1<<rng.IntN(4)).and(founding(key))
	if rng.IntN(4) == 0 {
		join[mad.MemberGID] = mad.NewGID(mad.DefaultPrefix, rng.Uint64N(8))
	}
	return h.request(method, mad.MemberRecord, join)
}

// The switches must deliver what the records say, and nothing may pile up.
func TestChurn(t *testing.T) {
	r, rng := tenantRig(t), rand.New(rand.NewPCG(3, 4))
	var heap [2]uint64
	for half := range heap {
		for range 60 {
			for range 200 {
				r.stepServer(sa.Event{Messages: []mad.Message{r.randomRequest(rng)}})
			}
			r.Reboot(r.Fabric().Ports[r.host(1+rng.IntN(6)).port].Node)
			r.run(30 * time.Second)
			r.checkDelivery()
			r.sent, r.log = nil, nil
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		heap[half] = stats.HeapAlloc
	}
	if heap[1] > heap[0]+128<<10 {
		t.Errorf("the heap grew from %d to %d bytes in half an hour", heap[0], heap[1])
	}
	for n := 1; n <= 6; n++ {
		r.Unplug(r.host(n).port)
	}
	r.run(11 * time.Minute)
	c := r.server.Counters()
	equal(t, "what is left", [5]int{c.Groups, c.Members, c.Services, c.Subscriptions, c.Aliases}, [5]int{2})
}

func (r *rig) checkDelivery() {
	r.t.Helper()
	hostAt, senders, receivers := map[uint64]int{}, map[uint16][]int{}, map[uint16][]int{}
	for n := 1; n <= 6; n++ {
		for _, guid := range r.Device(r.Fabric().Ports[r.host(n).port].Node).GUIDs(1) {
			hostAt[guid] = n
		}
	}
	for _, m := range r.host(3).trusted().table(mad.MemberRecord, nil) {
		mlid, n := uint16(m.Get(mad.MemberMLID)), hostAt[m.GID(mad.MemberGID).GUID()]
		if senders[mlid] = append(senders[mlid], n); m.Get(mad.MemberState)&(mad.JoinFull|mad.JoinNonMember) != 0 && !slices.Contains(receivers[mlid], n) {
			receivers[mlid] = append(receivers[mlid], n)
		}
	}
	for mlid, hosts := range senders {
		for _, n := range hosts {
			r.host(n).reaches(mlid, slices.DeleteFunc(slices.Clone(receivers[mlid]), func(other int) bool { return other == n })...)
		}
	}
}

// FuzzRequests feeds a master packets from any host, cut or joined anywhere. No
// answer may name the partition that its host is not in.
func FuzzRequests(f *testing.F) {
	r, rng := tenantRig(f), rand.New(rand.NewPCG(5, 6))
	for _, l := range append(fabricLayouts, mad.PathRecord, mad.MemberRecord, mad.ServiceRecord, mad.InformRecord, mad.ClassRecord) {
		f.Add(r.host(1).trusted().request(mad.GetTable, l, nil).Data, uint8(1), uint16(mad.PacketSize))
	}
	f.Add(r.host(1).request(mad.GetMulti, mad.MultiPathRecord, with{mad.MultiPathSources: 9, mad.MultiPathTargets: 9}).Data, uint8(1), uint16(999))
	for i := range uint8(20) {
		f.Add(slices.Concat(r.randomRequest(rng).Data, r.randomRequest(rng).Data, r.randomRequest(rng).Data), i, uint16(mad.PacketSize))
	}
	f.Fuzz(func(t *testing.T, data []byte, from uint8, length uint16) {
		server, now := sa.New(sa.Options{Key: sa.PublicKey, ShareSolicited: true}), time.Duration(0)
		event := sa.Event{Subnet: r.snapshot}
		for part := range slices.Chunk(data, max(int(length), 1)) {
			event.Messages = append(event.Messages, mad.Message{Address: mad.Address{LID: r.host(int(from) % 8).lid(), QP: 1}, Data: part})
			from /= 2
		}
		for steps := 0; now != sa.Never; steps++ {
			actions := server.Step(event, now)
			if event, now = (sa.Event{}), actions.Wake; steps > 10_000 {
				t.Fatal("the server never rests")
			}
			for _, m := range actions.Send {
				for l, c := range map[*mad.Layout]mad.Component{mad.PathRecord: mad.PathPKey, mad.MemberRecord: mad.MemberPKey, mad.ServiceRecord: mad.ServicePKey} {
					header := m.Header()
					if m.LID == r.host(1).lid() && header.Attr() == l.Attr && header.Status() == mad.StatusOK &&
						slices.ContainsFunc(m.Records(l), func(record mad.Record) bool { return record.Get(c)&0x7FFF == 0x22 }) {
						t.Fatalf("a foreign partition in % x", m.Data)
					}
				}
			}
		}
	})
}

// FuzzCopy feeds a standby the tables of a master that may say anything.
func FuzzCopy(f *testing.F) {
	r, rng := tenantRig(f), rand.New(rand.NewPCG(7, 8))
	for range 100 {
		r.exchange(r.randomRequest(rng))
	}
	table := func(l *mad.Layout) []byte {
		return r.exchange(r.host(3).trusted().request(mad.GetTable, l, nil)).Data[44:]
	}
	f.Add(table(mad.GUIDRecord), table(mad.MemberRecord), table(mad.ServiceRecord), table(mad.InformRecord))
	f.Fuzz(func(t *testing.T, guids, members, services, subscriptions []byte) {
		server, now := sa.New(sa.Options{Key: sa.PublicKey, ShareSolicited: true}), time.Duration(0)
		request := server.Step(sa.Event{Standby: true, Master: mad.Address{LID: 1}}, now).Send[0]
		for _, records := range [][]byte{guids, members, services, subscriptions} {
			header := request.Header()
			header.RespondAdmin(header.Attr(), mad.StatusOK)
			response := mad.Message{Address: request.Address, Data: append(header[:44:44], records...)}
			for actions := server.Step(sa.Event{Messages: []mad.Message{response}}, now); ; actions = server.Step(sa.Event{}, now) {
				if len(actions.Send) > 0 {
					request = actions.Send[0]
					break
				}
				now = actions.Wake
			}
		}
		for _, g := range server.Step(sa.Event{Subnet: r.snapshot}, now).Groups {
			if g.MLID < mad.MinMulticastLID || g.MLID > mad.MaxMulticastLID {
				t.Fatalf("a group at LID %#x", g.MLID)
			}
		}
		for n := range 7 {
			server.Step(sa.Event{Restarted: []uint64{r.host(n).guid}}, now)
		}
	})
}

// Every host of a large fabric starts IPoIB at once: it joins the broadcast
// group and makes one of its own. The time includes writing the simulated switches.
func BenchmarkAllHostsJoin(b *testing.B) {
	r := newRig(b, "fat-tree:11664")
	r.server = sa.New(sa.Options{ShareSolicited: true})
	r.start().run(time.Minute)
	var joins []mad.Message
	for n := range r.hosts() {
		h := r.host(n)
		for _, mgid := range []mad.GID{broadcast(0x7FFF), mad.NewGID(0xFF12601BFFFF0000, 0x1FF000000+uint64(n))} {
			joins = append(joins, h.request(mad.Set, mad.MemberRecord, h.membership(mgid, mad.JoinFull).and(founding(0x7FFF))))
		}
	}
	for b.Loop() {
		r.server, r.sent = sa.New(sa.Options{ShareSolicited: true}), nil
		r.stepServer(sa.Event{Subnet: r.snapshot})
		for batch := range slices.Chunk(joins, 256) {
			r.stepServer(sa.Event{Messages: batch})
			r.run(5 * time.Millisecond)
		}
		r.run(time.Second)
		equal(b, "members", r.server.Counters().Members, len(joins))
	}
}
