package engine

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// An operation fails, and the engine goes on, when its peer is lost or its context is
// shut. Until either happens the engine is not wary, and looks for neither.

// Obstacle is why an operation cannot succeed.
type Obstacle uint8

// The obstacles, of which a later one outranks an earlier.
const (
	Clear Obstacle = iota
	PeerLost
	MemberLost // of those who use the context together
	Revoked
)

type shutContext struct {
	context uint64
	why     Obstacle
	culprit int32
}

// Lost reports whether a peer has been given to Lose.
func (e *Engine) Lost(rank int32) bool { return e.peer(rank).lost }

// Lose fails all operations with a peer that has died, now and later. What it had
// sent whole can still be received.
func (e *Engine) Lose(rank int32) {
	p := e.meet(rank)
	if p.lost || e.fault.cause != none {
		return
	}
	for e.drain(p) && !p.far {
	}
	if p.lost, e.wary = true, true; p.far {
		e.net.Forsake(rank)
	} else {
		p.link.Forsake()
	}
	for _, q := range []*queue{&p.envelopes, &p.transfers, &p.lent} {
		for q.first != 0 {
			r := q.first.Get()
			q.pop()
			e.giveUp(r)
		}
	}
	for r := range e.Requests {
		if r.kind <= receiving && r.Pending() && r.partner() == rank {
			e.sever(r)
		}
	}
	if a := p.store.Get(); a != nil && isCall(a.match.Key()) {
		e.freeArrival(a)
	}
	p.expected, p.notes, p.inflow, p.store, p.burst = 0, 0, 0, 0, burst{}
	e.dropStored(func(a *arrival) bool { return a.peer == rank && !a.whole() })
	e.Alert()
}

// partner is the peer of a pending send or receive, or AnyPeer.
func (r *Request) partner() int32 {
	if r.kind == receiving && r.state == moving {
		return r.extra().partner
	}
	return r.peer
}

func (e *Engine) sever(r *Request) {
	if r.state == posted {
		e.posted.Remove(&r.match)
	} else if x := r.extra(); r.kind == receiving && x.exposure != 0 {
		e.net.Conceal(x.exposure)
	}
	e.giveUp(r)
}

// giveUp completes a request that is in no queue. Hot.
func (e *Engine) giveUp(r *Request) {
	r.extra().partner = r.partner()
	switch r.flags |= failed; r.kind {
	case sending:
		e.finishSend(r)
	case receiving:
		if r.state == posted {
			r.source, r.tag = r.match.Key().Source, r.match.Key().Tag
		}
		r.total = 0
		e.finish(r)
	default:
		e.finish(r)
		e.release(r)
	}
}

// Shut fails the operations in a context, now and later, apart from those whose data is flowing.
// The culprit is the member that was lost.
func (e *Engine) Shut(context uint64, why Obstacle, culprit int32) {
	at, found := e.findShut(context)
	if found {
		e.shut[at].why = max(why, e.shut[at].why)
		return
	}
	e.shut, e.wary = slices.Insert(e.shut, at, shutContext{context, why, culprit}), true
	for r := range e.Requests {
		if r.kind <= receiving && r.Context() == context && (r.state == posted || r.state == queued || r.state == offered) {
			r.flags |= failed
			e.Cancel(r)
		}
	}
	e.Alert()
}

// Purge frees the messages that have come in shut contexts. Offers are left to their senders to withdraw.
func (e *Engine) Purge() {
	e.dropStored(func(a *arrival) bool { return a.whole() && e.Barred(a.match.Key().Context) })
}

func (a *arrival) whole() bool { return a.sender == 0 && a.have == a.size }

func (e *Engine) dropStored(useless func(*arrival) bool) {
	for m := e.unexpected.Oldest(); m != nil; {
		a := arrivalOf(m)
		if m = m.Newer(); useless(a) {
			e.unexpected.Remove(&a.match)
			e.freeArrival(a)
		}
	}
}

// Alert makes every waiting caller look again at its requests.
func (e *Engine) Alert() {
	e.requests.completions++
	e.shm.Wake()
}

func (e *Engine) findShut(context uint64) (at int, found bool) {
	for to := len(e.shut); at < to; {
		middle := int(uint(at+to) / 2)
		if other := sys.Index(e.shut, middle).context; other == context {
			return middle, true
		} else if other < context {
			at = middle + 1
		} else {
			to = middle
		}
	}
	return at, false
}

// obstacle takes any peer, or a number that is none. Hot.
func (e *Engine) obstacle(context uint64, peer int32) Obstacle {
	if at, found := e.findShut(context); found {
		return sys.Index(e.shut, at).why
	} else if peer >= 0 && e.peer(peer).lost {
		return PeerLost
	}
	return Clear
}

// Barred reports whether a context is shut. Hot.
func (e *Engine) Barred(context uint64) bool { return e.wary && e.obstacle(context, NoPeer) != Clear }

// hindered reports whether a transfer must take the long way, on which it fails. Hot.
func (e *Engine) hindered(t *Transfer) bool { return e.wary && e.findHindrance(t) }

func (e *Engine) findHindrance(t *Transfer) bool {
	return e.fault.cause != none || e.obstacle(t.Key.Context, t.Peer) != Clear
}

// turnAway fails a request that is starting, if it cannot succeed. Hot.
func (e *Engine) turnAway(r *Request) bool {
	why := e.obstacle(r.Context(), r.peer)
	if why == Clear || why == PeerLost && r.kind == receiving && e.unexpected.Find(r.match.Key(), e.heap) != nil {
		return false
	}
	e.giveUp(r)
	return true
}

// Obstruction returns the error of an operation in a context with a peer, which may be NoPeer, or nil.
func (e *Engine) Obstruction(context uint64, peer int32) error {
	if !e.wary {
		return nil
	}
	if at, found := e.findShut(context); found {
		return e.explainObstacle(e.shut[at].why, e.shut[at].culprit)
	}
	return e.explainObstacle(e.obstacle(context, peer), peer)
}

// Failure returns the error of a completed send or receive that met an obstacle, or nil.
func (e *Engine) Failure(r *Request) error {
	if !r.Failed() {
		return nil
	}
	return cmp.Or(e.Obstruction(r.Context(), NoPeer), e.explainObstacle(PeerLost, r.extra().partner))
}

// Failed reports whether Failure has something to say. Hot.
func (r *Request) Failed() bool { return r.is(failed) && r.state == complete }

// Unmatched reports whether the request is a receive from any peer that has found no message yet.
func (r *Request) Unmatched() bool { return r.state == posted && r.peer == AnyPeer }

func (e *Engine) explainObstacle(why Obstacle, peer int32) error {
	switch why {
	case PeerLost, MemberLost:
		return errs.New(errs.ProcFailed, "%s has been lost", e.describePeer(peer))
	case Revoked:
		return errs.New(errs.Revoked, "the communicator has been revoked")
	}
	return nil
}
