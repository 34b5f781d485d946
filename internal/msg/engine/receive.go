package engine

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/transport/shm"
	"github.com/weft/weft/internal/sys"
)

// NewReceive returns an inactive receive, or nil (see Refusal). Hot.
func (e *Engine) NewReceive(t *Transfer) *Request {
	if !e.CanRequest() {
		return nil
	}
	return e.requests.take(standing{kind: receiving}).aim(t)
}

// Receive returns a started receive, or nil (see Refusal). Hot.
func (e *Engine) Receive(t *Transfer) *Request {
	if !e.CanRequest() {
		return nil
	}
	r := e.requests.take(standing{kind: receiving}).aim(t)
	e.startReceive(r)
	return r
}

// MergeWith makes a new receive reduce what arrives instead of copying it. Hot.
func (r *Request) MergeWith(merge *Merge) { r.extra().merge, r.flags = *merge, r.flags|merging }

func (e *Engine) startReceive(r *Request) {
	e.activate(r, posted)
	r.total = 0 // a cancelled receive gets none
	if r.peer == NoPeer {
		r.source, r.tag = NoPeer, match.AnyTag
		e.finish(r)
		return
	}
	if m := e.unexpected.Find(r.match.Key(), e.heap); m != nil {
		e.unexpected.Remove(m)
		e.receiveStored(r, arrivalOf(m))
		return
	}
	if r.peer == AnyPeer {
		e.wildcards++
	} else {
		e.expect(e.peer(r.peer))
	}
	e.posted.Post(&r.match, e.heap)
}

// ReceiveNow receives a message of one packet without a request, if the rank has
// nothing else to do and the message is next from its peer, now or in a moment.
// The merge and the result may be nil. Hot.
func (e *Engine) ReceiveNow(t *Transfer, merge *Merge, result *Result) bool {
	if t.Peer < 0 || e.requests.active != 0 || e.unexpected.Oldest() != nil || e.fault.cause != none {
		return false
	}
	p := e.peer(t.Peer)
	link := &p.link
	e.relay.receiving(p)
	packet := link.Peek()
	if packet == nil {
		if packet = e.linger(p); packet == nil {
			return false
		}
	}
	length := packet.Len()
	if packet.Kind() != marked(wholePacket, t.Continued) || !t.Key.Accepts(packet.Key) || length > t.Size {
		return false
	}
	if result != nil {
		*result = Result{Source: packet.Key.Source, Tag: packet.Key.Tag, Bytes: length}
	}
	t.write(merge, 0, link.Payload(packet), length)
	e.Note(Received, t.Peer, &packet.Key, length)
	link.Release(packet)
	return true
}

// unexpect notes that a receive is no longer posted.
func (e *Engine) unexpect(r *Request) {
	if r.peer == AnyPeer {
		e.wildcards--
	} else {
		e.peer(r.peer).expected--
	}
}

func isContinued(p *shm.Packet) bool { return p.Kind()&continuedBit != 0 }

func requestOf(r *match.Receive) *Request { return (*Request)(unsafe.Pointer(r)) }

// consume acts on up to limit packets from p, and reports whether there were any.
// Unless all, it stops once nothing more is expected from p.
func (e *Engine) consume(p *peer, limit int, all bool) bool {
	n := 0
	for ; n < limit && (all || p.expected > 0); n++ {
		packet := p.link.Peek()
		if packet == nil || e.fault.cause != none {
			break
		}
		payload, length := p.link.Payload(packet), packet.Len()
		if packet.Kind()&^continuedBit != wholePacket {
			e.consumeOther(p, packet, payload, length)
		} else if r := requestOf(e.posted.Take(packet.Key, e.heap)); r != nil {
			r.source, r.tag, r.total, r.continued = packet.Key.Source, packet.Key.Tag, length, isContinued(packet)
			e.unexpect(r)
			e.finish(r)
			r.span.write(r.merger(), 0, payload, length)
			e.Note(Received, p.rank, &packet.Key, length)
		} else if a := e.storeArrival(p, packet, length, 0); a != nil {
			e.fillArrival(a, payload, length)
		}
		p.link.Release(packet)
	}
	return n > 0
}

func (e *Engine) consumeOther(p *peer, packet *shm.Packet, payload uintptr, length int64) {
	t, fits := sys.At[terms](payload), length == termsSize
	switch packet.Kind() &^ continuedBit {
	case dataPacket:
		fits = e.onData(p, ID(packet.Key.Context), payload, length)
	case beginPacket:
		fits = fits && t.size > 0 && p.inflow == 0 && p.store == 0 && e.onAnnounce(p, packet, t.size, 0)
	case offerPacket:
		fits = fits && t.size >= 0 && t.sender != 0 && e.onAnnounce(p, packet, t.size, t.sender)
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
func (e *Engine) onAnnounce(p *peer, packet *shm.Packet, size int64, offer ID) bool {
	if r := requestOf(e.posted.Take(packet.Key, e.heap)); r != nil {
		e.unexpect(r)
		r.continued = isContinued(packet)
		e.beginReceive(r, p, packet.Key, size, 0, offer)
		return true
	}
	a := e.storeArrival(p, packet, size, offer)
	if a != nil && offer == 0 {
		p.store = sys.PtrTo(a)
		e.expect(p)
	}
	return a != nil
}

// beginReceive ties r to a message of size bytes, of which it has some already.
func (e *Engine) beginReceive(r *Request, p *peer, envelope match.Key, size, have int64, offer ID) {
	r.source, r.tag, r.total = envelope.Source, envelope.Tag, size
	e.Note(Received, p.rank, &envelope, size)
	x := r.extra()
	x.length, x.moved = size, have
	if offer != 0 {
		x.length = min(size, r.span.Size)
		e.notify(p, acceptPacket, terms{x.length, offer, r.id})
	}
	if x.moved == x.length {
		e.finish(r)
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
	if r == nil || r.kind != receiving || r.state != moving {
		return false
	}
	x := r.extra()
	if length > x.length-x.moved {
		return false
	}
	r.span.write(r.merger(), x.moved, payload, length)
	if x.moved += length; x.moved == x.length {
		if id == 0 {
			p.inflow = 0
		}
		p.expected--
		e.finish(r)
	}
	return true
}

func (r *Request) merger() *Merge {
	if r.is(merging) {
		return &r.extra().merge
	}
	return nil
}
