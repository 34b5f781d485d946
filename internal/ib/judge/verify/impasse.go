package verify

import "github.com/weft/weft/internal/ib/topo"

// drop picks pending entries to be emptied in this stage, and reports whether
// there are any. Emptying an entry never adds a turn.
func (s *scheduler) drop(pick func(sw topo.NodeID, lid int, works bool) bool) (progress bool) {
	working := newWalker(s.network, s.now, nil)
	for block := range s.pending {
		s.eachPending(block, func(p *patch, lid int, bit uint64) {
			working.lid = lid
			if s.channel(p.sw, s.now.Row(p.sw)[lid]) == topo.NoPort {
				return
			}
			works := working.arrives(p.sw)
			if !pick(p.sw, lid, works) {
				return
			}
			if works {
				s.Interrupted++
			}
			if s.final.Row(p.sw)[lid] == topo.NoRoute {
				p.move |= bit
			} else {
				p.drop |= bit
			}
			progress = true
		})
	}
	return progress
}

// dropBroken empties the pending entries that lead nowhere, which costs nothing.
func (s *scheduler) dropBroken() bool {
	return s.drop(func(_ topo.NodeID, _ int, works bool) bool { return !works })
}

// dropBlockers opens the cycles that hold back some entries, each at its least
// used turn among those that must go in the end. Opening one often frees many,
// so it starts with one, and doubles at each impasse to bound the stages.
func (s *scheduler) dropBlockers() bool {
	doomed := newTurnSet(s.network)
	allowed := 1 << min(s.impasses, 30)
	s.impasses++
	for _, blocker := range s.blockers {
		for allowed > 0 && !doomed.has(blocker) && !s.exhausted() {
			victim, found := s.cheapestTurn(blocker)
			if !found {
				break
			}
			doomed.add(victim)
			s.search.remove(victim)
			allowed--
		}
	}
	return s.drop(func(sw topo.NodeID, lid int, _ bool) bool { return s.takesTurn(doomed, sw, lid) })
}

// cheapestTurn looks along a cycle that blocker would close.
func (s *scheduler) cheapestTurn(blocker turn) (cheapest turn, found bool) {
	in := blocker.in
	for _, out := range s.search.cycle(blocker) {
		t := turn{in, out}
		if !s.finalTurns.has(t) && (!found || s.tally.usesOf(t) < s.tally.usesOf(cheapest)) {
			cheapest, found = t, true
		}
		in = out
	}
	return cheapest, found
}

// takesTurn reports whether a pending entry is to blame for one of the turns:
// as its first half, or as its second half after an entry that is final.
func (s *scheduler) takesTurn(turns turnSet, sw topo.NodeID, lid int) bool {
	c := s.channel(sw, s.now.Row(sw)[lid])
	next := s.far[c]
	for _, tables := range []*topo.Tables{s.now, s.final} {
		if out := s.channel(next, tables.Row(next)[lid]); out != topo.NoPort && turns.has(turn{c, out}) {
			return true
		}
	}
	for from, in := range s.inbound(sw) {
		if s.takes(s.now, from, lid, in) && s.takes(s.final, from, lid, in) && turns.has(turn{in, c}) {
			return true
		}
	}
	return false
}
