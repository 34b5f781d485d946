package qos_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/plan/qos"
	"github.com/weft/weft/internal/ib/topo"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// pair is two switches with a host each.
var (
	pair                           = must(topo.Generate("mesh:2,hosts=1")).Fabric
	port0, toHost, between         = pair.Port(0, 0), pair.Port(0, 1), pair.Port(0, 2)
	host, otherHost                = pair.Port(2, 1), pair.Port(3, 1)
	oneLane, fourLanes, eightLanes = portInfo(1), portInfo(3), portInfo(4)
)

func portInfo(laneCode uint32) *mad.PortInfo {
	var info mad.PortInfo
	info.Set(mad.PortCapabilities, mad.CapSLMapping)
	info.Set(mad.PortOperationalVLs, laneCode)
	info.Set(mad.PortVLArbLowCap, 8)
	info.Set(mad.PortVLArbHighCap, 3)
	return &info
}

func settings(lines ...string) *qos.Settings {
	s := &qos.Settings{Enabled: true}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, " ")
		must(0, s.Set(name, value))
	}
	return s
}

func TestMapsFollowTheKindOfPortAndItsLanes(t *testing.T) {
	s := settings("qos_sl2vl 7, 6,5,15,", "qos_ca_sl2vl 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,0", "qos_swe_sl2vl (null)")
	for _, c := range []struct {
		s    *qos.Settings
		port topo.PortID
		info *mad.PortInfo
		want mad.SL2VL
	}{
		{settings(), host, portInfo(5), mad.SL2VL{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 7}},
		{settings(), between, fourLanes, mad.SL2VL{0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3}},
		{s, between, eightLanes, mad.SL2VL{7, 6, 5, 15}},
		{s, port0, oneLane, mad.SL2VL{3: 15}},
		{s, host, eightLanes, mad.SL2VL{1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 15, 0}},
	} {
		if got := c.s.Map(pair, nil, c.port, 0, c.info); got != c.want {
			t.Errorf("%s: %v, want %v", pair.PortName(c.port), got, c.want)
		}
	}
	for _, c := range []struct {
		from, to topo.PortID
		dropped  uint16
	}{{host, otherHost, 1<<14 | 1<<3}, {host, port0, 1 << 14}, {port0, host, 1 << 3}, {host, host, 0}} {
		if got := ^s.Usable(pair, nil, c.from, c.to); got != c.dropped {
			t.Errorf("from %s to %s the levels %#b are dropped, want %#b", pair.PortName(c.from), pair.PortName(c.to), got, c.dropped)
		}
	}
}

func TestLevelsThatRoutesChooseAreNeverDroppedOrStarved(t *testing.T) {
	s := settings("qos_sl2vl 0,15,2,3", "qos_vlarb_high 0:0", "qos_vlarb_low 1:8,3:8")
	routed := topo.NewLanes(pair).Through(func(topo.NodeID, uint8, uint8) topo.LaneMap { return topo.LaneMap{3, 2, 1} })
	if got := s.Map(pair, routed, between, 1, eightLanes); got != (mad.SL2VL{3, 2, 1}) {
		t.Errorf("between switches: %v", got)
	}
	if got := s.Map(pair, routed, toHost, 2, eightLanes); !slices.Equal(got[:5], []uint8{1, 1, 1, 3, 1}) {
		t.Errorf("to a host: %v", got)
	}
}

func TestArbitrationFitsThePort(t *testing.T) {
	s := settings("qos_high_limit 6", "qos_ca_high_limit 0", "qos_vlarb_low 1:64, 6 : 0x80")
	got := s.Arbitration(pair, nil, between, fourLanes)
	low, high := []mad.VLArbEntry{{VL: 1, Weight: 64}, {VL: 2, Weight: 128}, 7: {}}, []mad.VLArbEntry{{Weight: 4}, {VL: 1}, {VL: 2}}
	if got.HighLimit != 6 || !slices.Equal(got.Low, low) || !slices.Equal(got.High, high) {
		t.Errorf("%+v", got)
	}
	if got := s.Arbitration(pair, nil, host, fourLanes).HighLimit; got != 0 {
		t.Errorf("an adapter has the limit %d", got)
	}
}

func TestEnginesGetOnlyLanesThatWork(t *testing.T) {
	unmapped := portInfo(4)
	unmapped.Set(mad.PortCapabilities, 0)
	for _, c := range []struct {
		s    *qos.Settings
		odd  topo.PortID
		info *mad.PortInfo
		want int
	}{
		{&qos.Settings{}, host, oneLane, 1},
		{settings(), host, oneLane, 8},
		{settings(), between, fourLanes, 4},
		{settings(), port0, unmapped, 1},
		{settings("qos_max_vls 5"), host, oneLane, 5},
		{settings("qos_swe_vlarb_low 1:4,2:4,3:0,4:4"), host, oneLane, 3},
	} {
		got := c.s.Lanes(pair, func(p topo.PortID) *mad.PortInfo {
			return map[bool]*mad.PortInfo{true: c.info, false: eightLanes}[p == c.odd]
		})
		if got != c.want {
			t.Errorf("%d lanes, want %d", got, c.want)
		}
	}
}

func TestBadSettingsAreRefusedAndChangeNothing(t *testing.T) {
	for line, want := range map[string]string{
		"qos_sl2vl 0,1,16":                            "service level 2",
		"qos_sl2vl 0,,1":                              "service level 1",
		"qos_sl2vl " + strings.Repeat("0,", 17):       "17 lanes",
		"qos_vlarb_low 0:4;1:4":                       "the weight in",
		"qos_vlarb_low 15:4":                          "the lane in",
		"qos_vlarb_low 0,4":                           "such as 1:64",
		"qos_vlarb_low " + strings.Repeat("0:1,", 65): "65 entries",
		"qos_rtr_high_limit 256":                      "from 0 to 255",
		"qos_max_vls 16":                              "from 0 to 15",
		"qos_hca_sl2vl 0":                             "not a QoS setting",
	} {
		var s qos.Settings
		name, value, _ := strings.Cut(line, " ")
		if err := s.Set(name, value); err == nil || !strings.Contains(err.Error(), want) || s.Get(name) != new(qos.Settings).Get(name) {
			t.Errorf("%.40s: error %v, want %q; it is now %q", line, err, want, s.Get(name))
		}
	}
}

func FuzzSettings(f *testing.F) {
	for i, text := range []string{"8", "-1", "0:4,1:0,", "(null)", "0,1,15"} {
		f.Add(uint8(i), uint8(i), text)
	}
	f.Fuzz(func(t *testing.T, which, laneCode uint8, text string) {
		s, again, name := settings(), settings(), qos.Names()[int(which)%len(qos.Names())]
		if s.Set(name, text) != nil {
			return
		}
		must(0, again.Set(name, s.Get(name)))
		info := portInfo(uint32(laneCode % 16))
		for _, p := range []topo.PortID{port0, between, host} {
			got := s.Map(pair, nil, p, 0, info)
			if got != again.Map(pair, nil, p, 0, info) || !slices.Equal(s.Arbitration(pair, nil, p, info).Low, again.Arbitration(pair, nil, p, info).Low) {
				t.Errorf("%s %q is written as %q, which means something else", name, text, s.Get(name))
			}
			for _, lane := range got {
				if lane != mad.ManagementLane && int(lane) >= max(mad.DataLanes(uint32(laneCode%16)), 1) {
					t.Errorf("%s %q gives the port lane %d, which it lacks", name, text, lane)
				}
			}
		}
	})
}
