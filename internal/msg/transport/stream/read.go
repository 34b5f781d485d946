package stream

import (
	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/sys"
)

// bulk is a put that is coming in. Its reader is asked where it can land, and until it
// names a place gets it in pieces.
type bulk struct {
	transport.Header        // whose Length is what the reader has not been given
	landing          extent // what is left of the place
	asked            bool
}

// sipSize holds the headers before a put, and little of it that must then be copied.
const sipSize = 2 << 10

// Land names the place for the rest of a payload, when Next has asked. Hot.
func (c *Conn) Land(addr uintptr) { c.bulk.landing, c.sip = extent{addr, int64(c.bulk.Length)}, true }

// Read takes bytes from the socket, after Next has found no frame. It reports whether
// there were any, and whether there may be more. Hot.
func (c *Conn) Read() (got, more bool) {
	room := c.bulk.landing
	if c.ended || room.size == 0 && !c.borrow(&c.in) {
		return false, false
	}
	if in := &c.in; room.size == 0 {
		if in.start > 0 {
			sys.Move(in.addr, in.first(), in.len())
			in.start, in.end = 0, in.len()
		}
		if room = (extent{in.addr + uintptr(in.end), bufferSize - in.end}); c.sip {
			room.size = min(room.size, sipSize)
		}
	}
	n := sys.Syscall(unix.SYS_RECVFROM, c.fd, room.addr, uintptr(room.size), 0, 0, 0)
	switch {
	case n <= 0:
		if !wouldBlock(n) {
			c.fail(unix.Errno(-n))
		}
		c.tidy()
	case c.bulk.landing.size != 0:
		c.bulk.landing.advance(n)
	default:
		c.in.end, c.sip = c.in.end+n, false
	}
	return n > 0, n == room.size
}

func (c *Conn) tidy() {
	if c.in.len() == 0 {
		c.giveBack(&c.in)
	}
}

// Next gives the next frame that has been read, if there is one. Its payload lasts until
// the next call. One with the flag Bulk only asks where Length bytes can land; once they
// have, a frame without a payload's address tells of them. Hot.
func (c *Conn) Next(f *transport.Frame) bool {
	in := &c.in
	if c.bulk.Length != 0 {
		return c.nextOfBulk(f)
	}
	if in.len() < transport.HeaderSize {
		c.tidy()
		return false
	}
	h := c.header(in, in.start)
	switch size := transport.HeaderSize + int64(h.Length); {
	case h.Flags&transport.Bulk != 0 && h.Length-1 < MaxPut:
		c.bulk = bulk{Header: *h}
		in.start += transport.HeaderSize
		return c.nextOfBulk(f)
	case h.Flags&transport.Bulk != 0 || h.Length > MaxPayload:
		c.fail(unix.EPROTO)
		c.giveBack(in)
		return false
	case in.len() < size:
		return false
	default:
		f.Header, f.Payload = *h, in.first()+uintptr(transport.HeaderSize)
		in.start += size
		return true
	}
}

func (c *Conn) nextOfBulk(f *transport.Frame) bool {
	in, b := &c.in, &c.bulk
	if f.Header, f.Payload = b.Header, 0; !b.asked {
		b.asked = true
		return true
	}
	f.Flags &^= transport.Bulk
	if b.landing.addr != 0 {
		n := min(in.len(), b.landing.size)
		sys.Copy(b.landing.addr, in.first(), n)
		in.start += n
		if b.landing.advance(n); b.landing.size != 0 {
			f.Length = 0
		}
	} else {
		// Pieces end on whole elements, for a reader that reduces them.
		if in.len() < int64(b.Length) {
			f.Length = uint32(in.len()) &^ (sys.CacheLine - 1)
		}
		f.Payload, b.asked = in.first(), f.Length == 0
		in.start += int64(f.Length)
	}
	if b.Length -= f.Length; f.Length == 0 {
		c.tidy()
	}
	return f.Length != 0
}
