package engine

import (
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/transport/shm"
)

// The messages of a small collective are dense, and their receivers know all about them. So
// they need no Transfer. Each function here does its job at once, or nothing. All are hot.

// SendBrief is SendNow for as much as shares a line with its envelope.
func (e *Engine) SendBrief(to int32, key match.Key, src uintptr, size int64) bool {
	p := e.peer(to)
	if size > ShortLimit || !e.clear(p, size) {
		return false
	}
	e.relay.sent = true
	p.link.SendSmall(wholePacket, key, src, size)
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
