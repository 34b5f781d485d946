package mpi

import (
	"context"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
)

// Probe waits for a message and describes it, counting elements of type T, without
// receiving it. Another goroutine may then receive it first; [Mprobe] prevents that.
func Probe[T any](ctx context.Context, c *Comm, source, tag int) (Status, error) {
	defer c.trail().Enter().Leave()
	m, _, err := probe[T](ctx, c, "Probe", source, tag, comm.UntilFound)
	return m.Status, err
}

// Iprobe is [Probe] that does not wait, and reports whether there was a message.
func Iprobe[T any](c *Comm, source, tag int) (status Status, found bool, err error) {
	defer c.trail().Enter().Leave()
	m, found, err := probe[T](context.Background(), c, "Iprobe", source, tag, 0)
	return m.Status, found, err
}

// Mprobe is [Probe] that claims the message, so that no other receive can match it.
func Mprobe[T any](ctx context.Context, c *Comm, source, tag int) (Message[T], error) {
	defer c.trail().Enter().Leave()
	m, _, err := probe[T](ctx, c, "Mprobe", source, tag, comm.UntilFound|comm.Claim)
	return m, err
}

// Improbe is [Mprobe] that does not wait, and reports whether there was a message.
func Improbe[T any](c *Comm, source, tag int) (m Message[T], found bool, err error) {
	defer c.trail().Enter().Leave()
	return probe[T](context.Background(), c, "Improbe", source, tag, comm.Claim)
}

func probe[T any](ctx context.Context, c *Comm, call string, source, tag int, how comm.Probing) (Message[T], bool, error) {
	e := elementOf[T]()
	if err := c.admit(e); err != nil {
		return Message[T]{}, false, c.fail(call, err)
	}
	s, id, found, err := c.core.Probe(ctx, source, tag, how)
	switch {
	case found:
		return Message[T]{e.status(s), c, id}, true, nil
	case err != nil:
		return Message[T]{}, false, c.interrupted(ctx, call, err)
	}
	return Message[T]{}, false, nil
}

// A Message has been claimed by [Mprobe] or [Improbe], and must be received once.
type Message[T any] struct {
	Status
	comm *Comm
	id   comm.Message
}

var errNoMessage = errs.New(errs.Request, "the message is zero, because no probe found it")

// Recv is [Recv] for this message.
func (m Message[T]) Recv(buf []T) (Status, error) {
	defer m.comm.trail().Enter().Leave()
	if m.id == 0 {
		return Status{}, m.comm.fail("Message.Recv", errNoMessage)
	}
	status, err := m.comm.recvClaimed(memoryOf(buf), m.id)
	return status, m.comm.report("Message.Recv", err)
}

// Irecv starts a [Message.Recv].
func (m Message[T]) Irecv(buf []T) (Request, error) {
	defer m.comm.trail().Enter().Leave()
	if m.id == 0 {
		return Request{}, m.comm.fail("Message.Irecv", errNoMessage)
	}
	room := memoryOf(buf)
	id, err := m.comm.process.Imrecv(room.buffer(), m.id)
	return m.comm.started("Message.Irecv", room.number, id, err)
}
