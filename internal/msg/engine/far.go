package engine

import (
	"time"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/msg/transport/network"
	"github.com/weft/weft/internal/sys"
)

// A far peer shares no memory with this rank. It gets the same packets, as the frames of
// a network, which unlike rings are read whether or not they are expected.

// far is the engine's state for all far peers.
type far struct {
	corked  bool          // frames wait for a FlushAll that will follow
	pushing bool          // or for the Flush of pushFar
	awaited bool          // the last poll was for one of them, and so took long
	told    sys.Ptr[peer] // a list of those that have been told to hold back
	skips   uint32        // polls that left the network out
	held    uint32        // sends wait for the timer; see burst
	timer   time.Duration // when that is due

	// The watcher reads these without the lock.
	polls    uint32
	asleep   uint32
	watching chan struct{} // closed when it has ended
}

// farBoredom is how many polls of rings one of the network stands for.
const farBoredom = 1 << farHaste

// Attach gives the engine a network, before that listens.
func (e *Engine) Attach(n *network.Network) {
	n.Adopt(borrower{e}, e.heap)
	n.Grow(len(e.peers))
	e.net, e.far.watching = n, make(chan struct{})
	go e.watch(n, e.far.watching)
}

// borrower is the engine as its network's goroutines see it.
type borrower struct{ *Engine }

func (b borrower) Borrow(fn func()) bool {
	defer b.shm.Wake() // a caller may wait for a connection
	return b.borrow(fn)
}

func (b borrower) Fail(err error) { b.Engine.Fail(errs.New(errs.ProcAborted, "%v", err)) }

// reserve returns where to write the payload of a packet for p, or 0 if there is no room.
func (e *Engine) reserve(p *peer, length int64) uintptr {
	if p.route != 0 {
		return e.net.Reserve(p.route.Get(), length)
	}
	return e.shm.Reserve(&p.link, length)
}

// commit sends what was just reserved and written.
func (e *Engine) commit(p *peer, kind uint8, key match.Key, length int64) {
	if p.route == 0 {
		e.shm.Commit(&p.link, kind, key, length)
		return
	}
	switch e.net.Commit(p.route.Get(), kind, key, length); {
	case e.far.pushing:
	case e.far.corked:
		e.net.Defer(p.route.Get())
	default:
		e.net.Flush(p.route.Get())
	}
}

// pushFar is push with as few system calls as can be.
func (e *Engine) pushFar(p *peer) bool {
	if p.route == 0 {
		return false
	}
	e.far.pushing, p.burst.bytes = true, 0
	progress := e.pushQueues(p)
	if e.far.pushing = false; progress {
		e.net.Flush(p.route.Get())
	}
	return e.reclaim(p) || progress
}

// farPeers counts the far peers that a poll waits for, as far as two.
type farPeers struct {
	only    sys.Ptr[network.Link]
	several bool
}

func (f *farPeers) add(p *peer) {
	if p.route != 0 && p.route != f.only {
		f.only, f.several = p.route, f.several || f.only != 0
	}
}

// pollFarIfDue spares those who wait for neighbours most of the network's system calls.
func (e *Engine) pollFarIfDue(waiting *farPeers) bool {
	const skipsWhileServing = 16
	sys.StoreRelease(&e.far.held, 0) // all that was held has been pushed
	e.far.skips++
	e.far.awaited = waiting.only != 0 || e.wildcards > 0
	switch {
	case waiting.several || e.wildcards > 0 || e.calls.serving > 0 && (e.far.skips >= skipsWhileServing || len(e.neighbours) == 1 || e.config.WithoutRings):
		e.far.skips = 0
		return e.pollFar(nil)
	case waiting.only != 0:
		return e.pollFar(waiting.only.Get())
	}
	return e.net.Unsent() && e.pollFar(nil)
}

// pollFar acts on the frames that have come, from one link or with nil from all.
func (e *Engine) pollFar(only *network.Link) bool {
	if e.net == nil || e.fault.cause != none {
		return false
	}
	e.boredom += farBoredom
	sys.StoreRelease(&e.far.polls, e.far.polls+1)
	e.net.Poll(only)
	return e.takeFrames()
}

func (e *Engine) takeFrames() bool {
	e.far.corked = true // so that the answers go together
	for f := e.net.Next(); f != nil; f = e.net.Next() {
		switch p := e.meet(f.Peer); {
		case e.fault.cause != none:
		case f.Flags&transport.Bulk == 0:
			e.act(p, f.Kind, &f.Key, f.Payload, int64(f.Length))
		default:
			if addr := e.landing(p, ID(f.Key.Context), int64(f.Length)); addr != 0 {
				p.route.Get().Land(addr)
			}
		}
	}
	if e.far.corked = false; e.net.Moved() {
		e.net.FlushAll()
	}
	return e.net.Moved()
}

// throttleFar tells a far peer what neighbours read in the mailbox.
func (e *Engine) throttleFar(p *peer) {
	if !p.told {
		p.told, p.nextTold, e.far.told = true, e.far.told, sys.PtrTo(p)
		e.notify(p, throttlePacket, &terms{size: 1})
	}
}

func (e *Engine) unthrottleFar() {
	for e.far.told != 0 {
		p := e.far.told.Get()
		if p.told, e.far.told = false, p.nextTold; !p.route.Get().Parted() {
			e.notify(p, throttlePacket, &terms{})
		}
	}
}

func (e *Engine) onThrottle(p *peer, t *terms) bool {
	if p.far {
		p.link.Dangle(t.size != 0)
	}
	return p.far
}

// Deliver waits until the far peers that a filter accepts have all that was sent to them,
// and know that their connections may end.
func (e *Engine) Deliver(filter func(peer int32) bool) error {
	queued := func() bool {
		for i := range e.blocked.count {
			if p := e.blocked.at(i); p.far && filter(p.rank) && !p.unreached() {
				return true
			}
		}
		return false
	}
	// An acknowledgement wakes nobody, so this wait never gets as far as long naps.
	for w := (Waiter{}); e.net != nil && (queued() || !e.net.Delivered(filter)); w.nap = firstNap {
		if e.pollFar(nil) {
			continue
		}
		if err := e.Idle(&w); err != nil {
			return err
		}
	}
	return nil
}

// HangUp closes the connection with a far peer, after Deliver.
func (e *Engine) HangUp(rank int32) {
	if p := e.peer(rank); p.route != 0 {
		p.link.Dangle(false)
	}
	e.net.HangUp(rank)
}

// endWithdrawals cancels the sends whose peer has left before it could answer.
func (e *Engine) endWithdrawals() {
	for r := range e.Requests {
		if r.state != withdrawing {
			continue
		}
		if p := e.peer(r.peer); p.route != 0 && p.route.Get().Parted() {
			p.expected--
			e.finishCancelledSend(r)
			e.shm.Wake()
		}
	}
}
