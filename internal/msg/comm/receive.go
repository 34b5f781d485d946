package comm

import "runtime"

// Recv receives a message. If it is too long, the buffer is filled and the error
// is of class Truncate.
func (c *Comm) Recv(b Buffer, source, tag int) (Status, error) {
	var t transfer
	if f := c.checkReceive(&t, &b, source, tag); f != sound {
		return Status{}, c.explainTransfer(f, &b, source, tag)
	}
	e := c.engine
	e.Lock()
	defer e.Unlock()
	r := e.NewReceive(t.peer, t.key, &t.span)
	if r == nil {
		return Status{}, e.Refusal()
	}
	e.Start(r)
	status, err := c.process.finish(r)
	runtime.KeepAlive(b.Keep)
	runtime.KeepAlive(b.Type)
	return status, err
}

// Irecv starts a receive.
func (c *Comm) Irecv(b Buffer, source, tag int) (Request, error) {
	var t transfer
	if f := c.checkReceive(&t, &b, source, tag); f != sound {
		return 0, c.explainTransfer(f, &b, source, tag)
	}
	e := c.engine
	e.Lock()
	defer e.Unlock()
	r := e.NewReceive(t.peer, t.key, &t.span)
	if r == nil {
		return 0, e.Refusal()
	}
	b.hold(e, r, &t.span)
	e.Start(r)
	return r.ID(), nil
}

// RecvInit returns an inactive persistent receive.
func (c *Comm) RecvInit(b Buffer, source, tag int) (Request, error) {
	var t transfer
	if f := c.checkReceive(&t, &b, source, tag); f != sound {
		return 0, c.explainTransfer(f, &b, source, tag)
	}
	c.engine.Lock()
	defer c.engine.Unlock()
	return c.process.persist(c.engine.NewReceive(t.peer, t.key, &t.span), &b, &t)
}
