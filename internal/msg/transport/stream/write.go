package stream

import (
	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/sys"
)

// MaxPut is how much goes out in one put, before other frames get a turn.
const MaxPut = 4 << 20

// put is a payload that the kernel reads from the program's memory.
type put struct {
	extent       // what is left of it
	cut    int64 // where in the buffer it belongs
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

// CanPut reports whether there is room for a put. Hot.
func (c *Conn) CanPut() bool { return !c.Putting() && c.Reserve(0) != 0 }

// Put is Commit for a payload that is not copied, after CanPut. Hot.
func (c *Conn) Put(h *transport.Header, src uintptr) {
	h.Flags |= transport.Bulk
	*c.header(&c.out, c.out.end) = *h
	c.out.end += transport.HeaderSize
	c.put = put{extent{src, int64(h.Length)}, c.out.end}
}

// Putting reports whether a put still needs its source. Hot.
func (c *Conn) Putting() bool { return c.put.size != 0 }

// Unsent reports whether Flush has work left. Hot.
func (c *Conn) Unsent() bool { return c.out.len() != 0 || c.Putting() }

// Flush writes as much as the socket takes, and reports whether it took any. Hot.
func (c *Conn) Flush() bool {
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
	if p := &c.put; p.size != 0 {
		written := min(max(n-(p.cut-c.out.start), 0), p.size)
		p.advance(written)
		n -= written
	}
	if c.out.start += n; c.out.len() == 0 && c.put.size == 0 {
		c.giveBack(&c.out)
	}
	return true
}

func (c *Conn) write() int64 {
	out, p := &c.out, &c.put
	if p.size == 0 {
		return sys.Syscall(unix.SYS_SENDTO, c.fd, out.first(), uintptr(out.len()), unix.MSG_NOSIGNAL, 0, 0)
	}
	c.vectors = [...]extent{{out.first(), p.cut - out.start}, p.extent, {out.addr + uintptr(p.cut), out.end - p.cut}}
	c.message[2], c.message[3] = addressOf(&c.vectors), uintptr(len(c.vectors))
	return sys.Syscall(unix.SYS_SENDMSG, c.fd, addressOf(&c.message), unix.MSG_NOSIGNAL, 0, 0, 0)
}
