package engine

import "github.com/weft/weft/internal/sys"

// The helper stands in for a rank that has gone off to compute. It costs that
// rank nothing until a peer that has waited for a while nudges it.

// helperPatience is how many fruitless rounds the helper makes before it sleeps.
const helperPatience = 64

func (e *Engine) help() {
	defer close(e.helperDone)
	for seen := uint32(0); ; {
		seen = e.shm.AwaitNudge(seen)
		if sys.LoadAcquire(&e.closing) != 0 {
			return
		}
		e.borrow(func() {})
	}
}

// Rouse makes sleeping callers, and the helper, give Tasks a turn. No lock is needed.
func (e *Engine) Rouse() {
	e.shm.Wake()
	e.shm.Nudge()
}

// borrow is for threads other than the program's. Unless the engine has stopped, it takes
// the lock, runs fn, and makes progress until nothing moves or the program wants it back.
func (e *Engine) borrow(fn func()) bool {
	favoured := e.lock.seize()
	defer e.lock.handBack(favoured)
	sys.StoreRelease(&e.lock.wanted, 0)
	if e.fault.cause != none {
		return false
	}
	polls := sys.LoadAcquire(&e.far.polls)
	fn()
	if e.standIn(); e.requests.active != 0 { // a handler may have started them
		e.shm.SetUnattended(e.requests.active, e.calls.serving != 0)
	}
	sys.StoreRelease(&e.far.polls, polls) // those are the program's
	return true
}

func (e *Engine) standIn() {
	e.Note(StoodIn, -1, nil, 0)
	for idle := 0; idle < helperPatience && sys.LoadAcquire(&e.lock.wanted) == 0; idle++ {
		if e.shm.Ringing() && e.serveCalls() || e.Poll() || e.advanceTasks(false) || e.sweep(0) {
			idle = 0
			e.shm.Wake()
		} else {
			sys.Yield()
		}
	}
}

// nudgePeers wakes the helpers of the peers that this rank may be waiting for:
// those that have left operations unfinished, and those that leave it no room.
func (e *Engine) nudgePeers() {
	e.Summon()
	if e.wildcards > 0 || e.probing {
		e.probing = false
		for i := 0; e.sender(i) != nil; i++ {
			e.sender(i).nudgeIfUnattended()
		}
	}
	for i := range e.watched.count {
		e.watched.at(i).nudgeIfUnattended()
	}
	for i := range e.blocked.count {
		e.blocked.at(i).nudge()
	}
}

func (p *peer) nudgeIfUnattended() {
	if p.link.Unattended() {
		p.link.Nudge()
	}
}

// Closed reports whether Close has been called. No lock is needed.
func (e *Engine) Closed() bool { return sys.LoadAcquire(&e.closing) != 0 }
