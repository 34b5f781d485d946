package engine

import (
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/sys"
)

// Probe describes the message that a receive posted now would get, if it has come. Unless it is
// to be claimed, one that is next from its peer stays in the ring, and so is copied only once. Hot.
func (e *Engine) Probe(from int32, pattern match.Key, claim bool) (Result, bool) {
	m := e.unexpected.Find(&pattern, e.heap)
	if m == nil {
		if from == AnyPeer {
			e.drainAll(0)
		} else if p := e.peer(from); !e.alone(0) || !p.offers(pattern) {
			e.drain(p)
		} else if next := p.link.Peek(); !claim {
			return Result{Source: next.Key.Source, Tag: next.Key.Tag, Bytes: next.Len()}, true
		} else {
			e.consume(p, 1, true) // a look at the line after it would take that from its writer
		}
		if m = e.unexpected.Find(&pattern, e.heap); m == nil {
			e.probing = true
			return Result{}, false
		}
	}
	a := arrivalOf(m)
	return Result{Source: m.Key().Source, Tag: m.Key().Tag, Bytes: a.size}, true
}

// offers reports whether the next packet from p is a whole message that a pattern accepts.
func (p *peer) offers(pattern match.Key) bool {
	next := p.link.Peek()
	return next != nil && next.Kind() == wholePacket && pattern.Accepts(next.Key)
}

// Claim takes the message that Probe just found, so that only ReceiveClaimed can
// get it. It returns 0 if it cannot (see Refusal). Hot.
func (e *Engine) Claim(pattern match.Key) ID {
	r := e.newRequest(probed)
	if r == nil {
		return 0
	}
	m := e.unexpected.Find(&pattern, e.heap)
	e.unexpected.Remove(m)
	*r.match.Key(), r.extra().message = *m.Key(), sys.PtrTo(arrivalOf(m))
	return r.id
}

// Claimed returns the request that stands for a claimed message, or nil. Hot.
func (e *Engine) Claimed(id ID) *Request {
	if r := e.find(id); r != nil && r.kind == probed {
		return r
	}
	return nil
}

// ReceiveClaimed turns what Claimed returned into a started receive. Hot.
func (e *Engine) ReceiveClaimed(r *Request, span *Span) {
	a := r.extra().message.Get()
	r.kind, r.span, r.peer = receiving, *span, a.peer
	e.activate(r, posted)
	e.receiveStored(r, a)
}
