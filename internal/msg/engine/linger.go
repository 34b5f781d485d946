package engine

import (
	"github.com/weft/weft/internal/msg/transport/shm"
	"github.com/weft/weft/internal/sys"
)

const (
	lingerSpins  = 128 // about 2 µs
	lingerYields = 16
	relaySpins   = 64 // about as long as a switch between ranks
)

// linger waits a moment for a packet from p, in the tightest loop, and keeps the
// lock. So it does not wait if other threads, or ranks of this process, may need
// the lock or the processor.
func (e *Engine) linger(p *peer) (packet *shm.Packet) {
	switch {
	case e.lock.held == sys.PtrTo(&e.lock.mutex) || p.far:
	case !e.config.Crowded:
		packet = spinOn(p, lingerSpins)
	case !e.config.SharedProcess:
		if p.relayed && p.link.Home() != e.home.cpu {
			packet = spinOn(p, relaySpins)
		}
		for n := 0; n < lingerYields && packet == nil && e.yield(); n++ {
			e.prefetchRings()
			packet = p.link.Peek()
		}
	}
	return packet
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
// for a peer that runs on another core.
type relay struct {
	last sys.Ptr[peer] // whom the last blocking receive was from
	sent bool          // a send has followed it
}

func (r *relay) receiving(p *peer) {
	if r.last != 0 {
		r.last.Get().relayed = r.sent
	}
	r.last, r.sent = sys.PtrTo(p), false
}
