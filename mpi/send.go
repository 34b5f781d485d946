package mpi

import (
	"runtime"
	"unsafe"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/trail"
)

// A Mode says when a send completes. Without one, that is as soon as its buffer may
// be reused, which for a large message can mean waiting for the receiver.
type Mode uint8

// The modes. A send takes one at most.
const (
	Synchronous Mode = iota + 1 // not before the receive has started
	Buffered                    // at once, by copying the message if need be
	Ready                       // as without a mode; the caller knows that the receive has started
)

func (c *Comm) admitSend(e *element, modes []Mode) (comm.Mode, error) {
	if len(modes) == 0 {
		return comm.Standard, c.admit(e)
	}
	mode := modes[0]
	if len(modes) > 1 || mode < Synchronous || mode > Ready {
		return 0, errs.New(errs.Arg, "the mode must be just one of Synchronous, Buffered and Ready")
	}
	return [...]comm.Mode{Synchronous: comm.Synchronous, Buffered: comm.Buffered, Ready: comm.Standard}[mode], c.admit(e)
}

// Send sends buf to rank dest, and returns once buf may be reused. Messages from one
// rank to another that match the same receive arrive in the order sent.
//
//go:noinline
func Send[T any](c *Comm, buf []T, dest, tag int, mode ...Mode) error {
	var visit trail.Visit
	if caller := comm.Caller(trail.Noted(c.trail())); caller == 0 {
		visit = c.trail().Enter()
	} else if len(mode) == 0 && dense(keyOf[T]()) != nil && c.core.SendShort(caller, addressOf(buf), bytesOf(buf), dest, tag) {
		runtime.KeepAlive(unsafe.SliceData(buf))
		return nil
	}
	err := c.send(memoryOf(buf), dest, tag, mode)
	visit.Leave()
	return c.report("Send", err)
}

func (c *Comm) send(m memory, dest, tag int, modes []Mode) error {
	mode, err := c.admitSend(m.element, modes)
	if err != nil {
		return err
	}
	return c.core.Send(m.buffer(), dest, tag, mode)
}

// Isend starts a [Send].
//
//go:noinline
func Isend[T any](c *Comm, buf []T, dest, tag int, mode ...Mode) (Request, error) {
	var visit trail.Visit
	if caller := comm.Caller(trail.Noted(c.trail())); caller == 0 {
		visit = c.trail().Enter()
	} else if len(mode) == 0 && dense(keyOf[T]()) != nil {
		if id := c.core.IsendShort(caller, addressOf(buf), bytesOf(buf), dest, tag); id != 0 {
			runtime.KeepAlive(unsafe.SliceData(buf))
			return Request{comm: c, state: state{id: id}}, nil
		}
	}
	m := memoryOf(buf)
	var id comm.Request
	how, err := c.admitSend(m.element, mode)
	if err == nil {
		id, err = c.core.Isend(m.buffer(), dest, tag, how)
	}
	visit.Leave()
	return c.started("Isend", 0, id, err)
}

// SendInit returns a persistent [Send].
func SendInit[T any](c *Comm, buf []T, dest, tag int, mode ...Mode) (Request, error) {
	defer c.trail().Enter().Leave()
	m := memoryOf(buf)
	var id comm.Request
	how, err := c.admitSend(m.element, mode)
	if err == nil {
		id, err = c.core.SendInit(m.buffer(), dest, tag, how)
	}
	return c.started("SendInit", 0, id, err)
}

// SendValue is [Send] for one value.
func SendValue[T any](c *Comm, value T, dest, tag int, mode ...Mode) error {
	defer c.trail().Enter().Leave()
	pair, e := borrowPair[T]()
	pair[0] = value
	err := c.send(memoryOf(pair[:1]), dest, tag, mode)
	e.pairs.Put(pair)
	return c.report("SendValue", err)
}

// Sendrecv sends and receives at once, so that ranks in a ring cannot deadlock.
// If send and recv are the same slice, the message received replaces the one sent.
func Sendrecv[S, R any](c *Comm, send []S, dest, sendTag int, recv []R, source, recvTag int) (Status, error) {
	if caller := comm.Caller(trail.Noted(c.trail())); caller == 0 {
		defer c.trail().Enter().Leave()
	} else if status, done, err := c.sendrecvShort(caller, denseMemory(send), dest, sendTag, denseMemory(recv), source, recvTag); done {
		return status, c.report("Sendrecv", err)
	}
	x, in := comm.Exchange{Dest: dest, SendTag: sendTag, Source: source, RecvTag: recvTag}, memoryOf(recv)
	if err := c.exchange(&x, memoryOf(send), in); err != nil {
		return Status{}, c.fail("Sendrecv", err)
	}
	s, err := c.core.Sendrecv(&x)
	status, err := in.received(s, err)
	return status, c.report("Sendrecv", err)
}

func (c *Comm) sendrecvShort(caller comm.Caller, send memory, dest, sendTag int, recv memory, source, recvTag int) (_ Status, done bool, err error) {
	if send.element == nil || recv.element == nil || send.overlaps(recv) {
		return Status{}, false, nil
	}
	var s comm.Status
	token := c.core.SendrecvShort(caller, send.bytes(), dest, sendTag, recv.bytes(), source, recvTag, &s)
	if token == comm.Declined {
		return Status{}, false, nil
	} else if token != comm.Done {
		s, err = c.process.Finish(comm.Request(token))
	}
	runtime.KeepAlive(send.first)
	runtime.KeepAlive(recv.first)
	status, err := recv.filled(s, err)
	return status, true, err
}

// Isendrecv starts a [Sendrecv].
func Isendrecv[S, R any](c *Comm, send []S, dest, sendTag int, recv []R, source, recvTag int) (Request, error) {
	defer c.trail().Enter().Leave()
	x, in := comm.Exchange{Dest: dest, SendTag: sendTag, Source: source, RecvTag: recvTag}, memoryOf(recv)
	var id comm.Request
	err := c.exchange(&x, memoryOf(send), in)
	if err == nil {
		id, err = c.core.Isendrecv(&x)
	}
	return c.started("Isendrecv", in.number, id, err)
}

var errOverlap = errs.New(errs.Buffer, "send and recv overlap")

func (c *Comm) exchange(x *comm.Exchange, send, recv memory) error {
	if err := c.admit(send.element); err != nil {
		return err
	}
	x.Send, x.Recv, x.Replace = send.buffer(), recv.buffer(), send == recv
	if !x.Replace && x.Dest != ProcNull && x.Source != ProcNull && send.overlaps(recv) {
		return errOverlap
	}
	return recv.err
}
