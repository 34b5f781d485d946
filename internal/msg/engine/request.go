package engine

import (
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/msg/transport/network"
	"github.com/weft/weft/internal/sys"
)

// ID names a request by its index and a generation, so that a stale ID finds
// nothing. It is at least 1<<22 and below 1<<31.
type ID uint32

const (
	indexBits  = 22
	chunkBits  = 10
	generation = 1 << indexBits

	// MaxRequests is the most requests that a rank can hold at once.
	MaxRequests = 1 << indexBits
)

type kind uint8

const (
	sending kind = iota
	receiving
	running // a Task
	probed  // a message that was matched and is yet to be received
	noting  // a packet of the protocol that found no room
	unused
)

type state uint8

const (
	inactive state = iota
	complete
	queued      // its first packet has not gone out
	offered     // a send that waits for its receive
	withdrawing // an offered send that is being cancelled
	lent        // a send that has done its part, and whose memory is still being read
	posted      // a receive that waits for its message
	moving      // data is flowing, or a Task is under way
)

// flags qualify a request. A send's Mode is among them.
type flags uint16

const (
	persistent flags = 1 << (5 + iota)
	held             // it has an entry in holds
	orphan           // the program freed it while it was pending
	detached         // completion frees it and lowers its tally
	ownsData         // completion frees its span
	merging
	failed  // it met an Obstacle
	sharing // the receiver of this send is copying its share
	light   // see light.go
)

// Request is one operation. It lies outside the Go heap, in two cache lines.
type Request struct {
	match match.Receive // first, so that a matched receive is its request

	span        Span
	total       int64 // bytes in a received message as it was sent
	id          ID
	peer        int32
	source, tag int32
	standing
	cancelled, continued bool
}

// extra is the part of a request that a small message does not need. It is kept
// apart, so that thousands of posted receives fit the cache.
type extra struct {
	length  int64 // bytes of the message that will move
	moved   int64
	remote  ID    // the peer's request for the same message
	partner int32 // the peer of a receive that has its message, or of a request that failed
	packet  uint8
	tally   sys.Ptr[int32]
	message sys.Ptr[arrival]
	merge   Merge

	memory   transport.Target // of a send: where its data goes, if it can be put there
	exposure network.Exposure // of a receive
	ticket   uint32
	label    uint32
}

// standing is the part of a request that starts afresh with each use.
type standing struct {
	kind  kind
	state state
	flags flags
}

// next links the request in a queue, or among the unused.
func (r *Request) next() *sys.Ptr[Request] { return (*sys.Ptr[Request])(r.match.Spare()) }

func (r *Request) aim(t *Transfer) *Request {
	*r.match.Key(), r.span, r.peer, r.continued = t.Key, t.Span, t.Peer, t.Continued
	return r
}

func (r *Request) is(f flags) bool { return r.flags&f != 0 }

func (r *Request) mode() Mode {
	return Mode(r.flags) & (Synchronous | Unsplit | Awaited | calling | buffered)
}

// Result is how a request ended.
type Result struct {
	Source, Tag int32
	Bytes       int64 // what was received
	Cancelled   bool
}

// ID returns the request's ID. Hot.
func (r *Request) ID() ID { return r.id }

// Pending reports whether the request has started and not completed. Hot.
func (r *Request) Pending() bool { return r.state > complete }

// Inactive reports whether a persistent request waits to be started. Hot.
func (r *Request) Inactive() bool { return r.state == inactive }

// Persistent reports whether the request outlives its completion. Hot.
func (r *Request) Persistent() bool { return r.is(persistent) }

// Plain reports whether hot code can do everything that is left to do for the
// request: no Task has a part in it, and finishing it lets go of no Go object. Hot.
func (r *Request) Plain() bool {
	return !r.is(held) || r.is(persistent) && (r.kind != running || r.is(light))
}

// Transfers reports whether the request is a send or a receive. Hot.
func (r *Request) Transfers() bool { return r.kind <= receiving }

// Context is the context in which the request was made. Hot.
func (r *Request) Context() uint64 { return r.match.Key().Context }

// Result describes a request that is not pending. Only a receive has a source,
// tag and size. Hot.
func (r *Request) Result() Result {
	if r.kind != receiving || r.state == inactive || r.cancelled {
		return Result{Source: match.AnySource, Tag: match.AnyTag, Cancelled: r.cancelled && r.state != inactive && !r.is(failed)}
	}
	return Result{Source: r.source, Tag: r.tag, Bytes: min(r.total, r.span.Size)}
}

// Sizes returns the size of a completed receive's message, and of its memory. Hot.
func (r *Request) Sizes() (sent, room int64) { return r.total, r.span.Size }

// Continued reports what a completed receive's sender gave in its Transfer. Hot.
func (r *Request) Continued() bool { return r.continued }

func (r *Request) transfer() *Transfer {
	return &Transfer{Span: r.span, Key: *r.match.Key(), Peer: r.peer, Continued: r.continued}
}

// Truncated reports whether a completed receive was too small for its message. Hot.
func (r *Request) Truncated() bool {
	return r.kind == receiving && r.total > r.span.Size && r.state == complete
}
