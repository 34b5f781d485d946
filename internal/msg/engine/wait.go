package engine

import (
	"runtime"
	"time"

	"github.com/weft/weft/internal/msg/transport/shm"
	"github.com/weft/weft/internal/sys"
)

// A waiting caller spins, then yields its core, then sleeps. When ranks outnumber
// CPUs it yields at once, and sleeps sooner. Each figure counts fruitless polls.
const (
	spins          = 1 << 10 // about 20 µs
	yields         = 1 << 14 // about 4 ms, beside which the 20 µs of a wake-up is small
	firstYields    = 1 << 3  // while the other ranks may still be starting
	mostSleeps     = 5       // that each double it
	briefYields    = 1 << 3
	offloadedSpins = 1 << 4
	firstNudge     = 1 << 11
	// yieldBoredom is how many spins a yield stands for.
	yieldBoredom = 64
	// goroutineTurn is how often a goroutine that has the engine to itself lets
	// others run. That wakes a thread, so it must be rare.
	goroutineTurn = 1 << 11

	// A poll of the network stands for several. And where other callers wait too, they
	// may need this one's core.
	farHaste, sharedHaste = 3, 6

	firstNap   = 200 * time.Microsecond
	longestNap = 100 * time.Millisecond
)

// Waiter is the state of one wait. The zero value starts a new one.
type Waiter struct {
	idle   uint32
	ticket uint32
	haste  uint8 // halvings of its spins
	slept  bool
	// Outside says that something other than a rank or a thread of the program may end the
	// wait, and OnMemory that a plain store may.
	Outside, OnMemory bool
	inquiry           uint32 // the latest that it has seen
	nap               time.Duration
	napped            time.Duration // on this ticket
	// Grace is how long sweeps leave the messages of collectives in their rings.
	Grace time.Duration
	// Subject is what is awaited, for a report. It may be left until Asked.
	Subject any
}

// Reset notes that the caller has got further, so that its patience starts anew. Hot.
func (w *Waiter) Reset() { w.idle = 0 }

// Spin polls, and pauses without the lock if nothing moved. Call it in a loop
// until what is awaited has happened. If it returns false the lock is released,
// and the wait must go on through Idle. Hot.
func (e *Engine) Spin(w *Waiter) bool {
	if e.lights.pending != 0 {
		e.Unlock()
		return false
	}
	return e.SpinAsOwner(w)
}

// SpinAsOwner is Spin for the caller that does the work of the light requests. Hot.
func (e *Engine) SpinAsOwner(w *Waiter) bool {
	if e.needsRuntime() {
		e.Unlock()
		return false
	}
	if e.Poll() {
		w.idle = 0
		return true
	}
	e.noteIdle(w)
	e.lock.unlock()
	return e.pause(w) && e.lock.try()
}

// needsRuntime reports whether there is work that hot code cannot do.
func (e *Engine) needsRuntime() bool {
	return len(e.tasks) != 0 || e.wary && (e.fault.cause != none || e.wildcards > 0) || e.shm.Ringing()
}

// Idle is Spin that also serves calls and runs Tasks, sleeps when the wait is long, and always
// returns with the lock. After an error, every request is void.
func (e *Engine) Idle(w *Waiter) error {
	if e.fault.cause != none {
		return e.Err()
	}
	if e.Progress() {
		w.idle, e.quiet = 0, 0
		return nil
	}
	if e.noteIdle(w); w.idle == 1 { // the last wait may have ended by a store, and not by a message
		e.quiet = 0
	}
	// Many waiters share their patience, or a thousand goroutines would spin for seconds.
	if e.quiet++; w.idle > e.patience() || e.quiet > 2*e.patience() && w.idle > 8 {
		e.sleep(w)
	} else {
		e.lock.unlock()
		e.pauseGoroutine(w)
		e.Lock()
	}
	return e.Err()
}

// Progress is Poll, and a turn for each call and each Task.
func (e *Engine) Progress() bool {
	progress := e.Poll()
	if e.shm.Ringing() {
		progress = e.serveCalls() || progress
	}
	if e.adoptLights(); len(e.tasks) == 0 {
		return progress
	}
	// A turn for thousands of tasks must be worth it, so polls come in between.
	const tasksPerPoll = 64
	if e.taskCredit += tasksPerPoll; e.taskCredit < len(e.tasks) {
		return progress
	}
	e.taskCredit = 0
	return e.advanceTasks(true) || progress
}

// Offload counts Tasks that begin or end a stretch of work on another thread. While
// there are any, waiting callers sleep at once and leave it their cores.
func (e *Engine) Offload(change int32) { e.offloaded += change }

func (e *Engine) patience() uint32 {
	if e.offloaded > 0 {
		return offloadedSpins
	}
	if e.config.Crowded {
		return firstYields << e.sleeps
	}
	return spins + yields
}

func (e *Engine) spinning(w *Waiter) bool {
	return !e.config.Crowded && w.idle <= spins>>(w.haste%32)
}

func (e *Engine) noteIdle(w *Waiter) {
	switch w.haste = 0; {
	case e.lock.shared() && e.requests.active > 1:
		w.haste = sharedHaste
	case e.far.awaited:
		w.haste = farHaste
	}
	e.grace = w.Grace
	if w.idle++; w.idle == 1 {
		e.shm.Attend()
	}
	if e.calls.unanswered.count > 0 && w.idle >= e.firstSummons() && w.idle&(w.idle-1) == 0 {
		e.Summon()
	}
	if e.spinning(w) {
		return
	}
	// Between turns that bring news, a sweep would only let senders run ahead.
	if w.idle > briefYields {
		e.boredom += yieldBoredom
	}
	if w.idle >= firstNudge && w.idle&(w.idle-1) == 0 {
		e.nudgePeers()
	}
}

// pause spins or yields once, or reports that the Go runtime is needed.
func (e *Engine) pause(w *Waiter) bool {
	switch {
	case e.spinning(w):
		sys.Relax()
	case e.config.Callers == Goroutines || w.idle > e.patience():
		return false
	default:
		return e.yield()
	}
	return true
}

func (e *Engine) pauseGoroutine(w *Waiter) {
	if e.pause(w) {
		return
	}
	alone := !e.config.SharedProcess && sys.LoadAcquire(&e.lock.favoured) != 0
	if e.config.Callers == Goroutines && (!alone || w.idle%goroutineTurn == 0) {
		runtime.Gosched()
	}
	if !e.yield() {
		e.home.goBack()
	}
}

func (e *Engine) sleep(w *Waiter) {
	events := shm.Packets
	if e.blocked.count > 0 {
		events |= shm.Room
	}
	ticket := e.shm.Arm(events)
	if e.sweep(w.Grace) || e.advanceTasks(true) || e.shm.Ringing() {
		return
	}
	if ticket != w.ticket {
		// Let the caller look once more, now that no event can slip past.
		w.ticket, w.nap, w.napped = ticket, firstNap, 0
		return
	}
	if w.nap > firstNap {
		e.nudgePeers()
	}
	if e.explainStall(w); e.attend(w) {
		return
	}
	e.stall.asleep++
	defer func() { e.stall.asleep-- }()
	if e.sleeping {
		e.awaitSleeper()
		return
	}
	e.sleeping, e.sleeps = true, min(e.sleeps+1, mostSleeps)
	e.leaveToWatcher(true)
	e.lock.unlock()
	asleep := sys.Now()
	e.shm.Sleep(ticket, w.nap)
	e.Lock()
	e.leaveToWatcher(false)
	e.Note(Slept, -1, nil, int64(sys.Now()-asleep))
	if e.sleeping = false; e.woken != nil {
		close(e.woken)
		e.woken = nil
	}
	w.napped, w.nap = w.napped+w.nap, min(4*w.nap, longestNap)
}

// awaitSleeper parks until the caller that sleeps in the kernel wakes. Each sleeper
// there takes a thread, and a program may have thousands of goroutines waiting.
func (e *Engine) awaitSleeper() {
	if e.woken == nil {
		e.woken = make(chan struct{})
	}
	woken := e.woken
	e.lock.unlock()
	<-woken
	e.Lock()
}

// Interrupt makes every sleeping caller look again at what it waits for. No lock
// is needed.
func (e *Engine) Interrupt() { e.shm.Wake() }

// Await waits until a request is no longer pending.
func (e *Engine) Await(r *Request) error {
	w := Waiter{Subject: r}
	for r.Pending() {
		if err := e.Idle(&w); err != nil {
			return err
		}
	}
	return nil
}

// Doze is Idle for a wait that a peer's plain store may end, which wakes nobody.
func (e *Engine) Doze(w *Waiter) error {
	const longest = 500 * time.Microsecond
	w.nap, w.OnMemory = min(w.nap, longest), true
	return e.Idle(w)
}
