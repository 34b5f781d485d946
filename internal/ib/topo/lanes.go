package topo

import (
	"bufio"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/ib/mad"
)

// LaneMap gives the virtual lane of each service level (SL).
type LaneMap = mad.SL2VL

// LaneMaps gives the map of a switch for a pair of port numbers.
type LaneMaps func(sw NodeID, in, out uint8) LaneMap

// Lanes is what routes need that are free of credit loops only on several lanes:
// the service level of each path, and the lane of each level on each link. It is
// read-only. All methods accept nil, which leaves both to the operator.
type Lanes struct {
	// Switches holds the GUID of each switch.
	Switches []uint64
	// Levels holds a row for each switch, with the level of the paths to each. It
	// is symmetric, since both directions of a connection use one level.
	Levels []uint8
	// Base is the level of multicast, and of paths that pass no switch.
	Base uint8
	// Free holds the bits of a level that the operator may still choose.
	Free uint8
	// Maps holds for the ports that lead from one switch to another.
	Maps LaneMaps
	// Edge, if set, holds for all other ports.
	Edge *LaneMap
}

// NewLanes returns lanes for the switches of f, with every level 0 and no maps.
func NewLanes(f *Fabric) *Lanes {
	l := &Lanes{Switches: make([]uint64, f.Switches), Levels: make([]uint8, f.Switches*f.Switches)}
	for sw := range l.Switches {
		l.Switches[sw] = f.Nodes[sw].GUID
	}
	return l
}

// Row returns the levels of the paths from or to a switch, without free bits.
func (l *Lanes) Row(sw NodeID) []uint8 { return l.Levels[int(sw)*len(l.Switches):][:len(l.Switches)] }

// SL returns the level of the paths between the ports of two switches, given the
// one that the operator or the client wants.
func (l *Lanes) SL(from, to NodeID, wanted uint8) uint8 {
	if l == nil || from == NoNode || to == NoNode {
		return l.GroupSL(wanted)
	}
	return l.Row(from)[to] | wanted&l.Free
}

// GroupSL returns the level of a multicast group, given the one that is wanted.
func (l *Lanes) GroupSL(wanted uint8) uint8 {
	if l == nil {
		return wanted
	}
	return l.Base | wanted&l.Free
}

// Map returns the map for packets that leave by a port, having entered its node
// by port number in. It returns false if the routes are safe with any map there.
func (l *Lanes) Map(f *Fabric, out PortID, in uint8) (LaneMap, bool) {
	switch port := &f.Ports[out]; {
	case l == nil:
	case f.IsSwitch(port.Node) && f.IsSwitch(f.PeerNode(out)):
		return l.Maps(port.Node, in, port.Num), true
	case l.Edge != nil:
		return *l.Edge, true
	}
	return LaneMap{}, false
}

// Through returns the same levels with other maps, such as those that switches hold.
func (l *Lanes) Through(maps LaneMaps) *Lanes {
	if l == nil {
		return nil
	}
	other := *l
	other.Maps = maps
	return &other
}

// For returns the lanes with the switches of f, matched by GUID. The paths of a
// switch that l lacks have the base level, and it maps all levels to lane 0.
func (l *Lanes) For(f *Fabric) *Lanes {
	if l == nil || slices.EqualFunc(l.Switches, f.Nodes[:f.Switches], func(guid uint64, n Node) bool { return guid == n.GUID }) {
		return l
	}
	out := NewLanes(f)
	out.Base, out.Free, out.Edge = l.Base, l.Free, l.Edge
	was := make([]NodeID, f.Switches)
	for sw, guid := range out.Switches {
		old, found := slices.BinarySearch(l.Switches, guid)
		if was[sw] = NodeID(old); !found {
			was[sw] = NoNode
		}
	}
	for from := range was {
		row := out.Row(NodeID(from))
		for to := range row {
			row[to] = l.SL(was[from], was[to], 0)
		}
	}
	maps := l.Maps
	out.Maps = func(sw NodeID, in, port uint8) LaneMap {
		if was[sw] == NoNode {
			return LaneMap{}
		}
		return maps(was[sw], in, port)
	}
	return out
}

// DumpLevels writes opensm-path-sl.dump, for ibdmchk -c: the level from each end
// port to each LID. Like DumpMaps it leaves errors to the writer's Flush.
func (l *Lanes) DumpLevels(w *bufio.Writer, f *Fabric, lids *LIDs) {
	var lines []byte
	written := NoNode
	for p := range f.EndPorts() {
		from, _ := f.Exit(p)
		if lines == nil || from != written {
			lines, written = lines[:0], from
			for lid := range lids.Top() + 1 {
				if owner := lids.Owner(lid); owner != NoPort {
					to, _ := f.Exit(owner)
					lines = fmt.Appendf(lines, "0x%04X : %d\n", lid, l.SL(from, to, 0))
				}
			}
		}
		base, _ := lids.Of(p)
		fmt.Fprintf(w, "%s, base LID %d\n# LID  : SL\n%s", dumpTitle(f, p), base, lines)
	}
}

// DumpMaps writes opensm-sl2vl.dump, for ibdmchk -d. Lanes of links to hosts
// cannot be part of a loop, and are given as 0 unless the routes choose them.
func (l *Lanes) DumpMaps(w *bufio.Writer, f *Fabric) {
	texts := map[LaneMap]string{}
	row := func(out PortID, in uint8) {
		lanes, _ := l.Map(f, out, in)
		if texts[lanes] == "" {
			for _, lane := range lanes {
				texts[lanes] += fmt.Sprintf(" %-2d", lane)
			}
		}
		fmt.Fprintf(w, "%-3d %-3d :%s\n", in, f.Ports[out].Num, texts[lanes])
	}
	for p := range f.EndPorts() {
		fmt.Fprintf(w, "%s,\n#in out : lane of SL 0 to 15\n", dumpTitle(f, p))
		sw := f.Ports[p].Node
		if !f.IsSwitch(sw) {
			row(p, 0)
			continue
		}
		for out, port := range f.PortsOf(sw) {
			for in, from := range f.PortsOf(sw) {
				if (out == 0 || port.Peer != NoPort) && (in == 0 || from.Peer != NoPort) {
					row(p+PortID(out), uint8(in))
				}
			}
		}
	}
}

func dumpTitle(f *Fabric, p PortID) string {
	if f.IsSwitch(f.Ports[p].Node) {
		return fmt.Sprintf("Switch 0x%016x", f.Ports[p].GUID)
	}
	return fmt.Sprintf("Channel Adapter 0x%016x", f.Ports[p].GUID)
}
