// Package coll holds the collective algorithms, and chooses and runs them.
//
// Each algorithm exists once, as a pure function from a rank's place in its team
// to a plan: a list of steps that name slots and blocks, never addresses or sizes.
// A run repeats the plan for each segment of the data. Blocking, nonblocking and
// persistent calls all run the same cached plan.
//
// Every reduction but the scans combines ranks in the same order, the pairwise
// tree ((0 1) (2 3)) ((4 5) (6 7)) cut off at the team's size. So its bits do not
// depend on the algorithm, the root, the amount of data or the machine's load, and
// operators need not commute. Nor do they depend on where the ranks are.
//
// A team that spans hosts has algorithms of its own, in which a rank talks to
// logarithmically many others, and as few messages as can be cross the network.
package coll

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/msg/engine"
)

// slot names one of the buffers of a run.
type slot uint8

const (
	inSlot slot = iota
	outSlot
	tempSlot
	slots
)

// place is count neighbouring blocks of a slot, as far as the current segment
// covers them. Places of several blocks occur only in plans of one segment.
type place struct {
	block, count int32
	slice        slice // unless it is zero, only so much of the segment
	slot         slot
}

func blocks(s slot, first, end int) place {
	return place{block: int32(first), count: int32(end - first), slot: s}
}

func in(block int) place  { return blocks(inSlot, block, block+1) }
func out(block int) place { return blocks(outSlot, block, block+1) }

func outBlocks(r run) place { return blocks(outSlot, r.first, r.end) }

func (p place) cut(s slice) place {
	p.slice = s
	return p
}

type action uint8

// Sends do not wait for their receiver. Every other step ends before the next starts.
const (
	send        action = iota // a goes to peer
	sendFirst                 // the same, and the next step sends a too
	sendAgain                 // the same, from the copy that the step before made
	receive                   // dst = what peer sent
	mergeFirst                // dst = what peer sent op a
	mergeSecond               // dst = a op what peer sent
	combine                   // dst = a op b
	duplicate                 // dst = a
	sift                      // dst = the blocks of a whose index has a bit
	unsift                    // the blocks of dst whose index has a bit = a
	mirror                    // dst = the blocks of a backwards, starting from a number
	unlist                    // dst = a, a block at a time
)

func (a action) isMessage() bool { return a <= mergeSecond }

func (a action) sends() bool { return a <= sendAgain }

// A step's peer is a rank of the team, or the team's size plus a remote rank.
type step struct {
	action    action
	leads     uint8 // steps from this one on, whose messages all go the same way, if that is worth preparing
	alike     uint8 // steps from this one on that all send from one slot, or all receive into one
	peer      int32
	dst, a, b place
}

// data is what a step sends, or where it puts something. Hot.
func (s *step) data() *place {
	if s.action.sends() {
		return &s.a
	}
	return &s.dst
}

type plan struct {
	steps  []step
	legs   []engine.Leg // of each step, if any are alike
	temps  int32        // blocks of the temporary slot
	own    int32        // the block of the input whose size they have
	layout tempLayout
	slices int32 // that a segment is cut into, if it is
	// overwrites says that it writes what it has sent, without knowing that this has gone.
	overwrites bool
	// sparse leaves out the messages of empty blocks, which would each need a connection.
	sparse bool
	// meets says that it sends all that it has, and then hears from every other rank.
	meets bool
	// plain says that each place is one whole block, and each peer a process.
	plain bool
}

func (p *plan) isPlain() bool {
	return p.layout == aligned && p.slices == 0 && !p.sparse && !slices.ContainsFunc(p.steps, func(s step) bool {
		return max(s.dst.count, s.a.count, s.b.count) > 1 || s.peer < 0
	})
}

func (p *plan) meetsAll(size int) bool {
	receives := 0
	for _, s := range p.steps {
		if s.action.sends() && receives > 0 {
			return false
		} else if !s.action.sends() && s.action.isMessage() {
			receives++
		}
	}
	return receives == size-1 && len(p.steps) >= 2*receives
}

// markLeaders finds the runs of sends, and of receives.
func (p *plan) markLeaders() {
	const most = 16 // misses that a core can have under way
	var leader *step
	first := 0
	for i := range p.steps {
		switch s := &p.steps[i]; {
		case !s.action.isMessage():
		case leader != nil && leader.action.sends() == s.action.sends() && i-first < most:
			leader.leads = uint8(i - first + 1)
		default:
			leader, first = s, i
		}
	}
}

// markAlike finds the steps that are alike, once their peers are processes.
func (p *plan) markAlike() {
	for i := len(p.steps) - 2; i >= 0; i-- {
		s, next := &p.steps[i], &p.steps[i+1]
		if (s.action.sends() && next.action.sends() || s.action == receive && next.action == receive) && s.data().slot == next.data().slot {
			s.alike = min(max(next.alike, 1), math.MaxUint8-1) + 1
		}
	}
	if slices.ContainsFunc(p.steps, func(s step) bool { return s.alike > 0 }) {
		for _, s := range p.steps {
			p.legs = append(p.legs, engine.Leg{Peer: s.peer, Block: s.data().block})
		}
	}
}

// tempLayout is how the temporary blocks lie.
type tempLayout uint8

const (
	aligned tempLayout = iota // each holds a segment, and starts a cache line
	packed                    // with no gaps, so that neighbours make one message
	listed                    // the same, with the sizes of the output's blocks
)

// shape is all that an algorithm may depend on.
type shape struct {
	rank, size int
	remote     int // the size of an intercommunicator's other group, or 0
	root       int
	crowded    bool
	spread
	neighbours *Neighbours
	handling   handling
}

// handling is how a reduction treats its operands. Messages stay the same.
type handling uint8

const (
	fused   handling = iota // they are reduced as they arrive
	unfused                 // what arrives is stored first, for operators that cannot work on part of a packet
	staged                  // all are kept in temporary blocks, for data with gaps
	handlings
)

// Roots that are not ranks, for intercommunicators, numbered as in the standard ABI.
const (
	// Bystander is given by the other ranks of the root's group.
	Bystander = -3
	// Root is given by the root itself.
	Root = -4
)

// builder collects the steps of one rank.
type builder struct {
	shape
	plan
	// An operand is span blocks, or a slice of one.
	span  int
	slice slice
}

func newBuilder(s shape) *builder { return &builder{shape: s, span: 1} }

// temp is the ith temporary operand. The first is the accumulator, which holds a
// rank's partial result between the levels of a tree.
func (b *builder) temp(i int) place { return blocks(tempSlot, i*b.span, (i+1)*b.span).cut(b.slice) }

func (b *builder) add(s step) {
	for _, p := range [...]place{s.dst, s.a, s.b} {
		if p.slot == tempSlot {
			b.temps = max(b.temps, p.block+p.count)
		}
	}
	b.steps = append(b.steps, s)
}

func (b *builder) send(peer int, from place) { b.add(step{action: send, peer: int32(peer), a: from}) }

func (b *builder) sendToAll(peers []int, from place) {
	for i, peer := range peers {
		s := step{action: sendAgain, peer: int32(peer), a: from}
		if len(peers) == 1 {
			s.action = send
		} else if i == 0 {
			s.action = sendFirst
		}
		b.add(s)
	}
}

func (b *builder) receive(peer int, into place) {
	b.add(step{action: receive, peer: int32(peer), dst: into})
}

func (b *builder) duplicate(dst, src place) {
	if dst != src {
		b.add(step{action: duplicate, dst: dst, a: src})
	}
}

// partner is the peer that has a given rank in the group that data is exchanged with.
func (b *builder) partner(rank int) int {
	if b.remote > 0 {
		return b.size + rank
	}
	return rank
}

// others lists that group's ranks, but for this one. Each rank starts with its
// neighbour in a direction (1 or -1), so that they do not all turn to the same one.
func (b *builder) others(direction int) []int {
	size, first := b.size, 1
	if b.remote > 0 {
		size, first = b.remote, 0
	}
	ranks := make([]int, 0, size)
	for i := first; i < size; i++ {
		ranks = append(ranks, (b.rank+direction*i+size)%size)
	}
	return ranks
}

func (b *builder) partners(direction int) []int {
	peers := b.others(direction)
	for i, rank := range peers {
		peers[i] = b.partner(rank)
	}
	return peers
}

func (b *builder) isRoot() bool { return b.root == Root || b.remote == 0 && b.root == b.rank }

// wideRadix is the fan of trees for small data. Rounds cost more than messages,
// above all when ranks take turns on a core. Radixes are powers of two, which
// keeps the order of reductions.
const wideRadix = 32
