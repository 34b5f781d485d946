package sa_test

import (
	"slices"
	"testing"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sa"
	"github.com/weft/weft/internal/ib/topo"
)

var fabricLayouts = []*mad.Layout{
	mad.NodeRecord, mad.PortRecord, mad.LinkRecord, mad.SwitchRecord, mad.ManagerRecord, mad.LFTRecord,
	mad.MFTRecord, mad.PKeyRecord, mad.SL2VLRecord, mad.VLArbRecord, mad.GUIDRecord,
}

func TestTablesDescribeTheDevices(t *testing.T) {
	r := newRig(t, "fat-tree:16,radix=8").start()
	h, f := r.host(1).trusted(), r.Fabric()
	equal(t, "nodes", len(h.table(mad.NodeRecord, nil)), len(f.Nodes))
	equal(t, "switches", len(h.table(mad.SwitchRecord, nil)), f.Switches)
	equal(t, "ports", len(h.table(mad.PortRecord, nil)), f.Switches*9+16)
	equal(t, "links, each way", len(h.table(mad.LinkRecord, nil)), 2*32)
	for sw := range topo.NodeID(f.Switches) {
		lid := r.Device(sw).Port(0).LID()
		block := h.must(mad.Get, mad.LFTRecord, with{mad.RecordLID: lid, mad.LFTNumber: 0})
		equal(t, "route", block.Bytes(mad.LFTTable)[h.lid()], r.Device(sw).Forward(h.lid()))
	}
	node := h.must(mad.Get, mad.NodeRecord, with{mad.NodeDescription: "H5"})
	expect(t, node, with{mad.RecordLID: r.host(5).lid(), mad.NodePortGUID: r.host(5).guid})
	h.gets(mad.StatusTooMany, mad.Get, mad.NodeRecord, nil)
	h.gets(mad.StatusNoRecords, mad.Get, mad.NodeRecord, with{mad.RecordLID: 999})
	equal(t, "records of no LID", len(h.table(mad.NodeRecord, with{mad.RecordLID: 0xFFFF})), 0)
}

// Whatever short cut a handler takes for a component, the result must be that of a search.
func TestEachComponentSelects(t *testing.T) {
	r := newRig(t, "fat-tree:16,radix=8").start()
	h := r.host(1).trusted()
	h.join(0x7FFF, broadcast(0x7FFF))
	r.host(9).join(0x7FFF, broadcast(0x7FFF))
	r.run(soon)
	for _, l := range fabricLayouts {
		all := h.table(l, nil)
		if len(all) == 0 {
			t.Fatalf("attribute %#x has no records", uint16(l.Attr))
		}
		for bit := range 60 {
			pattern := all[bit*7%len(all)]
			if bit%3 == 0 {
				pattern = all[0]
			}
			mask := mad.Mask(1<<bit | 1<<(bit/2))
			filter := l.Filter(&pattern, mask)
			want := slices.DeleteFunc(slices.Clone(all), func(r mad.Record) bool { return !filter.Matches(&r) })
			request := h.request(mad.GetTable, l, nil)
			p := (*mad.Packet)(request.Data)
			p.SetMask(mask)
			if *p.Record() = pattern; l == mad.PKeyRecord { // a query has the block's number the right way round
				slices.Reverse(p.Record().Bytes(mad.PKeyNumber))
			}
			got := r.exchange(request).Records(l)
			if l == mad.PKeyRecord || l == mad.SL2VLRecord || l == mad.VLArbRecord || l == mad.PortRecord {
				// An adapter has one of these for its port, whatever number is asked for.
				got = slices.DeleteFunc(got, func(r mad.Record) bool { return !filter.Matches(&r) })
			}
			order := func(a, b mad.Record) int { return slices.Compare(a[:], b[:]) }
			if slices.SortFunc(got, order); !slices.Equal(got, slices.SortedFunc(slices.Values(want), order)) {
				t.Errorf("attribute %#x, mask %#x: %d records, not %d", uint16(l.Attr), mask, len(got), len(want))
			}
		}
	}
}

func TestPortsByCapability(t *testing.T) {
	r := newRig(t, "fat-tree:16,radix=8").start()
	request := r.host(1).request(mad.GetTable, mad.PortRecord, with{mad.PortRecordCaps: mad.CapIsSM})
	equal(t, "ports that are nothing but a manager", len(r.exchange(request).Records(mad.PortRecord)), 0)
	request.Data[20] = 0x80 // the modifier's top bit
	managers := r.exchange(request).Records(mad.PortRecord)
	equal(t, "managers", len(managers), 1)
	expect(t, &managers[0], with{mad.RecordLID: r.host(0).lid()})
}

func TestResponseGoesBackAsTheRequestCame(t *testing.T) {
	r := newRig(t, "fat-tree:16,radix=8").start()
	request := r.host(1).trusted().request(mad.GetTable, mad.NodeRecord, nil)
	request.Address = mad.Address{
		LID: request.LID, PKeyIndex: 3, QP: 77, SL: 2, PathBits: 1,
		Global: true, GIDIndex: 1, HopLimit: 255, TrafficClass: 8, FlowLabel: 5, GID: r.host(1).gid(),
	}
	copy(request.Data[8:], "high") // the half of the transaction ID by which the kernel finds its client
	response := r.exchange(request)
	header := response.Header()
	equal(t, "address", response.Address, request.Address)
	equal(t, "agent", string(response.Data[8:12]), "high")
	equal(t, "SA_Key", header.SAKey(), 0)
	equal(t, "transfer flags", response.Data[26], 1)
	equal(t, "length", len(response.Data), mad.AdminHeaderSize+len(r.Fabric().Nodes)*mad.NodeRecord.Size)
}

func TestOddRequests(t *testing.T) {
	r := newRig(t, "fat-tree:16,radix=8").start()
	h := r.host(1)
	h.gets(mad.StatusUnsupported, mad.Set, mad.NodeRecord, nil)
	h.gets(mad.StatusUnsupported, mad.Get, mad.InformInfo, nil)
	h.gets(mad.StatusUnsupported, mad.GetTrace, mad.PathRecord, nil)
	h.gets(mad.StatusUnsupported, mad.Get, &mad.Layout{Attr: 0x4321, Size: 8}, nil)
	h.gets(mad.StatusInvalid, mad.GetTable, mad.PKeyRecord, nil)
	h.key = 2
	h.gets(silence, mad.Get, mad.ClassRecord, nil)
	equal(t, "warnings", r.logged(`"H1"[1] sends a wrong SA_Key`), 1)
}

func TestHostSeesOnlyItsPartitions(t *testing.T) {
	r := tenantRig(t)
	for n := 1; n <= 6; n++ {
		h, key := r.host(n), uint16(0x11)
		if n > 3 {
			key = 0x22
		}
		h.join(key, broadcast(key))
		h.must(mad.Set, mad.InformInfo, subscription(mad.TrapGIDIn))
		h.must(mad.Set, mad.ServiceRecord, with{mad.ServiceID: n, mad.ServiceGID: h.gid(), mad.ServicePKey: key})
		h.must(mad.Set, mad.ServiceRecord, with{mad.ServiceID: n, mad.ServiceGID: h.gid()})
	}
	r.run(soon)
	for n, visible := range map[int][]int{1: {0, 1, 2, 3}, 4: {0, 3, 4, 5, 6}, 5: {0, 3, 4, 5}, 7: {0, 7}} {
		h := r.host(n).trusted() // the default SA_Key is no secret, and must open nothing
		lids, guids := map[uint64]bool{}, map[uint64]bool{}
		for _, other := range visible {
			lids[uint64(r.host(other).lid())], guids[r.host(other).guid] = true, true
		}
		equal(t, "nodes", len(h.table(mad.NodeRecord, nil)), len(visible))
		for _, l := range []*mad.Layout{mad.NodeRecord, mad.SwitchRecord, mad.LFTRecord, mad.MFTRecord, mad.GUIDRecord} {
			for _, record := range h.table(l, nil) {
				equal(t, "a record is of a visible port", lids[record.Get(mad.RecordLID)], true)
			}
		}
		for l, components := range map[*mad.Layout][]mad.Component{
			mad.PathRecord: {mad.PathSGID, mad.PathDGID}, mad.MemberRecord: {mad.MemberGID}, mad.InformRecord: {mad.InformSubscriber},
		} {
			for _, record := range h.table(l, nil) {
				for _, c := range components {
					equal(t, "a GID is of a visible port", guids[record.GID(c).GUID()], true)
				}
			}
		}
		own := r.Device(r.Fabric().Ports[h.port].Node).Keys(1)
		holds := func(key uint64) bool {
			return key&0x7FFF == 0 || slices.Contains(own, uint16(key&0x7FFF)) || slices.Contains(own, uint16(key|0x8000))
		}
		for l, c := range map[*mad.Layout]mad.Component{mad.PathRecord: mad.PathPKey, mad.MemberRecord: mad.MemberPKey, mad.ServiceRecord: mad.ServicePKey} {
			for _, record := range append(h.table(l, nil), r.host(n).table(l, nil)...) {
				equal(t, "a key is the asker's", holds(record.Get(c)), true)
			}
		}
		for _, record := range h.table(mad.PKeyRecord, nil) {
			var keys [mad.PKeyBlockSize]uint16
			mad.ParsePKeys(record.From(mad.PKeyTable), keys[:])
			equal(t, "a table shows a foreign key", slices.ContainsFunc(keys[:], func(key uint16) bool { return !holds(uint64(key)) }), false)
		}
	}
	equal(t, "nodes for the manager's port", len(r.host(0).table(mad.NodeRecord, nil)), len(r.Fabric().Nodes))
	equal(t, "services for H1", len(r.host(1).table(mad.ServiceRecord, nil)), 6)

	// What is hidden looks like what is not there.
	for _, other := range []mad.GID{r.host(4).gid(), mad.NewGID(mad.DefaultPrefix, 12345)} {
		r.host(1).gets(mad.StatusNoRecords, mad.Get, mad.PathRecord, with{mad.PathSGID: r.host(1).gid(), mad.PathDGID: other})
		r.host(1).gets(mad.StatusNoRecords, mad.Get, mad.PathRecord, with{mad.PathDLID: r.host(2).lid(), mad.PathDGID: other})
	}
	for _, key := range []uint16{0x22, 0x33} {
		r.host(1).gets(mad.StatusFewComponents, mad.Set, mad.MemberRecord, r.host(1).membership(broadcast(key), mad.JoinFull))
		r.host(1).gets(mad.StatusNoRecords, mad.Get, mad.PathRecord, with{mad.PathDGID: broadcast(key)})
	}
}

func TestMulticastTablesHideOtherPartitions(t *testing.T) {
	r := newRig(t, "fat-tree:16,radix=8")
	r.policy.Partitions = r.partitions(tenants + "Default: ALL_SWITCHES=full;")
	r.start()
	mlid := r.host(4).join(0x22, broadcast(0x22))
	r.host(3).join(0x22, broadcast(0x22))
	r.run(soon)
	for n, want := range map[int]bool{0: true, 1: false, 5: true} {
		shown := slices.ContainsFunc(r.host(n).table(mad.MFTRecord, nil), func(record mad.Record) bool {
			return mad.ParseMFT(record.From(mad.MFTTable))[mlid-mad.MinMulticastLID] != 0
		})
		equal(t, "the group is shown", shown, want)
	}
}

func TestRequestWaitsForTheSnapshotThatHasItsHost(t *testing.T) {
	r := newRig(t, "fat-tree:16,radix=8").start()
	r.server, r.sent = sa.New(sa.Options{}), nil
	r.stepServer(sa.Event{Messages: []mad.Message{r.host(1).request(mad.Get, mad.ClassRecord, nil)}})
	r.run(soon)
	equal(t, "early answers", len(r.sent), 0)
	r.stepServer(sa.Event{Subnet: r.snapshot})
	equal(t, "answers", len(r.sent), 1)
}
