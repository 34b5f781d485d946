package engine

import (
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/msg/transport/network"
	"github.com/weft/weft/internal/msg/transport/shm"
	"github.com/weft/weft/internal/sys"
)

// An offered message can move without packets. Between neighbours, whoever can reach
// the other's memory in the shared heap copies it, and if both can each copies half,
// or in an exchange what it sends.
// For a far peer, the network reads the sender's memory and writes the receiver's.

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
	// Both have work, and memory that another core has read is slow to write again.
	case p.offering || p.transfers.first != 0:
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

// placePiece copies the next piece of the first of a neighbour's transfers to its place,
// and returns its size. If that place is out of reach, the rest goes in packets.
func (e *Engine) placePiece(p *peer, r *Request) int64 {
	x := r.extra()
	n, target := min(x.length-x.moved, neighbourPiece), e.shm.Reach(&p.link, shm.Place(x.memory.Addr), x.length)
	if target == 0 {
		x.memory.Addr = 0
		return e.packPiece(p, &p.transfers, r)
	} else if e.reserve(p, 0) == 0 {
		return 0
	}
	e.fill(p, target+uintptr(x.moved), &r.span, x.moved, n)
	e.commit(p, landedPacket, match.Key{Context: uint64(x.remote), Tag: int32(n)}, 0)
	if x.moved += n; x.moved == x.length {
		p.transfers.pop()
		e.finishTransfer(r)
	}
	return n
}

// lendPiece is placePiece for a far peer, for which the network reads the memory.
func (e *Engine) lendPiece(p *peer, q *queue, r *Request) int64 {
	x, route := r.extra(), p.route.Get()
	if !e.net.CanPut(route) {
		return 0
	}
	put := network.Put{
		To: x.memory, Source: r.span.start() + uintptr(x.moved), Size: min(x.length-x.moved, e.net.MaxPut(route)),
		Kind: dataPacket, Landed: landedPacket, Key: match.Key{Context: uint64(x.remote)},
	}
	put.To.Addr += uint64(x.moved)
	ticket, started := e.net.Put(route, &put)
	switch {
	case !started && x.moved == 0:
		x.memory.Addr = 0
		return e.packPiece(p, q, r)
	case !started:
		return 0 // earlier pieces hold the locked memory that it needs
	}
	if x.ticket, x.moved = ticket, x.moved+put.Size; x.moved == x.length {
		q.pop()
		p.lent.push(r)
		r.state = lent
	}
	return put.Size
}

// landing returns where the next n bytes of a message can be put, or 0 if they must be
// handed over in pieces.
func (e *Engine) landing(p *peer, id ID, n int64) uintptr {
	r := e.inflowing(p, id)
	if r == nil || r.is(merging) || !r.span.View.Dense() || r.extra().moved+n > min(r.extra().length, r.span.Size) {
		return 0
	}
	return r.span.start() + uintptr(r.extra().moved)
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
