package topo

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"
)

var kindWords = map[Kind]struct{ prefix, setting, keyword string }{
	Adapter: {"H", "caguid", "Ca"},
	Switch:  {"S", "switchguid", "Switch"},
	Router:  {"R", "rtguid", "Rt"},
}

// Write prints the topology as ibnetdiscover would, with the origin's node first. A
// neighbour of that comes last, so that no part of the file reads as a whole fabric.
func (t *Topology) Write(w io.Writer) error {
	f, out := t.Fabric, bufio.NewWriter(w)
	first, last := f.Ports[t.Origin].Node, NoNode
	for _, port := range f.PortsOf(first) {
		if last == NoNode && port.Peer != NoPort && f.Ports[port.Peer].Node != first {
			last = f.Ports[port.Peer].Node
		}
	}
	if len(f.Nodes) == 1 {
		fmt.Fprintf(out, "# Initiated from node %016x\n", f.Nodes[first].GUID)
	}
	t.writeNode(out, first)
	for n := range NodeID(len(f.Nodes)) {
		if n != first && n != last {
			fmt.Fprintln(out)
			t.writeNode(out, n)
		}
	}
	if last != NoNode {
		fmt.Fprintln(out)
		t.writeNode(out, last)
	}
	return out.Flush()
}

func (t *Topology) writeNode(out io.Writer, n NodeID) {
	f := t.Fabric
	node, ports := &f.Nodes[n], f.PortsOf(n)
	words := kindWords[node.Kind]
	fmt.Fprintf(out, "vendid=%#x\ndevid=%#x\nsysimgguid=%#x\n%s=%#x", node.Vendor, node.Device, node.SystemGUID, words.setting, node.GUID)
	if node.Kind == Switch {
		fmt.Fprintf(out, "(%x)", ports[0].GUID)
	}
	fmt.Fprintf(out, "\n%s\t%d %s\t\t# %s", words.keyword, node.NumPorts, fileName(node), fileDesc(node))
	if node.Kind == Switch {
		lid, lmc := t.LIDs.Of(node.port0)
		fmt.Fprintf(out, " base port 0 lid %d lmc %d", lid, lmc)
	}
	fmt.Fprintln(out)
	for num, port := range ports {
		if port.Peer == NoPort {
			continue
		}
		p, peer, addressed := node.port0+PortID(num), &f.Nodes[f.Ports[port.Peer].Node], port.Peer
		if peer.Kind == Switch {
			addressed = peer.port0
		}
		fmt.Fprintf(out, "%s\t%s%s\t\t# ", f.filePort(p), fileName(peer), f.filePort(port.Peer))
		if node.Kind != Switch {
			lid, lmc := t.LIDs.Of(p)
			fmt.Fprintf(out, "lid %d lmc %d ", lid, lmc)
		}
		peerLID, _ := t.LIDs.Of(addressed)
		fmt.Fprintf(out, "%s lid %d", fileDesc(peer), peerLID)
		if port.Rate.Width != 0 {
			fmt.Fprint(out, " ", port.Rate)
		}
		fmt.Fprintln(out)
	}
}

func (f *Fabric) filePort(p PortID) string {
	port := &f.Ports[p]
	if f.IsSwitch(port.Node) {
		return fmt.Sprintf("[%d]", port.Num)
	}
	return fmt.Sprintf("[%d](%x) ", port.Num, port.GUID)
}

func fileName(node *Node) string {
	return fmt.Sprintf(`"%s-%016x"`, kindWords[node.Kind].prefix, node.GUID)
}

// fileDesc quotes a description so that it cannot start a line of its own.
func fileDesc(node *Node) string { return `"` + Printable(node.Desc) + `"` }

// Printable returns a description with a space for each character that does not print.
func Printable(desc string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, desc)
}
