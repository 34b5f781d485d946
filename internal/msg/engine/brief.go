package engine

import (
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/transport/shm"
	"github.com/weft/weft/internal/sys"
)

// The messages of a small collective are dense, and their receivers know all about them. So
// they need no Transfer. Each function here does its job at once, or nothing. All are hot.

// SendBrief is SendNow for as much as shares a line with its envelope.
func (e *Engine) SendBrief(to int32, key match.Key, src uintptr, size int64) bool {
	p := e.peer(to)
	if size > ShortLimit || !e.clear(p, size) {
		return false
	}
	e.sendClear(p, key, src, size)
	return true
}

// PeekBrief returns the payload of a message, if that is next from a neighbour and in one packet.
// If the rank has nothing else to do it waits a moment; meets is as in a Transfer. Early says
// that nothing at all has come.
func (e *Engine) PeekBrief(from int32, key match.Key, size int64, meets bool) (payload uintptr, early bool) {
	p := e.peer(from)
	if p.far || e.wary || e.journal != nil || e.unexpected.Oldest() != nil {
		return 0, false
	}
	var packet *shm.Packet
	if e.requests.active == 0 {
		packet = e.await(p, meetingOf(key, meets))
	} else {
		e.relay.receiving(p)
		packet = p.link.Peek()
	}
	if packet == nil || packet.Kind() != wholePacket || packet.Len() != size || packet.Key != key {
		return 0, packet == nil
	}
	return p.link.Payload(packet), false
}

// DropBrief gives back the message that PeekBrief found.
func (e *Engine) DropBrief(from int32) {
	link := &e.peer(from).link
	link.Release(link.Peek())
}

// Leg is one of several brief messages: its peer, and which of a Row's blocks it has.
type Leg struct{ Peer, Block int32 }

// Row is blocks of one size.
type Row struct {
	First        uintptr
	Stride, Size int64
}

// Block returns where a block starts.
func (w *Row) Block(i int32) uintptr { return w.First + uintptr(int64(i)*w.Stride) }

// SendEach is SendBrief for one leg after another, and returns how many went.
func (e *Engine) SendEach(legs []Leg, key match.Key, w *Row) int {
	for i, leg := range legs {
		p := e.peer(leg.Peer)
		if w.Size > ShortLimit || !e.clear(p, w.Size) {
			return i
		}
		e.sendClear(p, key, w.Block(leg.Block), w.Size)
	}
	return len(legs)
}

// ReceiveEach takes one leg's message after another, as long as they are short and have come.
// It returns how many.
func (e *Engine) ReceiveEach(legs []Leg, key match.Key, w *Row) int {
	if e.wary || e.journal != nil || e.unexpected.Oldest() != nil {
		return 0
	}
	for i, leg := range legs {
		link := &e.peer(leg.Peer).link
		packet := link.Peek()
		if packet == nil || packet.Len() != w.Size || packet.Key != key || packet.Small(wholePacket) == 0 {
			return i
		}
		if w.Size >= 8 {
			sys.CopyWords(w.Block(leg.Block), packet.Small(wholePacket), w.Size)
		} else {
			sys.CopyBytes(w.Block(leg.Block), packet.Small(wholePacket), w.Size)
		}
		if !link.Pass() {
			link.Release(packet)
		}
	}
	return len(legs)
}
