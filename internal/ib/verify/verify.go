// Package verify judges forwarding tables, and orders the writes that lead from
// one set to another. It shares nothing with the routing engines.
package verify

import (
	"fmt"
	"strings"

	"github.com/weft/weft/internal/ib/topo"
)

// Report is the verdict on a set of tables.
type Report struct {
	// Broken counts the pairs of a switch and a LID that are joined by cables
	// but not by a route.
	Broken int
	// Loop is a credit loop, or nil: output ports, each of which waits for the
	// next, and the last for the first.
	Loop []topo.PortID

	fabric *topo.Fabric
}

// Err describes the faults by node name, and is nil if there are none.
func (r *Report) Err() error {
	if r.Broken > 0 {
		return fmt.Errorf("%d broken routes", r.Broken)
	}
	if r.Loop == nil {
		return nil
	}
	var names []string
	for _, p := range r.Loop {
		names = append(names, r.fabric.PortName(p))
	}
	return fmt.Errorf("credit loop: %s", strings.Join(names, " -> "))
}

// Check tests that every switch reaches every LID and that all routes together
// hold no credit loop on one lane.
func Check(f *topo.Fabric, lids *topo.LIDs, t *topo.Tables) *Report {
	t = t.For(f, lids.Top())
	r := &Report{fabric: f}
	waits := make([]map[topo.PortID]bool, len(f.Ports))
	hop := func(sw topo.NodeID, lid topo.LID) (topo.PortID, topo.NodeID) {
		if p := f.Port(sw, t.Get(sw, lid)); p != topo.NoPort && f.IsSwitch(f.PeerNode(p)) {
			return p, f.PeerNode(p)
		}
		return topo.NoPort, topo.NoNode
	}
	part := make([]int, f.Switches)
	var mark func(topo.NodeID, int)
	mark = func(sw topo.NodeID, id int) {
		if f.IsSwitch(sw) && part[sw] == 0 {
			part[sw] = id
			for num := range f.Nodes[sw].NumPorts {
				mark(f.PeerNode(f.Port(sw, num+1)), id)
			}
		}
	}
	for sw := range f.Switches {
		mark(topo.NodeID(sw), sw+1)
	}
	for lid := range lids.Top() + 1 {
		if lids.Owner(lid) == topo.NoPort {
			continue
		}
		last, exit := f.Exit(lids.Owner(lid))
		for sw := range topo.NodeID(f.Switches) {
			if p, next := hop(sw, lid); p != topo.NoPort {
				if q, _ := hop(next, lid); q != topo.NoPort {
					if waits[p] == nil {
						waits[p] = map[topo.PortID]bool{}
					}
					waits[p][q] = true
				}
			}
			at := sw
			for hops := 0; at != last && at != topo.NoNode && hops < f.Switches; hops++ {
				_, at = hop(at, lid)
			}
			if last != topo.NoNode && part[sw] == part[last] && (at != last || t.Get(at, lid) != exit) {
				r.Broken++
			}
		}
	}
	depth := make([]int, len(f.Ports))
	var path []topo.PortID
	var visit func(topo.PortID)
	visit = func(p topo.PortID) {
		if depth[p] > 0 && r.Loop == nil {
			r.Loop = append(r.Loop, path[depth[p]-1:]...)
		}
		if depth[p] == 0 {
			path = append(path, p)
			depth[p] = len(path)
			for q := range waits[p] {
				visit(q)
			}
			path, depth[p] = path[:len(path)-1], -1
		}
	}
	for p := range f.Ports {
		visit(topo.PortID(p))
	}
	return r
}

// Write stores one block in one switch.
type Write struct {
	Switch topo.NodeID
	Block  uint16
	Ports  *topo.Block // read-only
}

// Schedule leads from one set of tables to another. The writes of a stage may
// land in any order, but all must be confirmed before the next stage starts. A
// block appears at most once in a stage, and may appear in several stages.
type Schedule struct {
	Stages [][]Write
	// Interrupted counts the working entries that are dropped for a while,
	// because no safe order was found for them.
	Interrupted int
}

// Verifier checks successive routings of one fabric. The zero value is ready to
// use. It is not safe for concurrent use.
type Verifier struct{}

// Update checks next as Check does and, if it is sound, returns the writes that
// lead to it from old: what the switches hold now, or nil if they hold no routes.
func (v *Verifier) Update(f *topo.Fabric, lids *topo.LIDs, old, next *topo.Tables) (*Schedule, error) {
	if err := Check(f, lids, next).Err(); err != nil {
		return nil, err
	}
	old, next = old.For(f, lids.Top()), next.For(f, lids.Top())
	var drop, write []Write
	s := &Schedule{}
	for sw := range topo.NodeID(f.Switches) {
		for block := range old.Diff(next, sw) {
			kept := *old.Block(sw, block)
			for i, port := range next.Block(sw, block) {
				if kept[i] != port && kept[i] != topo.NoRoute {
					kept[i] = topo.NoRoute
					s.Interrupted++
				}
			}
			if kept != *old.Block(sw, block) || !old.Known(sw, block) {
				drop = append(drop, Write{sw, uint16(block), &kept})
			}
			write = append(write, Write{sw, uint16(block), next.Block(sw, block)})
		}
	}
	for _, stage := range [][]Write{drop, write} {
		if len(stage) > 0 {
			s.Stages = append(s.Stages, stage)
		}
	}
	return s, nil
}
