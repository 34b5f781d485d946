package verify

import (
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// caution is what the change of one LID's entries needs, so that no lane has a loop.
type caution uint8

const (
	anyOrder caution = iota
	inOrder          // each switch waits until the rest of its new route is final
	emptied          // the old entries go first
)

// clearLanes empties entries until those that are left can change without a loop
// on any lane: first only broken ones, and then the others.
func (s *scheduler) clearLanes(final *traffic) {
	for _, evenWorking := range []bool{false, true} {
		if s.cautions = s.findCautions(final); !slices.Contains(s.cautions, emptied) {
			return
		}
		s.drop(func(_ topo.NodeID, lid int, works bool) bool {
			return s.cautions[lid] == emptied && (evenWorking || !works)
		})
		s.commit()
	}
}

// findCautions returns nil if no mixture of old and new entries holds a loop. With
// those that it returns, by LID, none that can occur does.
func (s *scheduler) findCautions(final *traffic) []caution {
	changing, mixed := make([]bool, len(s.goals)), final.turns.clone()
	for block := range s.pending {
		s.eachPending(block, func(_ *patch, lid int, _ uint64) { changing[lid] = true })
	}
	final.traceAll(mixed, s.final, s.now, func(lid int) bool { return changing[lid] })
	knot := mixed.knots()
	if knot == nil {
		return nil
	}
	search, refused := newSearcher(final.turns.clone(), knot), newTurnSet(mixed.network)
	var added []turn
	var safe bool
	t := final.newTracer(func(x turn) {
		switch {
		case !safe || knot[x.in] == 0 || knot[x.in] != knot[x.out] || search.has(x):
		case refused.has(x) || search.steps > s.limit/4 || search.closes(x):
			refused.add(x)
			safe = false
		default:
			search.add(x)
			added = append(added, x)
		}
	})
	cautions := make([]caution, len(changing))
	for lid := range changing {
		if !changing[lid] {
			continue
		}
		t.load(lid, s.final, s.now)
		// Routes to a LID without an owner never arrive, so none can wait for that.
		if added, safe, t.inOrder = added[:0], true, s.goals[lid].last != topo.NoNode; t.inOrder {
			cautions[lid] = inOrder
		}
		if t.trace(); !safe {
			cautions[lid] = emptied
			for _, x := range added {
				search.remove(x)
			}
		}
	}
	return cautions
}
