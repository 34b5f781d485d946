package mpi

import (
	"context"
	"unsafe"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/trail"
)

// Recv receives a message from rank source into the start of buf. If the message is
// longer, buf is filled, the rest is dropped, and the error is [ErrTruncate].
//
//go:noinline
func Recv[T any](c *Comm, buf []T, source, tag int) (Status, error) {
	var visit trail.Visit
	if trail.Noted(c.trail()) == 0 {
		visit = c.trail().Enter()
	}
	status, err := c.recv(memoryOf(buf), source, tag)
	visit.Leave()
	return status, c.report("Recv", err)
}

func (c *Comm) recv(m memory, source, tag int) (Status, error) {
	if err := c.admit(m.element); err != nil {
		return Status{}, err
	}
	return m.filled(c.core.Recv(m.buffer(), source, tag))
}

// filled is received, and spares a division if the message filled the memory.
func (m memory) filled(s comm.Status, err error) (Status, error) {
	if s.Bytes == int64(m.count)*m.datatype.Size() && s.Bytes > 0 {
		return Status{Source: int(s.Source), Tag: int(s.Tag), Count: m.count}, err
	}
	return m.received(s, err)
}

// Irecv starts a [Recv].
//
//go:noinline
func Irecv[T any](c *Comm, buf []T, source, tag int) (Request, error) {
	var visit trail.Visit
	if caller := comm.Caller(trail.Noted(c.trail())); caller == 0 {
		visit = c.trail().Enter()
	} else if e := dense(keyOf[T]()); e != nil {
		if id := c.core.IrecvShortGo(caller, unsafe.Pointer(unsafe.SliceData(buf)), bytesOf(buf), source, tag); id != 0 {
			return Request{comm: c, state: state{id: id, element: e.number}}, nil
		}
	}
	m := memoryOf(buf)
	var id comm.Request
	err := c.admit(m.element)
	if err == nil {
		id, err = c.core.Irecv(m.buffer(), source, tag)
	}
	visit.Leave()
	return c.started("Irecv", m.number, id, err)
}

// RecvInit returns a persistent [Recv].
func RecvInit[T any](c *Comm, buf []T, source, tag int) (Request, error) {
	defer c.trail().Enter().Leave()
	m := memoryOf(buf)
	var id comm.Request
	err := c.admit(m.element)
	if err == nil {
		id, err = c.core.RecvInit(m.buffer(), source, tag)
	}
	return c.started("RecvInit", m.number, id, err)
}

// RecvValue is [Recv] for a message of one value. From [ProcNull] it gives the zero value.
func RecvValue[T any](c *Comm, source, tag int) (T, Status, error) {
	defer c.trail().Enter().Leave()
	pair, e := borrowPair[T]()
	clear(pair[:1])
	status, err := c.recv(memoryOf(pair[:1]), source, tag)
	value := pair[0]
	e.pairs.Put(pair)
	if err == nil && status.Count == 0 && source != ProcNull && e.datatype.Size() > 0 {
		err = errs.New(errs.Count, "the message from rank %d with tag %d is empty", status.Source, status.Tag)
	}
	return value, status, c.report("RecvValue", err)
}

// RecvSlice is [Recv] into a new slice, as long as the message.
func RecvSlice[T any](c *Comm, source, tag int) ([]T, Status, error) {
	defer c.trail().Enter().Leave()
	buf, status, err := recvSlice[T](c, source, tag)
	return buf, status, c.report("RecvSlice", err)
}

func recvSlice[T any](c *Comm, source, tag int) ([]T, Status, error) {
	e := elementOf[T]()
	if err := c.admit(e); err != nil {
		return nil, Status{}, err
	}
	s, message, _, err := c.core.Probe(context.Background(), source, tag, comm.UntilFound|comm.Claim)
	if err != nil {
		return nil, Status{}, err
	}
	count, whole := e.datatype.Count(s.Bytes)
	if !whole {
		count++ // so that the error is about the type
	}
	buf := make([]T, count)
	status, err := c.recvClaimed(memoryOf(buf), message)
	return buf, status, err
}

func (c *Comm) recvClaimed(m memory, message comm.Message) (Status, error) {
	id, err := c.process.Imrecv(m.buffer(), message)
	if err != nil {
		return Status{}, err
	}
	s, err := c.process.Wait(&id)
	return m.received(s, err)
}
