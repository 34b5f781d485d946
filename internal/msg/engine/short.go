package engine

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/transport/shm"
)

// A small message costs what its instructions do, and on the general path most of those are
// calls and its description in memory. So the commonest cases have short ways: dense memory, a peer
// that is a process, and the caller whom the lock favours. Their arguments stay in registers.
//
// Each is called without the lock, and either does its job or does nothing. All are hot.

// A Caller is the goroutine that calls, or Serial.
type Caller uintptr

// Serial is any of the SerialThreads. To an engine with other callers it is a stranger.
const Serial Caller = 1

// ShortLimit is the largest message that SendShort and IsendShort take.
const ShortLimit = shm.SmallLimit

// clear reports whether a small message can go straight into p's ring.
func (e *Engine) clear(p *peer, size int64) bool {
	return p.link.HasLine() && p.envelopes.first == 0 && !e.wary && e.journal == nil && size <= e.config.EagerLimit && !p.link.Throttled()
}

// sendClear sends a message for which the way is clear.
func (e *Engine) sendClear(p *peer, key match.Key, src uintptr, size int64) {
	e.relay.sent = true
	p.link.SendSmall(wholePacket, key, src, size)
}

// Sit is TryLock for the caller whom the lock favours.
func (e *Engine) Sit(caller Caller) bool { return e.lock.sit(uintptr(caller)) }

// SendShort is SendNow in the standard mode.
func (e *Engine) SendShort(caller Caller, to int32, key match.Key, src uintptr, size int64) bool {
	if !e.lock.sit(uintptr(caller)) {
		return false
	}
	p := e.peer(to)
	if !e.clear(p, size) {
		e.lock.unlock()
		return false
	}
	e.sendClear(p, key, src, size)
	e.Unlock()
	return true
}

// IsendShort is Send in the standard mode. It returns 0 if it does nothing.
func (e *Engine) IsendShort(caller Caller, to int32, key match.Key, src uintptr, size int64) ID {
	if !e.lock.sit(uintptr(caller)) {
		return 0
	}
	p := e.peer(to)
	if !e.clear(p, size) || e.requests.free == 0 {
		e.lock.unlock()
		return 0
	}
	id := e.requests.takeSent(key.Context).id
	e.sendClear(p, key, src, size)
	e.Unlock()
	return id
}

// IrecvShort is Receive while no message is stored. It keeps the lock unless it returns nil.
func (e *Engine) IrecvShort(caller Caller, from int32, key match.Key, dst uintptr, size int64) *Request {
	if !e.lock.sit(uintptr(caller)) {
		return nil
	}
	p := e.peer(from)
	if e.wary || e.requests.free == 0 || e.unexpected.Oldest() != nil || p == &e.stranger {
		e.lock.unlock()
		return nil
	}
	r := e.requests.take(standing{kind: receiving, state: posted})
	*r.match.Key(), r.span, r.peer, r.total = key, Span{View: datatype.Bytes(dst), Size: size}, from, 0
	e.requests.active++
	e.expect(p)
	if !e.posted.Append(&r.match) {
		e.posted.Post(&r.match, e.heap)
	}
	return r
}
