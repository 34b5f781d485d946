package engine

import "github.com/weft/weft/internal/msg/match"

// In a context that is match.ByProcess the link says who sent a message. So its Source is
// free to carry a stamp, which takes no part in matching and is the Source of the receive's Result.

// envelope is what a message from p is matched by. Hot.
func (p *peer) envelope(key *match.Key) match.Key {
	source := key.Source
	if isCollective(key) {
		source = p.rank
	}
	return match.Key{Context: key.Context, Source: source, Tag: key.Tag}
}

// CancelDetached is Cancel for the sends that Detach gave a tally.
func (e *Engine) CancelDetached(tally *int32) {
	for r := range e.Requests {
		if r.kind == sending && r.is(detached) && r.extra().tally.Get() == tally {
			e.Cancel(r)
		}
	}
}

// Partners yields the envelope and the peer of each pending send and receive.
func (e *Engine) Partners(yield func(match.Key, int32) bool) {
	for r := range e.Requests {
		if r.kind <= receiving && r.Pending() && !yield(*r.match.Key(), r.peer) {
			return
		}
	}
}

// Drowsy reports whether waiting callers have begun to sleep between their polls.
func (e *Engine) Drowsy() bool { return e.quiet >= e.patience() }

// Unreceived is a message that has come and has met no receive.
type Unreceived struct {
	match.Key
	Peer  int32
	Size  int64
	Label uint32
}

// Unreceived reads all that has come, and yields the messages that no receive has taken.
func (e *Engine) Unreceived(yield func(Unreceived) bool) {
	e.drainAll(0)
	for m := e.unexpected.Oldest(); m != nil; m = m.Newer() {
		if a := arrivalOf(m); !yield(Unreceived{*m.Key(), a.peer, a.size, uint32(a.receiver)}) {
			return
		}
	}
}

// SetLabel gives an inactive request a number. If a send is offered, its receive takes on that number.
func (r *Request) SetLabel(label uint32) { r.extra().label = label }

// Label returns the request's number, which means nothing unless SetLabel was called.
func (r *Request) Label() uint32 { return r.extra().label }

// Sender is the peer whose message a receive has met.
func (r *Request) Sender() int32 { return r.extra().partner }

// Redirect gives a receive other memory of the same size, unless it has met its message.
func (r *Request) Redirect(s *Span) bool {
	if r.state == posted {
		r.span = *s
	}
	return r.state == posted
}

// ServeCalls acts on the calls that have come.
func (e *Engine) ServeCalls() {
	for e.calls.first != 0 {
		e.serveCall()
	}
}

// Withdrawing reports whether a send is being cancelled.
func (r *Request) Withdrawing() bool { return r.state == withdrawing }

func isCollective(key *match.Key) bool {
	return key.Context&(match.ByProcess|CallBit) == match.ByProcess
}
