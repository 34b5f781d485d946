package engine

import (
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/transport/shm"
	"github.com/weft/weft/internal/sys"
)

// turn is how much of a transfer goes out before incoming packets get theirs.
const turn = 128 << 10

const mostCarried = shm.InlineLimit - termsSize

func (e *Engine) enqueue(p *peer, q *queue, r *Request) {
	q.push(r)
	e.blocked.add(p, &p.inBlocked)
}

// push sends what is queued for p, as far as there is room, and reports whether
// anything went.
func (e *Engine) push(p *peer) (progress bool) {
	if p.far {
		return e.pushFar(p)
	}
	return e.pushQueues(p)
}

func (e *Engine) pushQueues(p *peer) (progress bool) {
	for p.envelopes.first != 0 && e.pushEnvelope(p, p.envelopes.first.Get()) {
		progress = true
	}
	for budget := int64(turn); p.transfers.first != 0 && budget > 0; progress = true {
		n := e.pushPiece(p, &p.transfers, p.transfers.first.Get())
		if n == 0 {
			break
		}
		budget -= n
	}
	return progress
}

// pushEnvelope sends the next packet of the first request in p's envelopes.
func (e *Engine) pushEnvelope(p *peer, r *Request) bool {
	if r.kind == noting {
		return e.sendNote(p, r)
	}
	if r.state == moving {
		return e.pushPiece(p, &p.envelopes, r) != 0
	}
	key, size := *r.match.Key(), r.span.Size
	switch {
	case !e.eager(p, size, r.mode()):
		if !e.offer(p, r) {
			return false
		}
		p.envelopes.pop()
		r.state, p.offering = offered, true
		e.expect(p)
	case e.sendWhole(p, r.transfer(), r.mode()):
		p.envelopes.pop()
		e.finishSend(r)
	case size <= e.pieceSize(p, size, r.mode()) && !e.poolStalled(p, size):
		return false
	default:
		if !e.sendTerms(p, marked(beginPacket, r.continued), key, &terms{size: size}) {
			return false
		}
		x := r.extra()
		r.state, x.length, x.moved, x.remote, x.memory.Addr = moving, size, 0, 0, 0
	}
	return true
}

// offer reports whether there was room for the offer of a send. If that carries the
// message, the answer ends the send, and saves a trip.
func (e *Engine) offer(p *peer, r *Request) bool {
	t := terms{size: r.span.Size, sender: r.id, receiver: ID(r.extra().label)}
	var carried int64
	if t.size <= mostCarried && !p.link.Throttled() {
		carried = t.size
	} else if r.mode()&buffered == 0 { // whose memory is about to change
		t.memory = e.offerMemory(p, &r.span)
	}
	payload := e.reserve(p, termsSize+carried)
	if payload == 0 {
		return false
	}
	*sys.At[terms](payload) = t
	e.fill(p, payload+uintptr(termsSize), &r.span, 0, carried)
	e.commit(p, marked(offerPacket, r.continued), *r.match.Key(), termsSize+carried)
	return true
}

// poolStalled reports whether a payload for p waits for some other peer to make
// room. It then goes through p's own ring, so that p depends on no third rank.
func (e *Engine) poolStalled(p *peer, size int64) bool {
	return size > shm.InlineLimit && !p.far && e.shm.PoolHolder() != &p.link
}

// pushPiece sends the next piece of r, which is first in q, and returns its size.
func (e *Engine) pushPiece(p *peer, q *queue, r *Request) int64 {
	switch x := r.extra(); {
	case !p.far && x.memory.Addr != 0:
		return e.placePiece(p, r)
	case p.far && r.span.View.Dense() && (x.memory.Addr != 0 || p.route.Get().Streams() && x.length >= directFrom):
		return e.lendPiece(p, q, r)
	}
	return e.packPiece(p, q, r)
}

func (e *Engine) packPiece(p *peer, q *queue, r *Request) int64 {
	x := r.extra()
	n := min(x.length-x.moved, e.pieceSize(p, x.length, r.mode()))
	payload := e.reserve(p, n)
	if payload == 0 && e.poolStalled(p, n) {
		n = shm.InlineLimit
		payload = e.reserve(p, n)
	}
	if payload == 0 {
		return 0
	}
	e.fill(p, payload, &r.span, x.moved, n)
	e.commit(p, dataPacket, match.Key{Context: uint64(x.remote)}, n)
	if x.moved += n; x.moved == x.length {
		q.pop()
		e.finishTransfer(r)
	}
	return n
}

// offeredSend returns the send to p that terms name, and stops awaiting its answer.
func (e *Engine) offeredSend(p *peer, t *terms) *Request {
	r := e.find(t.sender)
	if r == nil || r.kind != sending || r.peer != p.rank || r.state != offered && r.state != withdrawing {
		return nil
	}
	p.expected--
	p.offering = false
	return r
}

func (e *Engine) onAccept(p *peer, t *terms) bool {
	r := e.offeredSend(p, t)
	if r == nil || t.size < 0 || t.size > r.span.Size {
		return false
	}
	if t.size == 0 {
		e.finishSend(r)
		return true
	}
	x := r.extra()
	r.state, x.length, x.moved, x.remote, x.memory = moving, t.size, 0, t.receiver, t.memory
	if !p.far && t.memory.Key == sharesCopying {
		r.flags |= sharing
		e.expect(p)
	}
	e.enqueue(p, &p.transfers, r)
	return true
}
