package verify

import (
	"math/bits"

	"github.com/weft/weft/internal/ib/topo"
)

// Write stores one block in one switch.
type Write struct {
	Switch topo.NodeID
	Block  uint16
	Ports  *topo.Block // read-only
}

// Schedule leads from one set of tables to another. The writes of a stage may
// land in any order, but all must be confirmed before the next stage starts. A
// block appears at most once in a stage, and may appear in several stages.
//
// At no moment does a turn that the last stage lacked lie on a credit loop, and
// a route that works keeps working unless Interrupted counts an entry on it.
type Schedule struct {
	Stages [][]Write
	// Interrupted counts the working entries that are dropped for a while,
	// because no safe order was found for them.
	Interrupted int
}

// maxSearchSteps limits the search for an order to a few seconds. Past it, what
// is left is dropped and then written, which never makes a loop.
const maxSearchSteps = 1 << 28

// scheduler moves entries from their present value to their final one. An entry
// may move in a stage if every mixture of the stage's writes is safe: its new
// turns close no cycle and, if its route works, so does that of its new next hop.
type scheduler struct {
	*network
	Schedule
	tally      *tally
	now, final *topo.Tables
	pending    [][]patch // by block
	limit      int       // of search steps
	fixed      turnSet   // of multicast
	cautions   []caution // by LID; set only if a mixture has a cycle on some lane

	// The rest is set only if some mixture of old and new entries has a cycle.
	knot        []int32
	finalTurns  turnSet
	search      *searcher // over the turns that can occur in this stage
	taken       turnSet   // those of them that routes take; multicast may not take its own yet
	refused     turnSet   // turns found to close a cycle in this stage
	blockers    []turn    // the same, in order
	moving      []int     // by switch: the mark of the LID for which it moves
	visited     []int     // by switch: the last visit of mayReach
	mark, visit int
	added       []addition
	impasses    int
}

type addition struct {
	turn
	fixed bool
}

// patch is a block of one switch that has not reached its final content.
type patch struct {
	sw topo.NodeID
	// Masks of entries: those that differ, and those that this stage changes.
	differ, move, drop uint64
}

// newScheduler returns the blocks that change, too.
func newScheduler(t *tally, old *topo.Tables, blank bool) (*scheduler, zone) {
	s := &scheduler{network: t.network, tally: t, now: old, final: t.tables, pending: make([][]patch, old.Blocks())}
	changed := difference(old, s.final)
	if blank {
		for block := range s.pending {
			s.pending[block] = make([]patch, 0, s.Switches)
		}
	}
	var unknown []Write
	for sw := range topo.NodeID(s.Switches) {
		for block := range changed.blocks(sw) {
			now := old.Block(sw, block)
			if !old.Known(sw, block) {
				unknown = append(unknown, Write{sw, uint16(block), new(*now)})
			}
			if differ := differing(now, s.final.Block(sw, block)); differ != 0 {
				s.pending[block] = append(s.pending[block], patch{sw: sw, differ: differ})
			}
		}
	}
	if unknown != nil {
		s.Stages = append(s.Stages, unknown)
	}
	return s, changed
}

// findKnots prepares for the cycles, on one lane, of a mixture of old and new entries.
func (s *scheduler) findKnots(fixed turnSet, changed zone) {
	if s.knot = s.tally.mixedWith(fixed, s.now, changed).knots(); s.knot != nil {
		s.fixed, s.finalTurns = fixed, s.tally.with(fixed)
		s.search = newSearcher(s.finalTurns, s.knot)
		s.moving, s.visited = make([]int, s.Switches), make([]int, s.Switches)
	}
}

func (s *scheduler) exhausted() bool { return s.search.steps > s.limit }

func (s *scheduler) run() *Schedule {
	for done := false; !done; done = s.commit() {
		if s.knot == nil {
			s.advance(false)
			continue
		}
		s.tally.moveTo(s.network, s.now.Clone())
		s.taken, s.search.turnSet = s.tally.clone(), s.tally.with(s.fixed)
		// Each way is tried only if those before it find nothing to do.
		if s.exhausted() || !s.advance(false) && !s.advance(true) && !s.dropBroken() && !s.dropBlockers() {
			s.drop(func(topo.NodeID, int, bool) bool { return true })
			s.knot = nil // only final entries are left
		}
	}
	return &s.Schedule
}

// commit turns the chosen moves and drops into a stage, and reports whether it
// was the last.
func (s *scheduler) commit() (done bool) {
	done = true
	count := 0
	for _, patches := range s.pending {
		for _, p := range patches {
			done = done && p.move == p.differ
			count += int(min(p.move|p.drop, 1))
		}
	}
	stage := make([]Write, 0, count)
	for block, patches := range s.pending {
		left := patches[:0]
		for _, p := range patches {
			if p.move != p.differ {
				left = append(left, patch{sw: p.sw, differ: p.differ &^ p.move})
			}
			if p.move|p.drop != 0 {
				stage = append(stage, Write{p.sw, uint16(block), s.patched(p, block)})
			}
		}
		s.pending[block] = left
	}
	if !done {
		for _, w := range stage {
			s.now.SetBlock(w.Switch, int(w.Block), w.Ports)
		}
	}
	if count > 0 {
		s.Stages = append(s.Stages, stage)
	}
	return done
}

func (s *scheduler) patched(p patch, block int) *topo.Block {
	final := s.final.Block(p.sw, block)
	if p.move == p.differ {
		return final
	}
	ports := *s.now.Block(p.sw, block)
	for i := range ports {
		if p.move>>i&1 != 0 {
			ports[i] = final[i]
		} else if p.drop>>i&1 != 0 {
			ports[i] = topo.NoRoute
		}
	}
	return &ports
}

// eachPending visits the entries that differ, a LID at a time.
func (s *scheduler) eachPending(block int, visit func(p *patch, lid int, bit uint64)) {
	patches := s.pending[block]
	var left uint64
	for i := range patches {
		left |= patches[i].differ &^ patches[i].move
	}
	for ; left != 0; left &= left - 1 {
		at := bits.TrailingZeros64(left)
		s.mark++
		for i := range patches {
			if p := &patches[i]; (p.differ&^p.move)>>at&1 != 0 {
				visit(p, block*topo.BlockSize+at, 1<<at)
			}
		}
	}
}

// advance picks the entries that can take their final value, and reports
// whether there are any. Unless eager, an entry takes a risky turn only once the
// rest of its route is final, so that passing turns do not block lasting ones.
func (s *scheduler) advance(eager bool) (progress bool) {
	working, settled := newWalker(s.network, s.now, nil), newWalker(s.network, s.now, s.final)
	if s.knot != nil {
		s.refused, s.blockers = newTurnSet(s.network), nil
	}
	for block, patches := range s.pending {
		for i := range patches {
			if p := &patches[i]; s.knot == nil && s.cautions == nil && topo.IsEmpty(s.now.Block(p.sw, block)) {
				p.move, progress = p.differ, true
			}
		}
		s.eachPending(block, func(p *patch, lid int, bit uint64) {
			working.lid, settled.lid = lid, lid
			out := s.channel(p.sw, s.final.Row(p.sw)[lid])
			if out != topo.NoPort && working.arrives(p.sw) && !working.arrives(s.far[out]) {
				return
			}
			if out != topo.NoPort && s.cautions != nil && s.cautions[lid] == inOrder && !settled.arrives(s.far[out]) {
				return
			}
			if out != topo.NoPort && s.knot != nil && s.knot[out] != 0 {
				ready := settled.arrives(s.far[out])
				s.visit++
				if !ready && s.mayReach(s.far[out], p.sw, lid) || !s.admit(p.sw, lid, out, eager || ready) {
					return
				}
				s.moving[p.sw] = s.mark
			}
			p.move, progress = p.move|bit, true
		})
	}
	return progress
}

// mayReach reports whether a packet for lid could get from sw to target during
// this stage. Turns cannot show that if the old tables hold a credit loop already.
func (s *scheduler) mayReach(sw, target topo.NodeID, lid int) bool {
	if sw == target || s.visited[sw] == s.visit {
		return sw == target
	}
	s.visited[sw] = s.visit
	via := func(tables *topo.Tables) bool {
		c := s.channel(sw, tables.Row(sw)[lid])
		return c != topo.NoPort && s.knot[c] != 0 && s.mayReach(s.far[c], target, lid)
	}
	return via(s.now) || s.moving[sw] == s.mark && via(s.final)
}

// admit adds the turns that arise if sw sends lid by out, unless one of them
// would close a cycle. Without mayAdd it accepts only turns that exist already.
func (s *scheduler) admit(sw topo.NodeID, lid int, out topo.PortID, mayAdd bool) bool {
	s.added = s.added[:0]
	s.search.steps++
	ok := true
	try := func(t turn) {
		switch {
		case !ok || t.out == topo.NoPort || s.knot[t.in] != s.knot[t.out] || s.taken.has(t):
		case !mayAdd || s.refused.has(t):
			ok = false
		case s.exhausted() || s.search.closes(t):
			ok = false
			if len(s.added) == 0 { // or the cycle may be gone once they are taken back
				s.refused.add(t)
			}
			s.blockers = append(s.blockers, t)
		default:
			s.taken.add(t)
			s.added = append(s.added, addition{t, s.search.has(t)})
			s.search.add(t)
		}
	}
	next := s.far[out]
	try(turn{out, s.channel(next, s.now.Row(next)[lid])})
	if s.moving[next] == s.mark {
		try(turn{out, s.channel(next, s.final.Row(next)[lid])})
	}
	for from, in := range s.inbound(sw) {
		if s.knot[in] != 0 && (s.takes(s.now, from, lid, in) || s.moving[from] == s.mark && s.takes(s.final, from, lid, in)) {
			try(turn{in, out})
		}
	}
	if !ok {
		for _, t := range s.added {
			if s.taken.remove(t.turn); !t.fixed {
				s.search.remove(t.turn)
			}
		}
	}
	return ok
}
