package engine

import (
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/msg/transport/network"
	"github.com/weft/weft/internal/msg/transport/shm"
	"github.com/weft/weft/internal/sys"
)

// An offered message can move without packets. Between neighbours, whoever can reach
// the other's memory in the shared heap copies it, and if both can each copies half.
// A far receiver exposes its memory to the network, and the sender puts the data there.

const (
	// directFrom is the size below which packets are as quick.
	directFrom = 16 << 10
	// sharesCopying, as the Key of an acceptance, says that the receiver copies the
	// rest itself, and will send takenPacket.
	sharesCopying = 1
	// neighbourPiece is how much is copied before incoming packets get a turn.
	neighbourPiece = 4 << 20
)

func (s *Span) start() uintptr { return s.View.Base + uintptr(s.Offset) }

// offerMemory names the memory of a span for a neighbour that can reach it.
func (e *Engine) offerMemory(p *peer, s *Span) transport.Target {
	if p.far || s.Size < directFrom || !s.View.Dense() {
		return transport.Target{}
	}
	return transport.Target{Addr: uint64(e.shm.Locate(s.start(), s.Size))}
}

// accept answers an offer, and sets the receive's length to what the sender must move.
func (e *Engine) accept(r *Request, p *peer, offer *terms) {
	x, size := r.extra(), min(offer.size, r.span.Size)
	answer := terms{size: size, sender: offer.sender, receiver: r.id}
	switch {
	case size < directFrom || r.is(merging) || !r.span.View.Dense():
	case p.far:
		answer.memory, x.exposure = e.net.Expose(p.route.Get(), r.span.start(), size)
	default:
		answer.memory = e.offerMemory(p, &r.span)
	}
	var source uintptr
	if !p.far {
		source = e.shm.Reach(&p.link, shm.Place(offer.memory.Addr), size)
	}
	switch {
	case source == 0:
		e.notify(p, acceptPacket, &answer)
	// A sender that has gone off to compute, or has no core, would be late with its half.
	case answer.memory.Addr == 0 || e.config.Crowded || p.link.Unattended():
		r.span.write(r.merger(), 0, source, size)
		answer.size = 0
		e.notify(p, acceptPacket, &answer)
	default:
		answer.size, answer.memory.Key = size/2&^(sys.CacheLine-1), sharesCopying
		e.notify(p, acceptPacket, &answer)
		r.span.write(nil, answer.size, source+uintptr(answer.size), size-answer.size)
		e.notify(p, takenPacket, &answer)
	}
	x.length = answer.size
}

func (e *Engine) onTaken(p *peer, t *terms) bool {
	r := e.find(t.sender)
	if r == nil || r.kind != sending || r.peer != p.rank || !r.is(sharing) {
		return false
	}
	p.expected--
	if r.flags &^= sharing; r.state == lent {
		e.finishSend(r)
	}
	return true
}

// finishTransfer ends the sender's part in an accepted message.
func (e *Engine) finishTransfer(r *Request) {
	if r.is(sharing) {
		r.state = lent
	} else {
		e.finishSend(r)
	}
}

// putPiece puts the next piece of the first of p's transfers in place, and returns its
// size. If that turns out to be impossible, the rest goes in packets.
func (e *Engine) putPiece(p *peer, r *Request) int64 {
	x := r.extra()
	n, key := x.length-x.moved, match.Key{Context: uint64(x.remote)}
	if !p.far {
		n = min(n, neighbourPiece)
		target := e.shm.Reach(&p.link, shm.Place(x.memory.Addr), x.length)
		if target == 0 {
			x.memory.Addr = 0
			return e.pushPiece(p, &p.transfers, r)
		} else if e.reserve(p, 0) == 0 {
			return 0
		}
		e.fill(p, target+uintptr(x.moved), &r.span, x.moved, n)
		key.Tag = int32(n)
		e.commit(p, landedPacket, key, 0)
		if x.moved += n; x.moved == x.length {
			p.transfers.pop()
			e.finishTransfer(r)
		}
		return n
	}
	route := p.route.Get()
	if !e.net.CanPut(route) {
		return 0
	}
	n = min(n, e.net.MaxPut(route))
	key.Tag = int32(n)
	put := network.Put{To: x.memory, Source: r.span.start() + uintptr(x.moved), Size: n, Kind: landedPacket, Key: key}
	put.To.Addr += uint64(x.moved)
	started := false
	if r.span.View.Dense() {
		x.ticket, started = e.net.Put(route, &put)
	}
	switch {
	case !started && x.moved == 0:
		x.memory.Addr = 0
		return e.pushPiece(p, &p.transfers, r)
	case !started:
		return 0 // earlier pieces hold the locked memory that it needs
	}
	if x.moved += n; x.moved == x.length {
		p.transfers.pop()
		p.lent.push(r)
		r.state = lent
	}
	return n
}

// reclaim finishes the sends that the network is done with, and reports whether there were any.
func (e *Engine) reclaim(p *peer) (progress bool) {
	for ; p.lent.first != 0 && p.route.Get().Done(p.lent.first.Get().extra().ticket); progress = true {
		r := p.lent.first.Get()
		p.lent.pop()
		e.finishSend(r)
	}
	return progress
}
