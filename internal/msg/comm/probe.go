package comm

import (
	"context"

	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
)

// Message names a message that a matched probe has claimed. Like a Request it is
// at least 1<<22, or else NoProcMessage.
type Message uint32

// NoProcMessage is what a matched probe of ProcNull gives.
const NoProcMessage Message = 1

// Probing holds the options of a probe.
type Probing uint8

const (
	// UntilFound waits for a message.
	UntilFound Probing = 1 << iota
	// Claim takes the message, so that only Imrecv can receive it.
	Claim
)

// Probe describes the next message that matches, without receiving it. The Message
// is 0 unless one was found and claimed.
func (c *Comm) Probe(ctx context.Context, source, tag int, how Probing) (s Status, m Message, found bool, err error) {
	var t engine.Transfer
	if f := c.check(&t, inward, nil, source, tag); f != sound {
		return s, 0, false, c.explainTransfer(f, nil, source, tag)
	}
	if t.Peer == ProcNull {
		if how&Claim != 0 {
			m = NoProcMessage
		}
		return Status{Source: ProcNull, Tag: AnyTag}, m, true, nil
	}
	e := c.engine
	e.Lock()
	defer e.Unlock()
	if how&UntilFound != 0 {
		e.AnticipateProbe(t.Peer)
	}
	var failure error
	err = c.process.until(ctx, how&UntilFound != 0, func() any { return probing{t.Key, t.Peer} }, func() bool {
		if s, found = e.Probe(t.Peer, t.Key, how&Claim != 0); !found || e.Barred(c.context) {
			found, failure = false, c.probeFailure(&t)
		}
		return found || failure != nil
	})
	if failure != nil {
		return Status{}, 0, false, failure
	}
	if found && how&Claim != 0 {
		if m = Message(e.Claim(t.Key)); m == 0 {
			return s, 0, false, e.Refusal()
		}
	}
	return s, m, found, err
}

// Imrecv starts to receive a claimed message, whose name is stale from then on.
func (p *Process) Imrecv(b Buffer, m Message) (Request, error) {
	e := p.engine
	e.Lock()
	defer e.Unlock()
	r := e.Claimed(engine.ID(m))
	if r == nil && m != NoProcMessage {
		return 0, errs.New(errs.Request, "message %#x has been received already, or is not a message", uint32(m))
	}
	var t engine.Transfer
	if f := b.inspect(&t.Span); f != sound {
		return 0, p.blame(r, b.explain(f, ""))
	}
	if r != nil {
		if p.checks != nil {
			p.checks.claimed(r, b, t)
		}
		e.ReceiveClaimed(r, &t.Span)
		b.hold(e, r, &t.Span)
		return r.ID(), nil
	}
	if r = e.Receive(&engine.Transfer{Peer: ProcNull}); r == nil {
		return 0, e.Refusal()
	}
	return r.ID(), nil
}
