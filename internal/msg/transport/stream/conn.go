// Package stream carries frames over TCP and Unix sockets, with raw system calls that
// never block. A connection holds a buffer only while bytes wait in it, so an idle
// peer costs none. One caller at a time.
package stream

import (
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/sys"
)

const (
	// MaxPayload is the most that a frame carries.
	MaxPayload = 40 << 10

	bufferSize = 80 << 10
)

// Conn is one end of a connection. It must not move while it is open.
type Conn struct {
	fd   uintptr
	heap sys.Ptr[sys.Heap]

	out buffer
	put put
	// deaf says that the peer has closed its end. Whether that is a failure shows
	// only once all that it sent has been read.
	deaf bool

	in   buffer
	bulk bulk
	// sip says that the last frame landed, so that the next may want to as well.
	sip bool

	ended   bool
	failure unix.Errno

	// The arguments of sendmsg, as Linux lays them out in 64 bits.
	message [7]uintptr
	vectors [3]extent
	option  int32
}

// extent is some bytes of memory.
type extent struct {
	addr uintptr
	size int64
}

func (e *extent) advance(n int64) { e.addr, e.size = e.addr+uintptr(n), e.size-n }

type buffer struct {
	addr       uintptr
	start, end int64
}

func (b *buffer) len() int64 { return b.end - b.start }

func (b *buffer) first() uintptr { return b.addr + uintptr(b.start) }

func (c *Conn) borrow(b *buffer) bool {
	if b.addr == 0 {
		if b.addr = c.heap.Get().Alloc(bufferSize); b.addr == 0 {
			c.fail(unix.ENOMEM)
		}
	}
	return b.addr != 0
}

func (c *Conn) giveBack(b *buffer) {
	if b.addr != 0 {
		c.heap.Get().Free(b.addr, bufferSize)
	}
	*b = buffer{}
}

// Open starts to use a connected socket that does not block.
func (c *Conn) Open(fd int, heap *sys.Heap) {
	*c = Conn{fd: uintptr(fd), heap: sys.PtrTo(heap)}
	// BBR paces a flow by its past rate, which for messages in bursts is far too low. Reno
	// is the one other choice that every user is allowed.
	if name, _ := unix.GetsockoptString(fd, unix.IPPROTO_TCP, unix.TCP_CONGESTION); strings.HasPrefix(name, "bbr") {
		_ = unix.SetsockoptString(fd, unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno") // only speed depends on it
	}
}

// Close closes the socket, and drops what waits in the buffers.
func (c *Conn) Close() {
	c.giveBack(&c.in)
	c.giveBack(&c.out)
	_ = unix.Close(int(c.fd)) // a socket has nothing to report
	*c = Conn{ended: true}
}

// Descriptor is the socket. Hot.
func (c *Conn) Descriptor() int { return int(c.fd) }

func (c *Conn) fail(errno unix.Errno) {
	if !c.ended {
		c.ended, c.failure = true, errno
	}
}

// Ended reports whether nothing more will come, and why, unless the peer just closed. Hot.
func (c *Conn) Ended() (bool, unix.Errno) { return c.ended, c.failure }

func wouldBlock(result int64) bool {
	return result == -int64(unix.EAGAIN) || result == -int64(unix.EINTR)
}

func addressOf[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

func (c *Conn) header(b *buffer, at int64) *transport.Header {
	return sys.At[transport.Header](b.addr + uintptr(at))
}
