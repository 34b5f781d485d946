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
	// but not by a route. Examples holds the first few.
	Broken   int
	Examples []Route
	// Loop is a credit loop, or nil: output ports, each of which waits for the
	// next, and the last for the first.
	Loop []topo.PortID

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
		for _, p := range r.Loop {
			names = append(names, f.PortName(p))
		}
		faults = append(faults, "a credit loop through "+strings.Join(names, " -> "))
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

// Check is like the function Check.
func (v *Verifier) Check(f *topo.Fabric, lids *topo.LIDs, t *topo.Tables) *Report {
	t = t.For(f, lids.Top())
	n := newNetwork(f, lids, t.Blocks())
	v.tally.moveTo(n, t)
	r := &Report{fabric: f, lids: lids, Loop: v.tally.loop()}
	if r.Loop == nil && !v.tally.hasDeadEnd() {
		return r
	}
	w := newWalker(n, t, nil)
	for w.lid = range n.goals {
		for sw := range topo.NodeID(f.Switches) {
			if n.needs(sw, w.lid) && !w.arrives(sw) {
				if r.Broken++; r.Broken <= maxExamples {
					r.Examples = append(r.Examples, Route{sw, topo.LID(w.lid)})
				}
			}
		}
	}
	return r
}

// Update checks next as Check does and, if it is sound, returns the writes that
// lead to it from old: what the switches hold now, or nil if they hold no
// routes. Old may have holes and loops. Its unknown blocks are emptied first,
// since nothing else is safe beside them, so read them instead where possible.
func (v *Verifier) Update(f *topo.Fabric, lids *topo.LIDs, old, next *topo.Tables) (*Schedule, error) {
	top := lids.Top()
	for _, t := range []*topo.Tables{old, next} {
		if t != nil {
			top = max(top, topo.LID(t.Blocks()*topo.BlockSize-1))
		}
	}
	next = next.For(f, top)
	if err := v.Check(f, lids, next).Err(); err != nil {
		return nil, err
	}
	s := newScheduler(&v.tally, old.For(f, top), old == nil)
	s.limit = cmp.Or(v.searchLimit, maxSearchSteps)
	return s.run(), nil
}
