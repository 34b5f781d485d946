package engine

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/trail"
	"github.com/weft/weft/internal/sys"
)

// A rank learns whether it is stuck from its callers as they are about to sleep, and from
// counts that moving messages keeps anyway. So none of this is on the path of a message.

// stall is the state of that.
type stall struct {
	tell   func()
	pulse  time.Duration
	due    time.Duration
	mark   uint64 // when it was last due
	waits  uint64 // that have ever slept
	asleep int    // callers

	inquiry   *Inquiry
	inquiries uint32
}

// OnStall has tell called, with the lock, after each pulse in which a caller slept and nothing moved.
func (e *Engine) OnStall(pulse time.Duration, tell func()) { e.stall.pulse, e.stall.tell = pulse, tell }

// mark changes whenever a packet is sent to a neighbour or taken from anybody, a request
// completes, or a wait first sleeps. Whatever else a rank does begins with one of those, or
// with a caller that leaves its wait.
func (e *Engine) mark() uint64 {
	mark := e.stall.waits<<32 + uint64(e.requests.completions)
	for i := range e.neighbours {
		mark += e.neighbours[i].link.Traffic()
	}
	if e.net != nil {
		mark += uint64(e.net.Frames())
	}
	return mark
}

// Sleeper is a caller that has answered an Inquiry.
type Sleeper struct {
	Waiter
	Call   trail.Call
	Thread int
}

// Inquiry makes each sleeping caller look once more at what it waits for, and if it
// finds nothing holds it until End.
type Inquiry struct {
	Sleepers []Sleeper

	engine   *Engine
	expected int
	mark     uint64
	moved    bool
	over     chan struct{}
}

// attend is a caller's part in all this. It reports whether the caller must look again before it sleeps.
func (e *Engine) attend(w *Waiter) bool {
	s := &e.stall
	if !w.slept {
		w.slept = true
		s.waits++
	}
	if q := s.inquiry; q != nil {
		if w.inquiry == s.inquiries {
			q.Sleepers = append(q.Sleepers, Sleeper{*w, e.Trail().Current(), unix.Gettid()})
			s.asleep++
			e.lock.unlock()
			<-q.over
			e.Lock()
			s.asleep--
		} else {
			w.inquiry = s.inquiries
		}
		return true
	}
	if now := sys.Now(); s.tell != nil && now >= s.due {
		mark := e.mark()
		if mark == s.mark {
			s.tell()
		}
		s.mark, s.due = mark, now+s.pulse
	}
	return false
}

// Asked reports whether an Inquiry may be about to read the Subject.
func (w *Waiter) Asked() bool { return w.inquiry != 0 }

// Examine is Visit, unless the engine has stopped.
func (e *Engine) Examine(fn func()) (running bool) {
	e.Visit(func() {
		if running = e.fault.cause == none; running {
			fn()
		}
	})
	return running
}

// Inquire begins an inquiry, of which there can be one at a time.
func (e *Engine) Inquire() *Inquiry {
	q := &Inquiry{engine: e, expected: e.stall.asleep, mark: e.mark(), over: make(chan struct{})}
	e.stall.inquiry = q
	e.stall.inquiries++
	// The rank may have no caller, and then its helper could still act on what has come.
	q.moved = e.shm.Ringing() && e.serveCalls() || e.Poll() || e.pollFar(nil) || e.advanceTasks(false) || e.sweep(0)
	if e.requests.active != 0 && q.expected == 0 { // a handler may have started them
		e.shm.SetUnattended(e.requests.active, e.calls.serving != 0)
	}
	e.shm.Wake()
	return q
}

// Settled reports whether no caller is still asleep. One that wakes keeps the lock until it
// is held or has found something.
func (q *Inquiry) Settled() bool { return len(q.Sleepers) == q.engine.stall.asleep }

// Answered reports whether as many callers are held as were asleep.
func (q *Inquiry) Answered() bool { return len(q.Sleepers) >= q.expected }

// Mark returns the engine's mark, and whether that is as it was when the inquiry began.
func (q *Inquiry) Mark() (mark uint64, still bool) {
	return q.mark, !q.moved && q.engine.mark() == q.mark
}

// End lets the callers go on. No lock is needed.
func (q *Inquiry) End() {
	q.engine.Examine(func() { q.engine.stall.inquiry = nil })
	close(q.over)
}

// InFlight reports whether something is on its way to a far peer, or a connection is being
// made or judged. What is sent to a neighbour has arrived at once.
func (e *Engine) InFlight() bool {
	for i := range e.blocked.count {
		if p := e.blocked.at(i); p.far && (p.envelopes.first != 0 || p.transfers.first != 0 || p.lent.first != 0) {
			return true
		}
	}
	return e.net != nil && !e.net.AtRest()
}

// Offloaded reports whether a Task is at work on another thread.
func (e *Engine) Offloaded() bool { return e.offloaded > 0 }

// Threaded reports whether the program may call from several threads at once.
func (e *Engine) Threaded() bool { return e.config.Callers != SerialThreads }

// Envelope describes a send, a receive or an early message.
type Envelope struct {
	match.Key
	Peer                 int32
	Bytes                int64
	Sending, Synchronous bool
}

// Envelope describes a request, unless it is neither a send nor a receive, or is a call.
func (r *Request) Envelope() (Envelope, bool) {
	key := r.match.Key()
	return Envelope{*key, r.peer, r.span.Size, r.kind == sending, r.mode()&Synchronous != 0}, r.kind <= receiving && !isCall(key)
}

// Early yields the messages that wait for a receive, the oldest first.
func (e *Engine) Early(yield func(Envelope) bool) {
	for m := e.unexpected.Oldest(); m != nil; m = m.Newer() {
		if a := arrivalOf(m); !yield(Envelope{Key: *m.Key(), Peer: a.peer, Bytes: a.size}) {
			return
		}
	}
}
