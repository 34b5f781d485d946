package engine

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/match"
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
	if e.wary && e.turnAway(r) {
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
		e.expect(e.meet(r.peer))
	}
	e.posted.Post(&r.match, e.heap)
}

// ReceiveNow receives a message without a request, if all of it is stored. Or if the rank has
// nothing else to do and the message is the next packet from its peer, now or in a moment.
// The merge and the result may be nil. Hot.
func (e *Engine) ReceiveNow(t *Transfer, merge *Merge, result *Result) bool {
	if t.Peer == NoPeer || e.hindered(t) {
		return false
	}
	if e.unexpected.Oldest() != nil {
		return e.receiveStoredNow(t, merge, result)
	}
	if e.requests.active != 0 {
		return false
	}
	var p *peer
	if t.Peer != AnyPeer {
		p = e.peer(t.Peer)
	} else if p = e.lingerForAny(); p == nil {
		return false
	}
	link := &p.link
	packet := e.await(p, t.meeting())
	if packet == nil {
		return false
	}
	length := packet.Len()
	if packet.Kind() != marked(wholePacket, t.Continued) || !t.Key.Accepts(packet.Key) || length > t.Size {
		return false
	}
	if result != nil {
		*result = Result{Source: packet.Key.Source, Tag: packet.Key.Tag, Bytes: length}
	}
	t.write(merge, 0, link.Payload(packet), length)
	e.Note(Received, p.rank, &packet.Key, length)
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

func requestOf(r *match.Receive) *Request { return (*Request)(unsafe.Pointer(r)) }

// consume acts on up to limit packets from p, and reports whether there were any.
// Unless all, it stops once nothing more is expected from p.
func (e *Engine) consume(p *peer, limit int, all bool) bool {
	n := 0
	for n < limit && (all || p.expected > 0) {
		next := p.link.Peek()
		if next == nil || e.fault.cause != none {
			break
		}
		n++
		payload := next.Small(wholePacket)
		if payload == 0 || e.journal != nil {
			e.act(p, next.Kind(), &next.Key, p.link.Payload(next), next.Len())
			p.link.Release(next)
			continue
		}
		// What follows is act for a small message, with no call in the commonest case.
		r := requestOf(e.posted.TakeOldest(p.envelope(&next.Key)))
		if r == nil {
			r = requestOf(e.posted.Take(p.envelope(&next.Key), e.heap))
		}
		if length := next.Len(); r == nil || !r.span.View.Dense() || r.is(merging) || length > r.span.Size {
			e.deliver(r, p, wholePacket, &next.Key, payload, length)
		} else if e.settle(r, &next.Key, length, false); length >= 8 {
			sys.CopyWords(r.span.View.Base+uintptr(r.span.Offset), payload, length)
		} else {
			sys.CopyBytes(r.span.View.Base+uintptr(r.span.Offset), payload, length)
		}
		if !p.link.Pass() {
			p.link.Release(next)
		}
	}
	return n > 0
}

// act does what a packet calls for.
func (e *Engine) act(p *peer, kind uint8, key *match.Key, payload uintptr, length int64) {
	if kind&^continuedBit != wholePacket {
		e.actOnOther(p, kind, key, payload, length)
	} else {
		e.deliver(requestOf(e.posted.Take(p.envelope(key), e.heap)), p, kind, key, payload, length)
	}
}

// deliver gives a whole message to the receive that it has matched, or with nil stores it.
func (e *Engine) deliver(r *Request, p *peer, kind uint8, key *match.Key, payload uintptr, length int64) {
	if r != nil {
		e.settle(r, key, length, kind != wholePacket)
		r.span.write(r.merger(), 0, payload, length)
		e.Note(Received, p.rank, key, length)
	} else if a := e.storeArrival(p, kind, key, &terms{size: length}, length); a != nil {
		e.fillArrival(a, payload, length)
	}
}

// settle completes a receive that has matched a whole message.
func (e *Engine) settle(r *Request, key *match.Key, length int64, continued bool) {
	r.source, r.tag, r.total, r.continued = key.Source, key.Tag, length, continued
	e.unexpect(r)
	e.finish(r)
}

func (e *Engine) actOnOther(p *peer, kind uint8, key *match.Key, payload uintptr, length int64) {
	t, fits := sys.At[terms](payload), length == termsSize
	switch kind &^ continuedBit {
	case dataPacket:
		fits = e.onData(p, ID(key.Context), payload, length)
	case landedPacket:
		fits = key.Context != 0 && key.Tag > 0 && e.onData(p, ID(key.Context), 0, int64(key.Tag))
	case beginPacket:
		fits = fits && t.size > 0 && t.sender == 0 && p.inflow == 0 && p.store == 0 && e.onAnnounce(p, kind, key, t, 0)
	case offerPacket:
		carried := length - termsSize
		fits = carried >= 0 && (carried == 0 && t.size >= 0 || carried == t.size) && t.sender != 0 && e.onAnnounce(p, kind, key, t, carried)
	case acceptPacket:
		fits = fits && e.onAccept(p, t)
	case takenPacket:
		fits = fits && e.onTaken(p, t)
	case withdrawPacket:
		if fits {
			e.onWithdraw(p, t)
		}
	case withdrawnPacket:
		fits = fits && e.onWithdrawn(p, t)
	case throttlePacket:
		fits = fits && e.onThrottle(p, t)
	default:
		e.fail(fault{unknownPacket, kind, p.rank})
	}
	if !fits {
		e.fail(fault{strayPacket, kind, p.rank})
	}
}

// onAnnounce handles an envelope whose data is yet to come: unasked, or if it is
// an offer once it is accepted. Or else so many bytes, which are all, follow the terms.
func (e *Engine) onAnnounce(p *peer, kind uint8, key *match.Key, t *terms, carried int64) bool {
	data := uintptr(sys.PtrTo(t)) + uintptr(termsSize)
	if r := requestOf(e.posted.Take(p.envelope(key), e.heap)); r != nil {
		e.unexpect(r)
		r.continued = kind&continuedBit != 0
		r.span.write(r.merger(), 0, data, carried)
		e.beginReceive(r, p, key, t, carried)
		return true
	}
	room := carried
	if t.sender == 0 {
		room = t.size
	}
	a := e.storeArrival(p, kind, key, t, room)
	if a != nil && t.sender == 0 {
		p.store = sys.PtrTo(a)
		e.expect(p)
	} else if a != nil && carried > 0 {
		e.fillArrival(a, data, carried)
	}
	return a != nil
}

// beginReceive ties r to an announced message, of which it has some bytes already.
func (e *Engine) beginReceive(r *Request, p *peer, envelope *match.Key, t *terms, have int64) {
	r.source, r.tag, r.total = envelope.Source, envelope.Tag, t.size
	e.Note(Received, p.rank, envelope, t.size)
	x := r.extra()
	x.length, x.moved, x.exposure, x.partner = t.size, have, 0, p.rank
	if p.lost && (t.sender != 0 || have < t.size) { // it was claimed before its sender died
		r.state = moving
		e.giveUp(r)
		return
	}
	if t.sender != 0 {
		x.label = uint32(t.receiver)
		if have == 0 {
			e.accept(r, p, t)
		} else {
			e.notify(p, acceptPacket, &terms{sender: t.sender, receiver: r.id})
		}
	}
	if x.moved == x.length {
		e.finish(r)
		return
	}
	r.state = moving
	e.expect(p)
	if t.sender == 0 {
		p.inflow = sys.PtrTo(r)
	}
}

// inflowing returns the receive that data for an ID goes to, or nil.
func (e *Engine) inflowing(p *peer, id ID) *Request {
	r := p.inflow.Get()
	if id != 0 {
		r = e.find(id)
	}
	if r == nil || r.kind != receiving || r.state != moving {
		return nil
	}
	return r
}

// onData takes a piece of a message. Without a payload it is in place already.
func (e *Engine) onData(p *peer, id ID, payload uintptr, length int64) bool {
	if id == 0 && p.store != 0 {
		return e.storeData(p, payload, length)
	}
	r := e.inflowing(p, id)
	if r == nil {
		return false
	}
	x := r.extra()
	if length > x.length-x.moved {
		return false
	}
	if payload != 0 {
		r.span.write(r.merger(), x.moved, payload, length)
	}
	if x.moved += length; x.moved == x.length {
		if id == 0 {
			p.inflow = 0
		}
		if x.exposure != 0 {
			e.net.Conceal(x.exposure)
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
