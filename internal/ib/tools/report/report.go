// Package report draws a fabric, its routes and the findings of a check on one HTML page. The Go side decides which
// switches stand and fold together; the scripts in assets lay them out for the window and draw them.
package report

import (
	"embed"
	"io"
	"slices"
	"strings"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/tools/survey/check"
	"github.com/weft/weft/internal/ib/topo"
	"github.com/weft/weft/internal/page"
)

//go:embed assets
var assets embed.FS

// tableWidth is the number of LIDs in a piece of the tables. A path needs only one piece unpacked.
const tableWidth = 512

// Drawing is what a page shows of one fabric and its routes. It is read-only.
type Drawing struct {
	fabric *topo.Fabric
	ports  []topo.PortID // by end
	ends   []int         // by port; -1 without a link
	data   data
}

// data is described in assets/types.js.
type data struct {
	Title    string   `json:"title"`
	Facts    []string `json:"facts"`
	Stamp    string   `json:"stamp,omitzero"`
	Switches int      `json:"switches"`
	Nodes    struct {
		Name []string   `json:"name"`
		GUID []string   `json:"guid"`
		Kind []string   `json:"kind"`
		LID  []topo.LID `json:"lid"`
	} `json:"nodes"`
	Ends struct {
		Node []topo.NodeID `json:"node"`
		Port []int         `json:"port"`
		LID  []topo.LID    `json:"lid"`
	} `json:"ends"`
	Rates      []string  `json:"rates"`
	Shape      shape     `json:"shape"`
	Layers     []Layer   `json:"layers"`
	Findings   []finding `json:"findings"`
	TableWidth int       `json:"tableWidth"`
	Tables     [][]byte  `json:"tables"`
}

type finding struct {
	Severity check.Severity `json:"severity"`
	Title    string         `json:"title"`
	Text     string         `json:"text"`
	Details  []string       `json:"details,omitempty"`
	Advice   string         `json:"advice,omitzero"`
	Ends     []int          `json:"ends"`
	Nodes    []topo.NodeID  `json:"nodes"`
	Route    bool           `json:"route,omitzero"`
}

// Draw prepares the page of a network that has routes.
func Draw(n *survey.Network) *Drawing {
	f, sum := n.Fabric, n.Summary()
	d := &Drawing{fabric: f, ends: slices.Repeat([]int{-1}, len(f.Ports))}
	d.data = data{Title: sum.Name, Switches: f.Switches, Shape: arrange(n), TableWidth: tableWidth, Tables: packTables(n), Facts: []string{
		sum.Shape, survey.Count(sum.Switches, "switch"), survey.Count(sum.Adapters, "adapter"), survey.Count(sum.Links, "link"), "routes: " + sum.Routes,
	}}
	lidOf := func(p topo.PortID) topo.LID {
		if n.Unaddressed[p] {
			return 0
		}
		lid, _ := n.LIDs.Of(p)
		return lid
	}
	nodes, ends := &d.data.Nodes, &d.data.Ends
	kinds := map[topo.Kind]string{topo.Switch: "switch", topo.Adapter: "adapter", topo.Router: "router"}
	for id := range topo.NodeID(len(f.Nodes)) {
		nodes.Name, nodes.GUID = append(nodes.Name, topo.Printable(f.Nodes[id].Desc)), append(nodes.GUID, survey.NodeOf(f, id).GUID)
		nodes.Kind, nodes.LID = append(nodes.Kind, kinds[f.Nodes[id].Kind]), append(nodes.LID, lidOf(f.Port(id, 0)))
	}
	d.data.Rates, ends.Node, ends.Port, ends.LID = []string{}, []topo.NodeID{}, []int{}, []topo.LID{} // null has no length
	for cable := range survey.Cables(f) {
		d.data.Rates = append(d.data.Rates, survey.LinkOf(f, cable).Rate)
		for _, p := range []topo.PortID{cable, f.Ports[cable].Peer} {
			d.ends[p], d.ports = len(d.ports), append(d.ports, p)
			ends.Node, ends.Port, ends.LID = append(ends.Node, f.Ports[p].Node), append(ends.Port, int(f.Ports[p].Num)), append(ends.LID, lidOf(p))
		}
	}
	return d
}

func packTables(n *survey.Network) [][]byte {
	pieces := make([][]byte, int(n.LIDs.Top())/tableWidth+1)
	topo.Parallel(len(pieces), func(i int) {
		rows := slices.Repeat([]byte{topo.NoRoute}, n.Fabric.Switches*tableWidth)
		for sw := range n.Fabric.Switches {
			row := n.Tables.Row(topo.NodeID(sw))
			copy(rows[sw*tableWidth:(sw+1)*tableWidth], row[min(i*tableWidth, len(row)):])
		}
		pieces[i] = page.Compress(rows)
	})
	return pieces
}

// Pack returns the page's data. The first layer is the one shown at first, and those of the findings and of the links'
// rates are added. With a stamp, the page asks its server for data that has another.
func (d *Drawing) Pack(layers []Layer, findings []check.Finding, stamp string) ([]byte, error) {
	data := d.data
	data.Stamp, data.Findings = stamp, []finding{}
	for _, found := range slices.SortedStableFunc(slices.Values(findings), func(a, b check.Finding) int { return int(b.Severity - a.Severity) }) {
		data.Findings = append(data.Findings, d.finding(found))
	}
	for _, layer := range slices.Concat(layers, []Layer{findingsLayer(d.fabric, findings), ratesLayer(d.fabric)}) {
		byEnd := make([]float64, len(d.ports))
		for end, p := range d.ports {
			byEnd[end] = layer.Values[p]
		}
		layer.Values = byEnd
		data.Layers = append(data.Layers, layer)
	}
	return page.Pack(data)
}

func (d *Drawing) finding(found check.Finding) finding {
	f := finding{
		Severity: found.Severity, Title: strings.ToUpper(found.Kind[:1]) + strings.ReplaceAll(found.Kind[1:], "-", " "),
		Text: found.Text, Details: found.Details, Advice: found.Advice,
		Ends: []int{}, Nodes: append([]topo.NodeID{}, found.Nodes...), Route: found.Kind == check.CreditLoop,
	}
	for _, p := range found.Ports {
		if end := d.ends[p]; end >= 0 {
			f.Ends = append(f.Ends, end)
		} else {
			f.Nodes = append(f.Nodes, d.fabric.Ports[p].Node)
		}
	}
	slices.Sort(f.Nodes)
	f.Nodes = slices.Compact(f.Nodes)
	return f
}

// Write writes the page around the result of Pack.
func (d *Drawing) Write(w io.Writer, packed []byte) error {
	return page.Write(w, d.data.Title+" · Weft", assets, packed)
}
