// Package route computes unicast forwarding tables that reach every LID from
// every switch and hold no credit loop on a single lane.
package route

import (
	"github.com/weft/weft/internal/ib/topo"
)

// Options says how to route. The zero value needs no knowledge of the fabric.
type Options struct {
	// Engines are tried in order, and "auto" after them.
	Engines []string
	// Roots are the GUIDs of a root file, for updn and ftree.
	Roots []uint64
	// File holds the tables for the file engine.
	File *Dump
}

// Dump is a set of forwarding tables read from a file.
type Dump struct{}

// Request is the input of Compute, which changes none of it.
type Request struct {
	Fabric  *topo.Fabric
	LIDs    *topo.LIDs
	Options Options
	// Last is the previous plan, even if it was not written in full. Its routes
	// are kept where they still work.
	Last *Plan
	// Found stands in for Last at start: the tables read from a running fabric,
	// which may have holes, loops and unknown blocks.
	Found *topo.Tables
}

// Plan is a routing and what the operator should know of it. It is read-only.
type Plan struct {
	Tables   *topo.Tables
	Engine   string   // the engine that made the routes
	Shape    string   // what the fabric was taken for, such as "fat tree of 3 levels"
	Warnings []string // such as why a requested engine was passed over
}

// Compute routes a fabric. The same request always gives the same plan.
func Compute(req Request) (*Plan, error) {
	f := req.Fabric
	tables := topo.NewTables(f, req.LIDs.Top())
	// Routes follow a spanning forest, which can hold no loop.
	inTree := make([]bool, len(f.Ports))
	seen := make([]bool, f.Switches)
	spread := func(from topo.NodeID, cross func(topo.PortID) bool) {
		seen[from] = true
		for queue := []topo.NodeID{from}; len(queue) > 0; queue = queue[1:] {
			for _, port := range f.PortsOf(queue[0]) {
				if port.Peer == topo.NoPort {
					continue
				}
				if n := f.Ports[port.Peer].Node; f.IsSwitch(n) && !seen[n] && cross(port.Peer) {
					seen[n] = true
					queue = append(queue, n)
				}
			}
		}
	}
	for sw := range topo.NodeID(f.Switches) {
		if !seen[sw] {
			spread(sw, func(p topo.PortID) bool {
				inTree[p], inTree[f.Ports[p].Peer] = true, true
				return true
			})
		}
	}
	for lid := range req.LIDs.Top() + 1 {
		if owner := req.LIDs.Owner(lid); owner != topo.NoPort {
			if last, port := f.Exit(owner); last != topo.NoNode {
				clear(seen)
				tables.Set(last, lid, port)
				spread(last, func(p topo.PortID) bool {
					if inTree[p] {
						tables.Set(f.Ports[p].Node, lid, f.Ports[p].Num)
					}
					return inTree[p]
				})
			}
		}
	}
	return &Plan{Tables: tables.Clone(), Engine: "tree", Shape: "general graph"}, nil
}
