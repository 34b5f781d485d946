package stream

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/sys"
)

// bulkPiece is how much of a put goes out before other frames get a turn.
const bulkPiece = 4 << 20

// put is a transfer that the kernel reads from the program's memory.
type put struct {
	rest  extent // not yet announced
	piece extent // announced, and not yet written
	cut   int64  // where in the buffer the piece belongs
	to    uintptr
	last  transport.Header
}

// Reserve returns where to write a payload, or 0 if there is no room. Hot.
func (c *Conn) Reserve(length int64) uintptr {
	if c.out.end+transport.HeaderSize+length > bufferSize || !c.borrow(&c.out) {
		return 0
	}
	return c.out.addr + uintptr(c.out.end+transport.HeaderSize)
}

// Commit adds the frame whose payload was just written to those that Flush sends. Hot.
func (c *Conn) Commit(h *transport.Header) {
	*c.header(&c.out, c.out.end) = *h
	c.out.end += transport.HeaderSize + int64(h.Length)
}

// Put starts to send n bytes to an address that the peer exposed. Once they are there
// the peer gets a frame without a payload. No put may be under way. Hot.
func (c *Conn) Put(to, src uintptr, n int64, then *transport.Header) {
	c.put = put{rest: extent{src, n}, to: to, last: *then}
}

// Putting reports whether a put still needs its source. Hot.
func (c *Conn) Putting() bool { return c.put.rest.size|c.put.piece.size != 0 }

// Unsent reports whether Flush has work left. Hot.
func (c *Conn) Unsent() bool { return c.out.len() != 0 || c.Putting() }

func (c *Conn) announcePiece() {
	const length = int64(unsafe.Sizeof(extent{}))
	p, payload := &c.put, c.Reserve(length)
	if payload == 0 {
		return
	}
	h, n := p.last, min(p.rest.size, bulkPiece)
	if h.Length, h.Flags = uint32(length), h.Flags|transport.Bulk; n < p.rest.size {
		h.Kind = 0
	}
	*sys.At[extent](payload) = extent{p.to, n}
	c.Commit(&h)
	p.piece, p.cut = extent{p.rest.addr, n}, c.out.end
	p.rest, p.to = extent{p.rest.addr + uintptr(n), p.rest.size - n}, p.to+uintptr(n)
}

// Flush writes as much as the socket takes, and reports whether it took any. Hot.
func (c *Conn) Flush() bool {
	if c.put.piece.size == 0 && c.put.rest.size != 0 {
		c.announcePiece()
	}
	if !c.Unsent() {
		return false
	}
	n := int64(-1)
	if !c.deaf {
		if n = c.write(); wouldBlock(n) {
			return false
		}
	}
	if n < 0 {
		if errno := unix.Errno(-n); !c.deaf && errno != unix.EPIPE && errno != unix.ECONNRESET {
			c.fail(errno)
		}
		c.deaf, c.put, n = true, put{}, c.out.len()
	}
	if p := &c.put; p.piece.size != 0 {
		written := min(max(n-(p.cut-c.out.start), 0), p.piece.size)
		p.piece, n = extent{p.piece.addr + uintptr(written), p.piece.size - written}, n-written
	}
	if c.out.start += n; c.out.len() == 0 && c.put.piece.size == 0 {
		c.giveBack(&c.out)
	}
	return true
}

func (c *Conn) write() int64 {
	out, p := &c.out, &c.put
	if p.piece.size == 0 {
		return sys.Syscall(unix.SYS_SENDTO, c.fd, out.first(), uintptr(out.len()), unix.MSG_NOSIGNAL, 0, 0)
	}
	c.vectors = [...]extent{{out.first(), p.cut - out.start}, p.piece, {out.addr + uintptr(p.cut), out.end - p.cut}}
	c.message[2], c.message[3] = addressOf(&c.vectors), uintptr(len(c.vectors))
	return sys.Syscall(unix.SYS_SENDMSG, c.fd, addressOf(&c.message), unix.MSG_NOSIGNAL, 0, 0, 0)
}
