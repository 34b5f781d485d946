// Package whatif takes cables and switches out of a copy of a fabric, repairs
// the routes as the subnet manager would, and tells what that costs.
package whatif

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/tools/survey/diff"
	"github.com/weft/weft/internal/ib/topo"
)

// Bench holds a network as it is before any failure.
type Bench struct {
	*survey.Network
	// Replaced counts the given routes that the manager would not keep, even without a failure.
	Replaced int64

	request route.Request
	load    *survey.Load
	apart   map[topo.PortID]bool // adapters that are cut off already
}

// New prepares to try failures. Routes that were not computed from the request
// are first taken over, as by a manager that starts on a running fabric.
func New(n *survey.Network, request route.Request) (*Bench, error) {
	b := &Bench{Network: n, request: request, apart: map[topo.PortID]bool{}}
	if n.Plan == nil {
		request.Found = n.Tables
		plan, err := route.Compute(request)
		if err != nil {
			return nil, err
		}
		b.Network = n.WithPlan(n.Fabric, plan)
		change := diff.Routing(n, b.Network)
		b.Replaced = change.Moved + change.Mended
	}
	b.request.Last, b.load = b.Plan, b.AllToAll(nil)
	for _, p := range b.Stranded() {
		b.apart[p] = true
	}
	return b, nil
}

// Figure is a measure before and after a failure.
type Figure struct {
	Before float64 `json:"before"`
	After  float64 `json:"after"`
}

// Outcome is what a failure leaves once the routes are repaired.
type Outcome struct {
	// CutOff lists the adapter ports that lose the largest part of the fabric, and
	// LostHosts the named hosts that have no other.
	CutOff    []survey.PortRef `json:"cut_off"`
	LostHosts []string         `json:"lost_hosts"`
	// Routes is among the adapters that are left. Interrupted counts those of
	// their routes that crossed the failure, and are down until the repair.
	Routes      diff.Routes `json:"routes"`
	Interrupted int64       `json:"interrupted"`
	// Busiest is in routes, and Speed is that of all-to-all traffic, as a share of the adapters' rate.
	Busiest     Figure          `json:"busiest"`
	BusiestLink *survey.LinkRef `json:"busiest_link,omitzero"`
	Bound       Figure          `json:"lower_bound"`
	Speed       Figure          `json:"speed"`
	Loss        float64         `json:"bandwidth_lost"` // as a share of the speed before
	Warnings    []string        `json:"warnings,omitzero"`
}

// PortsOf returns all ports of a node, as a failure of the whole takes them.
func PortsOf(f *topo.Fabric, node topo.NodeID) (ports []topo.PortID) {
	for _, port := range f.PortsOf(node) {
		ports = append(ports, f.Port(node, port.Num))
	}
	return ports
}

// repair returns the network without the links at some ports, and the adapters that this cuts off.
func (b *Bench) repair(ports []topo.PortID) (after *survey.Network, cutOff []topo.PortID, err error) {
	request := b.request
	request.Fabric = request.Fabric.Without(ports...)
	// The manager sees nothing of what is cut off.
	stranded := b.With(request.Fabric, topo.Routing{}).Stranded()
	request.Fabric = request.Fabric.Without(slices.DeleteFunc(stranded, func(p topo.PortID) bool { return b.apart[p] })...)
	for _, p := range b.Adapters() {
		if request.Fabric.Ports[p].Peer == topo.NoPort {
			cutOff = append(cutOff, p)
		}
	}
	plan, err := route.Compute(request)
	if err != nil {
		return nil, nil, err
	}
	return b.WithPlan(request.Fabric, plan), cutOff, nil
}

func loss(before, after float64) float64 {
	if before == 0 {
		return 0
	}
	return 1 - after/before
}

// Remove tries a fabric without the links at some ports, and returns that too.
func (b *Bench) Remove(ports []topo.PortID) (*Outcome, *survey.Network, error) {
	after, cutOff, err := b.repair(ports)
	if err != nil {
		return nil, nil, err
	}
	if err := verify.CheckRouting(after.Fabric, after.LIDs, after.Routing).Err(); err != nil {
		return nil, nil, fmt.Errorf("the repaired routes have %w", err)
	}
	load := after.AllToAll(nil)
	o := &Outcome{
		CutOff: []survey.PortRef{}, LostHosts: []string{}, Warnings: after.Plan.Warnings,
		Routes:      diff.Routing(b.Network, after),
		Interrupted: int64(b.With(after.Fabric, b.Routing).AllToAll(nil).Lost - load.Lost),
		Busiest:     Figure{b.load.Strain(b.load.Busiest()), load.Strain(load.Busiest())},
		Bound:       Figure{b.LowerBound(), after.LowerBound()},
		Speed:       Figure{b.load.Speed(), load.Speed()},
	}
	o.Loss = loss(o.Speed.Before, o.Speed.After)
	if p := load.Busiest(); p != topo.NoPort {
		o.BusiestLink = new(survey.LinkOf(after.Fabric, p))
	}
	for _, p := range cutOff {
		o.CutOff = append(o.CutOff, survey.PortOf(b.Fabric, p))
	}
	for _, host := range b.Hosts() {
		linked := func(p topo.PortID) bool { return after.Fabric.Ports[p].Peer != topo.NoPort }
		if host.Name != "" && !slices.ContainsFunc(host.Ports, linked) {
			o.LostHosts = append(o.LostHosts, host.Name)
		}
	}
	return o, after, nil
}
