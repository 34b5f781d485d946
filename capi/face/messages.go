package face

import (
	"context"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
)

// resume waits for the request that a twin started and could not see through.
func (c *call) resume(s *status) error {
	return s.report(process.Finish(comm.Request(c.token)))
}

func send(c *call, mode comm.Mode, buf uintptr, count int64, t *typeObject, dest, tag int, m *communicator) error {
	if c.token != declined {
		return c.resume(nil)
	}
	return m.Send(t.buffer(buf, count), dest, tag, mode)
}

func isend(mode comm.Mode, buf uintptr, count int64, t *typeObject, dest, tag int, m *communicator) (handle, error) {
	return requestHandle(m.Isend(t.buffer(buf, count), dest, tag, mode))
}

func sendInit(mode comm.Mode, buf uintptr, count int64, t *typeObject, dest, tag int, m *communicator) (handle, error) {
	return requestHandle(m.SendInit(t.buffer(buf, count), dest, tag, mode))
}

func recv(c *call, buf uintptr, count int64, t *typeObject, source, tag int, m *communicator, s *status) error {
	if c.token != declined {
		return c.resume(s)
	}
	return s.report(m.Recv(t.buffer(buf, count), source, tag))
}

func irecv(buf uintptr, count int64, t *typeObject, source, tag int, m *communicator) (handle, error) {
	return requestHandle(m.Irecv(t.buffer(buf, count), source, tag))
}

func recvInit(buf uintptr, count int64, t *typeObject, source, tag int, m *communicator) (handle, error) {
	return requestHandle(m.RecvInit(t.buffer(buf, count), source, tag))
}

func sendrecv(c *call, out uintptr, outCount int64, outType *typeObject, dest, sendTag int, in uintptr, inCount int64, inType *typeObject, source, recvTag int, m *communicator, s *status) error {
	if c.token != declined {
		return c.resume(s)
	}
	return s.report(m.Sendrecv(&comm.Exchange{
		Send: outType.buffer(out, outCount), Dest: dest, SendTag: sendTag,
		Recv: inType.buffer(in, inCount), Source: source, RecvTag: recvTag,
	}))
}

func isendrecv(out uintptr, outCount int64, outType *typeObject, dest, sendTag int, in uintptr, inCount int64, inType *typeObject, source, recvTag int, m *communicator) (handle, error) {
	return requestHandle(m.Isendrecv(&comm.Exchange{
		Send: outType.buffer(out, outCount), Dest: dest, SendTag: sendTag,
		Recv: inType.buffer(in, inCount), Source: source, RecvTag: recvTag,
	}))
}

func sendrecvReplace(c *call, buf uintptr, count int64, t *typeObject, dest, sendTag, source, recvTag int, m *communicator, s *status) error {
	if c.token != declined {
		return c.resume(s)
	}
	return s.report(m.Sendrecv(&comm.Exchange{Replace: true, Send: t.buffer(buf, count), Recv: t.buffer(buf, count), Dest: dest, SendTag: sendTag, Source: source, RecvTag: recvTag}))
}

func isendrecvReplace(buf uintptr, count int64, t *typeObject, dest, sendTag, source, recvTag int, m *communicator) (handle, error) {
	return requestHandle(m.Isendrecv(&comm.Exchange{Replace: true, Send: t.buffer(buf, count), Recv: t.buffer(buf, count), Dest: dest, SendTag: sendTag, Source: source, RecvTag: recvTag}))
}

func (m *communicator) probe(source, tag int, how comm.Probing, s *status) (bool, handle, error) {
	result, message, found, err := m.Probe(context.Background(), source, tag, how)
	if found {
		s.fill(&result)
	}
	return found, messageHandle(message), err
}

// messageHandle is hot.
func messageHandle(message comm.Message) handle {
	switch message {
	case 0:
		return MPI_MESSAGE_NULL
	case comm.NoProcMessage:
		return MPI_MESSAGE_NO_PROC
	}
	return handle(message)
}

func probe(source, tag int, m *communicator, s *status) error {
	_, _, err := m.probe(source, tag, comm.UntilFound, s)
	return err
}

func iprobe(source, tag int, m *communicator, s *status) (bool, error) {
	found, _, err := m.probe(source, tag, 0, s)
	return found, err
}

func mprobe(source, tag int, m *communicator, s *status) (handle, error) {
	_, message, err := m.probe(source, tag, comm.UntilFound|comm.Claim, s)
	return message, err
}

func improbe(source, tag int, m *communicator, s *status) (bool, handle, error) {
	return m.probe(source, tag, comm.Claim, s)
}

// messages is the codec of matched messages, whose handles the engine makes.
var messages = engineHandles{handleKind{"matched message", MPI_MESSAGE_NULL, errs.Request}}

func imrecv(buf uintptr, count int64, t *typeObject, cell *handle) (handle, error) {
	message := comm.NoProcMessage
	if *cell != MPI_MESSAGE_NO_PROC {
		message = comm.Message(messages.required(*cell, "message"))
	}
	request, err := process.Imrecv(t.buffer(buf, count), message)
	if err == nil {
		*cell = MPI_MESSAGE_NULL
	}
	return handle(request), err
}

func mrecv(c *call, buf uintptr, count int64, t *typeObject, cell *handle, s *status) error {
	if c.token != declined {
		return c.resume(s)
	}
	request, err := imrecv(buf, count, t, cell)
	if err != nil {
		return err
	}
	return wait(&request, s)
}
