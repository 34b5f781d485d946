package whatif

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/topo"
)

// Failure is the loss of one switch, or of one cable between switches.
type Failure struct {
	Switch *survey.NodeRef `json:"switch,omitzero"`
	Cable  *survey.LinkRef `json:"cable,omitzero"`
	Level  int32           `json:"level"` // of a switch in a tree, and otherwise 0

	CutOff  int     `json:"adapters_cut_off"`
	Carried int64   `json:"routes_carried"`
	Busiest float64 `json:"busiest_after"`
	Loss    float64 `json:"bandwidth_lost"`
	// Simulated says that the last two come from repaired routes, and not from an estimate.
	Simulated bool `json:"simulated"`

	ports  []topo.PortID
	beside float64 // the estimated strain on the links that take over
}

// Ranking lists every single failure, the worst first.
type Ranking struct {
	Busiest  float64    `json:"busiest_before"`
	Switches []*Failure `json:"switches"`
	Cables   []*Failure `json:"cables"`
}

// ByLevel returns the failures of switches for each level. Those of leaves cut
// off hosts, and would otherwise hide all the rest.
func (r *Ranking) ByLevel() (levels [][]*Failure) {
	for _, failure := range r.Switches {
		for len(levels) <= int(failure.Level) {
			levels = append(levels, nil)
		}
		levels[failure.Level] = append(levels[failure.Level], failure)
	}
	return levels
}

// Affordable returns how many failures of each kind Rank can simulate in about a second.
func (b *Bench) Affordable() int {
	const entries = 1 << 26
	return entries / (b.Fabric.Switches*int(b.LIDs.Top()) + 1<<13)
}

// Rank estimates the cost of every failure, and then simulates so many cables,
// and switches of each level, from the worst down. It calls step after each, from any goroutine.
func (b *Bench) Rank(simulate int, step func(of int)) (*Ranking, error) {
	f := b.request.Fabric
	r := &Ranking{Busiest: b.load.Strain(b.load.Busiest()), Switches: []*Failure{}, Cables: []*Failure{}}
	serving := b.With(f, topo.Routing{})
	cuts, pace := serving.Cuts(), b.load.Pace()
	estimate := func(failure *Failure) *Failure {
		failure.beside = b.spread(serving, failure.ports)
		if failure.Busiest = max(r.Busiest, failure.beside); pace > 0 {
			failure.Loss = loss(pace/max(pace, r.Busiest), pace/max(pace, failure.Busiest))
		}
		return failure
	}
	for sw := range topo.NodeID(f.Switches) {
		failure := &Failure{Switch: new(survey.NodeOf(f, sw)), CutOff: cuts.Switches[sw], ports: PortsOf(f, sw)}
		if b.Level != nil {
			failure.Level = b.Level[sw]
		}
		for _, p := range failure.ports {
			failure.Carried += int64(b.load.Ports[p])
		}
		r.Switches = append(r.Switches, estimate(failure))
	}
	for p := range serving.Channels() {
		if peer := f.Ports[p].Peer; p < peer {
			r.Cables = append(r.Cables, estimate(&Failure{
				Cable: new(survey.LinkOf(f, p)), CutOff: cuts.Cables[p], Carried: int64(b.load.Ports[p] + b.load.Ports[peer]), ports: []topo.PortID{p, peer},
			}))
		}
	}
	r.sort()
	var chosen []*Failure
	for _, kind := range append(r.ByLevel(), r.Cables) {
		chosen = append(chosen, kind[:min(simulate, len(kind))]...)
	}
	faults := make([]error, len(chosen))
	topo.Parallel(len(chosen), func(i int) {
		faults[i] = b.simulate(chosen[i])
		step(len(chosen))
	})
	r.sort()
	return r, cmp.Or(faults...)
}

// sort keeps the simulated before the estimated, as the two do not compare.
func (r *Ranking) sort() {
	for _, list := range [][]*Failure{r.Switches, r.Cables} {
		slices.SortStableFunc(list, func(a, b *Failure) int {
			switch {
			case a.Simulated && !b.Simulated:
				return -1
			case b.Simulated && !a.Simulated:
				return 1
			}
			return cmp.Or(cmp.Compare(b.CutOff, a.CutOff), cmp.Compare(b.Loss, a.Loss), cmp.Compare(b.Busiest, a.Busiest),
				cmp.Compare(b.beside, a.beside), cmp.Compare(b.Carried, a.Carried))
		})
	}
}

func (b *Bench) simulate(failure *Failure) error {
	after, _, err := b.repair(failure.ports)
	if err != nil {
		return err
	}
	load := after.AllToAll(nil)
	failure.Busiest, failure.Loss, failure.Simulated = load.Strain(load.Busiest()), loss(b.load.Speed(), load.Speed()), true
	return nil
}

// spread estimates the most strain after a failure: each switch that loses links
// shares their load among its others that lead the same way.
func (b *Bench) spread(n *survey.Network, ports []topo.PortID) (worst float64) {
	f := n.Fabric
	way := func(sw, far topo.NodeID) int {
		if n.Level == nil {
			return 0
		}
		return cmp.Compare(n.Level[far], n.Level[sw])
	}
	for _, lost := range ports {
		sw := f.PeerNode(lost)
		if !f.IsSwitch(sw) {
			continue
		}
		var out, in, capacity float64
		for p, far := range n.Neighbours(sw) {
			if way(sw, far) != way(sw, f.Ports[lost].Node) {
				continue
			}
			if out, in = out+b.load.Ports[p], in+b.load.Ports[f.Ports[p].Peer]; !slices.Contains(ports, f.Ports[p].Peer) {
				capacity += n.Capacity(p)
			}
		}
		if capacity > 0 {
			worst = max(worst, out/capacity, in/capacity)
		}
	}
	return worst
}
