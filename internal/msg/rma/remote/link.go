package remote

import "github.com/weft/weft/internal/msg/datatype"

// link is this rank's operations on one other. They are numbered from 1, and both
// they and their answers stay in order, so an answer confirms all that came before.
type link struct {
	rank int
	peer int32

	started   uint64
	sent      uint64 // or at least copied into the batch
	confirmed uint64
	asked     uint64 // the latest that a call on its way will confirm
	lastFetch uint64 // the latest that has a result

	calls, answered uint64 // how many batches have gone, and the latest that was answered

	unsent       fifo[unsent]
	batch        batch
	awaited      fifo[awaited]
	awaitedBytes int64
	pieceBytes   int64 // how much of the operation being sent fits a call with its strips
	refusal      error // that nobody has been told of
	crossing     crossing
	device       device

	streams   fifo[stream]
	streamed  uint64 // how many have ended
	needsPing bool   // some of those are not confirmed

	isBusy, isStalled bool
}

// batch is the small pieces that are being gathered for a call.
type batch struct {
	start          uintptr
	bytes, fetched int64
	pieces         int
	fetches        bool
	intricate      bool // only the target can do it
}

// unsent is what is left of an operation.
type unsent struct {
	Op
	keep Keep
}

// awaited is a piece whose result is still to come, or the end of an answered batch.
type awaited struct {
	result   datatype.View
	at, size int64
	keep     Keep
	refused  bool

	call, confirms uint64 // of an end: the batch's number, and its last whole operation's
}

// deliver hands out what a batch has fetched.
func (l *link) deliver(data uintptr) {
	for ; l.awaited.len() > 0 && l.awaited.front().call == 0; l.awaited.pop() {
		a := l.awaited.front()
		if !a.refused {
			a.result.Unpack(data, a.at, a.size)
		}
		data += uintptr(a.size)
	}
}

func (p *Port) link(rank int) *link {
	if p.links[rank] == nil {
		p.links[rank] = &link{rank: rank, peer: p.Ranks.At(rank)}
	}
	return p.links[rank]
}

func (l *link) takeRefusal() (err error) {
	err, l.refusal = l.refusal, nil
	return err
}

// fifo is a queue in a ring that grows. The zero value is empty.
type fifo[T any] struct {
	ring        []T // its length is a power of two
	first, size int
}

func (q *fifo[T]) len() int { return q.size }

func (q *fifo[T]) front() *T { return &q.ring[q.first] }

func (q *fifo[T]) at(i int) *T { return &q.ring[(q.first+i)&(len(q.ring)-1)] }

// push adds a zero value, and returns it.
func (q *fifo[T]) push() *T {
	if q.size == len(q.ring) {
		ring := make([]T, max(2*q.size, 2))
		copy(ring[copy(ring, q.ring[q.first:]):], q.ring[:q.first])
		q.ring, q.first = ring, 0
	}
	q.size++
	return q.at(q.size - 1)
}

func (q *fifo[T]) pop() {
	var zero T
	q.ring[q.first] = zero
	q.first, q.size = (q.first+1)&(len(q.ring)-1), q.size-1
}
