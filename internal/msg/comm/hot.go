package comm

import (
	"github.com/weft/weft/internal/msg/coll"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/sys"
)

// Token is the answer of a hot twin. Besides the constants it may be a Request,
// which the twin has started and which the full path must pass to Process.Finish.
//
// Twins leave every error to the full path. They keep nothing alive: see Process.Outlive.
type Token uint32

const (
	// Done says that the call has finished, and well.
	Done Token = iota
	// Declined says that nothing was done, and the full path must make the call.
	Declined
	// Unfinished says that the full path must call Comm.Resume.
	Unfinished
)

// Outlive keeps a datatype that the program has freed alive while sends and receives
// that twins started still use it. TryRun takes only memory without gaps.
func (p *Process) Outlive(t *datatype.Type) {
	p.engine.Lock()
	defer p.engine.Unlock()
	p.engine.Outlive(t)
}

// spin waits for a request with the lock held. If it reports false it has
// released the lock, and the full path must take over.
func spin(e *engine.Engine, r *engine.Request) bool {
	var w engine.Waiter
	for r.Pending() {
		if !e.Spin(&w) {
			return false
		}
	}
	if r.Truncated() || r.Failed() {
		e.Unlock()
		return false
	}
	return true
}

// tryFinish waits for a started request, unless it is nil, retires it and releases
// the lock.
func tryFinish(e *engine.Engine, r *engine.Request, status *Status) Token {
	if r == nil {
		e.Unlock()
		return Declined
	}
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
	return tryFinish(e, e.Send(&t, engine.Mode(mode)|engine.Awaited), nil)
}

// TryRecv is the twin of Recv. The status may be nil. Hot.
func (c *Comm) TryRecv(b *Buffer, source, tag int, status *Status) Token {
	var t engine.Transfer
	if c.check(&t, inward, b, source, tag) != sound || !c.engine.TryLock() {
		return Declined
	}
	return tryReceive(c.engine, &t, status)
}

func tryReceive(e *engine.Engine, t *engine.Transfer, status *Status) Token {
	if e.ReceiveNow(t, nil, status) {
		e.Unlock()
		return Done
	}
	return tryFinish(e, e.Receive(t), status)
}

// TrySendrecv is the twin of Sendrecv. A Request that it returns is the receive. Hot.
func (c *Comm) TrySendrecv(x *Exchange, status *Status) Token {
	var out, in engine.Transfer
	e := c.engine
	if x.Replace || c.process.checks != nil || c.check(&out, outward, &x.Send, x.Dest, x.SendTag) != sound || c.check(&in, inward, &x.Recv, x.Source, x.RecvTag) != sound {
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
	return tryReceive(e, &in, status)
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

func tryLeave(e *engine.Engine, r *engine.Request) (id Request) {
	if r != nil {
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
	inactive := r.Inactive()
	if inactive {
		p.engine.Start(r)
	}
	p.engine.Unlock()
	return inactive
}

// Handles is a face's array of requests, a word each.
type Handles struct {
	Words []uintptr
	Null  uintptr // what stands for the null request
}

// TryWaitAll is the twin of Wait for each request in turn, and returns for how many
// it did the job. The rest are as they were. The statuses may be nil, or else have
// one for each request. Hot.
func (p *Process) TryWaitAll(h Handles, statuses []Status) int {
	e := p.engine
	if !e.TryLock() {
		return 0
	}
	for i, word := range h.Words {
		status := emptyStatus
		if word != h.Null {
			r := e.Lookup(Request(word))
			if r == nil || uintptr(r.ID()) != word || !r.Plain() {
				e.Unlock()
				return i
			}
			if !r.Ordinary() && !spin(e, r) {
				return i
			}
			if statuses != nil {
				status = r.Result()
			}
			if !r.Persistent() {
				h.Words[i] = h.Null
			}
			e.Retire(r)
		}
		if statuses != nil {
			*sys.Index(statuses, i) = status
		}
	}
	e.Unlock()
	return len(h.Words)
}

// TryTest is the twin of Complete for one request that is not null, with Keep and
// without Block. Unless ok, the full path must test it. Hot.
func (p *Process) TryTest(id Request) (done, ok bool) {
	e, r := p.engine, p.enter(id)
	if r == nil || r.Pending() && !e.TryGlance() {
		return false, false
	}
	done = !r.Pending()
	e.Unlock()
	return done, true
}

// TryRun is the twin of Run, for a collective without parts or counts. It declines
// the first time that it needs a plan. Hot.
func (c *Comm) TryRun(k *Collective) Token {
	e := c.engine
	if !e.TryLock() {
		return Declined
	}
	if c.blocking == nil || c.running || c.watched || !c.repeat(k) && !c.tryBind(k) {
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

func (c *Comm) tryBind(k *Collective) bool {
	run := &c.blocking.run
	if f, _ := c.describe(&run.Call, k); f != sound || !run.In.View.Dense() || !run.Out.View.Dense() {
		return false
	}
	if k.Kind >= Reduce && run.Kernel == 0 || k.Kind == ReduceScatter && c.remote != nil || !c.canSign() || c.process.checks != nil {
		return false
	}
	if !run.TryBind(c.team, c.context+collectiveLane, c.nextTag()) {
		c.sequence--
		return false
	}
	run.Exact = c.exact(k)
	c.signBlocking(run, k)
	c.blocking.setPrecedent(k)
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
