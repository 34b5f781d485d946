package engine

import "github.com/weft/weft/internal/sys"

// queue is a line of requests with packets to send.
type queue struct{ first, last sys.Ptr[Request] }

func (q *queue) push(r *Request) {
	*r.next() = 0
	if q.first == 0 {
		q.first = sys.PtrTo(r)
	} else {
		*q.last.Get().next() = sys.PtrTo(r)
	}
	q.last = sys.PtrTo(r)
}

func (q *queue) pop() { q.first = *q.first.Get().next() }

func (q *queue) remove(r *Request) {
	var previous sys.Ptr[Request]
	place := &q.first
	for *place != sys.PtrTo(r) {
		previous, place = *place, place.Get().next()
	}
	if *place = *r.next(); *place == 0 {
		q.last = previous
	}
}
