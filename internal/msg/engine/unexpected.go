package engine

import (
	"fmt"
	"time"
	"unsafe"

	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/sys"
)

// arrival is a message that came before its receive. Its data, as far as
// that comes unasked, follows it in memory.
type arrival struct {
	match     match.Message // first, so that a matched message is its arrival
	terms                   // with a sender if it is an offer
	have      int64
	peer      int32
	source    int32 // as it was sent; see peer.envelope
	continued bool
	nextCall  sys.Ptr[arrival]
}

const arrivalSize = int64(unsafe.Sizeof(arrival{}))

func arrivalOf(m *match.Message) *arrival { return (*arrival)(unsafe.Pointer(m)) }

func (a *arrival) data() uintptr { return uintptr(sys.PtrTo(a)) + uintptr(arrivalSize) }

// footprint is the memory of an arrival. That of an offer has what it carried from the start.
func (a *arrival) footprint() int64 {
	if a.sender != 0 {
		return arrivalSize + a.have
	}
	return arrivalSize + a.size
}

// fillArrival adds data to an arrival, and reports whether it is whole now.
func (e *Engine) fillArrival(a *arrival, src uintptr, n int64) bool {
	sys.Copy(a.data()+uintptr(a.have), src, n)
	if a.have += n; a.have == a.size && isCall(a.match.Key()) {
		e.queueCall(a)
	}
	return a.have == a.size
}

// storeArrival queues a message, with room for its data. Past the limit, senders
// are told to offer their messages instead. What they have already put in their
// rings still comes, so the limit is overshot by at most the size of those.
func (e *Engine) storeArrival(p *peer, kind uint8, key *match.Key, t *terms, room int64) *arrival {
	bytes := arrivalSize + room
	a := sys.At[arrival](e.heap.Alloc(bytes))
	if a == nil {
		e.fail(fault{cause: noMemory, peer: p.rank})
		return nil
	}
	*a.match.Key(), a.terms, a.have, a.peer, a.continued = p.envelope(key), *t, 0, p.rank, kind&continuedBit != 0
	a.source = key.Source
	if !isCall(key) {
		e.unexpected.Add(&a.match, e.heap)
	}
	if e.stored += sys.BlockSize(bytes); e.stored > e.config.UnexpectedLimit && !e.throttled {
		e.throttled = true
		e.shm.SetThrottled(true)
		e.Note(Throttled, -1, nil, e.stored)
	}
	if e.throttled && p.far {
		e.throttleFar(p)
	}
	e.Note(Early, p.rank, key, t.size)
	return a
}

func (e *Engine) freeArrival(a *arrival) {
	bytes := a.footprint()
	e.heap.Free(uintptr(sys.PtrTo(a)), bytes)
	if e.stored -= sys.BlockSize(bytes); e.throttled && e.stored <= e.config.UnexpectedLimit/2 {
		e.throttled = false
		e.shm.SetThrottled(false)
		e.unthrottleFar()
	}
}

// explainStall says, once, that a rank which holds its senders back has itself long
// been waiting. A program that counts on unlimited buffering would hang in silence.
func (e *Engine) explainStall(w *Waiter) {
	const long = 2 * time.Second
	if e.throttled && w.napped > long && !e.explained {
		e.explained = true
		fmt.Fprintf(e.config.Warnings, "weft: rank %d is waiting, and holds %d MiB of messages that it has not received. "+
			"Its senders now wait for it too. If the job hangs, receive sooner or raise --mca unexpected_limit.\n", e.config.Rank, e.stored>>20)
	}
}

func (e *Engine) storeData(p *peer, payload uintptr, length int64) bool {
	a := p.store.Get()
	if length > a.size-a.have {
		return false
	}
	if e.fillArrival(a, payload, length) {
		p.store = 0
		p.expected--
	}
	return true
}

// receiveStoredNow is ReceiveNow while messages are stored.
func (e *Engine) receiveStoredNow(t *Transfer, merge *Merge, result *Result) bool {
	if t.Key.Context&match.ByProcess != 0 { // the key has a stamp, and stored messages a sender
		return false
	}
	a := arrivalOf(e.unexpected.Find(&t.Key, e.heap))
	if a == nil || a.sender != 0 || a.have != a.size || a.size > t.Size || a.continued != t.Continued {
		return false
	}
	e.unexpected.Remove(&a.match)
	if result != nil {
		*result = Result{Source: a.source, Tag: a.match.Key().Tag, Bytes: a.size}
	}
	t.write(merge, 0, a.data(), a.size)
	e.Note(Received, a.peer, a.match.Key(), a.size)
	e.freeArrival(a)
	return true
}

// receiveStored gives r a message that is no longer queued, and frees its arrival.
func (e *Engine) receiveStored(r *Request, a *arrival) {
	p := e.peer(a.peer)
	p.neglect.since = 0
	if p.store == sys.PtrTo(a) {
		p.store = 0
		p.expected--
	}
	r.span.write(r.merger(), 0, a.data(), a.have)
	r.continued = a.continued
	e.beginReceive(r, p, a.match.Key(), &a.terms, a.have)
	r.source = a.source
	e.freeArrival(a)
}
