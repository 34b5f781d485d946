package engine

import (
	"time"

	"github.com/weft/weft/internal/sys"
)

const (
	// sweepAfter is the boredom at which every ring is read, so that no sender
	// stays blocked on a rank that expects nothing from it yet.
	sweepAfter = 2048
	// CollectiveGrace is the Grace of a wait in a collective. Such a wait seldom needs the messages of
	// later ones stored, and that would let their senders run far ahead.
	CollectiveGrace = 10 * time.Millisecond
)

// neglect says since when a ring has been read by sweeps alone, while it had a collective's message.
type neglect struct {
	since time.Duration // or 0
	taken uint32        // the ring's place after the last sweep
}

// drain takes p's packets whether or not they are expected.
func (e *Engine) drain(p *peer) bool {
	if p.far {
		return e.pollFar(nil)
	}
	return e.consume(p, drainLimit, true)
}

// sweep drains every ring. Sweeps go on for as long as they find something.
//
// They stop while far too much is stored already. By then senders offer all their
// messages, so that reading more of those would free nobody.
func (e *Engine) sweep(grace time.Duration) bool {
	if e.stored/2 > max(e.config.UnexpectedLimit, MaxPacket<<4) {
		e.boredom = 0
		return false
	}
	return e.drainAll(grace)
}

// drainAll passes over the rings that a collective's message has headed for less than grace.
func (e *Engine) drainAll(grace time.Duration) (progress bool) {
	for i := 0; e.sender(i) != nil; i++ {
		if p := e.sender(i); grace == 0 || !p.spared(grace) {
			progress = e.drain(p) || progress
			p.neglect.taken = p.link.Taken()
		}
	}
	if e.net != nil {
		progress = e.pollFar(nil) || progress
	}
	if !progress {
		e.boredom = 0
	}
	return progress
}

func (p *peer) spared(grace time.Duration) bool {
	n, next := &p.neglect, p.link.Peek()
	if n.taken != p.link.Taken() {
		n.since, n.taken = 0, p.link.Taken()
	}
	if next == nil {
		return true
	}
	if !isCollective(&next.Key) || next.Kind()&^continuedBit > offerPacket {
		return false
	}
	now := sys.Now()
	if n.since == 0 {
		n.since = now
	}
	return now-n.since < grace
}
