package engine

// Cancel withdraws a pending send or receive that is still unmatched. Either way
// the request completes, and its Result says which happened.
func (e *Engine) Cancel(r *Request) {
	switch r.state {
	case posted:
		e.posted.Remove(&r.match)
		e.unexpect(r)
		r.cancelled = true
		e.finish(r)
	case queued:
		e.peer(r.peer).envelopes.remove(r)
		e.finishCancelledSend(r)
	case offered:
		r.state = withdrawing
		p := e.peer(r.peer)
		e.notify(p, withdrawPacket, &terms{sender: r.id})
		// The answer must not wait for the peer's next call.
		p.nudge()
	}
	e.shm.Wake()
}

func (e *Engine) finishCancelledSend(r *Request) {
	r.cancelled = true
	e.finishSend(r)
}

// onWithdraw answers only if the offer is unmatched. If not, an acceptance has
// gone out or will, and the send completes as usual.
func (e *Engine) onWithdraw(p *peer, t *terms) {
	for m := e.unexpected.Oldest(); m != nil; m = m.Newer() {
		if a := arrivalOf(m); a.sender == t.sender && a.peer == p.rank {
			e.unexpected.Remove(m)
			e.freeArrival(a)
			e.notify(p, withdrawnPacket, t)
			return
		}
	}
}

func (e *Engine) onWithdrawn(p *peer, t *terms) bool {
	r := e.offeredSend(p, t)
	if r == nil || r.state != withdrawing {
		return false
	}
	e.finishCancelledSend(r)
	return true
}
