package topo

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// listing reads opensm-subnet.lst, which has a line for each direction of each link:
//
//	{ CA Ports:01 ... NodeGUID:... {name} LID:0001 PN:01 } { SW ... } PHY=4x LOG=ACT SPD=25
type listing struct {
	Builder
	links []listedLink
	tail  *regexp.Regexp
}

type listedLink struct {
	line     int
	from, to End
	lid      LID // of the first end
}

func (l *listing) line(number int, text string) error {
	if l.tail == nil {
		// A description may hold braces, so it ends only where the LID and the port follow.
		l.tail = regexp.MustCompile(`(?i)\}\s+(LID:\w+\s+PN:\w+)\s*\}`)
	}
	near, lid, rest, err := l.end(text)
	if err != nil {
		return err
	}
	far, _, rest, err := l.end(rest)
	if err != nil {
		return err
	}
	fields := keyed(rest, "=")
	if fields["spd"] == "" {
		return errors.New("no PHY, LOG and SPD follow the two ports; is the file cut off?")
	}
	rate, _ := ParseRate(fields["phy"])
	rate.Speed = Speed(max(0, slices.Index([]string{"", "2.5", "5", "10", "fdr10", "14", "25", "50", "100", "200"}, fields["spd"])))
	l.links = append(l.links, listedLink{number, near, far, lid})
	return l.Link(near, far, rate)
}

// keyed returns the values of words such as KEY=VALUE, in lower case.
func keyed(text, separator string) map[string]string {
	fields := map[string]string{}
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		key, value, _ := strings.Cut(word, separator)
		fields[key] = value
	}
	return fields
}

// end adds the node of one end, and returns the text after it.
func (l *listing) end(text string) (end End, lid LID, rest string, err error) {
	head, tail, found := cutBetween(text, "{", "{")
	at := l.tail.FindStringSubmatchIndex(tail)
	if !found || at == nil {
		return end, 0, "", fmt.Errorf("expected a port such as { SW Ports:24 ... {name} LID:0001 PN:01 }, not %.40q; is the file cut off?", strings.TrimSpace(text))
	}
	fields := keyed(head+" "+tail[at[2]:at[3]], ":")
	number := func(key string, bits int) uint64 {
		value, bad := parseHex(fields[strings.ToLower(key)], bits)
		if bad != nil && err == nil {
			err = fmt.Errorf("%s: %w", key, bad)
		}
		return value
	}
	node := Node{
		GUID: number("NodeGUID", 64), SystemGUID: number("SystemGUID", 64), Desc: tail[:at[0]],
		Vendor: uint32(number("VenID", 32)), NumPorts: uint8(number("Ports", 8)),
	}
	if device := number("DevID", 32); len(fields["devid"]) > 4 {
		node.Device = uint16(device >> 16) // as OpenSM prints that of the second end
	} else {
		node.Device = uint16(device)
	}
	kind := strings.ToLower(strings.TrimSpace(head) + "  ")[:2]
	node.Kind = Kind(slices.Index([]string{"ca", "sw", "rt"}, kind) + 1)
	end, lid = End{node.GUID, uint8(number("PN", 8))}, LID(number("LID", 16))
	guid := number("PortGUID", 64)
	n, known := l.index[node.GUID]
	switch {
	case err != nil:
	case known && (l.draft.Nodes[n].Kind != node.Kind || l.draft.Nodes[n].NumPorts != node.NumPorts):
		err = fmt.Errorf("an earlier line gives %s another type or number of ports", l.draft.NodeName(n))
	case !known && len(l.index) == MaxNodes:
		err = fmt.Errorf("more than %d nodes", MaxNodes)
	case !known:
		err = l.Add(node)
	}
	if err == nil && node.Kind == Switch {
		err = l.SetPortGUID(End{node.GUID, 0}, guid)
	} else if err == nil {
		err = l.SetPortGUID(end, guid)
	}
	return end, lid, tail[at[1]:], err
}

func (l *listing) topology(name string) (*Topology, error) {
	f := l.Freeze()
	t := &Topology{Fabric: f, LIDs: NewLIDs(f), Origin: NoPort}
	listed := make([]bool, len(f.Nodes))
	for _, link := range l.links {
		n := f.Find(link.from.Node)
		p := f.Port(n, 0)
		if !f.IsSwitch(n) {
			if p = f.Port(n, link.from.Port); t.Origin == NoPort {
				t.Origin = p
			}
		}
		t.record(p, address{lid: link.lid})
		listed[n] = true
	}
	for _, link := range l.links {
		if n := f.Find(link.to.Node); !listed[n] {
			return nil, fmt.Errorf("%s:%d: no line lists the links of %s; is the file cut off?", name, link.line, f.NodeName(n))
		}
	}
	t.Origin = max(t.Origin, 0)
	return t, nil
}
