package names

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/ib/topo"
)

// Help describes what Find takes.
const Help = `A node is its name, the first word of its name, or a node or port GUID.
A port is a node and a number, such as S0[19], S0/19 or "leaf 1"[19].`

// Place is a node, and perhaps one of its ports.
type Place struct {
	Node topo.NodeID
	Port topo.PortID // or NoPort
}

var (
	numbered = topo.Pattern(`(?s)^(.+?)\s*(?:\[(\d+)\]|/(\d+))$`)
	guidText = topo.Pattern(`(?i)^(?:0x([0-9a-f]{1,16})|(?:[shr]-)?([0-9a-f]{16}))$`)
)

// ErrUnknown is in the error of a name that fits nothing.
var ErrUnknown = errors.New("the fabric has no such node")

// Find returns what text names. Whoever owns a host chooses its description, so
// a GUID is never taken for one, and a name that fits several nodes is refused.
func Find(f *topo.Fabric, text string) (Place, error) {
	text = strings.TrimSpace(text)
	whole, err := findNode(f, text)
	parts := numbered().FindStringSubmatch(text)
	if parts == nil {
		return whole, err
	}
	place, nodeErr := findNode(f, parts[1])
	switch {
	case errors.Is(nodeErr, ErrUnknown) && !errors.Is(err, ErrUnknown):
		return whole, err // the number is part of the name
	case nodeErr != nil:
		return place, nodeErr
	}
	num, err := strconv.ParseUint(parts[2]+parts[3], 10, 8)
	if place.Port = f.Port(place.Node, uint8(num)); err != nil || place.Port == topo.NoPort || num == 0 && !f.IsSwitch(place.Node) {
		return place, fmt.Errorf("%s has ports 1 to %d, and no port %.10s", f.NodeName(place.Node), f.Nodes[place.Node].NumPorts, parts[2]+parts[3])
	}
	return place, nil
}

func findNode(f *topo.Fabric, name string) (Place, error) {
	place, unknown := Place{topo.NoNode, topo.NoPort}, fmt.Errorf("%.80q: %w", name, ErrUnknown)
	if parts := guidText().FindStringSubmatch(name); parts != nil {
		guid, _ := strconv.ParseUint(parts[1]+parts[2], 16, 64) // the pattern admits nothing else
		if place.Node = f.Find(guid); place.Node != topo.NoNode {
			return place, nil
		}
		for id, port := range f.Ports {
			if port.GUID == guid && guid != 0 {
				return Place{port.Node, topo.PortID(id)}, nil
			}
		}
		return place, unknown
	}
	if plain, err := strconv.Unquote(name); err == nil {
		name = plain
	}
	for _, fits := range []func(desc string) bool{
		func(desc string) bool { return desc == name },
		func(desc string) bool { return strings.EqualFold(desc, name) },
		func(desc string) bool { first, _, _ := strings.Cut(desc, " "); return strings.EqualFold(first, name) },
	} {
		var found []topo.NodeID
		for id := range f.Nodes {
			if name != "" && fits(f.Nodes[id].Desc) {
				found = append(found, topo.NodeID(id))
			}
		}
		if len(found) > 1 {
			a, b := found[0], found[1]
			return place, fmt.Errorf("%.80q fits %d nodes, such as %s and %s; give the whole name or the GUID",
				name, len(found), f.FullName(a), f.FullName(b))
		} else if len(found) == 1 {
			return Place{found[0], topo.NoPort}, nil
		}
	}
	return place, unknown
}

// End returns the port that holds the place's LID. For an adapter that is named
// without a port, that is its first with a link.
func (p Place) End(f *topo.Fabric) topo.PortID {
	if f.IsSwitch(p.Node) {
		return f.Port(p.Node, 0)
	}
	if p.Port != topo.NoPort {
		return p.Port
	}
	for _, port := range f.PortsOf(p.Node) {
		if port.Peer != topo.NoPort {
			return f.Port(p.Node, port.Num)
		}
	}
	return f.Port(p.Node, 1)
}
