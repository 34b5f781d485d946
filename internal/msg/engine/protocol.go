package engine

import (
	"fmt"
	"unsafe"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/sys"
)

// The kinds of packet.
//
// A small message is one packet, whole. A larger one, up to the eager limit, is
// begin and then data. Beyond that limit, in synchronous mode, or while the
// receiver stores too much already, the sender offers the message, the receiver
// accepts it once it is matched, and only then does data follow, unless it is so little that
// the offer carries it. If either side's
// memory is within the other's reach, the data does not travel in packets; see direct.go.
const (
	wholePacket     = iota + 1 // an envelope, and all of the message
	beginPacket                // an envelope, and terms with the size
	offerPacket                // an envelope, terms with the size and the sender's request, and perhaps all of the message
	acceptPacket               // terms with both requests, and how much the receiver wants
	dataPacket                 // a piece for the request in Key.Context, or with 0 for the message begun
	withdrawPacket             // terms with the request of an offer that its sender cancels
	withdrawnPacket            // the same terms, if that offer was still unmatched
	landedPacket               // so many bytes, in Key.Tag, were put in place for the request in Key.Context
	takenPacket                // terms with a send whose receiver has copied its share
	throttlePacket             // terms whose size says whether a far rank stores too much
)

// continuedBit is added to the kind of a packet with an envelope; see Transfer.
const continuedBit = 1 << 7

func marked(kind uint8, continued bool) uint8 {
	if continued {
		return kind | continuedBit
	}
	return kind
}

// terms is the payload of the packets that carry no data.
type terms struct {
	size             int64
	sender, receiver ID // an offer has its send's label in place of a receiver
	// Of an offer or an acceptance: the memory, if the other side can reach it.
	memory transport.Target
}

const termsSize = int64(unsafe.Sizeof(terms{}))

// sendTerms reports whether there was room for the packet.
func (e *Engine) sendTerms(p *peer, packet uint8, key match.Key, t *terms) bool {
	payload := e.reserve(p, termsSize)
	if payload == 0 {
		return false
	}
	*sys.At[terms](payload) = *t
	e.commit(p, packet, key, termsSize)
	return true
}

// notify sends a packet that has no envelope, now or as soon as there is room. Such
// packets stay in order.
func (e *Engine) notify(p *peer, packet uint8, t *terms) {
	if p.lost || p.notes == 0 && e.sendTerms(p, packet, match.Key{}, t) {
		return
	}
	note := e.newRequest(noting)
	if note == nil {
		e.fail(fault{cause: noMemory, peer: p.rank})
		return
	}
	x := note.extra()
	x.packet, x.length, note.source, x.remote, x.memory = packet, t.size, int32(t.sender), t.receiver, t.memory
	e.activate(note, queued)
	p.notes++
	e.enqueue(p, &p.envelopes, note)
}

func (e *Engine) sendNote(p *peer, note *Request) bool {
	x := note.extra()
	if !e.sendTerms(p, x.packet, match.Key{}, &terms{x.length, ID(note.source), x.remote, x.memory}) {
		return false
	}
	p.envelopes.pop()
	p.notes--
	e.finish(note)
	e.release(note)
	return true
}

type cause uint8

const (
	none cause = iota
	unknownPacket
	strayPacket
	noMemory
	stopped
)

// fault is why an engine stopped. No message moves after one.
type fault struct {
	cause  cause
	packet uint8
	peer   int32
}

func (e *Engine) fail(f fault) {
	if e.fault.cause == none {
		e.fault, e.wary = f, true
		e.shm.Wake()
	}
}

// Fail stops the engine, unless it has stopped. Calls that are waiting, or come later,
// fail with reason.
func (e *Engine) Fail(reason error) {
	if e.fault.cause == none {
		e.stoppedBy = reason
		e.fail(fault{cause: stopped})
	}
}

// Stopped reports whether Err has something to say. Hot.
func (e *Engine) Stopped() bool { return e.fault.cause != none }

// Wary reports whether the engine has stopped, lost a peer or shut a context. Hot.
func (e *Engine) Wary() bool { return e.wary }

// Err returns what stopped the engine, or nil.
func (e *Engine) Err() error {
	if e.fault.cause == none {
		return nil
	}
	return e.describeFault()
}

func (e *Engine) describePeer(rank int32) string {
	if int(rank) >= e.config.Ranks {
		return "a rank of a connected job"
	}
	return fmt.Sprintf("rank %d of the job", rank)
}

func (e *Engine) describeFault() error {
	peer := e.describePeer(e.fault.peer)
	switch e.fault.cause {
	case unknownPacket:
		return errs.New(errs.Intern, "%s sent a packet of unknown kind %d; its memory is corrupt, or it runs another version", peer, e.fault.packet)
	case strayPacket:
		return errs.New(errs.Intern, "%s sent a packet of kind %d that fits no operation in progress; its memory may be corrupt", peer, e.fault.packet)
	case noMemory:
		return errs.New(errs.NoMem, "no memory for a message from %s", peer)
	default:
		return e.stoppedBy
	}
}

// Refusal explains why a call that makes a request returned nil.
func (e *Engine) Refusal() error {
	if e.fault.cause != none {
		return e.Err()
	}
	if e.requests.count == MaxRequests {
		return errs.New(errs.NoMem, "%d requests exist, which is the limit; complete or free some", MaxRequests)
	}
	return errs.New(errs.NoMem, "no memory for a request")
}
