package engine

import "github.com/weft/weft/internal/msg/match"

// A notice is a call that any rank may get at any time, and few ever do. So being ready
// for one, unlike serving a context, makes no wait poll more.

const noticeContext = CallBit - 1

// OnNotice names the handler of notices. It is bound as a Handler is.
func (e *Engine) OnNotice(handler func(from, tag int32, payload []byte)) { e.calls.onNotice = handler }

// Notice sends one, with a tag that is not negative. If it is urgent, a peer that computes acts on it at once.
func (e *Engine) Notice(to, tag int32, payload []byte, urgent bool) {
	if err := e.Call(to, match.Key{Context: noticeContext, Tag: tag}, payload, nil); err != nil {
		e.Fail(err)
	} else if urgent {
		e.peer(to).nudge()
	}
}

// unreached reports whether only a notice wants a connection to a far peer. A rank that
// leaves does not wait for that, since the peer may have left too.
func (p *peer) unreached() bool {
	first := p.envelopes.first.Get()
	return first != nil && first.Context() == noticeContext|CallBit && !p.route.Get().Open()
}

// Intervene runs fn with the lock for a goroutine of the library's own, and reports
// whether the engine was still running. No lock is needed.
func (e *Engine) Intervene(fn func()) bool { return borrower{e}.Borrow(fn) }
