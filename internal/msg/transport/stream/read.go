package stream

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/sys"
)

// landing is a piece of a put that is being read straight into its place.
type landing struct {
	extent
	active bool
	then   transport.Header
}

func (l *landing) advance(n int64) { l.addr, l.size = l.addr+uintptr(n), l.size-n }

// Read takes bytes from the socket, after Next has found no frame. It reports whether
// there were any, and whether there may be more. Hot.
func (c *Conn) Read() (got, more bool) {
	room := c.landing.extent
	if c.ended || room.size == 0 && !c.borrow(&c.in) {
		return false, false
	}
	if in := &c.in; room.size == 0 {
		if in.start > 0 {
			sys.Move(in.addr, in.first(), in.len())
			in.start, in.end = 0, in.len()
		}
		room = extent{in.addr + uintptr(in.end), bufferSize - in.end}
	}
	n := sys.Syscall(unix.SYS_RECVFROM, c.fd, room.addr, uintptr(room.size), 0, 0, 0)
	switch {
	case n <= 0:
		if !wouldBlock(n) {
			c.fail(unix.Errno(-n))
		}
		c.tidy()
	case c.landing.size != 0:
		c.landing.advance(n)
	default:
		c.in.end += n
	}
	return n > 0, n == room.size
}

func (c *Conn) tidy() {
	if c.in.len() == 0 {
		c.giveBack(&c.in)
	}
}

// Next gives the next frame that has been read, if there is one. Its payload lasts
// until the next call. Hot.
func (c *Conn) Next(f *transport.Frame) bool {
	in, l := &c.in, &c.landing
	if !l.active {
		if in.len() < transport.HeaderSize {
			c.tidy()
			return false
		}
		h := c.header(in, in.start)
		if h.Length > MaxPayload || h.Flags&transport.Bulk != 0 && uintptr(h.Length) != unsafe.Sizeof(extent{}) {
			return c.reject()
		}
		size := transport.HeaderSize + int64(h.Length)
		if in.len() < size {
			return false
		}
		f.Header, f.Payload = *h, in.first()+uintptr(transport.HeaderSize)
		if in.start += size; h.Flags&transport.Bulk == 0 {
			return true
		}
		if *l = (landing{*sys.At[extent](f.Payload), true, *h}); uint64(l.size) > bulkPiece {
			return c.reject()
		}
		n := min(in.len(), l.size)
		sys.Copy(l.addr, in.first(), n)
		in.start += n
		l.advance(n)
	}
	if l.size != 0 {
		c.tidy()
		return false
	}
	f.Header, f.Length, l.active = l.then, 0, false
	return true
}

func (c *Conn) reject() bool {
	c.fail(unix.EPROTO)
	c.giveBack(&c.in)
	c.landing = landing{}
	return false
}
