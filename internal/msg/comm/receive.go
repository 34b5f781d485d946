package comm

import (
	"runtime"

	"github.com/weft/weft/internal/msg/engine"
)

// Recv receives a message. If it is too long, the buffer is filled and the error
// is of class Truncate.
func (c *Comm) Recv(b Buffer, source, tag int) (Status, error) {
	var t engine.Transfer
	if f := c.check(&t, inward, &b, source, tag); f != sound {
		return Status{}, c.explainTransfer(f, &b, source, tag)
	}
	if k := c.process.checks; k != nil {
		return k.complete(inward, b, t)
	}
	e := c.engine
	e.Lock()
	defer e.Unlock()
	var status Status
	var err error
	if !e.ReceiveNow(&t, nil, &status) {
		r := e.Receive(&t)
		if r == nil {
			return Status{}, e.Refusal()
		}
		status, err = c.process.finish(r)
	}
	if c.process.strict && err == nil {
		err = checkSignature(&b, status)
	}
	runtime.KeepAlive(b.Keep)
	runtime.KeepAlive(b.Type)
	return status, err
}

// Irecv starts a receive.
func (c *Comm) Irecv(b Buffer, source, tag int) (Request, error) {
	var t engine.Transfer
	if f := c.check(&t, inward, &b, source, tag); f != sound {
		return 0, c.explainTransfer(f, &b, source, tag)
	}
	if k := c.process.checks; k != nil {
		return k.start(inward, b, t, byRequest)
	}
	c.engine.Lock()
	return c.process.leave(c.engine.Receive(&t), &b, &t)
}

// RecvInit returns an inactive persistent receive.
func (c *Comm) RecvInit(b Buffer, source, tag int) (Request, error) {
	var t engine.Transfer
	if f := c.check(&t, inward, &b, source, tag); f != sound {
		return 0, c.explainTransfer(f, &b, source, tag)
	}
	if k := c.process.checks; k != nil {
		return k.start(inward, b, t, persistently)
	}
	c.engine.Lock()
	defer c.engine.Unlock()
	return c.process.persist(c.engine.NewReceive(&t), &b, &t)
}
