package comm

import "github.com/weft/weft/internal/msg/engine"

// TrySend is the twin of Send, in any mode but Buffered. Hot.
func (c *Comm) TrySend(b *Buffer, dest, tag int, mode Mode) Token {
	var t engine.Transfer
	e := c.engine
	if c.check(&t, outward, b, dest, tag) != sound || !e.TryLock() {
		return Declined
	}
	if e.SendNow(&t, engine.Mode(mode)) {
		e.Unlock()
		return Done
	}
	return c.process.tryFinish(e.Send(&t, engine.Mode(mode)|engine.Awaited), nil)
}

// TryBsend is the twin of Send in the mode Buffered, for a message that can go at once. Hot.
func (c *Comm) TryBsend(b *Buffer, dest, tag int) bool {
	var t engine.Transfer
	if c.check(&t, outward, b, dest, tag) != sound || !c.engine.TryLock() {
		return false
	}
	sent := c.space().fits(t.Size) && c.engine.SendNow(&t, 0)
	c.engine.Unlock()
	return sent
}

// TryRecv is the twin of Recv. The status may be nil. Hot.
func (c *Comm) TryRecv(b *Buffer, source, tag int, status *Status) Token {
	var t engine.Transfer
	if c.check(&t, inward, b, source, tag) != sound || !c.engine.TryLock() {
		return Declined
	}
	return c.process.tryReceive(&t, status)
}

func (p *Process) tryReceive(t *engine.Transfer, status *Status) Token {
	e := p.engine
	if e.ReceiveNow(t, nil, status) {
		e.Unlock()
		return Done
	}
	return p.tryFinish(e.Receive(t), status)
}

// TrySendrecv is the twin of Sendrecv. A Request that it returns is the receive. Hot.
func (c *Comm) TrySendrecv(x *Exchange, status *Status) Token {
	var out, in engine.Transfer
	e := c.engine
	if c.process.checks != nil || c.check(&out, outward, &x.Send, x.Dest, x.SendTag) != sound || c.check(&in, inward, &x.Recv, x.Source, x.RecvTag) != sound {
		return Declined
	}
	if !e.TryLock() {
		return Declined
	}
	// Once the message has gone, the receive must not be declined.
	if !e.CanRequest() || !e.SendNow(&out, engine.Unsplit) {
		e.Unlock()
		return Declined
	}
	return c.process.tryReceive(&in, status)
}

// TryIsend is the twin of Isend, in any mode but Buffered. It returns the null
// request if it declines. Hot.
func (c *Comm) TryIsend(b *Buffer, dest, tag int, mode Mode) Request {
	var t engine.Transfer
	if c.check(&t, outward, b, dest, tag) != sound || !c.engine.TryLock() {
		return 0
	}
	return tryLeave(c.engine, c.engine.Send(&t, engine.Mode(mode)))
}

// TryIrecv is the twin of Irecv. It returns the null request if it declines. Hot.
func (c *Comm) TryIrecv(b *Buffer, source, tag int) Request {
	var t engine.Transfer
	if c.check(&t, inward, b, source, tag) != sound || !c.engine.TryLock() {
		return 0
	}
	return tryLeave(c.engine, c.engine.Receive(&t))
}

// TryProbe is the twin of Probe. Unless ok, the full path must make the call. Hot.
func (c *Comm) TryProbe(source, tag int, how Probing, status *Status) (m Message, found, ok bool) {
	var t engine.Transfer
	p, e := c.process, c.engine
	if c.check(&t, inward, nil, source, tag) != sound || t.Peer == ProcNull || !e.TryLock() {
		return 0, false, false
	}
	if how&UntilFound != 0 {
		e.AnticipateProbe(t.Peer)
	}
	var w engine.Waiter
	for glanced := false; ; glanced = true {
		if ok = !e.Wary() && e.CanRequest(); !ok {
			break
		}
		if *status, found = e.Probe(t.Peer, t.Key, how&Claim != 0); found || glanced && how&UntilFound == 0 {
			break
		}
		if how&UntilFound == 0 && !p.tryGlance() || how&UntilFound != 0 && !p.spin(&w) {
			return 0, false, false
		}
	}
	if found && how&Claim != 0 {
		m = Message(e.Claim(t.Key))
		ok = m != 0
	}
	e.Unlock()
	return m, found, ok
}

// TryImrecv is the twin of Imrecv. It returns the null request if it declines. Hot.
func (p *Process) TryImrecv(b *Buffer, m Message) Request {
	var span engine.Span
	if b.inspect(&span) != sound || !p.engine.TryLock() {
		return 0
	}
	r := p.engine.Claimed(engine.ID(m))
	if r != nil {
		p.engine.ReceiveClaimed(r, &span)
	}
	return tryLeave(p.engine, r)
}

// TryFinish is the twin of Finish, for a request that a twin has just started. Hot.
func (p *Process) TryFinish(id Request, status *Status) Token {
	if !p.engine.TryLock() {
		return Token(id)
	}
	return p.tryFinish(p.engine.Lookup(id), status)
}
