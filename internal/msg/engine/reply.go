package engine

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/sys"
)

// Calls and their replies without a request, and without a copy on either side of the ring.
// Everything here is hot.

// TryCall is Call, if the call can leave at once as one packet.
func (e *Engine) TryCall(to int32, key match.Key, header uintptr, headerSize int64, data *Span) bool {
	const mode = calling | Unsplit
	p, t := e.peer(to), Transfer{Span: Span{View: datatype.Bytes(header), Size: headerSize}, Key: key, Peer: to}
	if t.Key.Context |= CallBit; data != nil && headerSize == 0 {
		t.Span = *data
	}
	if data == nil || headerSize == 0 {
		if !e.SendNow(&t, mode) {
			return false
		}
	} else {
		size := headerSize + data.Size
		if p.envelopes.first != 0 || e.hindered(&t) || size > e.pieceSize(p, size, mode) {
			return false
		}
		payload := e.reserve(p, size)
		if payload == 0 {
			return false
		}
		sys.Copy(payload, header, headerSize)
		e.fill(p, payload+uintptr(headerSize), data, 0, data.Size)
		e.commit(p, wholePacket, t.Key, size)
		e.Note(Sent, to, &t.Key, size)
	}
	e.announceCall(p, &t.Key)
	return true
}

// replySpins is long enough for a neighbour that is in the library to serve the largest call.
const replySpins = 2 * lingerSpins

// PeekReply waits a moment for an expected reply in a context, and returns its payload, or 0
// if anything else must be served first. The caller stands in for the handler, and then
// calls DropReply.
func (e *Engine) PeekReply(from int32, context uint64) uintptr {
	p := e.peer(from)
	if p.far || e.calls.first != 0 || e.wary {
		return 0
	}
	packet := p.link.Peek()
	if packet == nil && !e.config.Crowded && e.lock.held != sys.PtrTo(&e.lock.mutex) {
		for n := 0; n < replySpins && packet == nil && !e.shm.Ringing(); n++ {
			p.link.PrefetchReply() // for the next call
			sys.Relax()
			packet = p.link.Peek()
		}
	}
	if packet == nil || packet.Kind() != wholePacket || packet.Key.Context != context|CallBit || packet.Key.Tag != ReplyTag {
		return 0
	}
	return p.link.Payload(packet)
}

// DropReply is done with the reply that PeekReply returned.
func (e *Engine) DropReply(from int32) {
	p := e.peer(from)
	p.expected--
	p.link.Release(p.link.Peek())
}
