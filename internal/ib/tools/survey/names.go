package survey

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/ib/topo"
)

// NodeRef names a node in a result. Its String is safe to print.
type NodeRef struct {
	Node string `json:"node"`
	GUID string `json:"guid"`
	// Namesake is set if another node has the same description.
	Namesake bool `json:"-"`
}

func (r NodeRef) String() string { return topo.Name(r.Node, r.GUID, r.Namesake) }

// PortRef names a port in a result.
type PortRef struct {
	NodeRef
	Port uint8 `json:"port"`
}

func (r PortRef) String() string { return fmt.Sprintf("%v[%d]", r.NodeRef, r.Port) }

// LinkRef names a link in a result.
type LinkRef struct {
	From PortRef `json:"from"`
	To   PortRef `json:"to"`
	Rate string  `json:"rate,omitzero"`
}

func (r LinkRef) String() string { return fmt.Sprintf("%v - %v", r.From, r.To) }

// Arrow names the link in one direction.
func (r LinkRef) Arrow() string { return fmt.Sprintf("%v -> %v", r.From, r.To) }

// NodeOf names a node.
func NodeOf(f *topo.Fabric, n topo.NodeID) NodeRef {
	return NodeRef{f.Nodes[n].Desc, fmt.Sprintf("%#016x", f.Nodes[n].GUID), f.Namesakes[f.Nodes[n].Desc]}
}

// PortOf names a port.
func PortOf(f *topo.Fabric, p topo.PortID) PortRef {
	return PortRef{NodeOf(f, f.Ports[p].Node), f.Ports[p].Num}
}

// LinkOf names the link at a port, which must have one.
func LinkOf(f *topo.Fabric, p topo.PortID) LinkRef {
	link := LinkRef{From: PortOf(f, p), To: PortOf(f, f.Ports[p].Peer)}
	if rate := f.Ports[p].Rate; rate.Width != 0 {
		link.Rate = rate.String()
	}
	return link
}

// Number formats a count, or any amount to the nearest whole, as 11,664.
func Number[T int | int64 | float64](value T) string {
	text := strconv.FormatFloat(math.Round(float64(value)), 'f', 0, 64)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// Count formats a number of things, such as "1 switch" or "1,620 switches".
func Count[T int | int64 | float64](value T, thing string) string {
	switch {
	case Number(value) == "1":
	case strings.HasSuffix(thing, "ch"):
		thing += "es"
	case strings.HasSuffix(thing, "ry"):
		thing = strings.TrimSuffix(thing, "y") + "ies"
	default:
		thing += "s"
	}
	return Number(value) + " " + thing
}

// CompareNames orders names as people do, with node9 before node10.
func CompareNames(a, b string) int {
	digits := func(s string) int { return len(s) - len(strings.TrimLeft(s, "0123456789")) }
	for x, y := a, b; x != "" && y != ""; {
		i, j := digits(x), digits(y)
		if i == 0 || j == 0 {
			i, j = 1, 1
		}
		if order := cmp.Or(cmp.Compare(i, j), strings.Compare(x[:i], y[:j])); order != 0 {
			return order
		}
		x, y = x[i:], y[j:]
	}
	return strings.Compare(a, b)
}

// Summary is what a result says of the fabric that it is about.
type Summary struct {
	Name     string `json:"name"`
	Shape    string `json:"shape"`
	Switches int    `json:"switches"`
	Adapters int    `json:"adapter_ports"`
	Links    int    `json:"links"`
	Routes   string `json:"routes,omitzero"`
}

// Summary sums up the network.
func (n *Network) Summary() Summary {
	s := Summary{Name: n.Name, Shape: n.Shape, Switches: n.Fabric.Switches, Adapters: len(n.adapters), Routes: n.Origin}
	for range Cables(n.Fabric) {
		s.Links++
	}
	return s
}
