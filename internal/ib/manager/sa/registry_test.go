package sa_test

import (
	"slices"
	"testing"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sa"
	"github.com/weft/weft/internal/ib/topo"
)

func (h host) service(id int) with {
	return with{mad.ServiceID: id, mad.ServiceGID: h.gid(), mad.ServicePKey: 0x8011}
}

func TestServices(t *testing.T) {
	r := tenantRig(t)
	owner, other, secret := r.host(1), r.host(2), mad.GID{1, 2, 3}
	owner.must(mad.Set, mad.ServiceRecord, owner.service(1).and(with{mad.ServiceName: "lasting", mad.ServiceKey: secret}))
	owner.must(mad.Set, mad.ServiceRecord, owner.service(2).and(with{mad.ServiceLease: 10}))
	expect(t, other.trusted().must(mad.Get, mad.ServiceRecord, with{mad.ServiceName: "lasting"}), with{mad.ServiceID: 1, mad.ServiceKey: mad.GID{}})
	expect(t, owner.must(mad.Get, mad.ServiceRecord, with{mad.ServiceID: 1}), with{mad.ServiceKey: mad.GID{}})
	expect(t, owner.trusted().must(mad.Get, mad.ServiceRecord, with{mad.ServiceID: 1}), with{mad.ServiceKey: secret})

	for id := 1; id <= 2; id++ {
		other.gets(mad.StatusInvalid, mad.Set, mad.ServiceRecord, owner.service(id))
		other.gets(mad.StatusInvalid, mad.Delete, mad.ServiceRecord, owner.service(id))
	}
	r.host(4).gets(mad.StatusNoRecords, mad.Delete, mad.ServiceRecord, owner.service(1))
	r.host(4).gets(mad.StatusInvalid, mad.Set, mad.ServiceRecord, r.host(4).service(3))

	r.run(9 * time.Second)
	equal(t, "services within the lease", len(other.table(mad.ServiceRecord, nil)), 2)
	r.run(1200 * time.Millisecond)
	equal(t, "services after it", len(other.table(mad.ServiceRecord, nil)), 1)
	other.must(mad.Delete, mad.ServiceRecord, owner.service(1).and(with{mad.ServiceKey: secret}))
	equal(t, "services", r.server.Counters().Services, 0)
}

func (h host) alias(index int, guid uint64) with {
	return with{mad.RecordLID: h.lid(), mad.GUIDNumber: index / 8, mad.GUIDAt(index % 8): guid}
}

func TestAliasGUIDs(t *testing.T) {
	r := tenantRig(t)
	h, other := r.host(1), r.host(2)
	device := r.Device(r.Fabric().Ports[h.port].Node)
	expect(t, h.must(mad.Set, mad.GUIDRecord, h.alias(1, 0xA1)), with{mad.GUIDAt(0): h.guid, mad.GUIDAt(1): 0xA1})
	assigned := h.must(mad.Set, mad.GUIDRecord, h.alias(9, 0)).Get(mad.GUIDAt(1))
	equal(t, "the assigned GUID's vendor", assigned>>40, 0x001405)
	r.run(soon)
	equal(t, "in the adapter", [2]uint64{device.GUIDs(1)[1], device.GUIDs(1)[9]}, [2]uint64{0xA1, assigned})

	alias := mad.NewGID(mad.DefaultPrefix, 0xA1)
	path := with{mad.PathSGID: other.gid(), mad.PathDGID: alias}
	expect(t, other.must(mad.Get, mad.PathRecord, path), with{mad.PathDLID: h.lid(), mad.PathDGID: alias})
	for _, taken := range []uint64{0xA1, h.guid} {
		expect(t, other.must(mad.Set, mad.GUIDRecord, other.alias(1, taken)), with{mad.GUIDAt(1): 0})
	}
	other.trusted().gets(mad.StatusDenied, mad.Set, mad.GUIDRecord, h.alias(1, 0xB1))
	other.trusted().gets(mad.StatusDenied, mad.Delete, mad.GUIDRecord, h.alias(1, 0))
	h.gets(mad.StatusInvalid, mad.Set, mad.GUIDRecord, h.alias(0, 5))
	h.gets(mad.StatusNoRecords, mad.Set, mad.GUIDRecord, h.alias(2000, 5))

	asAlias := with{mad.MemberMGID: broadcast(0x11), mad.MemberGID: alias, mad.MemberState: mad.JoinFull}
	h.must(mad.Set, mad.MemberRecord, asAlias)
	h.gets(mad.StatusDenied, mad.Delete, mad.GUIDRecord, h.alias(1, 0))
	h.must(mad.Delete, mad.MemberRecord, asAlias)
	h.must(mad.Delete, mad.GUIDRecord, h.alias(1, 0))
	r.run(soon)
	equal(t, "in the adapter", device.GUIDs(1)[1], 0)
	other.gets(mad.StatusNoRecords, mad.Get, mad.PathRecord, path)

	r.Reboot(r.Fabric().Ports[h.port].Node)
	r.run(5 * time.Second)
	equal(t, "aliases after a restart", r.server.Counters().Aliases, 0)
	equal(t, "the GUID assigned again", h.must(mad.Set, mad.GUIDRecord, h.alias(9, 0)).Get(mad.GUIDAt(1)), assigned)
}

func TestRealPortTakesItsGUIDBack(t *testing.T) {
	r := newRig(t, "fat-tree:16,radix=8").start()
	squatter, owner := r.host(1), r.host(9)
	link := r.Fabric().Ports[owner.port]
	r.Unplug(owner.port)
	r.run(soon)
	squatter.must(mad.Set, mad.GUIDRecord, squatter.alias(1, owner.guid))
	squatter.must(mad.Set, mad.MemberRecord, owner.membership(broadcast(0x7FFF), mad.JoinFull))
	r.Plug(owner.port, link.Peer, link.Rate)
	r.run(soon)
	c := r.server.Counters()
	equal(t, "aliases and members", c.Aliases+c.Members, 0)
	expect(t, r.host(2).must(mad.Get, mad.PathRecord, between(r.host(2), owner)), with{mad.PathDLID: owner.lid()})
}

func subscription(trap int) with {
	return with{
		mad.InformFirstLID: 0xFFFF, mad.InformGeneric: 1, mad.InformSubscribe: 1,
		mad.InformType: 0xFFFF, mad.InformNumber: trap, mad.InformProducer: 0xFFFFFF,
	}
}

// reports confirms and returns all that a host is sent, until no more come.
func (h host) reports() (notices []mad.Notice) {
	for before := -1; before != len(notices); h.run(soon) {
		before = len(notices)
		var confirmations []mad.Message
		h.sent = slices.DeleteFunc(h.sent, func(m mad.Message) bool {
			p := m.Header()
			if p.Method() != mad.Report || m.LID != h.lid() {
				return false
			}
			notices = append(notices, mad.ParseNotice(p.Record().From(mad.NoticeData)))
			p.RespondAdmin(mad.AttrNotice, mad.StatusOK)
			confirmations = append(confirmations, mad.Message{Address: m.Address, Data: p[:]})
			return true
		})
		h.stepServer(sa.Event{Messages: confirmations})
	}
	return notices
}

func (h host) hears(numbers ...uint16) []mad.Notice {
	h.t.Helper()
	notices := h.reports()
	if !slices.EqualFunc(notices, numbers, func(n mad.Notice, number uint16) bool { return n.Number == number }) {
		h.t.Fatalf("reports %v, not of the traps %v", notices, numbers)
	}
	return notices
}

func TestReports(t *testing.T) {
	r := tenantRig(t)
	red, blue, peer := r.host(1), r.host(4), r.host(2)
	for _, h := range []host{red, blue} {
		h.must(mad.Set, mad.InformInfo, subscription(0xFFFF))
	}
	red.must(mad.Set, mad.InformInfo, subscription(mad.TrapGroupCreated)) // which must not double them
	peer.join(0x11, ipGroup(0x11, 1))
	r.run(soon)
	equal(t, "group", red.hears(mad.TrapGroupCreated)[0].GID(), ipGroup(0x11, 1))

	link := r.Fabric().Ports[peer.port]
	r.Unplug(peer.port)
	r.run(soon)
	equal(t, "port", red.hears(mad.TrapGIDOut, mad.TrapGroupDeleted)[0].GID(), peer.gid())
	r.Plug(peer.port, link.Peer, link.Rate)
	r.run(soon)
	red.hears(mad.TrapGIDIn)
	r.Rename(link.Node, "renamed")
	r.run(soon)
	equal(t, "issuer", red.hears(mad.TrapLocalState)[0].Issuer, peer.lid())
	blue.hears()

	red.must(mad.Set, mad.InformInfo, subscription(0xFFFF).and(with{mad.InformSubscribe: 0, mad.InformQP: 1}))
	red.gets(mad.StatusInvalid, mad.Set, mad.InformInfo, subscription(0xFFFF).and(with{mad.InformSubscribe: 0, mad.InformQP: 1}))
	peer.gets(mad.StatusInvalid, mad.Set, mad.InformInfo, subscription(mad.TrapGroupCreated).and(with{mad.InformSubscribe: 0}))
	red.gets(mad.StatusInvalid, mad.Set, mad.InformInfo, subscription(0xFFFF).and(with{mad.InformGID: blue.gid()}))
	r.Rename(link.Node, "again")
	r.run(soon)
	red.hears()
}

func TestReportsHoldNoKeys(t *testing.T) {
	r := tenantRig(t)
	r.host(1).gets(mad.StatusInvalid, mad.Set, mad.InformInfo, subscription(mad.TrapBadMKey))
	r.host(1).must(mad.Set, mad.InformInfo, subscription(0xFFFF))
	r.host(2).trusted().must(mad.Set, mad.InformInfo, subscription(mad.TrapBadMKey))
	var offence mad.Packet
	offence.SetMKey(0x5EC2E7)
	n := mad.Notice{Generic: true, Number: mad.TrapBadMKey, Issuer: r.host(3).lid()}
	n.SetOffender(&offence)
	r.stepServer(sa.Event{Notices: []mad.Notice{n}})
	r.run(soon)
	equal(t, "details", r.host(2).hears(mad.TrapBadMKey)[0].Details, [54]byte{})
	r.host(1).hears()
}

func TestSilentSubscriberHoldsUpNobody(t *testing.T) {
	r := newRig(t, "fat-tree:16,radix=8").start()
	for _, n := range []int{1, 2} {
		r.host(n).must(mad.Set, mad.InformInfo, subscription(mad.TrapGroupCreated))
	}
	for g := range uint32(100) {
		r.host(3).join(0x7FFF, ipGroup(0x7FFF, g))
	}
	r.run(soon)
	equal(t, "reports to the host that confirms", len(r.host(1).reports()), 100)
	r.run(time.Minute)
	equal(t, "reports to the silent one: a window, three times", len(r.sent), 3*8)
}

// takeOver has a standby on H7 copy the master's records, and then take its place.
func (r *rig) takeOver() {
	standby := sa.New(sa.Options{Key: sa.PublicKey})
	r.run(soon)
	snapshot := *r.snapshot
	other := snapshot.Managers[0]
	other.Port = snapshot.Find(topo.End{Node: r.Fabric().Nodes[r.Fabric().Ports[r.host(7).port].Node].GUID, Port: 1})
	snapshot.Managers = append(slices.Clone(snapshot.Managers), other)
	r.stepServer(sa.Event{Subnet: &snapshot})
	event := sa.Event{Standby: true, Master: mad.Address{LID: r.host(0).lid()}}
	for range 12 {
		sent := standby.Step(event, r.Now()).Send
		event = sa.Event{}
		for _, request := range sent {
			equal(r.t, "the LID asked", request.LID, r.host(0).lid())
			request.LID = r.host(7).lid()
			response := r.exchange(request)
			response.LID = r.host(0).lid()
			event.Messages = append(event.Messages, *response)
		}
		r.run(soon)
	}
	r.server = standby
	r.stepServer(sa.Event{Subnet: r.snapshot})
}

func TestStandbyInheritsWhatClientsRegistered(t *testing.T) {
	r := tenantRig(t)
	h := r.host(1)
	for _, g := range []uint32{9, 8, 7} {
		h.join(0x11, ipGroup(0x11, g))
		r.host(3).join(0x11, ipGroup(0x11, g))
	}
	mlid := r.host(4).join(0x22, broadcast(0x22))
	r.host(5).join(0x22, broadcast(0x22))
	h.must(mad.Set, mad.GUIDRecord, h.alias(10, 0xA1))
	h.must(mad.Set, mad.ServiceRecord, h.service(1).and(with{mad.ServiceKey: mad.GID{7}}))
	h.must(mad.Set, mad.InformInfo, subscription(mad.TrapGroupDeleted))
	tables := func() (all []mad.Record) {
		for _, l := range []*mad.Layout{mad.MemberRecord, mad.GUIDRecord, mad.ServiceRecord, mad.InformRecord} {
			all = slices.Concat(all, h.trusted().table(l, nil), r.host(4).trusted().table(l, nil))
		}
		return all
	}
	before := tables()
	r.takeOver()
	equal(t, "the tables are the same", slices.Equal(tables(), before), true)
	equal(t, "log", r.logged("took over 8 multicast memberships, 1 services, 1 subscriptions and 1 alias GUIDs"), 1)
	r.run(soon)
	r.host(4).reaches(mlid, 5)
	for _, member := range []host{h, r.host(3)} {
		member.must(mad.Delete, mad.MemberRecord, member.membership(ipGroup(0x11, 9), mad.JoinFull))
	}
	r.run(soon)
	h.hears(mad.TrapGroupDeleted)
}

func TestOnlyAManagerGetsTheCopy(t *testing.T) {
	r := tenantRig(t)
	r.host(4).join(0x22, broadcast(0x22))
	request := sa.New(sa.Options{Key: sa.PublicKey}).Step(sa.Event{Standby: true, Master: mad.Address{LID: 1}}, 0).Send[0]
	request.LID = r.host(1).lid()
	request.Data[17] = byte(mad.MemberRecord.Attr)
	equal(t, "members", len(r.exchange(request).Records(mad.MemberRecord)), 0)
}

func TestAbsentPortIsForgotten(t *testing.T) {
	r := tenantRig(t)
	h := r.host(1)
	h.must(mad.Set, mad.ServiceRecord, h.service(1))
	h.must(mad.Set, mad.InformInfo, subscription(0xFFFF))
	r.Unplug(h.port)
	r.run(9 * time.Minute)
	held := func() int { return r.server.Counters().Services + r.server.Counters().Subscriptions }
	equal(t, "held after nine minutes", held(), 2)
	r.run(2 * time.Minute)
	equal(t, "held after eleven", held(), 0)
}
