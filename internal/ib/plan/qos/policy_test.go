package qos_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/internal/ib/plan/partition"
	"github.com/weft/weft/internal/ib/plan/qos"
	"github.com/weft/weft/internal/ib/topo"
)

const policyFile = `
qos-ulps                                  # later than the rules below, though first here
    default                          : 15
    sdp, port-num 30000              : 1
    sdp                              : 2
    rds                              : 3
    iser, port-num 900, 910 - 920    : 4
    iser                             : 5
    ipoib, pkey 0x8001               : 6
    ipoib                            : 7
    any, service-id 0x6234           : 8
    any, pkey 0x7ffe-0x8002          : 9
    srp, target-port-guid 0x1234     : 10
    any, source-port-guid 0x50-0x5f  : 11
    any, source-target-port-guid 0x9 : 12
end-qos-ulps

qos-match-rules
    qos-match-rule
        use: both ends: and a class
        source: Virtual Servers, "Odd, name"
        destination: storage
        qos-class: 7-9,11
        qos-level-name: Whole Set
    end-qos-match-rule
    qos-match-rule
        source: Managers
        qos-level-name: Admin
    end-qos-match-rule
end-qos-match-rules

port-groups
    port-group # by GUID
        name: Storage
        port-guid: 0x100, 0x200-0xFFFFFFFFFFFF
        port-guid: 0x150
    end-port-group
    port-group
        name: Virtual Servers
        port-name: vs1 HCA-1/P1, "vs2, left/P2"
    end-port-group
    port-group
        name: "Odd, name"
        partition: blue
        pkey: 0x8030
    end-port-group
    port-group
        name: Managers
        node-type: router, SELF
    end-port-group
end-port-groups

qos-setup
    vlarb-tables
        vlarb-scope
            group: Storage
            vlarb-high: 0:255,1:127
        end-vlarb-scope
    end-vlarb-tables
end-qos-setup

qos-levels
    qos-level
        name: DEFAULT
        sl: 0
    end-qos-level
    qos-level
        name: Whole Set
        sl: 13
        mtu-limit: 4
        rate-limit: 5
        packet-life: 8
        pkey: 0x1234, 0x8010-0x8020
    end-qos-level
    qos-level
        name: Admin
        sl: 14
    end-qos-level
end-qos-levels
`

func service(id uint64) qos.Query { return qos.Query{ServiceID: id, HasServiceID: true} }
func key(k uint16) qos.Query      { return qos.Query{PKey: k, HasPKey: true} }

func toStorage(from qos.Port, guid uint64, class uint16) qos.Query {
	return qos.Query{Source: from, Destination: qos.Port{GUID: guid}, Class: class, HasClass: class != 0}
}

var (
	vs1     = qos.Port{Desc: "vs1 HCA-1", Num: 1}
	queries = []struct {
		qos.Query
		sl uint8
	}{
		{qos.Query{}, 0}, {qos.Query{ServiceID: 0x6234, PKey: 1}, 0},
		{service(0x10000 + 30000), 1}, {service(0x1FFFF), 2}, {service(0x10648CA), 3}, {service(0x1060000 + 915), 4},
		{service(0x1060000 + 905), 0}, {service(0x1060CBC), 5}, {service(0x6234), 8},
		{key(1), 6}, {key(0xFFFF), 7}, {key(0x7FFE), 9}, {key(2), 9}, {key(3), 0},
		{qos.Query{Destination: qos.Port{GUID: 0x1234}}, 10}, {qos.Query{Source: qos.Port{GUID: 0x1234}}, 0},
		{qos.Query{Source: qos.Port{GUID: 0x55}}, 11}, {qos.Query{Source: qos.Port{GUID: 9}}, 12}, {qos.Query{Destination: qos.Port{GUID: 9}}, 12},
		{toStorage(vs1, 0x1234, 8), 13}, {toStorage(vs1, 0x150, 11), 13}, {toStorage(vs1, 0x151, 8), 0}, {toStorage(vs1, 0x100, 10), 0},
		{toStorage(vs1, 0x100, 0), 0}, {toStorage(qos.Port{Desc: "vs1 HCA-1", Num: 2}, 0x100, 8), 0},
		{toStorage(qos.Port{Desc: "vs2, left", Num: 2}, 0x100, 8), 13},
		{toStorage(qos.Port{Keys: []uint16{0xFFFF, 0x8022}}, 0x100, 8), 13}, {toStorage(qos.Port{Keys: []uint16{0x30}}, 0x100, 8), 13},
		{toStorage(qos.Port{Keys: []uint16{0xFFFF, 0}}, 0x100, 8), 0},
		{qos.Query{Source: qos.Port{Kind: topo.Router}}, 14}, {qos.Query{Source: qos.Port{Self: true}}, 14}, {qos.Query{Source: qos.Port{Kind: topo.Switch}}, 0},
	}
)

func withPolicy(text string) *qos.Settings {
	return &qos.Settings{Enabled: true, Policy: must(qos.ParsePolicy("policy", text))}
}

func TestTheFirstRuleThatFitsGivesTheLevel(t *testing.T) {
	partitions := must(partition.Parse("partitions", "Blue=0x22 : ALL;"))
	for form, text := range map[string]string{
		"clean": policyFile, "CRLF": strings.ReplaceAll(policyFile, "\n", "\r\n"), "tabs": strings.ReplaceAll(policyFile, "    ", "\t"),
		"upper case": strings.NewReplacer("qos-", "QOS-", "port-", "Port-", "sdp", "SDP", "0x", "0X", "sl:", "SL :").Replace(policyFile),
	} {
		s := withPolicy(text)
		for i, q := range queries {
			if q.Partitions = partitions; s.Level(&q.Query).SL != (qos.Limit{Value: q.sl, Set: true}) {
				t.Errorf("%s, query %d: %+v, want level %d", form, i, s.Level(&q.Query), q.sl)
			}
		}
		if w := s.Policy.Warnings; len(w) != 1 || !strings.HasPrefix(w[0], "policy:54: vlarb-tables has no effect") {
			t.Errorf("%s: warnings %q", form, w)
		}
	}
}

func TestALevelHasItsLimits(t *testing.T) {
	s, q := withPolicy(policyFile), toStorage(vs1, 0x100, 7)
	l := s.Level(&q)
	if got := fmt.Sprint(l.Name, l.MTU, l.Rate, l.Life, l.HasKeys(), l.AllowsKey(0x9234), l.AllowsKey(0x15), l.AllowsKey(0x21)); got != "Whole Set{4 true} {5 true} {8 true} true true true false" {
		t.Error(got)
	}
	if l := s.Level(&qos.Query{}); l.MTU.Set || l.HasKeys() || !l.AllowsKey(5) {
		t.Errorf("the default has limits: %+v", l)
	}
	q = toStorage(qos.Port{Keys: []uint16{1}}, 0x100, 7)
	if n := testing.AllocsPerRun(10, func() { s.Level(&q) }); n > 0 {
		t.Errorf("%v allocations for a query", n)
	}
	if s.Enabled = false; s.Level(&q) != nil || withPolicy("# nothing yet").Level(&q) != nil {
		t.Error("a level without a policy in force")
	}
	if l := withPolicy("qos-ulps\ndefault:3\nend-qos-ulps").Level(&q); l.SL.Value != 3 {
		t.Errorf("the shortest policy gives %+v", l)
	}
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	for _, c := range [][3]string{
		{"end-qos-ulps", "", "policy:18: end-qos-ulps is missing before qos-match-rules"},
		{"end-qos-levels", "", "policy:62: qos-levels has no end-qos-levels"},
		{"end-qos-level\n", "\n", "policy:67: end-qos-level is missing before qos-level"},
		{"port-groups\n", "\n", "policy:33: port-group belongs inside port-groups"},
		{"\nqos-ulps", "title\nqos-ulps", `policy:1: "title" is not one of the sections`},
		{": 15", ": 16", "policy:3: the service level"},
		{"rds  ", "nfs  ", `policy:6: "nfs": the rules are`},
		{"port-num 30000", "port-num 70000", "from 0 to 65535"},
		{"any, service-id 0x6234", "any, service-id", `policy:11: "any, service-id"`},
		{"destination: storage", "destination: disks", `policy:22: no port-group is named "disks"`},
		{"qos-level-name: Admin", "qos-level-name: Root", `policy:28: no qos-level is named "Root"`},
		{"qos-level-name: Admin", "", "policy:29: the qos-match-rule has no qos-level-name"},
		{"name: Managers", "name: STORAGE", `another port-group is named "STORAGE"`},
		{"name: Managers", "", "the port-group has no name"},
		{"HCA-1/P1", "HCA-1", "policy:40: port-name:"},
		{"router, SELF", "hosts", `"HOSTS" is not CA`},
		{"0x150", "0002c90300a1b2c3", "write 0x before it"},
		{"sl: 14", "sl 14", "has no colon"},
		{"sl: 14", "", "the qos-level has no sl"},
		{"sl: 14", "sl: 1\nsl: 2", "sl: it is given twice"},
		{"mtu-limit: 4", "mtu-limit: 2048", "from 1 to 5"},
		{"mtu-limit: 4", "mtu: 4", "a qos-level has only"},
	} {
		if _, err := qos.ParsePolicy("policy", strings.Replace(policyFile, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q as %q: error %v, want %q", c[0], c[1], err, c[2])
		}
	}
	if _, err := qos.ParsePolicy("policy", "qos-ulps\nipoib:1\nend-qos-ulps"); err == nil || !strings.Contains(err.Error(), "named DEFAULT") {
		t.Errorf("without a default: %v", err)
	}
}

func FuzzPolicy(f *testing.F) {
	f.Add(policyFile)
	f.Add("qos-ulps\ndefault:3\nany, pkey 9-1:2\nend-qos-ulps")
	f.Fuzz(func(t *testing.T, text string) {
		policy, err := qos.ParsePolicy("policy", text)
		if err != nil && !strings.HasPrefix(err.Error(), "policy:") {
			t.Errorf("the error %q names no file", err)
		}
		s := qos.Settings{Enabled: true, Policy: policy}
		for _, q := range queries {
			if l := s.Level(&q.Query); policy != nil && (!l.SL.Set || l.SL.Value > 15 || l.MTU.Value > 5) {
				t.Errorf("level %+v", l)
			}
		}
	})
}
