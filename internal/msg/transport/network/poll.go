package network

import (
	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/msg/transport/stream"
	"github.com/weft/weft/internal/sys"
)

// readsInTurn keeps one busy socket from holding up the others.
const readsInTurn = 16

// reader is how far Next has got with what Poll found.
type reader struct {
	events      [64]unix.EpollEvent
	next, count int
	reads       int // that the current socket has left
	moved       bool
	frames      uint32 // all that have come
	frame       transport.Frame
	void        [stream.MaxPayload]byte
}

func setLink(event *unix.EpollEvent, l *Link) {
	event.Fd, event.Pad = int32(sys.PtrTo(l)), int32(sys.PtrTo(l)>>32)
}

func linkOf(event *unix.EpollEvent) *Link {
	return sys.At[Link](uintptr(uint32(event.Fd)) | uintptr(event.Pad)<<32)
}

// Poll sends what waits to go, and looks for frames, which the caller must take with
// Next. If it expects them from one link only, reading that saves a system call. Hot.
func (n *Network) Poll(only *Link) {
	r := &n.reader
	r.moved = n.unsent.first != 0 && n.FlushAll()
	if n.port != nil && n.port.Poll() {
		r.moved = true
	}
	r.next, r.count, r.reads = 0, 0, readsInTurn
	switch {
	case n.streams == 0:
	case only == nil:
		n.PollSockets()
	case only.verbs == 0:
		setLink(&r.events[0], only)
		r.count = 1
	}
}

// PollSockets adds to a Poll the sockets that carry no frames, to see peers end. Hot.
func (n *Network) PollSockets() {
	r := &n.reader
	count := sys.Syscall(unix.SYS_EPOLL_PWAIT, uintptr(n.alarms.sockets), uintptr(sys.PtrTo(&r.events)), uintptr(len(r.events)), 0, 0, 0)
	r.count = int(max(count, 0))
}

// Next returns the next frame, which lasts until the next call, or nil. Hot.
func (n *Network) Next() *transport.Frame {
	r := &n.reader
	f := &r.frame
	for n.port != nil && n.port.Next(f) {
		if uint(f.Peer) >= uint(len(n.links)) {
			continue
		}
		if l := sys.Index(n.links, int(f.Peer)).Get(); l != nil && l.verbs != 0 {
			if l.verbs.Get().Took(&f.Header) {
				n.Defer(l)
			}
			if n.note(l, f) {
				return f
			}
		}
	}
	for r.next < r.count {
		l := linkOf(&r.events[uint(r.next)%uint(len(r.events))])
		switch {
		case l.state != open && l.state != ended:
		case l.stream.Next(f):
			if f.Peer = l.peer; n.note(l, f) {
				return f
			}
			continue
		case r.reads > 0 && l.state != ended:
			got, more := l.stream.Read()
			if r.reads--; !more {
				r.reads = 0
			}
			if got {
				r.moved = true
				continue
			}
			n.checkEnded(l)
		}
		r.next, r.reads = r.next+1, readsInTurn
	}
	if n.port != nil && n.port.Troubled {
		n.Kick()
	}
	return nil
}

// note takes in what a frame says of its link, and reports whether it is for the engine.
func (n *Network) note(l *Link, f *transport.Frame) bool {
	if l.mayLeave = f.Flags&transport.Leaving != 0; l.mayLeave && l.verbs == 0 {
		l.stream.Acknowledge()
	}
	if f.Kind != 0 {
		n.reader.frames++
	}
	return f.Kind != 0
}

// Moved reports whether anything has moved since Poll. Hot.
func (n *Network) Moved() bool { return n.reader.moved }
