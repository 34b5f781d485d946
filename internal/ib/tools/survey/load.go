package survey

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// The units of a load.
const (
	Routes = "routes"
	Flows  = "flows"
	Bytes  = "bytes"
)

// Load is what some traffic puts on each link.
type Load struct {
	Ports []float64 // by the port that sends
	Unit  string
	// Sent is all the traffic between different adapters, and Lost the part of it
	// that does not arrive, which loads no link.
	Sent, Lost float64
	// MostHops is the most links between switches on any route that is used.
	MostHops int

	n *Network
}

func (n *Network) newLoad(unit string) *Load {
	return &Load{Ports: make([]float64, len(n.Fabric.Ports)), Unit: unit, n: n}
}

// AllToAll counts the routes from each of some adapter ports to the first LID of
// each other. Nil stands for all.
func (n *Network) AllToAll(ports []topo.PortID) *Load {
	if ports == nil {
		ports = n.adapters
	}
	f := n.Fabric
	senders, chosen := make([]float64, f.Switches), make([]bool, len(f.Ports))
	for _, p := range ports {
		senders[f.PeerNode(p)]++
		chosen[p] = true
	}
	var parts []*Load
	n.Sweep(func() func(topo.LID) {
		part, funnel, carried := n.newLoad(Routes), n.NewFunnel(), make([]float64, f.Switches)
		parts = append(parts, part)
		return func(lid topo.LID) {
			if to := n.AdapterAt(lid); to != topo.NoPort && chosen[to] {
				funnel.Open(lid)
				copy(carried, senders)
				carried[f.PeerNode(to)]--
				part.pour(funnel, carried)
			}
		}
	})
	load, others := n.newLoad(Routes), float64(len(ports)-1)
	for _, part := range parts {
		for p, amount := range part.Ports {
			load.Ports[p] += amount
		}
		load.MostHops = max(load.MostHops, part.MostHops)
	}
	load.Sent = float64(len(ports)) * max(others, 0)
	load.Lost = load.Sent
	for _, p := range ports {
		load.Ports[p] = others
		load.Lost -= load.Ports[f.Ports[p].Peer]
	}
	return load
}

// pour sends what each switch carries down a funnel.
func (l *Load) pour(funnel *Funnel, carried []float64) {
	for _, sw := range slices.Backward(funnel.Order) {
		if amount := carried[sw]; amount != 0 {
			l.Ports[funnel.Out[sw]] += amount
			l.MostHops = max(l.MostHops, int(funnel.Hops[sw]))
			if next := funnel.Next(sw); next != topo.NoNode {
				carried[next] += amount
			}
		}
	}
}

// Carry lays a job's traffic on the routes.
func (n *Network) Carry(job *Job) *Load {
	if job.Everyone {
		var ports []topo.PortID
		for _, host := range job.Hosts {
			ports = append(ports, host.Ports...)
		}
		return n.AllToAll(ports)
	}
	load := n.newLoad(job.Unit)
	var path []topo.PortID
	for _, flow := range job.Flows {
		for from, to := range Rails(job.Hosts[flow.From], job.Hosts[flow.To]) {
			amount := flow.Amount / float64(RailCount(job.Hosts[flow.From], job.Hosts[flow.To]))
			var arrives bool
			path, arrives = n.AppendPath(path[:0], from, to)
			if load.Sent += amount; !arrives {
				load.Lost += amount
				continue
			}
			load.MostHops = max(load.MostHops, len(path)-2)
			for _, p := range path {
				load.Ports[p] += amount
			}
		}
	}
	return load
}

// Strain returns a port's load, scaled up by how much slower its link is than the
// fastest between switches.
func (l *Load) Strain(p topo.PortID) float64 {
	if p == topo.NoPort {
		return 0
	}
	return l.Ports[p] / l.n.Capacity(p)
}

// Busiest returns the port between switches with the most strain, or NoPort if
// none carries anything.
func (l *Load) Busiest() topo.PortID {
	busiest, most := topo.NoPort, 0.0
	for p := range l.n.Channels() {
		if strain := l.Strain(p); strain > most {
			busiest, most = p, strain
		}
	}
	return busiest
}

// BusiestAtHost is Busiest for the links to and from adapters.
func (l *Load) BusiestAtHost() topo.PortID {
	busiest := topo.NoPort
	for _, p := range l.n.adapters {
		for _, end := range [2]topo.PortID{p, l.n.Fabric.Ports[p].Peer} {
			if l.Strain(end) > l.Strain(busiest) {
				busiest = end
			}
		}
	}
	return busiest
}

// Hottest returns the ports between switches, from the most strained down.
func (l *Load) Hottest() []topo.PortID {
	return slices.SortedStableFunc(l.n.Channels(), func(a, b topo.PortID) int { return cmp.Compare(l.Strain(b), l.Strain(a)) })
}

// MeanHops returns the links between switches that the traffic crosses, on average.
func (l *Load) MeanHops() float64 {
	total := 0.0
	for p := range l.n.Channels() {
		total += l.Ports[p]
	}
	return total / max(l.Sent-l.Lost, 1e-300)
}

// Speed returns how fast the traffic can flow if all of it keeps pace, as a share
// of what the adapters' own links allow. One slow adapter does not set that pace.
func (l *Load) Speed() float64 {
	pace := l.Pace()
	if pace == 0 {
		return 0
	}
	return pace / max(pace, l.Strain(l.Busiest()))
}

// Pace returns the strain on the busiest adapter's link, had it the median rate of those.
func (l *Load) Pace() float64 {
	var most float64
	var capacities []float64
	for _, p := range l.n.adapters {
		most, capacities = max(most, l.Ports[p], l.Ports[l.n.Fabric.Ports[p].Peer]), append(capacities, l.n.Capacity(p))
	}
	if slices.Sort(capacities); most == 0 {
		return 0
	}
	return most / capacities[len(capacities)/2]
}

// Format formats an amount in the load's unit.
func (l *Load) Format(amount float64) string { return FormatAmount(amount, l.Unit) }

// FormatAmount formats an amount of a unit, such as "630 routes" or "1.50 GB".
func FormatAmount(amount float64, unit string) string {
	switch {
	case unit == Bytes && amount >= 1000:
		prefixes := "kMGTPE"
		for amount /= 1000; amount >= 999.5 && len(prefixes) > 1; amount /= 1000 {
			prefixes = prefixes[1:]
		}
		return fmt.Sprintf("%.3g %cB", amount, prefixes[0])
	case unit == Flows && amount < 100 && amount != 1:
		return fmt.Sprintf("%.3g flows", amount)
	}
	return Count(amount, unit[:len(unit)-1])
}

// Share returns a flow's mean share of a link between switches, in 20 random
// permutations of the adapters. The same fabric always gets the same ones.
func (n *Network) Share() float64 {
	const rounds = 20
	var totals [rounds]float64
	topo.Parallel(rounds, func(round int) {
		flows, paths := make([]float64, len(n.Fabric.Ports)), make([][]topo.PortID, len(n.adapters))
		for i, j := range rand.New(rand.NewPCG(1, uint64(round))).Perm(len(n.adapters)) {
			path, arrives := n.Path(n.adapters[i], n.adapters[j])
			if !arrives {
				totals[round]-- // its empty path counts as a whole share below
			} else if len(path) > 2 {
				paths[i] = path[1 : len(path)-1]
			}
			for _, p := range paths[i] {
				flows[p]++
			}
		}
		for _, path := range paths {
			most := 1.0
			for _, p := range path {
				most = max(most, flows[p]/n.Capacity(p))
			}
			totals[round] += 1 / most
		}
	})
	sum := 0.0
	for _, total := range totals {
		sum += total
	}
	return sum / float64(rounds*max(len(n.adapters), 1))
}
