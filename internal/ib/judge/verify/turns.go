package verify

import (
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/ib/topo"
)

// turn is a packet's step from one channel to the next. It holds a buffer of
// the first while it waits for the second, so a cycle of turns is a credit loop.
type turn struct{ in, out topo.PortID }

// turnSet is a graph on channels: for each, a mask of the far switch's ports.
// Bits of ports that are not channels mean nothing.
type turnSet struct {
	*network
	masks []uint64
}

func newTurnSet(n *network) turnSet { return turnSet{n, make([]uint64, len(n.far)*n.words)} }

func (s turnSet) clone() turnSet { return turnSet{s.network, slices.Clone(s.masks)} }

func (s turnSet) bit(t turn) (*uint64, uint64) {
	num := s.num(t.out)
	return &s.masks[int(t.in)*s.words+int(num/64)], 1 << (num % 64)
}

func (s turnSet) has(t turn) bool { word, bit := s.bit(t); return *word&bit != 0 }
func (s turnSet) add(t turn)      { word, bit := s.bit(t); *word |= bit }
func (s turnSet) remove(t turn)   { word, bit := s.bit(t); *word &^= bit }

// with returns a copy that has some more turns.
func (s turnSet) with(more turnSet) turnSet {
	s = s.clone()
	for i, mask := range more.masks {
		s.masks[i] |= mask
	}
	return s
}

// word returns the i'th word of the channels that follow in, and the channel of its bit 0.
func (s turnSet) word(in topo.PortID, i int) (uint64, topo.PortID) {
	far := s.far[in]
	return s.masks[int(in)*s.words+i] & s.channels[int(far)*s.words+i], s.port0[far] + topo.PortID(i*64)
}

// knots numbers the strongly connected components that hold a cycle, from 1,
// and gives all other channels 0. It returns nil if there is no cycle.
func (s turnSet) knots() []int32 {
	// This is Tarjan's algorithm. Finished channels are masked out a word at a
	// time, so a graph without cycles costs little more than its channels.
	var knot []int32
	var stack []topo.PortID
	finished := make([]uint64, len(s.channels))
	depth := make([]int, len(s.far))
	count := int32(0)
	var visit func(c topo.PortID) int
	visit = func(c topo.PortID) int {
		stack = append(stack, c)
		depth[c] = len(stack)
		lowest, cyclic := depth[c], false
		for i := range s.words {
			done := &finished[int(s.far[c])*s.words+i]
			for word, first := s.word(c, i); word&^*done != 0; word &= word - 1 {
				word &^= *done
				next := first + topo.PortID(bits.TrailingZeros64(word))
				reached := depth[next]
				if reached == 0 {
					reached = visit(next)
				}
				lowest, cyclic = min(lowest, reached), cyclic || reached <= depth[c]
			}
		}
		if lowest < depth[c] {
			return lowest
		}
		if cyclic {
			if count++; knot == nil {
				knot = make([]int32, len(s.far))
			}
		}
		for _, member := range stack[lowest-1:] {
			num := s.num(member)
			finished[int(s.near[member])*s.words+int(num/64)] |= 1 << (num % 64)
			if cyclic {
				knot[member] = count
			}
		}
		stack = stack[:lowest-1]
		return lowest
	}
	for c, far := range s.far {
		if far != topo.NoNode && depth[c] == 0 {
			visit(topo.PortID(c))
		}
	}
	return knot
}

// searcher finds the cycles that single turns would close.
type searcher struct {
	turnSet
	knot   []int32 // of these turns or of more; no cycle leaves its knot
	seen   []uint64
	parent []topo.PortID
	queue  []topo.PortID
	steps  int
}

func newSearcher(s turnSet, knot []int32) *searcher {
	return &searcher{turnSet: s, knot: knot, seen: make([]uint64, len(s.channels)), parent: make([]topo.PortID, len(s.far))}
}

// closes reports whether turns lead from t.out back to t.in.
func (s *searcher) closes(t turn) bool {
	if t.in == t.out {
		return true
	}
	clear(s.seen)
	s.queue = append(s.queue[:0], t.out)
	for head := 0; head < len(s.queue); head++ {
		c := s.queue[head]
		s.steps++
		for i := range s.words {
			seen := &s.seen[int(s.far[c])*s.words+i]
			word, first := s.word(c, i)
			word, *seen = word&^*seen, *seen|word
			for ; word != 0; word &= word - 1 {
				next := first + topo.PortID(bits.TrailingZeros64(word))
				if s.knot[next] == s.knot[t.in] {
					s.parent[next] = c
					if next == t.in {
						return true
					}
					s.queue = append(s.queue, next)
				}
			}
		}
	}
	return false
}

// cycle returns a shortest cycle through t, from t.out to t.in, or nil.
func (s *searcher) cycle(t turn) []topo.PortID {
	if !s.closes(t) {
		return nil
	}
	cycle := []topo.PortID{t.in}
	for c := t.in; c != t.out; {
		c = s.parent[c]
		cycle = append(cycle, c)
	}
	slices.Reverse(cycle)
	return cycle
}

// loop returns a cycle, or nil.
func (s turnSet) loop() []topo.PortID {
	knot := s.knots()
	if knot == nil {
		return nil
	}
	in := topo.PortID(slices.Index(knot, 1))
	for num := range s.farOf(s.far[in]) {
		if t := (turn{in, s.port0[s.far[in]] + topo.PortID(num)}); knot[t.out] == 1 && s.has(t) {
			return newSearcher(s, knot).cycle(t)
		}
	}
	panic("verify: a knot without a cycle")
}
