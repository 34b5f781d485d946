package comm

import (
	"github.com/weft/weft/internal/msg/coll"
	"github.com/weft/weft/internal/msg/engine"
)

// Token is the answer of a hot twin. Besides the constants it may be a Request,
// which the twin has started and which the full path must pass to Process.Wait.
//
// Twins are for C callers. They take only memory without gaps, which needs no
// datatype kept alive, and leave every error to the full path.
type Token uint32

const (
	// Done says that the call has finished, and well.
	Done Token = iota
	// Declined says that nothing was done, and the full path must make the call.
	Declined
	// Unfinished says that the full path must call Comm.Resume.
	Unfinished
)

// spin waits for a request with the lock held. If it reports false it has
// released the lock, and the full path must take over.
func spin(e *engine.Engine, r *engine.Request) bool {
	var w engine.Waiter
	for r.Pending() {
		if !e.Spin(&w) {
			return false
		}
	}
	if r.Truncated() {
		e.Unlock()
		return false
	}
	return true
}

// tryFinish waits for a Plain request, retires it and releases the lock.
func tryFinish(e *engine.Engine, r *engine.Request, status *Status) Token {
	if id := r.ID(); !spin(e, r) {
		return Token(id)
	}
	if status != nil {
		*status = r.Result()
	}
	e.Retire(r)
	e.Unlock()
	return Done
}

func (c *Comm) enterSend(t *transfer, b *Buffer, dest, tag int) bool {
	return c.checkSend(t, b, dest, tag) == sound && t.span.View.Dense() && c.engine.TryLock()
}

func (c *Comm) enterReceive(t *transfer, b *Buffer, source, tag int) bool {
	return c.checkReceive(t, b, source, tag) == sound && t.span.View.Dense() && c.engine.TryLock()
}

// TrySend is the twin of Send, in any mode but Buffered. Hot.
func (c *Comm) TrySend(b *Buffer, dest, tag int, mode Mode) Token {
	var t transfer
	if !c.enterSend(&t, b, dest, tag) {
		return Declined
	}
	e := c.engine
	if t.peer != ProcNull && e.SendNow(t.peer, t.key, &t.span, engine.Mode(mode)) {
		e.Unlock()
		return Done
	}
	return startAndFinish(e, e.NewSend(t.peer, t.key, &t.span, engine.Mode(mode)), nil)
}

// TryRecv is the twin of Recv. The status may be nil. Hot.
func (c *Comm) TryRecv(b *Buffer, source, tag int, status *Status) Token {
	var t transfer
	if !c.enterReceive(&t, b, source, tag) {
		return Declined
	}
	return startAndFinish(c.engine, c.engine.NewReceive(t.peer, t.key, &t.span), status)
}

func startAndFinish(e *engine.Engine, r *engine.Request, status *Status) Token {
	if r == nil {
		e.Unlock()
		return Declined
	}
	e.Start(r)
	return tryFinish(e, r, status)
}

// TrySendrecv is the twin of Sendrecv. A Request that it returns is the receive. Hot.
func (c *Comm) TrySendrecv(x *Exchange, status *Status) Token {
	var out, in transfer
	if x.Replace || c.checkSend(&out, &x.Send, x.Dest, x.SendTag) != sound || !out.span.View.Dense() || !c.enterReceive(&in, &x.Recv, x.Source, x.RecvTag) {
		return Declined
	}
	e := c.engine
	r := e.NewReceive(in.peer, in.key, &in.span)
	if r != nil && out.peer != ProcNull && !e.SendNow(out.peer, out.key, &out.span, engine.Unsplit) {
		e.Retire(r)
		r = nil
	}
	return startAndFinish(e, r, status)
}

// TryIsend is the twin of Isend, in any mode but Buffered. It returns the null
// request if it declines. Hot.
func (c *Comm) TryIsend(b *Buffer, dest, tag int, mode Mode) Request {
	var t transfer
	if !c.enterSend(&t, b, dest, tag) {
		return 0
	}
	return startAndLeave(c.engine, c.engine.NewSend(t.peer, t.key, &t.span, engine.Mode(mode)))
}

// TryIrecv is the twin of Irecv. It returns the null request if it declines. Hot.
func (c *Comm) TryIrecv(b *Buffer, source, tag int) Request {
	var t transfer
	if !c.enterReceive(&t, b, source, tag) {
		return 0
	}
	return startAndLeave(c.engine, c.engine.NewReceive(t.peer, t.key, &t.span))
}

func startAndLeave(e *engine.Engine, r *engine.Request) (id Request) {
	if r != nil {
		e.Start(r)
		id = r.ID()
	}
	e.Unlock()
	return id
}

// enter takes the lock and returns a Plain request, or else nil without the lock.
func (p *Process) enter(id Request) *engine.Request {
	if !p.engine.TryLock() {
		return nil
	}
	if r := p.engine.Lookup(id); r != nil && r.Plain() {
		return r
	}
	p.engine.Unlock()
	return nil
}

// TryStart is the twin of Start, and reports whether it did the job. Hot.
func (p *Process) TryStart(id Request) bool {
	r := p.enter(id)
	if r == nil {
		return false
	}
	if !r.Inactive() {
		r = nil
	}
	return startAndLeave(p.engine, r) != 0
}

// TryWait is the twin of Wait, for a request that is not null, and reports whether
// it did the job. If not, the request is as it was. The status may be nil. Hot.
func (p *Process) TryWait(id *Request, status *Status) bool {
	r := p.enter(*id)
	return r != nil && tryWait(p.engine, r, id, status)
}

func tryWait(e *engine.Engine, r *engine.Request, id *Request, status *Status) bool {
	persistent := r.Persistent()
	if tryFinish(e, r, status) != Done {
		return false
	}
	if !persistent {
		*id = 0
	}
	return true
}

// TryTest is the twin of Complete for one request that is not null, without Block.
// Unless ok, the request is as it was and the full path must test it. Hot.
func (p *Process) TryTest(id *Request, status *Status) (done, ok bool) {
	e, r := p.engine, p.enter(*id)
	if r == nil || r.Pending() && !e.TryGlance() {
		return false, false
	}
	if r.Pending() {
		e.Unlock()
		return false, true
	}
	done = tryWait(e, r, id, status)
	return done, done
}

// TryRun is the twin of Run, for a collective without parts or counts. It declines
// the first time that it needs a plan. Hot.
func (c *Comm) TryRun(k *Collective) Token {
	e := c.engine
	if !e.TryLock() {
		return Declined
	}
	if c.blocking == nil || c.running || !c.tryBind(&c.blocking.run, k) {
		e.Unlock()
		return Declined
	}
	run := &c.blocking.run
	c.running = true
	run.Start(e)
	var w engine.Waiter
	for {
		switch run.Advance(e) {
		case coll.Finished:
			if run.Failed() {
				e.Unlock()
				return Unfinished
			}
			c.running = false
			e.Unlock()
			return Done
		case coll.Advanced:
			w.Reset()
		}
		if !e.Spin(&w) {
			return Unfinished
		}
	}
}

func (c *Comm) tryBind(run *coll.Run, k *Collective) bool {
	if f, _ := c.describe(&run.Call, k); f != sound || !run.In.View.Dense() || !run.Out.View.Dense() {
		return false
	}
	if k.Kind >= Reduce && run.Kernel == 0 || k.Kind == ReduceScatter && c.remote != nil {
		return false
	}
	if !run.TryBind(c.team, c.context+collectiveLane, c.nextTag(false)) {
		c.sequence--
		return false
	}
	return true
}

// Resume finishes the collective that TryRun left Unfinished.
func (c *Comm) Resume() error {
	c.engine.Lock()
	defer c.engine.Unlock()
	c.blocking.after = nil
	err := c.blocking.wait(nil) // without an operator of the program's, it needs no arguments
	c.running = false
	return err
}
