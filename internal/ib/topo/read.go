package topo

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/lines"
)

// MaxNodes bounds what a file can make us allocate. A subnet has LIDs for fewer.
const MaxNodes = 1 << 16

// Topology is a fabric together with what its file or generator says of it.
type Topology struct {
	Fabric *Fabric
	// LIDs holds the addresses that the file records. Those that are invalid or
	// taken are left out, as a subnet manager would reassign them.
	LIDs *LIDs
	// Clashes holds the ports whose LID another has too.
	Clashes []Clash
	// Origin is where a simulated manager attaches: the first linked adapter
	// port in the file, or else port 0 of its first node.
	Origin PortID
}

// Clash is a LID that two ports claim.
type Clash struct {
	LID   LID
	Ports [2]PortID
}

var (
	nodeLine    = Pattern(`(?i)^(switch|ca|hca|rt|router)\s+(\d+)\s*"([^"]*)"(.*)$`)
	settingLine = Pattern(`(?i)^([a-z]+)\s*=\s*(\w+)\s*(?:\((\w+)\))?\s*(?:#.*)?$`)
	guidName    = Pattern(`(?i)^[shr]-([0-9a-f]{16})$`)
	originLine  = Pattern(`(?i)^#\s*initiated from node\s+(?:0x)?([0-9a-f]{1,16})\b`)
	// Chassis headings, the tool's warnings, and ibsim's console commands.
	noiseLine = Pattern(`(?i)^(#|chassis\s|non-chassis\s|hostname:|ibwarn:|\S+\.c:\d+|do\s)`)
	nodeKinds = map[string]Kind{"switch": Switch, "ca": Adapter, "hca": Adapter, "rt": Router, "router": Router}
)

type fileNode struct {
	Node
	name      string
	line      int
	port0GUID uint64
	address   address // of a switch
}

type address struct {
	lid LID
	lmc uint8
}

type reader struct {
	nodes   []fileNode
	links   []portLine
	byName  map[string]int
	next    fileNode // settings seen since the last node
	pending int      // the line of the latest such setting
	origin  uint64   // the node on which ibnetdiscover ran, if the file says
	listing listing  // in place of all that, if the file is opensm-subnet.lst
}

// Read parses the output of ibnetdiscover, a topology file for ibsim, or
// opensm-subnet.lst. Errors start with name and the line.
func Read(name string, r io.Reader) (*Topology, error) {
	file := reader{byName: map[string]int{}}
	if err := lines.Read(name, r, file.line); err != nil {
		return nil, err
	}
	if len(file.listing.links) > 0 {
		return file.listing.topology(name)
	}
	if file.pending != 0 {
		return nil, fmt.Errorf("%s:%d: no node follows this line; is the file cut off?", name, file.pending)
	}
	if len(file.nodes) == 0 {
		return nil, fmt.Errorf("%s: no Switch, Ca or Rt line; expected the output of ibnetdiscover", name)
	}
	t, line, err := file.assemble()
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, line, err)
	}
	if first := &file.nodes[0]; file.endsInFirstNode() {
		return nil, fmt.Errorf("%s:%d: no link and no other node follows %q; is the file cut off?", name, first.line, first.name)
	}
	return t, nil
}

// endsInFirstNode tells the one cut that leaves no link to a node that is never
// described. A node is alone by right if ibnetdiscover ran on it, or a person named a switch.
func (r *reader) endsInFirstNode() bool {
	first := &r.nodes[0]
	return len(r.nodes) == 1 && len(r.links) == 0 && r.origin != first.GUID && (first.Kind != Switch || guidName().MatchString(first.name))
}

func (r *reader) line(number int, text string) error {
	if len(r.listing.links) > 0 && text[0] != '#' || text[0] == '{' && len(r.nodes) == 0 {
		return r.listing.line(number, text)
	}
	if text[0] == '[' && len(r.nodes) > 0 {
		link, err := parsePortLine(text)
		link.node, link.line = len(r.nodes)-1, number
		r.links = append(r.links, link)
		return err
	}
	if m := settingLine().FindStringSubmatch(text); m != nil {
		return r.setting(number, strings.ToLower(m[1]), m[2], m[3])
	}
	if m := nodeLine().FindStringSubmatch(text); m != nil {
		return r.node(number, nodeKinds[strings.ToLower(m[1])], m[2], m[3], m[4])
	}
	if m := originLine().FindStringSubmatch(text); m != nil {
		r.origin, _ = parseHex(m[1], 64) // the pattern admits nothing else
	}
	if noiseLine().MatchString(text) {
		return nil
	}
	if _, err := parsePortLine(text); err == nil {
		return errors.New("a port comes before any node")
	}
	if len(r.nodes) == 0 && r.pending == 0 {
		return nil // a title, or a shell prompt
	}
	return fmt.Errorf("expected a node, a port or a setting, not %.60q", text)
}

func (r *reader) setting(number int, key, value, portGUID string) (err error) {
	var v uint64
	switch key {
	case "vendid":
		v, err = parseHex(value, 24)
		r.next.Vendor = uint32(v)
	case "devid":
		v, err = parseHex(value, 16)
		r.next.Device = uint16(v)
	case "sysimgguid":
		r.next.SystemGUID, err = parseHex(value, 64)
	case "switchguid", "caguid", "hcaguid", "rtguid":
		if r.next.GUID, err = parseHex(value, 64); err == nil && portGUID != "" {
			r.next.port0GUID, err = parseHex(portGUID, 64)
		}
	default:
		return nil
	}
	r.pending = number
	return err
}

func parseHex(text string, bits int) (uint64, error) {
	v, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(text), "0x"), 16, bits)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a hexadecimal number of at most %d bits", text, bits)
	}
	return v, nil
}

func (r *reader) node(number int, kind Kind, ports, name, comment string) error {
	count, err := strconv.ParseUint(ports, 10, 8)
	if err != nil {
		return fmt.Errorf("%q has %.20s ports; a node has 1 to %d", name, ports, MaxPorts)
	}
	if other, taken := r.byName[name]; taken {
		return fmt.Errorf("%q is described on line %d already", name, r.nodes[other].line)
	}
	if len(r.nodes) == MaxNodes {
		return fmt.Errorf("more than %d nodes", MaxNodes)
	}
	node := r.next
	node.name, node.line, node.Kind, node.NumPorts, node.Desc = name, number, kind, uint8(count), name
	if _, desc, after, quoted := cutQuoted(comment); quoted {
		node.Desc, comment = desc, after
	}
	node.address = parseAddress(comment)
	if m := guidName().FindStringSubmatch(name); m != nil && node.GUID == 0 {
		if node.GUID, err = parseHex(m[1], 64); err != nil {
			return err
		}
	}
	r.byName[name] = len(r.nodes)
	r.nodes = append(r.nodes, node)
	r.next, r.pending = fileNode{}, 0
	return nil
}

// inventGUIDs numbers the nodes that have no GUID, leaving room for their ports.
func (r *reader) inventGUIDs() {
	const stride = MaxPorts + 2
	taken := make(map[uint64]bool, len(r.nodes))
	for i := range r.nodes {
		taken[r.nodes[i].GUID/stride] = true
	}
	free := uint64(0x100000 / stride)
	for i := range r.nodes {
		if node := &r.nodes[i]; node.GUID == 0 {
			for taken[free] {
				free++
			}
			node.GUID = free * stride
			free++
		}
	}
}

// assemble builds the topology, or returns the line that prevents it.
func (r *reader) assemble() (*Topology, int, error) {
	r.inventGUIDs()
	var b Builder
	for _, node := range r.nodes {
		err := b.Add(node.Node)
		if err == nil && node.Kind == Switch && node.port0GUID != 0 {
			err = b.SetPortGUID(End{node.GUID, 0}, node.port0GUID)
		}
		if err != nil {
			return nil, node.line, err
		}
	}
	for _, link := range r.links {
		if err := r.link(&b, link); err != nil {
			return nil, link.line, err
		}
	}
	f := b.Freeze()
	t := &Topology{Fabric: f, LIDs: NewLIDs(f), Origin: NoPort}
	for _, node := range r.nodes {
		n := f.Find(node.GUID)
		if node.Kind == Switch {
			t.record(f.Port(n, 0), node.address)
			continue
		}
		for num := uint8(1); num <= node.NumPorts; num++ {
			p := f.Port(n, num)
			f.Ports[p].GUID = cmp.Or(f.Ports[p].GUID, node.GUID+uint64(num))
			if t.Origin == NoPort && node.Kind == Adapter && f.Ports[p].Peer != NoPort {
				t.Origin = p
			}
		}
	}
	for _, link := range r.links {
		if node := &r.nodes[link.node]; node.Kind != Switch {
			t.record(f.Port(f.Find(node.GUID), link.near.num), link.address)
		}
	}
	if t.Origin == NoPort {
		t.Origin = f.Port(f.Find(r.nodes[0].GUID), 0)
	}
	return t, 0, nil
}

func (t *Topology) record(p PortID, a address) {
	if a.lid == 0 || t.LIDs.Assign(p, a.lid, a.lmc) == nil {
		return
	}
	if other := t.LIDs.Owner(a.lid); other != NoPort && other != p {
		t.Clashes = append(t.Clashes, Clash{a.lid, [2]PortID{other, p}})
	}
}

func (r *reader) link(b *Builder, link portLine) error {
	peer, found := r.byName[link.peerName]
	if !found {
		return fmt.Errorf("the file never describes %q; is it cut off?", link.peerName)
	}
	near, far := &r.nodes[link.node], &r.nodes[peer]
	// The ends are asked at different times, so a link that keeps training shows two rates.
	if p, err := b.port(End{near.GUID, link.near.num}); err == nil {
		if known := b.draft.Ports[p].Rate; known.Gbps() > 0 && (known.Gbps() < link.rate.Gbps() || link.rate.Gbps() == 0) {
			link.rate = known
		}
	}
	if err := b.Link(End{near.GUID, link.near.num}, End{far.GUID, link.far.num}, link.rate); err != nil {
		return err
	}
	setGUID := func(node *fileNode, port portRef) error {
		if node.Kind == Switch || port.guid == 0 {
			return nil
		}
		return b.SetPortGUID(End{node.GUID, port.num}, port.guid)
	}
	return errors.Join(setGUID(near, link.near), setGUID(far, link.far))
}
