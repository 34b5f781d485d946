package comm

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/sys"
)

// The engine's short ways, for size bytes without gaps. A face tries them first. They
// leave every wildcard source and every wrong argument to the general call.

// A Caller is the goroutine that calls, or Serial.
type Caller = engine.Caller

// Serial is the Caller for threads of a C program.
const Serial = engine.Serial

// usual reports whether check would pass a call, and find no wildcard in it. Hot.
func (c *Comm) usual(addr uintptr, size int64, rank, tag int) bool {
	return c.usable && uint(tag) <= MaxTag && uint(rank) < uint(c.peerCount) && (Plain(addr) || size == 0) && c.process.checks == nil
}

func (c *Comm) envelope(source, tag int) match.Key {
	return match.Key{Context: c.context, Source: int32(source), Tag: int32(tag)}
}

// SendShort is Send in the standard mode, and reports whether it did the job. Hot.
func (c *Comm) SendShort(caller Caller, addr uintptr, size int64, dest, tag int) bool {
	return size <= engine.ShortLimit && c.usual(addr, size, dest, tag) &&
		c.engine.SendShort(caller, c.peers.At(dest), c.envelope(c.rank, tag), addr, size)
}

// IsendShort is Isend in the standard mode. It returns the null request if it declines. Hot.
func (c *Comm) IsendShort(caller Caller, addr uintptr, size int64, dest, tag int) Request {
	if size > engine.ShortLimit || !c.usual(addr, size, dest, tag) {
		return 0
	}
	return c.engine.IsendShort(caller, c.peers.At(dest), c.envelope(c.rank, tag), addr, size)
}

// IrecvShort is Irecv. It returns the null request if it declines. Hot.
func (c *Comm) IrecvShort(addr uintptr, size int64, source, tag int) Request {
	if !c.usual(addr, size, source, tag) {
		return 0
	}
	e := c.engine
	r := e.IrecvShort(Serial, c.peers.At(source), c.envelope(source, tag), addr, size)
	if r == nil {
		return 0
	}
	id := r.ID()
	e.Unlock()
	return id
}

// IrecvShortGo is IrecvShort into Go memory, which it keeps alive.
func (c *Comm) IrecvShortGo(caller Caller, first unsafe.Pointer, size int64, source, tag int) Request {
	addr := sys.HeapAddress(first)
	if !c.usual(addr, size, source, tag) {
		return 0
	}
	e := c.engine
	r := e.IrecvShort(caller, c.peers.At(source), c.envelope(source, tag), addr, size)
	if r == nil {
		return 0
	}
	id := r.ID()
	e.Hold(r, first, nil)
	e.Unlock()
	return id
}

// Bytes is memory without gaps.
type Bytes struct {
	Addr uintptr
	Size int64
}

// SendrecvShort is TrySendrecv. Hot.
func (c *Comm) SendrecvShort(caller Caller, out Bytes, dest, sendTag int, in Bytes, source, recvTag int, status *Status) Token {
	e := c.engine
	if !c.usual(out.Addr, out.Size, dest, sendTag) || !c.usual(in.Addr, in.Size, source, recvTag) || !e.Sit(caller) {
		return Declined
	}
	// Once the message has gone, the receive must not be declined.
	if !e.CanRequest() || !e.SendBrief(c.peers.At(dest), c.envelope(c.rank, sendTag), out.Addr, out.Size) {
		e.Unlock()
		return Declined
	}
	var t engine.Transfer
	t.View.Base, t.Size, t.Key, t.Peer = in.Addr, in.Size, c.envelope(source, recvTag), c.peers.At(source)
	return c.process.tryReceive(&t, status)
}
