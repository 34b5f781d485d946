package verbs

import (
	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/sys"
)

// Conn is one end of a reliable connection.
type Conn struct {
	qp      uintptr
	inline  uint32
	knownAs uint32 // the peer's number for this rank

	credits, owed     int32
	posted, completed uint32 // work requests, which complete in order
	status            int32  // of the first that failed, or a negated errno
}

// slot is a send buffer, and the work request that holds it.
type slot struct {
	next   sys.Ptr[slot]
	buffer uintptr
	conn   sys.Ptr[Conn]
	region uintptr // a registration that ends with the request
	result uintptr // where the first length bytes of the buffer go then
	length int64
}

func (p *Port) freeSlot(s *slot) {
	*s = slot{next: p.free, buffer: s.buffer}
	p.free = sys.PtrTo(s)
	p.freeCount++
}

// hasRoom reports whether n work requests can be posted.
func (p *Port) hasRoom(c *Conn, n int) bool {
	return p.freeCount >= spare+n && int(c.posted-c.completed) <= depth-spare-n
}

// post posts p.send in the first free slot, and returns that. Its memory is p.entry.
func (p *Port) post(c *Conn) *slot {
	s := p.free.Get()
	p.send.id, p.send.list, p.send.entries = uintptr(p.free), addressOf(&p.entry), 1
	p.free, s.conn = s.next, sys.PtrTo(c)
	p.freeCount--
	c.posted++
	return s
}

// ring hands the request that post prepared to the device.
func (p *Port) ring(c *Conn, s *slot) {
	if errno := int32(p.call(p.ops().postSend, c.qp, addressOf(&p.send), addressOf(&p.bad))); errno != 0 {
		p.complete(s, -max(errno, -errno))
	}
}

func (p *Port) complete(s *slot, status int32) {
	c := s.conn.Get()
	if c.completed++; c.status == 0 && status != 0 {
		c.status, p.Troubled = status, true
	}
	if s.result != 0 && status == 0 {
		sys.Copy(s.result, s.buffer+payloadOffset, s.length)
	}
	p.Deregister(Region(s.region))
	p.freeSlot(s)
}

// Reserve returns where to write a payload, or 0 if there is no room now. Hot.
func (p *Port) Reserve(c *Conn) uintptr {
	if c.credits == 0 || !p.hasRoom(c, 1) {
		return 0
	}
	return p.free.Get().buffer + payloadOffset
}

// Commit sends the frame whose payload was just written. Hot.
func (p *Port) Commit(c *Conn, h *transport.Header) {
	at := headerIn(p.free.Get().buffer)
	h.Credits, c.owed = uint16(c.owed), 0
	if *sys.At[transport.Header](at) = *h; h.Flags&transport.Free == 0 {
		c.credits--
	}
	p.entry = ibvSGE{at, uint32(transport.HeaderSize) + h.Length, p.lkey}
	if p.send.opcode, p.send.flags, p.send.immediate = opSendWithImm, 0, c.knownAs; p.entry.length <= c.inline {
		p.send.flags = sendInline
	}
	p.ring(c, p.post(c))
}

// Took notes a frame that Next gave, and reports whether Repay is due. Hot.
func (c *Conn) Took(h *transport.Header) bool {
	if c.credits += int32(h.Credits); h.Flags&transport.Free == 0 {
		c.owed++
	}
	return c.Owes()
}

// Owes reports whether the peer may be waiting for credits. Hot.
func (c *Conn) Owes() bool { return c.owed >= window/2 && c.status == 0 }

// Repay returns credits if there is room. Hot.
func (p *Port) Repay(c *Conn, flags transport.Flags) bool {
	if !c.Owes() || p.freeCount == 0 || c.posted-c.completed == depth {
		return false
	}
	p.Commit(c, &transport.Header{Flags: flags | transport.Free})
	return true
}

// Delivered reports whether the peer's device has all that was sent.
func (c *Conn) Delivered() bool { return c.posted == c.completed || c.status != 0 }

// Failed reports whether Failure has something to say. Hot.
func (c *Conn) Failed() bool { return c.status != 0 }

func (p *Port) postReceive(buffer uintptr) {
	p.entry = ibvSGE{headerIn(buffer), uint32(transport.HeaderSize) + MaxPayload, p.lkey}
	p.receive.id, p.receive.list, p.receive.entries = buffer, addressOf(&p.entry), 1
	if int32(p.call(p.ops().postSRQRecv, p.srq, addressOf(&p.receive), addressOf(&p.bad))) != 0 {
		p.failed, p.Troubled = true, true
	}
}

// Poll fetches completions for Next, and reports whether there were any. Hot.
func (p *Port) Poll() bool {
	if p.next == p.count {
		n := int32(p.call(p.ops().pollCQ, p.cq, uintptr(len(p.completions)), addressOf(&p.completions)))
		if p.next, p.count = 0, int(max(n, 0)); n < 0 {
			p.failed, p.Troubled = true, true
		}
	}
	return p.count > 0
}

// Next gives the next frame that Poll fetched. Its payload lasts until the next call. Hot.
func (p *Port) Next(f *transport.Frame) bool {
	for {
		if p.reading != 0 {
			p.postReceive(p.reading)
			p.reading = 0
		}
		if p.next == p.count {
			return false
		}
		done := &p.completions[uint(p.next)%uint(len(p.completions))]
		if p.next++; done.id-p.buffers >= receiveBuffers*bufferSize {
			p.complete(sys.At[slot](done.id), done.status)
			continue
		}
		// A receive fails only with its connection, which the sender learns.
		if p.reading = done.id; done.status == 0 {
			f.Header, f.Payload, f.Peer = *sys.At[transport.Header](headerIn(done.id)), done.id+payloadOffset, int32(done.immediate)
			f.Length = done.length - uint32(transport.HeaderSize)
			return true
		}
	}
}
