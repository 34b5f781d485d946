package engine

import (
	"time"

	"github.com/weft/weft/internal/msg/transport/shm"
	"github.com/weft/weft/internal/sys"
)

// A packet's line crosses between cores twice if its reader is already polling it: the writer
// must take it, and the reader fetch it back. It crosses once if the writer has taken it
// beforehand and the reader's first look comes just after the store.
//
// So a rank that has sent to a peer, and now waits for it, takes the line of its own next
// packet and lets a lag pass before it looks. The right lag depends on the machine and on what
// the peer does between messages, and works only if the peer has one too. So both try each
// lag in turn, counting the same rounds, and keep the one with which the rounds went fastest.

// lags are in the steps of sys.Delay.
var lags = [...]uint32{0, 20, 36, 56, 84, 120, 170, 240, 330, 440, 580}

const (
	trialRounds = 32
	// paceRounds is how often the trials start again.
	paceRounds = 512 * trialRounds
	// A trial that takes longer is of a program that does more than converse.
	longestTrial = trialRounds * 3 * time.Microsecond

	burstFrom, longestClaim = 8, 128 // packets
)

// pace is how a conversation with a peer is timed.
type pace struct {
	length         int64 // of what this rank sent in each round so far
	answer         int64 // and of the last answer
	rounds, review uint32
	lag, best      uint32

	started, fastest time.Duration // of trials
}

// count notes a round in which this rank has sent length bytes.
func (c *pace) count(length int64) {
	if c.rounds++; length != c.length || c.review == 0 {
		c.length, c.rounds, c.review, c.lag = length, 0, trialRounds, 0
	}
}

// nextTrial ends the trial of a lag, if there is one, and starts that of the next. The first
// rounds of a conversation are no trial, so that a short one never reads the clock.
func (c *pace) nextTrial(now time.Duration) {
	if c.rounds == paceRounds {
		c.rounds = trialRounds
	}
	next, took := c.rounds/trialRounds-1, now-c.started
	if next == 1 || next > 1 && took < c.fastest {
		c.best, c.fastest = c.lag, took
	}
	if next < uint32(len(lags)) && (next == 0 || c.fastest < longestTrial) {
		c.lag, c.started, c.review = lags[next], now, c.rounds+trialRounds
	} else {
		c.lag, c.review = c.best, paceRounds
	}
}

// await returns the next packet from a neighbour, if that has come or does in a moment.
func (e *Engine) await(p *peer, meeting uint32) *shm.Packet {
	link, c := &p.link, &p.pace
	e.relay.receiving(p)
	if run := link.Run(); run >= burstFrom && !e.config.Crowded {
		return e.awaitAfterBurst(p, min(run, longestClaim), meeting)
	}
	if !link.Turn() || e.config.Crowded {
		if packet := link.Peek(); packet != nil {
			return packet
		}
		return e.linger(p, meeting)
	}
	if c.count(link.LastSent()); c.rounds == c.review {
		c.nextTrial(sys.Now())
	}
	var reply int64 // payloads are worth fetching early only with a lag
	if c.lag != 0 {
		reply = c.length
		link.Claim(reply)
		sys.Delay(c.lag)
		link.Expect(c.answer)
	} else if c.length <= shm.SmallLimit {
		link.PrefetchReply()
	}
	packet := link.Peek()
	if packet == nil {
		if packet = e.linger(p, meeting); packet == nil {
			return nil
		}
	}
	if c.answer = packet.Len(); p.relayed && (c.lag != 0 || c.answer <= shm.SmallLimit) {
		link.Claim(reply) // the peer's look may have taken the lines
	}
	return packet
}

// awaitAfterBurst takes the lines for another such burst, and again those that the peer's look took back.
func (e *Engine) awaitAfterBurst(p *peer, packets, meeting uint32) *shm.Packet {
	p.link.Turn()
	p.link.ClaimRun(packets)
	packet := p.link.Peek()
	if packet == nil {
		packet = e.linger(p, meeting)
	}
	p.link.ClaimRun(packets)
	return packet
}

// alone reports whether the rank has so many operations pending and nothing else to attend to,
// and a core on which to wait for them.
func (e *Engine) alone(operations int32) bool {
	return e.requests.active == operations && !e.wary && !e.config.Crowded
}

// Anticipate waits a moment for a receive, as a blocking one would, if nothing else is pending. Hot.
func (e *Engine) Anticipate(r *Request) {
	if r.state == posted && r.peer >= 0 && e.alone(1) {
		if p := e.peer(r.peer); e.await(p, 0) != nil {
			e.consume(p, 1, false)
		}
	}
}

// AnticipateProbe is Anticipate for a probe that will wait. Hot.
func (e *Engine) AnticipateProbe(from int32) {
	switch {
	case !e.alone(0) || e.unexpected.Oldest() != nil:
	case from != AnyPeer:
		e.await(e.peer(from), 0)
	default:
		if p := e.lingerForAny(); p != nil && e.await(p, 0) != nil {
			e.consume(p, 1, true)
		}
	}
}
