package sa

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/ib/mad"
)

// request is a message that waits for its answer.
type request struct {
	mad.Packet
	from    mad.Address
	long    []byte // the whole message, if it is more than a packet
	arrived time.Duration
}

// ring is a queue.
type ring[T any] struct {
	items      []T
	head, size int
}

func (r *ring[T]) at(i int) *T { return &r.items[(r.head+i)&(len(r.items)-1)] }

func (r *ring[T]) push(item T) {
	if r.size == len(r.items) {
		items := make([]T, max(2*r.size, 4))
		copy(items[copy(items, r.items[r.head:]):], r.items[:r.head])
		r.items, r.head = items, 0
	}
	*r.at(r.size) = item
	r.size++
}

func (r *ring[T]) pop() (item T) {
	item, *r.at(0) = *r.at(0), item
	r.head, r.size = (r.head+1)&(len(r.items)-1), r.size-1
	return item
}

// Every request starts in the quick line. One that proves large, or is a change
// that its port has no credit for, moves to the slow line.
const (
	quick = iota
	slow
)

// queues serves the ports in turn, so that a flood delays only its own sender.
type queues struct {
	lines   [2]ring[*account] // the ports that have requests in each line
	waiting int
	spare   []*request
	slowAt  time.Duration // when the slow line is next served even though the quick one is not empty
}

func (q *queues) enqueue(line int, a *account, r *request) {
	if a.waiting[line].size == 0 {
		q.lines[line].push(a)
	}
	a.waiting[line].push(r)
	q.waiting++
}

// dequeue takes a request from the port whose turn it is.
func (q *queues) dequeue(line int) (*account, *request) {
	a := q.lines[line].pop()
	r := a.waiting[line].pop()
	if q.waiting--; a.waiting[line].size > 0 {
		q.lines[line].push(a)
	}
	return a, r
}

func (q *queues) newRequest() (r *request) {
	if last := len(q.spare) - 1; last >= 0 {
		r, q.spare = q.spare[last], q.spare[:last]
		return r
	}
	return new(request)
}

func (q *queues) recycle(r *request) {
	if r.long = nil; len(q.spare) < maxWaiting {
		q.spare = append(q.spare, r)
	}
}

func (r *request) fill(m *mad.Message, now time.Duration) *request {
	clear(r.Packet[copy(r.Packet[:], m.Data):])
	r.from, r.arrived = m.Address, now
	if len(m.Data) > mad.PacketSize {
		r.long = slices.Clone(m.Data)
	}
	return r
}

func (s *Server) receive(m *mad.Message) {
	const offMethod = 3
	switch {
	case len(m.Data) < mad.AdminHeaderSize:
		s.count.Dropped++
	case mad.Method(m.Data[offMethod]).IsResponse():
		s.takeResponse(m)
	case len(m.Data) > maxRequest:
		s.count.Dropped++
	case s.registry == nil:
		s.hold(new(request).fill(m, s.now))
	default:
		s.admit(s.newRequest().fill(m, s.now))
	}
}

func (s *Server) takeResponse(m *mad.Message) {
	if s.mirror != nil {
		s.takeCopy(m)
	} else if header := m.Header(); s.registry != nil && header.Method() == mad.ReportResp {
		s.confirm(s.accountAt(m.LID), header.TID())
	}
}

func (s *Server) admit(r *request) {
	a := s.accountAt(r.from.LID)
	if a == nil {
		s.hold(r)
		return
	}
	if mine := a.waiting[quick].size + a.waiting[slow].size; mine >= maxWaiting || mine >= fewWaiting && s.waiting >= crowded {
		s.count.Dropped++
		s.warnf(a, "floods subnet administration, which drops its requests while too many wait")
		s.recycle(r)
		return
	}
	s.enqueue(quick, a, r)
}

// serve answers a share of the quick line, and then at most one large query.
//
// The kernel's queue is first come, first served. So while requests pour in,
// each port gets only one answer, and the rest of the time goes to reading.
func (s *Server) serve(pouring bool) {
	share := stepRequests
	if pouring {
		share = s.lines[quick].size
	}
	for n := 0; n < share && s.lines[quick].size > 0; n++ {
		a, r := s.dequeue(quick)
		// Changes keep their order.
		mustWait := isChange(r.Method()) && (a.waiting[slow].size > 0 || !a.credit.allows(s.now, creditBurst))
		if mustWait || !s.answer(a, r, smallQuery) {
			s.enqueue(slow, a, r)
		} else {
			s.recycle(r)
		}
	}
	if s.lines[quick].size > 0 {
		if s.wakeBy(s.now); s.now < s.slowAt {
			return
		}
	}
	s.serveSlow()
}

func (s *Server) serveSlow() {
	line := &s.lines[slow]
	for range line.size {
		if at := (*line.at(0)).credit.readyAt(creditBurst); at > s.now {
			s.wakeBy(at)
			line.push(line.pop())
			continue
		}
		a, r := s.dequeue(slow)
		s.query.work = 0
		s.answer(a, r, largeQuery)
		s.recycle(r)
		s.slowAt = s.now + time.Duration(s.query.work)*recordPrice
		s.wakeBy(s.now)
		return
	}
}

// waitingRoom holds requests from unknown LIDs. A host is active, and asks at
// once, a moment before the snapshot that has it is published.
type waitingRoom struct {
	ring[*request]
	byLID map[uint16]int
}

func (s *Server) hold(r *request) {
	w := &s.held
	if w.size == maxHeld || w.byLID[r.from.LID] == maxHeldPerLID {
		s.count.Dropped++
		return
	}
	if w.byLID == nil {
		w.byLID = map[uint16]int{}
	}
	w.byLID[r.from.LID]++
	w.push(r)
}

func (s *Server) expireHeld() {
	for w := &s.held; w.size > 0; s.count.Dropped++ {
		if until := (*w.at(0)).arrived + holdTime; s.now < until {
			s.wakeBy(until)
			return
		}
		if w.byLID[w.pop().from.LID]--; w.size == 0 {
			*w = waitingRoom{}
		}
	}
}

func (s *Server) releaseHeld() {
	held := s.held
	for s.held = (waitingRoom{}); held.size > 0; {
		s.admit(held.pop())
	}
}
