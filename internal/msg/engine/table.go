package engine

import (
	"unsafe"

	"github.com/weft/weft/internal/sys"
)

// requestTable holds the requests in chunks that never move.
type requestTable struct {
	free        sys.Ptr[Request]
	count       uint32 // requests ever made
	active      int32  // pending ones
	completions uint32
	chunks      [MaxRequests >> chunkBits]*chunk
}

type chunk struct {
	requests [1 << chunkBits]Request
	extras   [1 << chunkBits]extra
}

func (r *Request) extra() *extra {
	i := uintptr(r.id % (1 << chunkBits))
	return &sys.At[chunk](uintptr(unsafe.Pointer(r)) - i*unsafe.Sizeof(*r)).extras[i]
}

func (t *requestTable) at(index uint32) *Request {
	return &t.chunks[index%MaxRequests>>chunkBits].requests[index%(1<<chunkBits)]
}

// CanRequest makes sure that a request is free, unless there are too many or the
// engine has stopped. Hot.
func (e *Engine) CanRequest() bool { return e.requests.free != 0 && e.fault.cause == none || e.grow() }

// take returns a request after CanRequest. Nothing that its last user left counts:
// the caller fills in what its kind reads.
func (t *requestTable) take(s standing) *Request {
	r := t.free.Get()
	t.free, r.standing, r.cancelled = *r.next(), s, false
	return r
}

// takeSent is take for a send that has gone already.
func (t *requestTable) takeSent(context uint64) *Request {
	r := t.take(standing{kind: sending, state: complete})
	r.match.Key().Context = context
	return r
}

// newRequest returns an inactive request, or nil.
func (e *Engine) newRequest(k kind) *Request {
	if !e.CanRequest() {
		return nil
	}
	return e.requests.take(standing{kind: k})
}

func (e *Engine) grow() bool {
	t := &e.requests
	if t.count == MaxRequests || e.fault.cause != none {
		return false
	}
	// Stored as an address, since it is no Go memory and hot code writes no pointer.
	address := (*uintptr)(unsafe.Pointer(&t.chunks[t.count%MaxRequests>>chunkBits]))
	if *address == 0 {
		if *address = e.heap.Alloc(int64(unsafe.Sizeof(chunk{}))); *address == 0 {
			return false
		}
	}
	r := t.at(t.count)
	r.id = ID(t.count)
	t.count++
	e.release(r)
	return true
}

// release frees a request that is not pending and holds no Go object.
func (e *Engine) release(r *Request) {
	if r.id += generation; r.id >= 1<<31 {
		r.id = r.id%MaxRequests | generation
	}
	r.kind, *r.next() = unused, e.requests.free
	e.requests.free = sys.PtrTo(r)
}

func (e *Engine) find(id ID) *Request {
	if uint32(id)%MaxRequests < e.requests.count {
		if r := e.requests.at(uint32(id)); r.id == id {
			return r
		}
	}
	return nil
}

// Lookup returns the request that an ID names, or nil if it was freed. Hot.
func (e *Engine) Lookup(id ID) *Request {
	if r := e.find(id); r != nil && r.kind < probed && !r.is(orphan) {
		return r
	}
	return nil
}

func (e *Engine) activate(r *Request, s state) {
	r.state = s
	e.requests.active++
}

// finish completes a request that is not a send.
func (e *Engine) finish(r *Request) {
	r.state = complete
	e.requests.active--
	e.requests.completions++
}

// Completions changes whenever a request completes. Hot.
func (e *Engine) Completions() uint32 { return e.requests.completions }

// Retire frees a Plain request that is not pending, or if it is persistent makes
// it inactive. Hot.
func (e *Engine) Retire(r *Request) {
	if r.is(persistent) {
		r.state = inactive
	} else {
		e.release(r)
	}
}
