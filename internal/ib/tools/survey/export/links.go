package export

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/topo"
)

// Graphviz writes the cabling for dot, with a tree's levels from the top down.
// Unless adapters are wanted, a switch only says how many it has.
func Graphviz(w io.Writer, n *survey.Network, adapters bool) error {
	f, out := n.Fabric, bufio.NewWriter(w)
	// A label's backslashes and entities would otherwise be read.
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	fmt.Fprint(out, "graph fabric {\n\trankdir=BT; ranksep=1.5; overlap=false\n\tnode [fontname=Helvetica]\n\tedge [color=\"#00000060\"]\n")
	for id := range topo.NodeID(len(f.Nodes)) {
		ref := survey.NodeOf(f, id)
		label, style := escape.Replace(topo.Printable(ref.Node)), ""
		if label == "" {
			label = ref.GUID
		} else if ref.Namesake {
			label += `\n` + ref.GUID
		}
		if f.IsSwitch(id) {
			if style = `, shape=box, style=filled, fillcolor="#dbe9f6"`; !adapters && n.Attached(id) > 0 {
				label += `\n` + survey.Count(n.Attached(id), "adapter")
			}
		} else if !adapters {
			break
		}
		fmt.Fprintf(out, "\tn%d [label=\"%s\", tooltip=%q%s]\n", id, label, ref.GUID, style)
	}
	for p := range survey.Cables(f) {
		low, high := f.Ports[f.Ports[p].Peer], f.Ports[p]
		if !f.IsSwitch(low.Node) && !adapters {
			continue
		}
		if f.IsSwitch(low.Node) && n.Level != nil && n.Level[low.Node] > n.Level[high.Node] {
			low, high = high, low
		}
		fmt.Fprintf(out, "\tn%d -- n%d [tooltip=\"ports %d and %d %s\"]\n", low.Node, high.Node, low.Num, high.Num, survey.LinkOf(f, p).Rate)
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}

// CSV writes a row for each cable and, if a load is given, what it carries each way.
func CSV(w io.Writer, n *survey.Network, load *survey.Load) error {
	f, out := n.Fabric, csv.NewWriter(w)
	rows := [][]string{strings.Fields("from from_guid from_port from_lid to to_guid to_port to_lid rate gbps")}
	if load != nil {
		rows[0] = append(rows[0], load.Unit+"_out", load.Unit+"_back")
	}
	number := func(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
	for p := range survey.Cables(f) {
		var row []string
		for _, end := range [2]topo.PortID{p, f.Ports[p].Peer} {
			ref := survey.PortOf(f, end)
			if node := f.Ports[end].Node; f.IsSwitch(node) {
				end = f.Port(node, 0)
			}
			lid, _ := n.LIDs.Of(end)
			row = append(row, cell(ref.Node), ref.GUID, fmt.Sprint(ref.Port), fmt.Sprint(lid))
		}
		if row = append(row, survey.LinkOf(f, p).Rate, number(f.Ports[p].Rate.Gbps())); load != nil {
			row = append(row, number(load.Ports[p]), number(load.Ports[f.Ports[p].Peer]))
		}
		rows = append(rows, row)
	}
	return out.WriteAll(rows)
}

// cell keeps a spreadsheet from taking a description for a formula, also one
// that splits rows at semicolons.
func cell(desc string) string {
	parts := strings.Split(topo.Printable(desc), ";")
	for i, part := range parts {
		if start := strings.TrimLeft(part, ` "`); start != "" && strings.Contains("=+-@", start[:1]) {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
