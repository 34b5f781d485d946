package engine

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/transport/shm"
	"github.com/weft/weft/internal/sys"
)

// NewReceive returns an inactive receive from a rank of the job or AnyPeer, or nil
// (see Refusal). Hot.
func (e *Engine) NewReceive(from int32, pattern match.Key, span *Span) *Request {
	r := e.newRequest(receiving)
	if r != nil {
		*r.match.Key(), r.span, r.peer = pattern, *span, from
	}
	return r
}

// MergeWith makes a new receive reduce what arrives instead of copying it. Hot.
func (r *Request) MergeWith(merge Merge) { r.merge = merge }

func (e *Engine) startReceive(r *Request) {
	r.total, r.state = 0, posted
	if m := e.unexpected.Find(r.match.Key(), e.heap); m != nil {
		e.unexpected.Remove(m)
		e.receiveStored(r, arrivalOf(m))
		return
	}
	e.posted.Post(&r.match, e.heap)
	if r.peer == AnyPeer {
		e.wildcards++
	} else {
		e.expect(e.peer(r.peer))
	}
}

func (e *Engine) unpost(r *Request) {
	e.posted.Remove(&r.match)
	if r.peer == AnyPeer {
		e.wildcards--
	} else {
		e.peer(r.peer).expected--
	}
}

// matchPosted takes the receive for an envelope out of the posted ones, if any.
func (e *Engine) matchPosted(envelope match.Key) *Request {
	r := (*Request)(unsafe.Pointer(e.posted.Find(envelope, e.heap)))
	if r != nil {
		e.unpost(r)
	}
	return r
}

// consume acts on one packet from p.
func (e *Engine) consume(p *peer, packet *shm.Packet) {
	payload, length := p.link.Payload(packet), packet.Len()
	if packet.Kind() != wholePacket {
		e.consumeOther(p, packet, payload, length)
	} else if r := e.matchPosted(packet.Key); r != nil {
		r.source, r.tag, r.total = packet.Key.Source, packet.Key.Tag, length
		r.write(0, payload, length)
		e.complete(r)
	} else if a := e.storeArrival(p, packet.Key, length, 0); a != nil {
		a.append(payload, length)
	}
	p.link.Release(packet)
}

func (e *Engine) consumeOther(p *peer, packet *shm.Packet, payload uintptr, length int64) {
	t, fits := sys.At[terms](payload), length == termsSize
	switch packet.Kind() {
	case dataPacket:
		fits = e.onData(p, ID(packet.Key.Context), payload, length)
	case beginPacket:
		fits = fits && t.size > 0 && p.inflow == 0 && p.store == 0 && e.onAnnounce(p, packet.Key, t.size, 0)
	case offerPacket:
		fits = fits && t.size >= 0 && t.sender != 0 && e.onAnnounce(p, packet.Key, t.size, t.sender)
	case acceptPacket:
		fits = fits && e.onAccept(p, t)
	case withdrawPacket:
		if fits {
			e.onWithdraw(p, t)
		}
	case withdrawnPacket:
		fits = fits && e.onWithdrawn(p, t)
	default:
		e.fail(fault{unknownPacket, packet.Kind(), p.rank})
	}
	if !fits {
		e.fail(fault{strayPacket, packet.Kind(), p.rank})
	}
}

// onAnnounce handles an envelope whose data is yet to come: unasked, or if it is
// an offer once it is accepted.
func (e *Engine) onAnnounce(p *peer, envelope match.Key, size int64, offer ID) bool {
	if r := e.matchPosted(envelope); r != nil {
		e.beginReceive(r, p, envelope, size, 0, offer)
		return true
	}
	a := e.storeArrival(p, envelope, size, offer)
	if a != nil && offer == 0 {
		p.store = sys.PtrTo(a)
		e.expect(p)
	}
	return a != nil
}

// beginReceive ties r to a message of size bytes, of which it has some already.
func (e *Engine) beginReceive(r *Request, p *peer, envelope match.Key, size, have int64, offer ID) {
	r.source, r.tag, r.total = envelope.Source, envelope.Tag, size
	r.length, r.moved = size, have
	if offer != 0 {
		r.length = min(size, r.span.Size)
		e.notify(p, acceptPacket, terms{r.length, offer, r.id})
	}
	if r.moved == r.length {
		e.complete(r)
		return
	}
	r.state = moving
	e.expect(p)
	if offer == 0 {
		p.inflow = sys.PtrTo(r)
	}
}

func (e *Engine) onData(p *peer, id ID, payload uintptr, length int64) bool {
	r := p.inflow.Get()
	if id != 0 {
		r = e.find(id)
	} else if p.store != 0 {
		return e.storeData(p, payload, length)
	}
	if r == nil || r.kind != receiving || r.state != moving || length > r.length-r.moved {
		return false
	}
	r.write(r.moved, payload, length)
	if r.moved += length; r.moved == r.length {
		if id == 0 {
			p.inflow = 0
		}
		p.expected--
		e.complete(r)
	}
	return true
}

// write puts n bytes of the message, from offset at, in the receive's memory.
// What does not fit is dropped.
func (r *Request) write(at int64, src uintptr, n int64) {
	if n = min(n, r.span.Size-at); n <= 0 {
		return
	}
	dst := r.span.View.Base + uintptr(r.span.Offset+at)
	switch m := &r.merge; {
	case !r.span.View.Dense():
		r.span.View.Unpack(src, r.span.Offset+at, n)
	case m.Kernel == 0:
		sys.Copy(dst, src, n)
	case m.Second:
		m.Kernel.Apply(dst, m.Other+uintptr(at), src, n)
	default:
		m.Kernel.Apply(dst, src, m.Other+uintptr(at), n)
	}
}
