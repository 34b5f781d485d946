package network

import (
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/msg/transport/stream"
	"github.com/weft/weft/internal/msg/transport/verbs"
	"github.com/weft/weft/internal/sys"
)

// Link is the connection with one peer, or the wish for one. It lies outside the Go heap.
type Link struct {
	peer  int32
	state state
	// mayLeave says that the peer's end would be no failure.
	mayLeave bool
	parted   bool // it did end so, and has not been introduced again
	lost     bool // it has died, and the rank goes on
	farewell bool // it has been told that this rank may end
	// stalled says that the socket is watched for room.
	stalled bool
	silence uint8 // checks in a row that found the peer's kernel not answering
	puts    uint32

	// Frames go by verbs if there is such a connection. The socket then only tells of
	// the peer's end.
	verbs  sys.Ptr[verbs.Conn]
	stream stream.Conn

	inUnsent, inNeedy place
}

type state uint8

const (
	idle   state = iota
	wanted       // Tend is to connect it
	connecting
	open
	ended // it has closed or failed, and Tend is to judge which
	gone  // the peer has left in good order; what is sent to it is dropped
)

// A chain is a set of links, each of which has a place for it.
type chain struct{ first sys.Ptr[Link] }

type place struct {
	next   sys.Ptr[Link]
	linked bool
}

func (c *chain) add(l *Link, p *place) {
	if !p.linked {
		*p, c.first = place{c.first, true}, sys.PtrTo(l)
	}
}

func (n *Network) needTending(l *Link, s state) {
	l.state = s
	n.needy.add(l, &l.inNeedy)
	n.Kick()
}

func (n *Network) flagsFor(l *Link) transport.Flags {
	if l.farewell {
		return transport.Leaving
	}
	return n.flags
}

// Parted reports whether the peer's connection has ended in good order. Hot.
func (l *Link) Parted() bool { return l.parted }

// Open reports whether there is a connection.
func (l *Link) Open() bool { return l.state == open }

// MaxPayload is the most that a frame to the peer carries. Hot.
func (l *Link) MaxPayload() int64 {
	if l.verbs != 0 {
		return verbs.MaxPayload
	}
	return stream.MaxPayload
}

// Streams reports whether frames go through a socket, where each write is dear. Hot.
func (l *Link) Streams() bool { return l.state == open && l.verbs == 0 }

// Reserve returns where to write a payload, or 0 if there is no room now. Hot.
func (n *Network) Reserve(l *Link, length int64) uintptr {
	switch {
	case l.state == gone:
		return uintptr(sys.PtrTo(&n.reader.void))
	case l.state != open:
		if l.state == idle {
			n.needTending(l, wanted)
		}
		return 0
	case l.verbs != 0:
		if length > verbs.MaxPayload {
			return 0
		}
		return n.port.Reserve(l.verbs.Get())
	}
	payload := l.stream.Reserve(length)
	if payload == 0 && n.Flush(l) && l.state == open {
		return l.stream.Reserve(length)
	}
	return payload
}

// Commit sends the payload that was just reserved and written, at the latest with the
// next Flush. Hot.
func (n *Network) Commit(l *Link, kind uint8, key match.Key, length int64) {
	h := transport.Header{Length: uint32(length), Kind: kind, Flags: n.flagsFor(l), Key: key}
	switch {
	case l.state != open:
	case l.verbs != 0:
		n.port.Commit(l.verbs.Get(), &h)
	default:
		l.stream.Commit(&h)
	}
}

// Flush sends what it can of a link's frames, and reports whether any went. Poll sees
// to the rest. Hot.
func (n *Network) Flush(l *Link) (progress bool) {
	if l.state != open || l.verbs == 0 && !l.stream.Unsent() {
		return false
	}
	var left bool
	if c := l.verbs.Get(); c != nil {
		progress, left = n.port.Repay(c, n.flagsFor(l)), c.Owes()
	} else {
		progress, left = l.stream.Flush(), l.stream.Unsent()
		if left != l.stalled {
			l.stalled = left
			n.alarms.watch(l, watchAgain)
		}
		n.checkEnded(l)
	}
	if left {
		n.Defer(l)
	}
	return progress
}

// Defer leaves a link's frames to FlushAll. Hot.
func (n *Network) Defer(l *Link) { n.unsent.add(l, &l.inUnsent) }

// FlushAll is Flush for every link that needs it. Hot.
func (n *Network) FlushAll() (progress bool) {
	next := n.unsent.first
	for n.unsent.first = 0; next != 0; {
		l := next.Get()
		next, l.inUnsent.linked = l.inUnsent.next, false
		progress = n.Flush(l) || progress
	}
	return progress
}

// Unsent reports whether frames wait for Poll to send them. Hot.
func (n *Network) Unsent() bool { return n.unsent.first != 0 }

func (n *Network) checkEnded(l *Link) {
	if over, _ := l.stream.Ended(); over && l.state < ended {
		n.end(l)
	}
}

// end leaves a link that has closed or failed for Tend to judge. Hot.
func (n *Network) end(l *Link) {
	n.alarms.watch(l, watchNoMore)
	n.needTending(l, ended)
}
