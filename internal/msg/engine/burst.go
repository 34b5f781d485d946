package engine

import (
	"time"

	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/sys"
)

// A write to a socket costs the same for one small message as for hundreds. So a small
// nonblocking send that closely follows another to the same peer is held back, until the
// program waits or tests, enough have gathered, or a timer sends the watcher.

const (
	burstMessage = 4 << 10 // the largest that is held, but for those that are only offered
	burstBytes   = 32 << 10
	burstGap     = 20 * time.Microsecond
	// The timer is due within burstDelay, which leaves the watcher time to wake within
	// 200 µs. Setting it takes 10 µs in a virtual machine, so it is put off only when near.
	burstDelay = 90 * time.Microsecond
	burstNear  = 20 * time.Microsecond
)

// burst is the latest run of nonblocking sends to a peer.
type burst struct {
	bytes int64         // that are held
	last  time.Duration // when the send before them came
	polls uint32        // the engine's then
}

// joinsBurst reports whether a send should be held back.
func (e *Engine) joinsBurst(t *Transfer, mode Mode) bool {
	if t.Peer < 0 || mode&Awaited != 0 || t.Size > burstMessage && t.Size <= e.config.EagerLimit {
		return false
	}
	p := e.peer(t.Peer)
	b := &p.burst
	if p.route == 0 || !p.route.Get().Streams() {
		return false
	} else if b.bytes > 0 {
		return true
	}
	now := sys.Now()
	follows := b.polls == e.far.polls && now-b.last < burstGap
	if b.last, b.polls = now, e.far.polls; follows && e.far.held == 0 {
		if sys.StoreRelease(&e.far.held, 1); e.far.timer-now < burstNear {
			e.far.timer = now + burstDelay
			e.net.SetTimer(burstDelay)
		}
	}
	return follows
}

func (e *Engine) holdBack(r *Request) *Request {
	p := e.lineUp(r)
	if p == nil {
		return r
	}
	if p.burst.bytes += transport.HeaderSize; r.span.Size <= burstMessage {
		p.burst.bytes += r.span.Size
	}
	if p.burst.bytes >= burstBytes {
		e.pushFar(p)
		p.burst.last = sys.Now()
	}
	return r
}
