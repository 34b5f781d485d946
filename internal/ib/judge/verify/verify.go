// Package verify judges forwarding tables, and orders the writes that lead from
// one set to another. It shares nothing with the routing engines.
package verify

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/weft/weft/internal/ib/topo"
)

const maxExamples = 3

// Route names the route from a switch to a LID.
type Route struct {
	From topo.NodeID
	LID  topo.LID
}

// Report is the verdict on a set of tables.
type Report struct {
	// Broken counts the pairs of a switch and a LID that are joined by cables
	// but not by a route, or by one that a lane map drops.
	// Examples holds the first few.
	Broken   int
	Examples []Route
	// Loop is a credit loop, or nil: output ports, each of which waits for the
	// next, and the last for the first.
	Loop []topo.PortID
	// LoopLanes holds the lane of each of those ports, if the routes use lanes.
	LoopLanes []uint8
	// Unspanned counts the switches that a multicast tree does not join to the others.
	Unspanned int

	fabric *topo.Fabric
	lids   *topo.LIDs
}

// Err describes the faults by node name, and is nil if there are none.
func (r *Report) Err() error {
	f := r.fabric
	var faults []string
	if r.Broken > 0 {
		first := r.Examples[0]
		faults = append(faults, fmt.Sprintf("%d broken routes, such as from %s to LID %d on %s",
			r.Broken, f.NodeName(first.From), first.LID, f.PortName(r.lids.Owner(first.LID))))
	}
	if r.Loop != nil {
		var names []string
		for i, p := range r.Loop {
			if names = append(names, f.PortName(p)); r.LoopLanes != nil {
				names[i] += fmt.Sprint(" lane ", r.LoopLanes[i])
			}
		}
		faults = append(faults, "a credit loop through "+strings.Join(names, " -> "))
	}
	if r.Unspanned > 0 {
		faults = append(faults, fmt.Sprintf("%d switches that a multicast tree leaves out", r.Unspanned))
	}
	if faults == nil {
		return nil
	}
	return errors.New(strings.Join(faults, ", and "))
}

// Verifier checks successive routings, and is quick when they differ little.
// Its results never depend on earlier calls. The zero value is ready to use. It
// is not safe for concurrent use.
type Verifier struct {
	tally       tally
	searchLimit int // in place of maxSearchSteps, unless 0
}

// Check tests that every switch reaches every LID, and that all entries
// together, even those of LIDs that nobody owns, hold no credit loop on one lane.
func Check(f *topo.Fabric, lids *topo.LIDs, t *topo.Tables) *Report {
	return new(Verifier).Check(f, lids, t)
}

// CheckRouting is like Check, but follows each route along its lanes, and counts
// all turns that multicast can take on the trees.
func CheckRouting(f *topo.Fabric, lids *topo.LIDs, r topo.Routing) *Report {
	report, _ := new(Verifier).check(f, lids, r)
	return report
}

// Check is like the function Check.
func (v *Verifier) Check(f *topo.Fabric, lids *topo.LIDs, t *topo.Tables) *Report {
	report, _ := v.check(f, lids, topo.Routing{Tables: t})
	return report
}

func (v *Verifier) check(f *topo.Fabric, lids *topo.LIDs, routing topo.Routing) (*Report, *traffic) {
	t := routing.Tables.For(f, lids.Top())
	n := newNetwork(f, lids, t.Blocks())
	v.tally.moveTo(n, t)
	all := newTraffic(&v.tally, routing.Lanes.For(f), routing.Trees)
	r := &Report{fabric: f, lids: lids}
	r.Loop, r.LoopLanes = all.loop()
	for _, tree := range routing.Trees {
		r.Unspanned += n.unspanned(tree)
	}
	if r.Loop == nil && !v.tally.hasDeadEnd() && !all.drops {
		return r, all
	}
	w := newWalker(n, t, nil)
	for w.lid = range n.goals {
		for sw := range topo.NodeID(f.Switches) {
			if n.needs(sw, w.lid) && (!w.arrives(sw) || all.drops && all.dropped(t, sw, w.lid)) {
				if r.Broken++; r.Broken <= maxExamples {
					r.Examples = append(r.Examples, Route{sw, topo.LID(w.lid)})
				}
			}
		}
	}
	return r, all
}

// Update is Change for routes on one lane, without multicast.
func (v *Verifier) Update(f *topo.Fabric, lids *topo.LIDs, old, next *topo.Tables) (*Schedule, error) {
	return v.Change(f, lids, topo.Routing{Tables: old}, topo.Routing{Tables: next})
}

// Change checks next as CheckRouting does and, if it is sound, returns the writes
// that lead to its tables from those of old: what the switches hold now, or nil
// if they hold no routes. Those may have holes and loops. Their unknown blocks are
// emptied first, since nothing else is safe beside them, so read them instead
// where possible.
//
// While the writes go out, multicast must keep to next's trees, and the switches
// must hold the maps of next's lanes or, if it has none, those of old's.
func (v *Verifier) Change(f *topo.Fabric, lids *topo.LIDs, old, next topo.Routing) (*Schedule, error) {
	top := lids.Top()
	for _, t := range []*topo.Tables{old.Tables, next.Tables} {
		if t != nil {
			top = max(top, topo.LID(t.Blocks()*topo.BlockSize-1))
		}
	}
	next.Tables = next.Tables.For(f, top)
	report, all := v.check(f, lids, next)
	if err := report.Err(); err != nil {
		return nil, err
	}
	s, changed := newScheduler(&v.tally, old.Tables.For(f, top), old.Tables == nil)
	s.limit = cmp.Or(v.searchLimit, maxSearchSteps)
	switch {
	case old.Tables == nil:
	case next.Lanes != nil:
		s.clearLanes(all)
	case old.Lanes != nil:
		s.clearLanes(newTraffic(&v.tally, old.Lanes.For(f), next.Trees))
	default:
		s.findKnots(all.multicast, changed)
	}
	return s.run(), nil
}
