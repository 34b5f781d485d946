package report

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/tools/survey/check"
	"github.com/weft/weft/internal/ib/topo"
)

// Layer is a way to colour the links.
type Layer struct {
	Name    string    `json:"name"`
	Caption string    `json:"caption"`
	Ranking string    `json:"ranking"` // heads the list of its highest values
	Unit    string    `json:"unit"`    // follows a value; "B" is scaled
	Values  []float64 `json:"values"`  // by topo.PortID
	Top     float64   `json:"top"`     // the value with the hottest colour
	Mark    float64   `json:"mark,omitzero"`
	Log     bool      `json:"log,omitzero"`
	Inner   bool      `json:"inner,omitzero"`  // only links between switches are ranked
	Labels  []string  `json:"labels,omitzero"` // what the values 0, 1 and so on stand for
}

// LoadLayer shows the load of some traffic, and its lower bound unless that is 0. The scale reaches at least twice
// the bound and twice the usual load, so that an even fabric looks calm and only what stands out is hot.
func LoadLayer(n *survey.Network, load *survey.Load, traffic string, bound float64) Layer {
	l := Layer{Name: "Load", Caption: load.Unit + " in each direction, for " + traffic, Ranking: "Busiest links", Values: load.Ports, Inner: true}
	if load.Unit == survey.Bytes {
		l.Unit = "B"
	}
	var used []float64
	for p := range n.Channels() {
		if load.Ports[p] > 0 {
			used = append(used, load.Ports[p])
		}
		if n.Capacity(p) < 1 {
			bound = 0 // it weighs routes by the links' rates, and the colours do not
		}
	}
	l.Top = max(highest(load.Ports), 2*bound)
	if slices.Sort(used); len(used) == 0 {
		l.Top *= 2
	} else {
		l.Top = max(l.Top, 2*used[len(used)/2])
	}
	if l.Mark = bound; bound > 0 {
		l.Caption += "; the tick is the lower bound"
	}
	return l
}

// CounterLayer shows counts that may differ by many powers of ten, and that are 0 where all is well.
func CounterLayer(name, caption, ranking string, values []float64) Layer {
	return Layer{Name: name, Caption: caption, Ranking: ranking, Values: values, Top: highest(values), Log: true}
}

func highest(values []float64) float64 {
	top := 1.0
	for _, value := range values {
		top = max(top, value)
	}
	return top
}

func findingsLayer(f *topo.Fabric, findings []check.Finding) Layer {
	l := Layer{
		Name: "Findings", Caption: "the gravest finding that names each link", Ranking: "Links with findings",
		Values: make([]float64, len(f.Ports)), Labels: []string{"none", "note", "warning", "error"}, Top: 3,
	}
	for _, found := range findings {
		for _, p := range found.Ports {
			if peer := f.Ports[p].Peer; peer != topo.NoPort {
				l.Values[p] = max(l.Values[p], float64(found.Severity)+1)
				l.Values[peer] = l.Values[p]
			}
		}
	}
	return l
}

func ratesLayer(f *topo.Fabric) Layer {
	var rates []topo.Rate
	for p := range survey.Cables(f) {
		if !slices.Contains(rates, f.Ports[p].Rate) {
			rates = append(rates, f.Ports[p].Rate)
		}
	}
	slices.SortStableFunc(rates, func(a, b topo.Rate) int { return cmp.Compare(b.Gbps(), a.Gbps()) })
	l := Layer{Name: "Rate", Caption: "width and speed", Ranking: "Slowest links", Values: make([]float64, len(f.Ports)), Labels: []string{}}
	for _, rate := range rates {
		label := "unknown"
		if rate.Gbps() > 0 {
			label = rate.String()
		}
		l.Labels = append(l.Labels, label)
	}
	for p, port := range f.Ports {
		l.Values[p] = float64(slices.Index(rates, port.Rate))
	}
	l.Top = highest(l.Values)
	return l
}
