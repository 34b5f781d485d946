package comm

import (
	"runtime"

	"github.com/weft/weft/internal/msg/engine"
)

// Mode is a send mode. A ready send is a standard one.
type Mode uint8

// The send modes.
const (
	Standard    Mode = 0
	Synchronous      = Mode(engine.Synchronous)
	Buffered    Mode = 1 << 7
)

// Send sends a message, and returns once its buffer may be reused.
func (c *Comm) Send(b Buffer, dest, tag int, mode Mode) error {
	var t engine.Transfer
	if f := c.check(&t, outward, &b, dest, tag); f != sound {
		return c.explainTransfer(f, &b, dest, tag)
	}
	var err error
	if k := c.process.checks; k != nil && mode != Buffered {
		_, err = k.complete(outward, b, t)
		return err
	}
	e := c.engine
	if e.Lock(); mode != Buffered && e.SendNow(&t, engine.Mode(mode)) {
		e.Unlock()
	} else {
		err = c.sendLater(&b, &t, mode)
	}
	runtime.KeepAlive(b.Keep)
	runtime.KeepAlive(b.Type)
	return err
}

// sendLater finishes a Send that needs a request, and releases the lock.
func (c *Comm) sendLater(b *Buffer, t *engine.Transfer, mode Mode) error {
	e := c.engine
	defer e.Unlock()
	if mode == Buffered {
		return c.sendBuffered(b, t)
	}
	r := e.Send(t, engine.Mode(mode)|engine.Awaited)
	if r == nil {
		return e.Refusal()
	}
	_, err := c.process.finish(r)
	return err
}

// Isend starts a send.
func (c *Comm) Isend(b Buffer, dest, tag int, mode Mode) (Request, error) {
	var t engine.Transfer
	if f := c.check(&t, outward, &b, dest, tag); f != sound {
		return 0, c.explainTransfer(f, &b, dest, tag)
	}
	e := c.engine
	if mode == Buffered {
		return c.process.launch(c.context, &bufferedSend{c, t, b}, false)
	}
	if k := c.process.checks; k != nil {
		return k.start(outward, b, t, byRequest)
	}
	e.Lock()
	return c.process.leave(e.Send(&t, engine.Mode(mode)), &b, &t)
}

// leave finishes Isend or Irecv, and releases the lock.
func (p *Process) leave(r *engine.Request, b *Buffer, t *engine.Transfer) (id Request, err error) {
	if r == nil {
		err = p.engine.Refusal()
	} else if id = r.ID(); r.Pending() {
		b.hold(p.engine, r, &t.Span)
	}
	p.engine.Unlock()
	return id, err
}

// SendInit returns an inactive persistent send.
func (c *Comm) SendInit(b Buffer, dest, tag int, mode Mode) (Request, error) {
	var t engine.Transfer
	if f := c.check(&t, outward, &b, dest, tag); f != sound {
		return 0, c.explainTransfer(f, &b, dest, tag)
	}
	if mode == Buffered {
		return c.process.launch(c.context, &bufferedSend{c, t, b}, true)
	}
	if k := c.process.checks; k != nil {
		return k.start(outward, b, t, persistently)
	}
	c.engine.Lock()
	defer c.engine.Unlock()
	return c.process.persist(c.engine.NewSend(&t, engine.Mode(mode)), &b, &t)
}

func (p *Process) persist(r *engine.Request, b *Buffer, t *engine.Transfer) (Request, error) {
	if r == nil {
		return 0, p.engine.Refusal()
	}
	r.Persist()
	b.hold(p.engine, r, &t.Span)
	return r.ID(), nil
}
