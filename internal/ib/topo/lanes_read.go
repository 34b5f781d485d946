package topo

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/lines"
)

// readSections calls visit with the words of each line, and the end port that its title names.
func readSections(name string, r io.Reader, f *Fabric, visit func(p PortID, words []string) error) error {
	title := regexp.MustCompile(`(?i)^(?:switch|channel\s+adapter|router)\s+0x([0-9a-f]{1,16})\b`)
	ports, current := map[uint64]PortID{}, NoPort
	for p := range f.EndPorts() {
		ports[f.Ports[p].GUID] = p
	}
	err := lines.Read(name, r, func(_ int, line string) error {
		if line[0] >= '0' && line[0] <= '9' && current != NoPort {
			return visit(current, strings.Fields(strings.ReplaceAll(line, ":", " ")))
		}
		if m := title.FindStringSubmatch(line); m != nil {
			guid, _ := parseHex(m[1], 64) // the pattern admits nothing else
			var known bool
			if current, known = ports[guid]; !known {
				return fmt.Errorf("the fabric has no port with the GUID %#016x", guid)
			}
		}
		return nil
	})
	if err == nil && current == NoPort {
		return fmt.Errorf(`%s: no line names a port, as "Switch 0x0002c90300a1b2c3" would`, name)
	}
	return err
}

// ReadLevels fills in the levels from opensm-path-sl.dump. Unlike those of an
// engine, they need not be symmetric: a row holds those of the paths to its switch.
func (l *Lanes) ReadLevels(name string, r io.Reader, f *Fabric, lids *LIDs) error {
	given, listed := make([]bool, len(l.Levels)), make([]bool, f.Switches)
	err := readSections(name, r, f, func(p PortID, words []string) error {
		lid, badLID := parseHex(words[0], 16)
		level, badLevel := strconv.ParseUint(words[len(words)-1], 10, 4)
		if len(words) != 2 || badLID != nil || badLevel != nil {
			return errors.New("expected a LID and a service level, such as 0x0001 : 3")
		}
		owner := lids.Owner(LID(lid))
		if owner == NoPort {
			return nil
		}
		from, _ := f.Exit(p)
		to, _ := f.Exit(owner)
		if from == NoNode || to == NoNode {
			return nil
		}
		at := int(to)*f.Switches + int(from)
		if given[at] && l.Levels[at] != uint8(level) {
			return fmt.Errorf("paths from %s to %s have several service levels, and only one can be checked", f.NodeName(from), f.NodeName(to))
		}
		l.Levels[at], given[at], listed[from] = uint8(level), true, true
		return nil
	})
	for p := range f.EndPorts() {
		if sw, exit := f.Exit(p); err == nil && sw != NoNode && exit != 0 && !listed[sw] {
			return fmt.Errorf("%s: it has no paths from %s; is the file cut off?", name, f.PortName(p))
		}
	}
	return err
}

// ReadMaps sets the maps from opensm-sl2vl.dump. Where it gives none, all levels take lane 0.
func (l *Lanes) ReadMaps(name string, r io.Reader, f *Fabric) error {
	maps := make([][]LaneMap, f.SwitchPorts()) // by output port and input number
	l.Maps = func(sw NodeID, in, out uint8) LaneMap {
		if row := maps[f.Port(sw, out)]; row != nil {
			return row[in]
		}
		return LaneMap{}
	}
	return readSections(name, r, f, func(p PortID, words []string) error {
		var m LaneMap
		if len(words) != 2+len(m) {
			return errors.New("expected two ports and 16 lanes; is the file cut off?")
		}
		sw := f.Ports[p].Node
		in, badIn := strconv.ParseUint(words[0], 10, 8)
		out, badOut := strconv.ParseUint(words[1], 10, 8)
		if badIn != nil || badOut != nil || max(in, out) > uint64(f.Nodes[sw].NumPorts) {
			return fmt.Errorf("%s has no ports %.10q and %.10q", f.NodeName(sw), words[0], words[1])
		}
		for sl := range m {
			lane, err := strconv.ParseUint(words[2+sl], 10, 4)
			if m[sl] = uint8(lane); err != nil {
				return fmt.Errorf("%.10q is not a lane from 0 to 15", words[2+sl])
			}
		}
		if port := f.Port(sw, uint8(out)); f.IsSwitch(sw) {
			if maps[port] == nil {
				maps[port] = make([]LaneMap, len(f.PortsOf(sw)))
			}
			maps[port][in] = m
		}
		return nil
	})
}
