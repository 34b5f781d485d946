package comm

import (
	"cmp"
	"runtime"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
)

// Exchange is a send and a receive that go on together.
type Exchange struct {
	Send, Recv      Buffer
	Dest, SendTag   int
	Source, RecvTag int
	// Replace says that Send is Recv, and so is copied unless it can go at once.
	Replace bool
}

// exchange is an Exchange in progress. It is a Task.
type exchange struct {
	process       *Process
	out, in       engine.Transfer
	sent, room    Buffer
	send, receive *engine.Request
	status        Status
}

func (c *Comm) checkExchange(x *exchange, args *Exchange) error {
	x.process, x.sent, x.room = c.process, args.Send, args.Recv
	if f := c.check(&x.in, inward, &x.room, args.Source, args.RecvTag); f != sound {
		return c.explainSide(f, &x.room, args.Source, args.RecvTag, "receive ")
	}
	if args.Replace {
		x.sent = packedCopy(&x.in.Span)
	}
	if f := c.check(&x.out, outward, &x.sent, args.Dest, args.SendTag); f != sound {
		return c.explainSide(f, &x.sent, args.Dest, args.SendTag, "send ")
	}
	return nil
}

func (c *Comm) explainSide(f flaw, b *Buffer, rank, tag int, role string) error {
	if f < flawComm {
		return b.explain(f, role)
	}
	return c.explainTransfer(f, b, rank, tag)
}

// packedCopy returns a span's bytes in new memory.
func packedCopy(s *engine.Span) Buffer {
	b := bufferOf(make([]byte, s.Size))
	datatype.Copy(datatype.Bytes(b.Addr), 0, s.View, s.Offset, s.Size)
	return b
}

// Sendrecv sends and receives at once, so that ranks in a ring cannot deadlock.
func (c *Comm) Sendrecv(args *Exchange) (status Status, err error) {
	switch token := c.TrySendrecv(args, &status); token {
	case Done:
	case Declined:
		status, err = c.sendrecv(args)
	default:
		status, err = c.process.Finish(Request(token))
	}
	runtime.KeepAlive(args)
	return status, err
}

func (c *Comm) sendrecv(args *Exchange) (Status, error) {
	var x exchange
	if err := c.checkExchange(&x, args); err != nil {
		return Status{}, err
	}
	c.engine.Lock()
	defer c.engine.Unlock()
	err := x.Start()
	if err == nil {
		var sendErr error
		if x.send != nil {
			_, sendErr = c.process.finish(x.send)
		}
		if sendErr != nil && c.engine.Err() == nil {
			c.engine.Cancel(x.receive) // its buffer must not be written later
		}
		x.status, err = c.process.finish(x.receive)
		err = cmp.Or(sendErr, err)
	}
	runtime.KeepAlive(&x)
	return x.status, err
}

// Isendrecv starts a Sendrecv.
func (c *Comm) Isendrecv(args *Exchange) (Request, error) {
	x := new(exchange)
	if err := c.checkExchange(x, args); err != nil {
		return 0, err
	}
	return c.process.launch(c.context, x, false)
}

func (x *exchange) Start() error {
	e := x.process.engine
	if k := x.process.checks; k != nil {
		if x.receive = k.open(inward, x.room, x.in, atOnce); x.receive != nil {
			x.send = k.open(outward, x.sent, x.out, atOnce)
		}
		if x.send == nil {
			return e.Refusal()
		}
		return nil
	}
	receive := e.NewReceive(&x.in)
	if receive == nil {
		return e.Refusal()
	}
	if !e.SendNow(&x.out, engine.Unsplit) {
		if x.send = e.Send(&x.out, engine.Awaited); x.send == nil {
			e.Retire(receive)
			return e.Refusal()
		}
	}
	x.receive = receive
	e.Start(receive)
	return nil
}

func (x *exchange) Advance(bool) (engine.Advance, error) {
	p := x.process
	if x.send != nil && x.send.Failed() {
		p.engine.Cancel(x.receive)
	}
	if p.awaited(x.receive) || x.send != nil && x.send.Pending() {
		return engine.Stalled, nil
	}
	var sendErr, err error
	if x.send != nil {
		_, sendErr = p.collect(x.send)
	}
	x.status, err = p.finish(x.receive)
	return engine.Finished, cmp.Or(sendErr, err)
}

func (x *exchange) Result() Status { return x.status }
