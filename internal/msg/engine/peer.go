package engine

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/transport/network"
	"github.com/weft/weft/internal/msg/transport/shm"
	"github.com/weft/weft/internal/sys"
)

// peer is what this rank knows of another process. Those of the job are numbered by
// their ranks, and those of connected jobs follow.
type peer struct {
	link     shm.Link
	rank     int32
	relayed  bool // see relay
	far      bool // it is reached by route, and its link leads nowhere
	lost     bool
	offering bool // the last offer to it has no answer yet

	pace pace

	expected  int32 // receives, transfers and answers that are awaited from it
	notes     int32 // that are among its envelopes
	inWatched int32
	inBlocked int32
	inCalled  int32

	// The eager message whose pieces are coming goes to a receive, or else is stored.
	inflow sys.Ptr[Request]
	store  sys.Ptr[arrival]

	// Envelopes must go out in order. Accepted data has a queue of its own, so
	// that a long transfer holds up neither them nor the other direction.
	envelopes, transfers queue

	route    sys.Ptr[network.Link]
	lent     queue // sends whose memory the network is reading
	burst    burst
	told     bool // to hold back
	nextTold sys.Ptr[peer]

	neglect neglect
}

// Grow makes room for peers up to a number.
func (e *Engine) Grow(peers int) {
	for len(e.peers) < peers {
		e.peers = append(e.peers, sys.PtrTo(&e.stranger))
	}
	for _, set := range []*peerSet{&e.watched, &e.blocked, &e.calls.unanswered} {
		set.members = append(set.members, make([]sys.Ptr[peer], len(e.peers)+1-len(set.members))...)
	}
	if e.net != nil {
		e.net.Grow(peers)
	}
}

// peer may return the stranger, which has no room and no packets.
func (e *Engine) peer(rank int32) *peer { return sys.Index(e.peers, int(rank)).Get() }

// meet returns a peer that can be waited for. A far one takes no memory before.
func (e *Engine) meet(rank int32) *peer {
	if p := e.peer(rank); p != &e.stranger {
		return p
	}
	return e.meetFar(rank)
}

func (e *Engine) meetFar(rank int32) *peer {
	p := sys.At[peer](e.heap.Alloc(int64(unsafe.Sizeof(peer{}))))
	if p == nil || e.net == nil || e.net.Link(rank) == nil {
		e.fail(fault{cause: noMemory, peer: rank})
		return &e.stranger
	}
	*p = peer{rank: rank, far: true, route: sys.PtrTo(e.net.Link(rank))}
	p.link.Dangle(false)
	*sys.Index(e.peers, int(rank)) = sys.PtrTo(p)
	return p
}

// sender returns the ith neighbour that ever sent to this rank, or nil past the last.
func (e *Engine) sender(i int) *peer {
	if place := e.shm.Sender(i); place >= 0 {
		return sys.Index(e.neighbours, place)
	}
	return nil
}

// nudge wakes a neighbour's helper. A far peer's wakes at any traffic.
func (p *peer) nudge() {
	if !p.far {
		p.link.Nudge()
	}
}

// peerSet is an unordered set in which each peer has at most one place.
type peerSet struct {
	members []sys.Ptr[peer]
	count   int
}

func (s *peerSet) at(i int) *peer { return sys.Index(s.members, i).Get() }

// add puts p in the set, unless its flag for this set says that it is there.
func (s *peerSet) add(p *peer, present *int32) {
	if *present == 0 {
		*present = 1
		*sys.Index(s.members, s.count) = sys.PtrTo(p)
		s.count++
	}
}

// drop removes the ith member, whose place the last one takes.
func (s *peerSet) drop(i int, present *int32) {
	*present = 0
	s.count--
	*sys.Index(s.members, i) = *sys.Index(s.members, s.count)
}

// expect notes one more thing awaited from p. Polling drops p when none is left.
func (e *Engine) expect(p *peer) {
	p.expected++
	e.watched.add(p, &p.inWatched)
}

// Away reports whether a peer that shares memory, and serves calls, is outside the library. Hot.
func (e *Engine) Away(to int32) bool { return e.peer(to).link.Away() }

// Stir makes a peer of this host look again, if it sleeps, at what it waits for, which
// this rank has just changed with an atomic instruction. Hot.
func (e *Engine) Stir(to int32) {
	if p := e.neighbour(to); p != nil {
		p.link.Stir()
	}
}
