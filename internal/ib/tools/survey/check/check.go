// Package check finds what is wrong with a fabric and its routes, and says what
// to do about it.
package check

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/topo"
)

// Severity is how much a finding matters.
type Severity int

// A note is worth knowing, a warning costs speed or safety, and an error stops traffic.
const (
	Note Severity = iota
	Warning
	Error
)

func (s Severity) String() string { return [...]string{"note", "warning", "error"}[s] }

// MarshalText implements encoding.TextMarshaler.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// The kinds of finding. Scripts match them, so they never change.
const (
	Unreachable    = "unreachable"
	DuplicateLID   = "duplicate-lid"
	CreditLoop     = "credit-loop"
	Multicast      = "multicast"
	SlowLink       = "slow-link"
	NarrowLink     = "narrow-link"
	MissingCable   = "missing-cable"
	MisplacedCable = "misplaced-cable"
	MissingNode    = "missing-node"
	Unplanned      = "unplanned"
	SinglePoint    = "single-point"
	Imbalance      = "imbalance"
	Drained        = "drained"
)

// Kinds lists them.
func Kinds() []string {
	return []string{
		Unreachable, DuplicateLID, CreditLoop, Multicast, SlowLink, NarrowLink, MissingCable, MisplacedCable, MissingNode, Unplanned,
		SinglePoint, Imbalance, Drained,
	}
}

// Finding is one fault. Its texts quote every name that a node chose.
type Finding struct {
	Severity Severity `json:"severity"`
	Kind     string   `json:"kind"`
	Text     string   `json:"text"`
	Details  []string `json:"details,omitzero"`
	Advice   string   `json:"advice,omitzero"`

	Ports []topo.PortID `json:"-"` // those of a credit loop are in its order
	Nodes []topo.NodeID `json:"-"`

	// Run names the same ports and nodes here.
	PortNames []survey.PortRef `json:"ports,omitzero"`
	NodeNames []survey.NodeRef `json:"nodes,omitzero"`
}

// Balance is how evenly the routes between all adapters load the links between
// switches. A slow link's routes count for more, in proportion.
type Balance struct {
	Busiest float64         `json:"busiest"`
	Link    *survey.LinkRef `json:"link,omitzero"`
	Bound   float64         `json:"lower_bound"`
	Ratio   float64         `json:"ratio"` // 0 if no route leaves its switch
}

// Report is the verdict on a network.
type Report struct {
	Fabric survey.Summary `json:"fabric"`
	// Pairs counts the ordered pairs of adapter ports, and UnreachablePairs those
	// with no working route to the first LID.
	Pairs            int64 `json:"pairs"`
	UnreachablePairs int64 `json:"unreachable_pairs"`
	// HostLoop is whether the routes between adapters hold a credit loop, and
	// AnyLoop whether they do together with those of switches and multicast.
	HostLoop bool      `json:"credit_loop"`
	AnyLoop  bool      `json:"credit_loop_with_switches"`
	Balance  Balance   `json:"balance"`
	Findings []Finding `json:"findings"` // the worst first

	Load *survey.Load `json:"-"` // of all-to-all traffic
}

// Options adjusts a check.
type Options struct {
	// Expect is the cabling as planned. Without it, each switch is compared with those like it.
	Expect *topo.Fabric
	// Ignore lists kinds of finding to leave out.
	Ignore []string
	// RoutesOnly leaves the cabling unjudged.
	RoutesOnly bool
}

type checker struct {
	*survey.Network
	f        *topo.Fabric
	findings []Finding
}

func (c *checker) add(finding Finding) { c.findings = append(c.findings, finding) }

func (c *checker) link(p topo.PortID) survey.LinkRef { return survey.LinkOf(c.f, p) }

func (c *checker) ends(p topo.PortID) []topo.PortID { return []topo.PortID{p, c.f.Ports[p].Peer} }

// Run checks a network.
func Run(n *survey.Network, options Options) *Report {
	r := &Report{Fabric: n.Summary(), Findings: []Finding{}}
	routes, cables := &checker{Network: n, f: n.Fabric}, &checker{Network: n, f: n.Fabric}
	var wg sync.WaitGroup
	wg.Go(func() { routes.checkRoutes(r) })
	if !options.RoutesOnly {
		cables.checkCables(options.Expect)
	}
	load := n.AllToAll(nil)
	wg.Wait()
	r.Load, r.Balance, r.Pairs, r.UnreachablePairs = load, BalanceOf(n, load), int64(load.Sent), int64(load.Lost)
	cables.checkBalance(r)
	for _, finding := range slices.Concat(routes.findings, cables.findings) {
		if slices.Contains(options.Ignore, finding.Kind) {
			continue
		}
		for _, p := range finding.Ports {
			finding.PortNames = append(finding.PortNames, survey.PortOf(n.Fabric, p))
		}
		for _, node := range finding.Nodes {
			finding.NodeNames = append(finding.NodeNames, survey.NodeOf(n.Fabric, node))
		}
		r.Findings = append(r.Findings, finding)
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), slices.Index(Kinds(), a.Kind)-slices.Index(Kinds(), b.Kind))
	})
	return r
}

func (c *checker) checkCables(plan *topo.Fabric) {
	if plan != nil {
		c.checkPlan(plan)
	} else {
		c.checkRates()
		c.checkCabling()
	}
	c.checkPresence()
	c.checkSinglePoints()
	c.noteDrains()
}

// Count returns the number of findings of a severity.
func (r *Report) Count(severity Severity) (count int) {
	for _, finding := range r.Findings {
		if finding.Severity == severity {
			count++
		}
	}
	return count
}

// BalanceOf judges the load of all-to-all traffic.
func BalanceOf(n *survey.Network, load *survey.Load) Balance {
	b := Balance{Bound: n.LowerBound()}
	if p := load.Busiest(); p != topo.NoPort {
		b.Busiest, b.Link = load.Strain(p), new(survey.LinkOf(n.Fabric, p))
		b.Ratio = b.Busiest / b.Bound
	}
	return b
}

// checkBalance warns only on trees, where good routes come near the bound.
// Elsewhere freedom from credit loops has a price, which the bound leaves out.
func (c *checker) checkBalance(r *Report) {
	b := r.Balance
	if b.Ratio < 1.5 {
		return
	}
	finding := Finding{
		Severity: Note, Kind: Imbalance, Ports: c.ends(r.Load.Busiest()),
		Text:   fmt.Sprintf("%s has %.2f times the load that the cabling forces on some link", b.Link.Arrow(), b.Ratio),
		Advice: "`weft fabric route` shows whether another engine does better.",
	}
	if c.Level != nil && b.Ratio >= 2 {
		finding.Severity = Warning
	}
	c.add(finding)
}

func (c *checker) checkSinglePoints() {
	cuts := c.Cuts()
	for p := range c.Channels() {
		if lost := cuts.Cables[p]; lost > 0 && p < c.f.Ports[p].Peer {
			c.add(Finding{
				Severity: Warning, Kind: SinglePoint, Ports: c.ends(p),
				Text:   fmt.Sprintf("%v is the only cable between %s and the rest", c.link(p), survey.Count(lost, "adapter")),
				Advice: "Add a second cable, to another switch if you can.",
			})
		}
	}
	for sw := range topo.NodeID(c.f.Switches) {
		if lost := cuts.Switches[sw] - c.Attached(sw); lost > 0 {
			c.add(Finding{
				Severity: Warning, Kind: SinglePoint, Nodes: []topo.NodeID{sw},
				Text:   fmt.Sprintf("if %s fails, it cuts off %s on other switches", c.f.NodeName(sw), survey.Count(lost, "adapter")),
				Advice: "Add a cable that goes round this switch.",
			})
		}
	}
}

func (c *checker) noteDrains() {
	for _, p := range c.Drained {
		if p < c.f.Ports[p].Peer {
			c.add(Finding{
				Severity: Note, Kind: Drained, Ports: c.ends(p), Text: fmt.Sprintf("%v is drained", c.link(p)),
				Advice: "`weft sm undrain` lets it carry routes again.",
			})
		}
	}
}

// commonest returns the value that a list holds most often, and how often. Ties
// go to the greatest.
func commonest[T comparable](values []T, compare func(a, b T) int) (best T, most int) {
	counts := map[T]int{}
	for _, value := range values {
		counts[value]++
	}
	for value, count := range counts {
		if count > most || count == most && compare(value, best) > 0 {
			best, most = value, count
		}
	}
	return best, most
}
