package engine

import (
	"math/bits"

	"github.com/weft/weft/internal/msg/datatype"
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
	// Awaited says that the caller waits for the send, and so will not cancel it.
	Awaited
	calling  // see Call
	buffered // see SendBuffered
)

const (
	// MaxPacket is the largest message that can travel as one packet.
	MaxPacket = shm.MaxPayload

	unsplitLimit = 16 << 10
	// awaitedEagerness raises the eager limit of Awaited sends where an offer and its answer take
	// four system calls, or two turns on a shared core.
	awaitedEagerness = 8
	// bufferedEagerness raises it for sends that would otherwise be copied once more.
	bufferedEagerness = 4
)

// PieceSize is the size of the packets that a message is cut into, so that its
// receiver copies one out while its sender copies the next in. Hot.
//
// Each piece costs a fixed delay, and the first and last are not overlapped, so
// the best size grows with the square root of the message's.
func PieceSize(size int64) int64 {
	if size <= unsplitLimit {
		return unsplitLimit
	}
	root := int64(1) << (uint(bits.Len64(uint64(size))) / 2 & 63)
	return min(64*root, MaxPacket)
}

func (e *Engine) pieceSize(p *peer, size int64, mode Mode) int64 {
	switch {
	case p.route != 0:
		return p.route.Get().MaxPayload()
	case mode&Unsplit != 0 || e.config.Crowded:
		return MaxPacket
	}
	return PieceSize(size)
}

func (e *Engine) eager(p *peer, size int64, mode Mode) bool {
	small := size <= e.config.EagerLimit || mode&buffered != 0 && size <= bufferedEagerness*e.config.EagerLimit ||
		mode&Awaited != 0 && size <= awaitedEagerness*e.config.EagerLimit && (p.route == 0 && e.config.Crowded || p.route != 0 && p.route.Get().Streams())
	return small && mode&Synchronous == 0 && !p.link.Throttled() || mode&calling != 0
}

// SendNow sends a message if it can go as one packet at once. Hot.
func (e *Engine) SendNow(t *Transfer, mode Mode) bool {
	if t.Peer == NoPeer {
		return e.fault.cause == none
	}
	p := e.peer(t.Peer)
	e.relay.sent = true
	if p.envelopes.first != 0 || !e.eager(p, t.Size, mode) || e.hindered(t) {
		return false
	}
	if t.Size <= shm.SmallLimit && t.View.Dense() && !p.far && e.shm.FindLine(&p.link) {
		p.link.SendSmall(marked(wholePacket, t.Continued), t.Key, t.View.Base+uintptr(t.Offset), t.Size)
	} else if !e.sendWhole(p, t, mode) {
		return false
	}
	e.Note(Sent, t.Peer, &t.Key, t.Size)
	return true
}

// sendWhole sends an eager message, unless it should go in pieces or there is no room.
func (e *Engine) sendWhole(p *peer, t *Transfer, mode Mode) bool {
	size := t.Size
	if size > shm.InlineLimit && size > e.pieceSize(p, size, mode) {
		return false
	}
	payload := e.reserve(p, size)
	if payload == 0 {
		return false
	}
	e.fill(p, payload, &t.Span, 0, size)
	e.commit(p, marked(wholePacket, t.Continued), t.Key, size)
	return true
}

// A Copy remembers data that was sent, so that it can go to more peers without
// being copied again. The zero Copy holds nothing.
type Copy uint64

// SendShared is SendNow for data that goes to several peers in turn, through the
// same copy. It also reports whether trying later would be better than a request,
// which makes a copy of its own. Hot.
func (e *Engine) SendShared(t *Transfer, shared *Copy) (sent, retry bool) {
	p, size := e.peer(t.Peer), t.Size
	if size <= shm.InlineLimit || p.far {
		return e.SendNow(t, Unsplit), false
	}
	if p.envelopes.first != 0 || !e.eager(p, size, Unsplit) || size > MaxPacket || e.hindered(t) {
		return false, false
	}
	if *shared == 0 || !e.shm.Repeat(&p.link, marked(wholePacket, t.Continued), t.Key, size, uint64(*shared)) {
		if !e.sendWhole(p, t, Unsplit) {
			return false, true
		}
		*shared = Copy(e.shm.Receipt())
	}
	e.Note(Sent, t.Peer, &t.Key, size)
	return true, false
}

// Send returns a started send, or nil (see Refusal). Hot.
func (e *Engine) Send(t *Transfer, mode Mode) *Request {
	if !e.CanRequest() {
		return nil
	}
	if e.net != nil && e.joinsBurst(t, mode) {
		return e.holdBack(e.NewSend(t, mode))
	}
	if e.SendNow(t, mode) {
		return e.requests.takeSent(t.Key.Context)
	}
	r := e.NewSend(t, mode)
	e.queueSend(r)
	return r
}

// NewSend returns an inactive send, or nil (see Refusal). Hot.
func (e *Engine) NewSend(t *Transfer, mode Mode) *Request {
	if !e.CanRequest() {
		return nil
	}
	return e.requests.take(standing{kind: sending, flags: flags(mode)}).aim(t)
}

// Detach lets a new send free itself. It raises tally, which must stay alive, and
// lowers it again on completion. Hot.
func (r *Request) Detach(tally *int32) {
	*tally++
	r.extra().tally, r.flags = sys.PtrTo(tally), r.flags|detached
}

// Snapshot makes a new send work from a copy of its data, which it frees when it
// completes. If there is no memory it frees the request and reports false. Hot.
func (e *Engine) Snapshot(r *Request) bool {
	block := e.heap.Alloc(r.span.Size)
	if block == 0 {
		e.release(r)
		return false
	}
	r.moveTo(block)
	return true
}

func (r *Request) moveTo(block uintptr) {
	r.span.View.Pack(block, r.span.Offset, r.span.Size)
	r.span.View, r.span.Offset, r.flags = datatype.Bytes(block), 0, r.flags|ownsData
}

// SendBuffered returns a started send that no longer needs its memory, or nil (see Refusal).
// It makes a copy only if a neighbour cannot take all of the message at once.
func (e *Engine) SendBuffered(t *Transfer) *Request {
	r := e.NewSend(t, buffered)
	if r == nil {
		return nil
	}
	block := e.heap.Alloc(t.Size)
	switch {
	case block == 0:
		e.release(r)
		return nil
	case e.peer(t.Peer).far:
		r.moveTo(block)
		e.Start(r)
	default:
		if e.Start(r); r.Pending() {
			r.moveTo(block)
		} else {
			e.heap.Free(block, t.Size)
		}
	}
	return r
}

// Persist makes a new request outlive its completion, to be started again. Hot.
func (r *Request) Persist() { r.flags |= persistent }

// Start starts an inactive send or receive. Hot.
func (e *Engine) Start(r *Request) {
	r.cancelled, r.flags = false, r.flags&^failed
	switch {
	case r.kind == receiving:
		e.startReceive(r)
	case e.SendNow(r.transfer(), r.mode()):
		e.activate(r, moving)
		e.finishSend(r)
	default:
		e.queueSend(r)
	}
}

func (e *Engine) queueSend(r *Request) {
	if p := e.lineUp(r); p != nil {
		e.push(p)
	}
}

// lineUp starts a send at the end of its peer's queue, and returns that peer, unless it cannot go.
func (e *Engine) lineUp(r *Request) *peer {
	e.activate(r, queued)
	if e.wary && (e.fault.cause != none || e.turnAway(r)) {
		return nil
	}
	e.Note(Sent, r.peer, r.match.Key(), r.span.Size)
	p := e.meet(r.peer)
	e.enqueue(p, &p.envelopes, r)
	return p
}

func (e *Engine) finishSend(r *Request) {
	e.finish(r)
	if r.is(ownsData) {
		e.heap.Free(r.span.View.Base, r.span.Size)
	}
	if r.mode()&calling != 0 && !r.is(failed) {
		e.announceCall(e.peer(r.peer), r.match.Key())
	}
	if r.is(detached) {
		*r.extra().tally.Get()--
		e.release(r)
	}
}
