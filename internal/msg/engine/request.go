package engine

import (
	"unsafe"

	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/reduce"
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
	unused kind = iota
	sending
	receiving
	running // a Task
	probed  // a message that was matched and is yet to be received
	noting  // a packet of the protocol that found no room
)

type state uint8

const (
	inactive state = iota
	complete
	queued      // its first packet has not gone out
	offered     // a send that waits for its receive
	withdrawing // an offered send that is being cancelled
	posted      // a receive that waits for its message
	moving      // data is flowing, or a Task is under way
)

// Request is one operation. It lies outside the Go heap.
type Request struct {
	match match.Receive // first, so that a matched receive is its request
	span  Span

	length int64 // bytes of the message that will move
	moved  int64
	total  int64 // bytes in the message as it was sent

	id          ID
	remote      ID // the peer's request for the same message
	peer        int32
	source, tag int32

	kind       kind
	state      state
	mode       Mode
	persistent bool
	cancelled  bool
	held       bool // it has an entry in holds
	orphan     bool // the program freed it while it was pending
	packet     uint8

	next    sys.Ptr[Request] // in a queue, or among the unused
	tally   sys.Ptr[int32]   // if set, completion frees the request and lowers this
	message sys.Ptr[arrival]
	merge   Merge
}

// Merge makes a receive store incoming op other, or with Second other op incoming.
// The receive's memory must be dense, and the kernel's width must divide a cache line.
type Merge struct {
	Kernel reduce.Kernel
	Other  uintptr
	Second bool
}

// Result is how a request ended.
type Result struct {
	Source, Tag int32
	Bytes       int64 // what was received
	Sent        int64 // what was sent, which is more if the message was truncated
	Cancelled   bool
}

// ID returns the request's ID. Hot.
func (r *Request) ID() ID { return r.id }

// Pending reports whether the request has started and not completed. Hot.
func (r *Request) Pending() bool { return r.state > complete }

// Inactive reports whether a persistent request waits to be started. Hot.
func (r *Request) Inactive() bool { return r.state == inactive }

// Persistent reports whether the request outlives its completion. Hot.
func (r *Request) Persistent() bool { return r.persistent }

// Plain reports whether hot code can do everything that is left to do for the
// request: it is no Task, and finishing it lets go of no Go object. Hot.
func (r *Request) Plain() bool { return !r.held || r.persistent && r.kind != running }

// Context is the context in which the request was made. Hot.
func (r *Request) Context() uint64 { return r.match.Key().Context }

// Result describes a request that is not pending. Only a receive has a source,
// tag and size. Hot.
func (r *Request) Result() Result {
	if r.kind != receiving || r.state == inactive || r.cancelled {
		return Result{Source: match.AnySource, Tag: match.AnyTag, Cancelled: r.cancelled && r.state != inactive}
	}
	return Result{Source: r.source, Tag: r.tag, Bytes: min(r.total, r.span.Size), Sent: r.total}
}

// Capacity is the size of a receive's memory. Hot.
func (r *Request) Capacity() int64 { return r.span.Size }

// Truncated reports whether a completed receive was too small for its message. Hot.
func (r *Request) Truncated() bool { return r.total > r.span.Size && r.state == complete }

// requestTable holds the requests in chunks that never move.
type requestTable struct {
	free        sys.Ptr[Request]
	count       uint32 // requests ever made
	active      int32  // pending ones
	completions uint32
	chunks      [MaxRequests >> chunkBits]uintptr
}

func (t *requestTable) at(index uint32) *Request {
	chunk := t.chunks[index%MaxRequests>>chunkBits]
	return sys.At[Request](chunk + uintptr(index%(1<<chunkBits))*unsafe.Sizeof(Request{}))
}

// newRequest returns an inactive request, or nil if there are too many. Whatever
// its last user left is overwritten here or when it starts.
func (e *Engine) newRequest(k kind) *Request {
	r := e.requests.free.Get()
	if r == nil || e.fault.cause != none {
		if r = e.growRequests(); r == nil {
			return nil
		}
	}
	e.requests.free = r.next
	r.kind, r.state, r.mode, r.persistent, r.cancelled, r.held, r.orphan = k, inactive, 0, false, false, false, false
	r.total, r.tally, r.merge.Kernel = 0, 0, 0
	return r
}

func (e *Engine) growRequests() *Request {
	t := &e.requests
	if t.count == MaxRequests || e.fault.cause != none {
		return nil
	}
	chunk := &t.chunks[t.count%MaxRequests>>chunkBits]
	if *chunk == 0 {
		if *chunk = e.heap.Alloc(int64(unsafe.Sizeof(Request{})) << chunkBits); *chunk == 0 {
			return nil
		}
	}
	r := t.at(t.count)
	r.id, r.next = ID(generation|t.count), 0
	t.count++
	return r
}

// release frees a request that is not pending and holds no Go object.
func (e *Engine) release(r *Request) {
	if r.id += generation; r.id >= 1<<31 {
		r.id = r.id%MaxRequests | generation
	}
	r.kind, r.next = unused, e.requests.free
	e.requests.free = sys.PtrTo(r)
}

func (e *Engine) find(id ID) *Request {
	index := uint32(id) % MaxRequests
	if index >= e.requests.count {
		return nil
	}
	if r := e.requests.at(index); r.id == id && r.kind != unused {
		return r
	}
	return nil
}

// Lookup returns the request that an ID names, or nil if it was freed. Hot.
func (e *Engine) Lookup(id ID) *Request {
	if r := e.find(id); r != nil && r.kind < probed && !r.orphan {
		return r
	}
	return nil
}

func (e *Engine) activate(r *Request, s state) {
	r.state = s
	e.requests.active++
}

func (e *Engine) complete(r *Request) {
	r.state = complete
	e.requests.active--
	e.requests.completions++
	if r.mode&ownsData != 0 {
		e.heap.Free(r.span.View.Base, r.span.Size)
	}
	if r.tally != 0 {
		*r.tally.Get()--
		e.release(r)
	}
}

// Retire frees a Plain request that is not pending, or if it is persistent makes
// it inactive. Hot.
func (e *Engine) Retire(r *Request) {
	if r.persistent {
		r.state = inactive
	} else {
		e.release(r)
	}
}

// Completions changes whenever a request completes. Hot.
func (e *Engine) Completions() uint32 { return e.requests.completions }

// Detach lets a new send free itself. It raises tally, which must stay alive, and
// lowers it again on completion. Hot.
func (r *Request) Detach(tally *int32) {
	*tally++
	r.tally = sys.PtrTo(tally)
}

// queue is a line of requests with packets to send.
type queue struct{ first, last sys.Ptr[Request] }

func (q *queue) push(r *Request) {
	r.next = 0
	if q.first == 0 {
		q.first = sys.PtrTo(r)
	} else {
		q.last.Get().next = sys.PtrTo(r)
	}
	q.last = sys.PtrTo(r)
}

func (q *queue) pop() { q.first = q.first.Get().next }

func (q *queue) remove(r *Request) {
	var previous sys.Ptr[Request]
	place := &q.first
	for *place != sys.PtrTo(r) {
		previous, place = *place, &place.Get().next
	}
	if *place = r.next; r.next == 0 {
		q.last = previous
	}
}
