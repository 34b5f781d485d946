package engine

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/sys"
)

// A call is a message that its target acts on without a receive. It travels as an
// eager message in a context that no receive has, and its sender rings the target's
// bell, which takes a waiting target out of hot code to serve it.

const (
	// MaxCall is the most that a call carries.
	MaxCall = 32 << 10
	// CallBit is a bit that no context may have.
	CallBit = 1 << 63
)

// Handler acts on a call, with the lock held. It may start things, but not wait. The
// payload is aligned to a word, and lasts until it returns.
type Handler func(key match.Key, payload []byte)

type calls struct {
	serving     int32 // the number of handlers
	queued      int32 // calls that have found no room yet
	listening   int32 // how many more fruitless polls leave the bell ringing
	lastCaller  int32
	unanswered  peerSet
	first, last sys.Ptr[arrival]
	handlers    map[uint64]Handler
	onNotice    func(from, tag int32, payload []byte)
}

func isCall(key *match.Key) bool { return key.Context&CallBit != 0 }

// Serve gives a handler the calls that come in a context, or with nil ends that.
// A call that finds no handler is dropped.
func (e *Engine) Serve(context uint64, handler Handler) {
	c := &e.calls
	if c.handlers == nil {
		c.handlers = map[uint64]Handler{}
	}
	if c.handlers[context] = handler; handler == nil {
		delete(c.handlers, context)
	}
	c.serving = int32(len(c.handlers))
}

// Call sends a copy of a header, followed by data unless that is nil, to the handler
// of key's context at a peer. Calls to one peer are served in order. It never waits.
func (e *Engine) Call(to int32, key match.Key, header []byte, data *Span) error {
	t := Transfer{Key: key, Peer: to}
	t.Key.Context |= CallBit
	if t.Size = int64(len(header)); data != nil {
		t.Size += data.Size
	}
	if t.Size > MaxCall {
		return errs.New(errs.Intern, "a call of %d bytes is over the limit of %d", t.Size, MaxCall)
	}
	block := e.heap.Alloc(t.Size)
	if block == 0 {
		return errs.New(errs.NoMem, "no memory for a message of %d bytes", t.Size)
	}
	copy(sys.Slice[byte](block, len(header)), header)
	if t.View = datatype.Bytes(block); data != nil {
		data.View.Pack(block+uintptr(len(header)), data.Offset, data.Size)
	}
	r := e.NewSend(&t, calling|Unsplit)
	if r == nil {
		e.heap.Free(block, t.Size)
		return e.Refusal()
	}
	r.flags |= ownsData
	r.Detach(&e.calls.queued)
	e.Start(r)
	return nil
}

// ReplyTag marks a call for which its receiver has called ExpectReply. It needs no bell,
// which between two cores takes longer than the call.
const ReplyTag = -1 << 31

// PatientTag marks a call that its sender does not wait for, so that no helper is woken for it.
const PatientTag = ReplyTag + 1<<8

// ExpectReply says that a peer will send one call with ReplyTag. Hot.
func (e *Engine) ExpectReply(from int32) { e.expect(e.meet(from)) }

// Called reports whether calls may be waiting for this rank to serve them. Hot.
func (e *Engine) Called() bool { return e.shm.Ringing() }

// Crowded reports whether ranks take turns on CPUs, so that each answer costs a switch.
func (e *Engine) Crowded() bool { return e.config.Crowded }

// Backlog reports whether messages for a peer wait for room, so that more calls
// would only take memory. Hot.
func (e *Engine) Backlog(to int32) bool { return e.peer(to).envelopes.first != 0 }

func (e *Engine) announceCall(p *peer, key *match.Key) {
	switch {
	case p.far:
	case key.Tag == PatientTag:
		p.link.Ring()
	case key.Tag != ReplyTag:
		p.link.Ring()
		e.calls.unanswered.add(p, &p.inCalled)
	case !e.config.Crowded:
		e.calls.listening, e.calls.lastCaller = listeningPolls, p.rank
		e.keepRinging()
	}
}

// firstSummons is the fruitless poll at which a waiter first wakes the helpers of
// the peers that it has called.
func (e *Engine) firstSummons() uint32 {
	if e.config.Crowded {
		return 1
	}
	return spins / 2 // any sooner, and ranks that are only between two calls keep waking each other's
}

// Summon wakes the helpers of called peers that are busy outside the library. Waiting
// does so by itself; this is for a call whose sender will not wait. Hot.
func (e *Engine) Summon() {
	for set, i := &e.calls.unanswered, 0; i < set.count; {
		if p := set.at(i); p.link.Ringing() {
			if p.link.Away() {
				p.link.Nudge()
			}
			i++
		} else {
			set.drop(i, &p.inCalled)
		}
	}
}

func (e *Engine) queueCall(a *arrival) {
	c := &e.calls
	if a.match.Key().Tag == ReplyTag {
		e.peer(a.peer).expected--
	}
	if a.nextCall = 0; c.first == 0 {
		c.first = sys.PtrTo(a)
		e.keepRinging()
	} else {
		c.last.Get().nextCall = sys.PtrTo(a)
	}
	c.last = sys.PtrTo(a)
}

// listeningPolls is how long a rank that has replied to a neighbour leaves its own bell ringing.
// A call that follows at once then finds it reading the rings, and need not move the bell's
// line. It is less than helperPatience.
const listeningPolls = 12

func (e *Engine) keepRinging() {
	if !e.shm.Ringing() {
		e.shm.SetRinging(true)
	}
}

// serveCalls answers the bell, and reports whether there was anything to do. The bell
// stays silent only after a round that found nothing, so no call is left behind.
func (e *Engine) serveCalls() (progress bool) {
	const rounds = 8
	c := &e.calls
	for round := 1; ; round++ {
		if c.listening > 0 {
			// The first polls leave the caller time to see that its wait is over.
			if c.listening--; c.listening < listeningPolls-2 && c.first == 0 && e.listen() {
				progress = true
			}
		} else {
			e.prefetchRings() // while the bell's line is on its way
			e.shm.SetRinging(false)
		}
		if !e.drainAll(0) && c.first == 0 {
			break
		}
		progress = true
		for c.first != 0 {
			e.serveCall()
		}
		if round == rounds || c.listening > 0 {
			e.keepRinging()
			break
		}
	}
	if progress {
		e.shm.Wake() // another thread may wait for what a handler did
	}
	return progress
}

// ServeArrived serves every call, and takes every piece of data, that neighbours have put in
// their rings so far.
func (e *Engine) ServeArrived() {
	const rounds = 8 // read more than a ring holds
	for round := 0; round < rounds && e.serveCalls(); round++ {
	}
}

// listen waits a moment for another call from the last caller, and serves it where it lies.
func (e *Engine) listen() bool {
	const spins = 8
	p := e.peer(e.calls.lastCaller)
	packet := p.link.Peek()
	for n := 0; n < spins && packet == nil; n++ {
		p.link.PrefetchReply()
		sys.Relax()
		packet = p.link.Peek()
	}
	if packet == nil || packet.Kind() != wholePacket || !isCall(&packet.Key) || packet.Key.Context == noticeContext|CallBit || packet.Key.Tag == ReplyTag {
		return false
	}
	e.handle(p.rank, packet.Key, sys.Slice[byte](p.link.Payload(packet), int(packet.Len())))
	p.link.Release(packet)
	return true
}

func (e *Engine) serveCall() {
	a := e.calls.first.Get()
	e.calls.first = a.nextCall
	e.handle(a.peer, *a.match.Key(), sys.Slice[byte](a.data(), int(a.size)))
	e.freeArrival(a)
}

func (e *Engine) handle(from int32, key match.Key, payload []byte) {
	key.Context &^= CallBit
	switch handler := e.calls.handlers[key.Context]; {
	case e.fault.cause != none:
	case handler != nil:
		handler(key, payload)
	case key.Context == noticeContext:
		e.calls.onNotice(from, key.Tag, payload)
	}
}
