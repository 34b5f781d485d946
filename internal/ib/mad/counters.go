package mad

import (
	"fmt"
	"strings"
)

// The attributes of ClassPerf.
const (
	AttrPortCounters    Attr = 0x12
	AttrPortCountersExt Attr = 0x1D
)

// AllPorts selects the sum of a node's ports, given PerfAllPorts.
const AllPorts = 0xFF

// PerfData is the payload of a packet of ClassPerf.
type PerfData [PacketSize - offData]byte

// Perf returns the payload of a packet of ClassPerf.
func (p *Packet) Perf() *PerfData { return (*PerfData)(p[offData:]) }

// PerfCaps is what a node's ClassPortInfo says of its counters.
type PerfCaps uint64

// The capabilities. Those of the second mask are in the upper half.
const (
	PerfAllPorts      PerfCaps = 1 << 8
	PerfExtended      PerfCaps = 1 << 9
	PerfExtendedBasic PerfCaps = 1 << 10 // without unicast and multicast counts
	PerfXmitWait      PerfCaps = 1 << 12
	PerfExtendedAll   PerfCaps = 1 << 33 // the error counters are extended too
)

// Caps decodes ClassPortInfo.
func (d *PerfData) Caps() PerfCaps {
	return PerfCaps(be.Uint16(d[2:])) | PerfCaps(be.Uint32(d[4:])>>5)<<32
}

// PutCaps encodes ClassPortInfo.
func (d *PerfData) PutCaps(caps PerfCaps) {
	const respTime = 18 // about a second
	*d = PerfData{1, 1}
	be.PutUint16(d[2:], uint16(caps))
	be.PutUint32(d[4:], uint32(caps>>32)<<5|respTime)
}

// Counter is one of a port's counters. None wraps: each stops at its maximum.
type Counter uint8

// The counters, errors first. Data is counted in words of four bytes.
const (
	SymbolErrors Counter = iota
	LinkRecoveries
	LinkDowned
	RcvErrors
	RcvRemotePhysicalErrors
	RcvSwitchRelayErrors
	XmitDiscards
	XmitConstraintErrors
	RcvConstraintErrors
	LinkIntegrityErrors
	BufferOverruns
	VL15Dropped
	XmitWait
	XmitData
	RcvData
	XmitPackets
	RcvPackets
	NumCounters
)

// Counters holds a value for each Counter.
type Counters [NumCounters]uint64

// CounterSet has bit 1<<c for each Counter c in it.
type CounterSet uint32

// Sets of counters.
const (
	AllCounters     CounterSet = 1<<NumCounters - 1
	TrafficCounters CounterSet = 1<<XmitData | 1<<RcvData | 1<<XmitPackets | 1<<RcvPackets
)

// Has reports whether c is in the set.
func (s CounterSet) Has(c Counter) bool { return s>>c&1 != 0 }

// counterLayouts gives each counter's name in perfquery, its place in
// PortCounters and PortCountersExtended, and the bit that a Set of each clears it by.
var counterLayouts = [NumCounters]struct {
	name             string
	narrow           field
	wide             int
	clear, clearWide uint16
}{
	SymbolErrors:            {"SymbolErrorCounter", field{32, 16}, 72, 31, 63},
	LinkRecoveries:          {"LinkErrorRecoveryCounter", field{48, 8}, 80, 30, 62},
	LinkDowned:              {"LinkDownedCounter", field{56, 8}, 88, 29, 61},
	RcvErrors:               {"PortRcvErrors", field{64, 16}, 96, 28, 60},
	RcvRemotePhysicalErrors: {"PortRcvRemotePhysicalErrors", field{80, 16}, 104, 27, 59},
	RcvSwitchRelayErrors:    {"PortRcvSwitchRelayErrors", field{96, 16}, 112, 26, 58},
	XmitDiscards:            {"PortXmitDiscards", field{112, 16}, 120, 25, 57},
	XmitConstraintErrors:    {"PortXmitConstraintErrors", field{128, 8}, 128, 24, 56},
	RcvConstraintErrors:     {"PortRcvConstraintErrors", field{136, 8}, 136, 23, 55},
	LinkIntegrityErrors:     {"LocalLinkIntegrityErrors", field{152, 4}, 144, 22, 54},
	BufferOverruns:          {"ExcessiveBufferOverrunErrors", field{156, 4}, 152, 21, 53},
	VL15Dropped:             {"VL15Dropped", field{176, 16}, 160, 20, 52},
	XmitWait:                {"PortXmitWait", field{320, 32}, 168, 151, 51},
	XmitData:                {"PortXmitData", field{192, 32}, 8, 19, 31},
	RcvData:                 {"PortRcvData", field{224, 32}, 16, 18, 30},
	XmitPackets:             {"PortXmitPkts", field{256, 32}, 24, 17, 29},
	RcvPackets:              {"PortRcvPkts", field{288, 32}, 32, 16, 28},
}

// String returns the name that perfquery prints.
func (c Counter) String() string { return counterLayouts[c].name }

// ParseCounter returns the counter that perfquery prints under a name.
func ParseCounter(name string) (Counter, error) {
	var known []string
	for c := range NumCounters {
		if strings.EqualFold(name, c.String()) {
			return c, nil
		}
		known = append(known, c.String())
	}
	return 0, fmt.Errorf("%.40q is not one of %s", name, strings.Join(known, ", "))
}

// Max returns the value at which the counter stops in PortCounters.
func (c Counter) Max() uint64 { return 1<<counterLayouts[c].narrow.width - 1 }

// Port returns the port that counters are asked of.
func (d *PerfData) Port() uint8 { return d[1] }

// SetPort changes it.
func (d *PerfData) SetPort(num uint8) { d[1] = num }

func (d *PerfData) head() *Data { return (*Data)(d[:]) }

// Counters decodes AttrPortCounters or AttrPortCountersExt.
func (d *PerfData) Counters(attr Attr) (values Counters) {
	for c := range counterLayouts {
		if layout := &counterLayouts[c]; attr == AttrPortCountersExt {
			values[c] = be.Uint64(d[layout.wide:])
		} else {
			values[c] = uint64(layout.narrow.get(d.head()))
		}
	}
	return values
}

// PutCounters encodes either attribute, as a device would.
func (d *PerfData) PutCounters(attr Attr, values *Counters) {
	for c := range NumCounters {
		if layout := &counterLayouts[c]; attr == AttrPortCountersExt {
			be.PutUint64(d[layout.wide:], values[c])
		} else {
			layout.narrow.set(d.head(), uint32(min(values[c], c.Max())))
		}
	}
}

func selector(attr Attr, c Counter) field {
	if attr == AttrPortCountersExt {
		return field{counterLayouts[c].clearWide, 1}
	}
	return field{counterLayouts[c].clear, 1}
}

// Selected returns the counters that a Set of either attribute clears.
func (d *PerfData) Selected(attr Attr) (set CounterSet) {
	for c := range NumCounters {
		set |= CounterSet(selector(attr, c).get(d.head())) << c
	}
	return set
}

// Select changes them.
func (d *PerfData) Select(attr Attr, set CounterSet) {
	for c := range NumCounters {
		selector(attr, c).set(d.head(), uint32(set>>c&1))
	}
}
