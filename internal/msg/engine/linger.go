package engine

import (
	"github.com/weft/weft/internal/msg/transport/shm"
	"github.com/weft/weft/internal/sys"
)

const (
	lingerSpins  = 128 // about 2 µs
	lingerYields = 16
	relaySpins   = 1 << 8 // as long as a few switches between ranks
	turnSpins    = 1 << 9 // as long as the other cores' ranks take
)

// linger waits a moment for a packet from p, in the tightest loop, and keeps the
// lock. So it does not wait if other threads, or ranks of this process, may need
// the lock or the processor.
func (e *Engine) linger(p *peer, meeting uint32) (packet *shm.Packet) {
	switch {
	case e.lock.shared() || p.far:
	case !e.config.Crowded:
		packet = spinOn(p, lingerSpins)
	case !e.config.SharedProcess:
		packet = e.takeTurns(p, meeting)
	}
	return packet
}

// lingerForAny is linger for a packet from whichever neighbour, which it returns. It starts
// after the one that was served last, so that none starves.
func (e *Engine) lingerForAny() *peer {
	if e.net != nil || e.config.Crowded || e.lock.shared() {
		return nil
	}
	for looks, i := 0, e.turn; looks < 2*lingerSpins; looks++ {
		if p := e.sender(i); p == nil {
			i = 0
			sys.Relax()
		} else if i++; p.link.Peek() != nil {
			e.turn = i
			return p
		}
	}
	return nil
}

// takeTurns is linger on a core that ranks share. One that yields is back only after all the
// others. So once they are all in its meeting it spins, and a meeting of n takes n-1 switches.
func (e *Engine) takeTurns(p *peer, meeting uint32) (packet *shm.Packet) {
	if meeting != 0 {
		e.shm.SetMeeting(meeting)
	}
	e.shm.Attend()
	for yields := 0; packet == nil && yields < lingerYields && !e.shm.Ringing(); yields++ {
		switch {
		case e.coreIsSpare(meeting):
			packet = spinOn(p, turnSpins>>(uint(yields)%64))
		case yields == 0 && meeting == 0 && p.relayed && !e.relay.answers && p.link.Home() != e.home.cpu:
			packet = spinOn(p, relaySpins)
		}
		if packet != nil || !e.yield() {
			break
		}
		e.prefetchRings()
		packet = p.link.Peek()
	}
	return packet
}

// coreIsSpare reports whether every other rank that may be on this one's core is in a meeting.
func (e *Engine) coreIsSpare(meeting uint32) bool {
	for i := range e.neighbours {
		p := sys.Index(e.neighbours, i)
		if home := p.link.Home(); (home == e.home.cpu || home < 0) && int(p.rank) != e.config.Rank && (meeting == 0 || p.link.Meeting() != meeting) {
			return false
		}
	}
	return e.home.cpu >= 0
}

// Approach starts to fetch the line for the next message to a peer, or from it. Several such
// misses overlap, which those of the messages themselves do not. Hot.
func (e *Engine) Approach(rank int32, sending bool) {
	if link := &e.peer(rank).link; sending {
		link.PrefetchReply()
	} else {
		link.Prefetch()
	}
}

// prefetchRings overlaps the cache misses on what came while the rank was away.
func (e *Engine) prefetchRings() {
	const most = 16
	for i := 0; i < most && e.sender(i) != nil; i++ {
		e.sender(i).link.Prefetch()
	}
}

func spinOn(p *peer, spins int) (packet *shm.Packet) {
	for n := 0; n < spins && packet == nil; n++ {
		if p.relayed {
			p.link.PrefetchReply()
		}
		sys.Relax()
		p.link.PrefetchPayload()
		packet = p.link.Peek()
	}
	return packet
}

// relay learns which peers' messages this rank answers or passes on at once.
// While it waits for one of those, it fetches the line for the answer.
//
// When ranks take turns on a core, a rank that yields is back only after all the
// others. That is right unless they are all, in the end, waiting for this one,
// which is likely if its next step is a send. Then it is better to spin a little
// for a peer that runs on another core. But ranks that send and receive by turns
// all have work, so that spinning only holds it up.
type relay struct {
	last    sys.Ptr[peer] // whom the last blocking receive was from
	sent    bool          // a send has followed it
	answers bool          // a send came just before it
}

func (r *relay) receiving(p *peer) {
	if r.last != 0 {
		r.last.Get().relayed = r.sent
	}
	r.last, r.answers, r.sent = sys.PtrTo(p), r.sent, false
}
