package comm

import (
	"cmp"
	"math"
	"slices"

	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
)

// Automatic is the size of a send buffer that grows as needed.
const Automatic = math.MaxInt64

// SendBuffer is the space for buffered sends of a process, a session or a communicator.
//
// It is an allowance, not a place. A message that cannot go at once is copied to
// memory of our own, so the attached memory is never touched and cannot fragment.
type SendBuffer struct {
	process  *Process
	attached bool
	address  uintptr
	size     int64
	used     int64
	messages []bufferedMessage
}

// A bufferedMessage's request has been freed, so it is found only while pending.
type bufferedMessage struct {
	request Request
	size    int64
}

// SendBuffer returns the space that communicators without their own share.
func (p *Process) SendBuffer() *SendBuffer { return &p.sendBuffer }

// SendBuffer returns the communicator's own space.
func (c *Comm) SendBuffer() *SendBuffer {
	c.engine.Lock()
	defer c.engine.Unlock()
	if c.sendBuffer == nil {
		c.sendBuffer = &SendBuffer{process: c.process}
	}
	return c.sendBuffer
}

// Attach allows size bytes of messages to be on their way. Detach returns the address.
func (s *SendBuffer) Attach(address uintptr, size int64) error {
	s.process.engine.Lock()
	defer s.process.engine.Unlock()
	switch {
	case size < 0:
		return errs.New(errs.Arg, "size %d is negative", size)
	case s.attached:
		return errs.New(errs.Buffer, "a buffer is attached already")
	}
	s.attached, s.address, s.size = true, address, size
	return nil
}

// Detach waits for the messages, and returns what was attached, or zeros.
func (s *SendBuffer) Detach() (address uintptr, size int64, err error) {
	s.process.engine.Lock()
	defer s.process.engine.Unlock()
	if err := s.drain(); err != nil {
		return 0, 0, err
	}
	address, size = s.address, s.size
	s.attached, s.address, s.size = false, 0, 0
	return address, size, nil
}

// Iflush returns a request that completes once the messages buffered so far have gone.
func (s *SendBuffer) Iflush() (Request, error) {
	s.process.engine.Lock()
	defer s.process.engine.Unlock()
	return s.process.launchLocked(selfContext, &flush{s.process.engine, slices.Clone(s.messages)}, false)
}

func (s *SendBuffer) drain() error {
	var w engine.Waiter
	for f := (flush{s.process.engine, s.messages}); !f.done(); {
		if err := s.process.engine.Idle(&w); err != nil {
			return err
		}
	}
	s.reap()
	return nil
}

func (s *SendBuffer) reap() {
	var left []bufferedMessage // a drain may be reading the old list
	for _, m := range s.messages {
		if s.process.engine.Outstanding(m.request) {
			left = append(left, m)
		} else {
			s.used -= m.size
		}
	}
	s.messages = slices.Grow(left, len(left))
}

func (s *SendBuffer) reserve(size int64) error {
	if !s.fits(size) || len(s.messages) == cap(s.messages) {
		s.process.engine.Progress()
		s.reap()
	}
	switch {
	case !s.attached:
		return errs.New(errs.Buffer, "no buffer is attached for a buffered send")
	case !s.fits(size):
		return errs.New(errs.Buffer, "the message needs %d bytes, and the attached buffer has %d of %d free", size, s.size-s.used, s.size)
	}
	return nil
}

// fits reports whether a message needs no others to leave first. Hot.
func (s *SendBuffer) fits(size int64) bool { return s.attached && size <= s.size-s.used }

// space returns where the communicator's buffered sends go. It needs the lock. Hot.
func (c *Comm) space() *SendBuffer {
	switch {
	case c.sendBuffer != nil && c.sendBuffer.attached:
		return c.sendBuffer
	case c.sessionBuffer != nil && c.sessionBuffer.attached:
		return c.sessionBuffer
	}
	return &c.process.sendBuffer
}

// sendBuffered needs the lock.
func (c *Comm) sendBuffered(b *Buffer, t *engine.Transfer) error {
	if t.Peer == ProcNull {
		return nil
	}
	e, s := c.engine, c.space()
	if err := cmp.Or(e.Obstruction(c.context, t.Peer), s.reserve(t.Size)); err != nil || c.process.checks == nil && e.SendNow(t, 0) {
		return err
	}
	var r *engine.Request
	if k := c.process.checks; k != nil {
		r = k.sendCopy(*b, *t)
	} else {
		r = e.SendBuffered(t)
	}
	if r == nil {
		return e.Refusal()
	}
	if r.Pending() {
		s.messages, s.used = append(s.messages, bufferedMessage{r.ID(), t.Size}), s.used+t.Size
	}
	e.Free(r)
	return nil
}

// bufferedSend is the Task of a nonblocking or persistent buffered send.
type bufferedSend struct {
	comm     *Comm
	transfer engine.Transfer
	buffer   Buffer
}

func (b *bufferedSend) Start() error { return b.comm.sendBuffered(&b.buffer, &b.transfer) }

func (*bufferedSend) Advance(bool) (engine.Advance, error) { return engine.Finished, nil }

func (*bufferedSend) Result() Status { return emptyStatus }

// flush is the Task that waits for buffered messages.
type flush struct {
	engine   *engine.Engine
	messages []bufferedMessage
}

func (f *flush) done() bool {
	for len(f.messages) > 0 && !f.engine.Outstanding(f.messages[0].request) {
		f.messages = f.messages[1:]
	}
	return len(f.messages) == 0
}

func (*flush) Start() error { return nil }

func (f *flush) Advance(bool) (engine.Advance, error) {
	if f.done() {
		return engine.Finished, nil
	}
	return engine.Stalled, nil
}

func (*flush) Result() Status { return emptyStatus }
