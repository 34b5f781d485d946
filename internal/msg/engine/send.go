package engine

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/transport/shm"
	"github.com/weft/weft/internal/sys"
)

// Mode holds the options of a send.
type Mode uint8

const (
	// Synchronous makes the send complete only once its receive has started.
	Synchronous Mode = 1 << iota
	// Unsplit sends in the largest packets. It suits exchanges, where the
	// receiver is too busy to work on one piece while the next is written.
	Unsplit
	ownsData
)

const (
	// MaxPacket is the largest message that can travel as one packet.
	MaxPacket = shm.MaxPayload

	smallestPiece = 4 << 10
	largestPiece  = 32 << 10
	// burst is how much of a transfer goes out before incoming packets get a turn.
	burst = 128 << 10
)

// PieceSize is the size of the packets that a message is cut into, so that its
// receiver copies one out while its sender copies the next in. Hot.
func PieceSize(size int64) int64 {
	return min(max(size/4&^(smallestPiece-1), smallestPiece), largestPiece)
}

func (e *Engine) pieceSize(size int64, mode Mode) int64 {
	if mode&Unsplit != 0 || e.config.Crowded {
		return MaxPacket
	}
	return PieceSize(size)
}

func (e *Engine) eager(p *peer, size int64, mode Mode) bool {
	return mode&Synchronous == 0 && size <= e.config.EagerLimit && !p.link.Throttled()
}

// SendNow sends a message if it can go as one packet at once. Hot.
func (e *Engine) SendNow(to int32, key match.Key, span *Span, mode Mode) bool {
	p := e.peer(to)
	return p.envelopes.first == 0 && e.fault.cause == none && e.sendWhole(p, key, span, mode)
}

func (e *Engine) sendWhole(p *peer, key match.Key, span *Span, mode Mode) bool {
	size := span.Size
	if !e.eager(p, size, mode) || size > smallestPiece && size > e.pieceSize(size, mode) {
		return false
	}
	payload := e.shm.Reserve(&p.link, size)
	if payload == 0 {
		return false
	}
	span.read(payload, 0, size)
	e.shm.Commit(&p.link, wholePacket, key, size)
	return true
}

func (s *Span) read(dst uintptr, at, n int64) {
	if s.View.Dense() {
		sys.Copy(dst, s.View.Base+uintptr(s.Offset+at), n)
	} else {
		s.View.Pack(dst, s.Offset+at, n)
	}
}

// A Copy remembers data that was sent, so that it can go to more peers without
// being copied again. The zero Copy holds nothing.
type Copy uint64

// SendShared is SendNow for data that goes to several peers in turn, through the
// same copy. It also reports whether trying later would be better than a request,
// which makes a copy of its own. Hot.
func (e *Engine) SendShared(to int32, key match.Key, span *Span, shared *Copy) (sent, retry bool) {
	p, size := e.peer(to), span.Size
	if p.envelopes.first != 0 || !e.eager(p, size, Unsplit) || size > MaxPacket || e.fault.cause != none {
		return false, false
	}
	if *shared != 0 && e.shm.Repeat(&p.link, wholePacket, key, size, uint64(*shared)) {
		return true, false
	}
	before := e.shm.Receipt()
	if !e.sendWhole(p, key, span, Unsplit) {
		return false, true
	}
	if receipt := e.shm.Receipt(); receipt != before {
		*shared = Copy(receipt)
	}
	return true, false
}

// NewSend returns an inactive send to a rank of the job, or nil (see Refusal). Hot.
func (e *Engine) NewSend(to int32, key match.Key, span *Span, mode Mode) *Request {
	r := e.newRequest(sending)
	if r != nil {
		*r.match.Key(), r.span, r.peer, r.mode = key, *span, to, mode
	}
	return r
}

// Snapshot makes a new send work from a copy of its data, which it frees when it
// completes. If there is no memory it frees the request and reports false. Hot.
func (e *Engine) Snapshot(r *Request) bool {
	block := e.heap.Alloc(r.span.Size)
	if block == 0 {
		e.release(r)
		return false
	}
	r.span.read(block, 0, r.span.Size)
	r.span.View, r.span.Offset, r.mode = datatype.Bytes(block), 0, r.mode|ownsData
	return true
}

// Persist makes a new request outlive its completion, to be started again. Hot.
func (r *Request) Persist() { r.persistent = true }

// Start starts an inactive send or receive. Hot.
func (e *Engine) Start(r *Request) {
	r.cancelled = false
	e.requests.active++
	switch {
	case r.peer == NoPeer:
		r.source, r.tag = NoPeer, match.AnyTag
		e.complete(r)
	case r.kind == receiving:
		e.startReceive(r)
	case e.SendNow(r.peer, *r.match.Key(), &r.span, r.mode):
		e.complete(r)
	default:
		p := e.peer(r.peer)
		r.state = queued
		e.enqueue(p, &p.envelopes, r)
		e.push(p)
	}
}

func (e *Engine) enqueue(p *peer, q *queue, r *Request) {
	q.push(r)
	e.blocked.add(p, &p.inBlocked)
}

// push sends what is queued for p, as far as there is room, and reports whether
// anything went.
func (e *Engine) push(p *peer) (progress bool) {
	for p.envelopes.first != 0 && e.pushEnvelope(p, p.envelopes.first.Get()) {
		progress = true
	}
	for budget := int64(burst); p.transfers.first != 0 && budget > 0; progress = true {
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
	case !e.eager(p, size, r.mode):
		if !e.sendTerms(p, offerPacket, key, terms{size: size, sender: r.id}) {
			return false
		}
		p.envelopes.pop()
		r.state = offered
		e.expect(p)
	case e.sendWhole(p, key, &r.span, r.mode):
		p.envelopes.pop()
		e.complete(r)
	case size <= e.pieceSize(size, r.mode) && !e.poolStalled(p, size):
		return false
	default:
		if !e.sendTerms(p, beginPacket, key, terms{size: size}) {
			return false
		}
		r.state, r.length, r.moved, r.remote = moving, size, 0, 0
	}
	return true
}

// poolStalled reports whether a payload for p waits for some other peer to make
// room. It then goes through p's own ring, so that p depends on no third rank.
func (e *Engine) poolStalled(p *peer, size int64) bool {
	return size > p.link.InlineLimit() && e.shm.PoolHolder() != &p.link
}

// pushPiece sends the next piece of r, which is first in q, and returns its size.
func (e *Engine) pushPiece(p *peer, q *queue, r *Request) int64 {
	n := min(r.length-r.moved, e.pieceSize(r.length, r.mode))
	payload := e.shm.Reserve(&p.link, n)
	if payload == 0 && e.poolStalled(p, n) {
		n = p.link.InlineLimit()
		payload = e.shm.Reserve(&p.link, n)
	}
	if payload == 0 {
		return 0
	}
	r.span.read(payload, r.moved, n)
	e.shm.Commit(&p.link, dataPacket, match.Key{Context: uint64(r.remote)}, n)
	if r.moved += n; r.moved == r.length {
		q.pop()
		e.complete(r)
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
	return r
}

func (e *Engine) onAccept(p *peer, t *terms) bool {
	r := e.offeredSend(p, t)
	if r == nil || t.size < 0 || t.size > r.span.Size {
		return false
	}
	if t.size == 0 {
		e.complete(r)
		return true
	}
	r.state, r.length, r.moved, r.remote = moving, t.size, 0, t.receiver
	e.enqueue(p, &p.transfers, r)
	return true
}
