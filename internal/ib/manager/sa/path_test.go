package sa_test

import (
	"strings"
	"testing"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sa"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/plan/qos"
	"github.com/weft/weft/internal/ib/topo"
)

func between(from, to host) with { return with{mad.PathSGID: from.gid(), mad.PathDGID: to.gid()} }

// The masks are those of path_rec_start and cma_query_ib_route in Linux 6.1.
func TestPathsAsLinuxAsks(t *testing.T) {
	r := tenantRig(t)
	from, to := r.host(5), r.host(4)
	ipoib := with{mad.PathCount: 1, mad.PathTClass: 0, mad.PathPKey: 0x8022}
	rdmaCM := with{mad.PathCount: 1, mad.PathPKey: 0x8022, mad.PathReversible: 1, mad.PathServiceID: 0x1061234, mad.PathQoSClass: 0}
	for _, query := range []with{ipoib, rdmaCM} {
		expect(t, from.must(mad.Get, mad.PathRecord, between(from, to).and(query)), between(from, to).and(with{
			mad.PathSLID: from.lid(), mad.PathDLID: to.lid(), mad.PathPKey: 0x8022, mad.PathReversible: 1, mad.PathSL: 0,
			mad.PathHopLimit: 0, mad.PathMTU.Selector: mad.Exactly, mad.PathMTU.Value: 5, mad.PathLife.Value: 18,
		}))
		from.gets(mad.StatusNoRecords, mad.Get, mad.PathRecord, between(from, r.host(6)).and(query)) // both are limited
		expect(t, to.must(mad.Get, mad.PathRecord, between(to, to).and(query)), with{mad.PathLife.Value: 0})
	}
	from.gets(mad.StatusNoRecords, mad.Get, mad.PathRecord, between(from, to).and(with{mad.PathPKey: 0x8011}))
}

const mixedLinks = `
Switch 4 "S-1" # "S0"
[1] "H-10"[1] # 4xNDR
[2] "H-20"[1] # 4xNDR
[3] "S-2"[3] # 4xFDR
[4] "H-50"[1] # 2xHDR

Switch 4 "S-2" # "S1"
[1] "H-30"[1] # 4xEDR
[2] "H-40"[1] # 1xDDR
[3] "S-1"[3] # 4xFDR

Ca 1 "H-10" # "H0"
[1] "S-1"[1] # 4xNDR

Ca 1 "H-20" # "H1"
[1] "S-1"[2] # 4xNDR

Ca 1 "H-30" # "H2"
[1] "S-2"[1] # 4xEDR

Ca 1 "H-40" # "H3"
[1] "S-2"[2] # 1xDDR

Ca 1 "H-50" # "H4"
[1] "S-1"[4] # 2xHDR
`

func TestPathHasTheLeastRateAndMTUOnItsWay(t *testing.T) {
	r := newRig(t, mixedLinks)
	r.Device(0).Port(3).Set(mad.PortMTUCap, 3)
	r.start()
	for to, want := range map[int][2]int{1: {4000, 5}, 2: {560, 3}, 3: {50, 3}, 4: {1000, 5}} {
		for _, query := range []with{between(r.host(0), r.host(to)), between(r.host(to), r.host(0))} {
			path := r.host(0).must(mad.Get, mad.PathRecord, query)
			equal(t, "rate and MTU", [2]int{mad.PathRates[path.Get(mad.PathRate.Value)], int(path.Get(mad.PathMTU.Value))}, want)
		}
	}
	const rate40, rate56, rate100 = 7, 12, 16
	for _, c := range []struct {
		of                     mad.Selected
		selector, value, given int // none for 0
	}{
		{mad.PathMTU, mad.Greater, 2, 3}, {mad.PathMTU, mad.Greater, 3, 0}, {mad.PathMTU, mad.Less, 3, 2}, {mad.PathMTU, mad.Less, 1, 0},
		{mad.PathMTU, mad.Exactly, 2, 2}, {mad.PathMTU, mad.Exactly, 4, 0}, {mad.PathMTU, mad.Best, 1, 3},
		{mad.PathRate, mad.Greater, rate40, rate56}, {mad.PathRate, mad.Less, rate100, rate56}, {mad.PathRate, mad.Exactly, rate100, 0},
		{mad.PathLife, mad.Less, 10, 9}, {mad.PathLife, mad.Greater, 18, 0},
	} {
		var given int
		query := between(r.host(0), r.host(2)).and(with{c.of.Selector: c.selector, c.of.Value: c.value})
		for _, path := range r.host(0).table(mad.PathRecord, query) {
			given = int(path.Get(c.of.Value))
		}
		if given != c.given {
			t.Errorf("%+v gives %d", c, given)
		}
	}
	r.host(0).gets(mad.StatusInvalid, mad.Get, mad.PathRecord, with{mad.PathMTU.Selector: mad.Exactly, mad.PathMTU.Value: 6})

	r.server = sa.New(sa.Options{OldRates: true})
	r.stepServer(sa.Event{Subnet: r.snapshot})
	equal(t, "an old rate", mad.PathRates[r.host(0).must(mad.Get, mad.PathRecord, between(r.host(0), r.host(1))).Get(mad.PathRate.Value)], 3000)
}

func TestEveryPathArrives(t *testing.T) {
	r := newRig(t, "torus:3x3,hosts=1")
	r.options.LMC = 1
	r.start()
	ports := map[mad.GID]topo.PortID{}
	for p := range r.Fabric().EndPorts() {
		ports[mad.NewGID(mad.DefaultPrefix, r.Fabric().Ports[p].GUID)] = p
	}
	paths := r.host(1).table(mad.PathRecord, nil)
	equal(t, "paths", len(paths), (9+2*9)*(9+2*9))
	for _, path := range paths {
		equal(t, "arrival", r.Trace(ports[path.GID(mad.PathSGID)], uint16(path.Get(mad.PathDLID))), ports[path.GID(mad.PathDGID)])
	}
	two := r.host(1).table(mad.PathRecord, between(r.host(1), r.host(2)).and(with{mad.PathCount: 2}))
	equal(t, "paths", len(two), 2)
	expect(t, &two[1], with{mad.PathSLID: r.host(1).lid() + 1, mad.PathDLID: r.host(2).lid() + 1, mad.PathPreference: 0})
}

func TestPolicyGivesPathsTheirLevel(t *testing.T) {
	r := newRig(t, "fat-tree:16,radix=8")
	r.policy.Partitions = r.partitions("Default=0x7fff: ALL=full; red=0x11, sl=3: ALL=full;")
	r.start()
	settings := &qos.Settings{Enabled: true}
	var err error
	if settings.Policy, err = qos.ParsePolicy("policy", `
qos-levels
	qos-level
		name: DEFAULT
		sl: 0
	end-qos-level
	qos-level
		name: storage
		sl: 5
		mtu-limit: 3
	end-qos-level
end-qos-levels
qos-match-rules
	qos-match-rule
		service-id: 0x1234
		qos-level-name: storage
	end-qos-match-rule
end-qos-match-rules`); err != nil {
		t.Fatal(err)
	}
	if err := settings.Set("qos_sl2vl", "0,1,2,3,4,5,15,7,0,0,0,0,0,0,0,0"); err != nil {
		t.Fatal(err)
	}
	snapshot := *r.snapshot
	snapshot.QoS = settings
	r.stepServer(sa.Event{Subnet: &snapshot})
	h, ends := r.host(1), between(r.host(1), r.host(9))
	expect(t, h.must(mad.Get, mad.PathRecord, ends.and(with{mad.PathServiceID: 0x1234})), with{mad.PathSL: 5, mad.PathMTU.Value: 3})
	h.gets(mad.StatusNoRecords, mad.Get, mad.PathRecord, ends.and(with{mad.PathServiceID: 0x1234, mad.PathSL: 1}))

	settings.Policy = nil
	expect(t, h.must(mad.Get, mad.PathRecord, ends.and(with{mad.PathPKey: 0x8011})), with{mad.PathSL: 3})
	expect(t, h.must(mad.Get, mad.PathRecord, ends.and(with{mad.PathSL: 7})), with{mad.PathSL: 7})
	h.gets(mad.StatusNoRecords, mad.Get, mad.PathRecord, ends.and(with{mad.PathSL: 6})) // which the switches drop
}

func TestPathToAnotherSubnet(t *testing.T) {
	r := newRig(t, strings.NewReplacer(`Ca 1 "H-50"`, `Rt 1 "H-50"`).Replace(mixedLinks))
	const east, west = 0xFEC0000000000001, 0xFEC0000000000002
	r.policy.Routers = []subnet.PrefixRoute{{Prefix: east, Router: 0x999}, {Prefix: east}}
	h := r.start().host(1)
	far := with{mad.PathSGID: h.gid(), mad.PathDGID: mad.NewGID(east, 7)}
	expect(t, h.must(mad.Get, mad.PathRecord, far), far.and(with{mad.PathDLID: r.host(4).lid(), mad.PathHopLimit: 255}))
	h.gets(mad.StatusNoRecords, mad.Get, mad.PathRecord, with{mad.PathSGID: h.gid(), mad.PathDGID: mad.NewGID(west, r.host(2).guid)})
}

func TestMultiPath(t *testing.T) {
	r := newRig(t, "fat-tree:16,radix=8")
	r.options.LMC = 1
	r.start()
	ask := func(count int, sources, targets []int) (mad.Status, []mad.Record) {
		request := r.host(1).request(mad.GetMulti, mad.MultiPathRecord, with{
			mad.MultiPathSources: len(sources), mad.MultiPathTargets: len(targets), mad.MultiPathRecord.At(6): count,
		})
		request.Data = request.Data[:mad.AdminHeaderSize+mad.MultiPathRecord.Size]
		for _, n := range append(sources, targets...) {
			gid := r.host(n % 16).gid()
			gid[8] += byte(n / 16)
			request.Data = append(request.Data, gid[:]...)
		}
		response := r.exchange(request)
		header := response.Header()
		equal(t, "attribute", header.Attr(), mad.PathRecord.Attr)
		return header.Status(), response.Records(mad.PathRecord)
	}
	_, paths := ask(2, []int{1, 2}, []int{3, 4})
	equal(t, "paths", len(paths), 2)
	expect(t, &paths[0], between(r.host(1), r.host(3)))
	expect(t, &paths[1], between(r.host(2), r.host(4)))
	_, paths = ask(127, []int{1}, []int{2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}) // more than a packet holds
	equal(t, "paths", len(paths), 14*4)
	status, _ := ask(1, []int{1}, []int{16})
	equal(t, "status for an unknown GID", status, mad.StatusInvalidGID)
	status, _ = ask(1, []int{1}, nil)
	equal(t, "status without targets", status, mad.StatusInvalid)
}

func BenchmarkPathQuery(b *testing.B) {
	r := newRig(b, "fat-tree:3456").start()
	requests := make([]mad.Message, 4096)
	for i := range requests {
		from, to := r.host(i*7%r.hosts()), r.host(i*1013%r.hosts())
		requests[i] = from.request(mad.Get, mad.PathRecord, between(from, to).and(with{mad.PathPKey: 0xFFFF, mad.PathCount: 1}))
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if sent := r.server.Step(sa.Event{Messages: requests[i%len(requests):][:1]}, r.Now()).Send; len(sent) != 1 || sent[0].Data[4] != 0 {
			b.Fatal("no path")
		}
	}
}
