package engine

import "github.com/weft/weft/internal/msg/match"

// Completed returns the request of an operation that is over already, and whose result has
// so many bytes and no source or tag. It may return 0 (see Refusal). Hot.
func (e *Engine) Completed(context uint64, bytes int64) ID {
	if !e.CanRequest() {
		return 0
	}
	r := e.requests.take(standing{kind: receiving, state: complete})
	r.match.Key().Context, r.peer, r.source, r.tag, r.total, r.span.Size, r.continued = context, NoPeer, match.AnySource, match.AnyTag, bytes, bytes, false
	return r.id
}
