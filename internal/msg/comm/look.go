package comm

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/job/inspect"
	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/param"
)

// assurances are what a face knows of its program that helps to prove a deadlock.
type assurances struct {
	oneCaller  atomic.Bool
	horizon    atomic.Pointer[time.Time]
	goroutines atomic.Pointer[goroutines]
}

type goroutines struct {
	examine func(horizon time.Time) (mark int, doubt string)
	stacks  func() string
}

// PromiseOneCaller notes that the program has asked for MPI_THREAD_FUNNELED or SERIALIZED. So while
// one thread waits in a call no other may make one, however busy it is. The same holds for
// MPI_THREAD_SINGLE, but programs that never thought about it get the benefit of the doubt.
func (p *Process) PromiseOneCaller() { p.assured.oneCaller.Store(true) }

// AdmitGoroutines has a Go program's goroutines examined, with a function that counts the runtime's
// threads. Only the Go face calls this, so the code for it takes no memory in a C program.
func (p *Process) AdmitGoroutines(ownThreads func() int) {
	examine := func(horizon time.Time) (int, string) { return inspect.Goroutines(horizon, ownThreads) }
	p.assured.goroutines.Store(&goroutines{examine, inspect.OwnGoroutines})
	if p.job != nil && p.job.Watched() && param.DeadlockDetection.Get(p.params) {
		p.job.Hint(wire.Message{Kind: inspect.Mute})
	}
}

// SetHorizon notes when the process will be ended, as a test's is. Timers from then on free nobody.
func (p *Process) SetHorizon(end time.Time) { p.assured.horizon.Store(&end) }

// watchForDeadlock lets the launcher look at this rank.
func (p *Process) watchForDeadlock() {
	heard := p.job.Heed(inspect.Ask, func(m wire.Message) {
		if len(m.Numbers) == 2 {
			p.job.Tell(lookAt([]*Process{p}, inspect.Depth(m.Numbers[1]))[0].Message(m.Numbers[0]))
		}
	})
	if heard && p.job.Watched() {
		p.onStall(func() { p.job.Hint(wire.Message{Kind: inspect.Stalled}) })
	}
}

// WatchAlone has a job of one that no launcher watches look at itself.
func (p *Process) WatchAlone() {
	if p.job.Size == 1 && !p.job.Watched() {
		WatchTogether([]*Process{p}, func(report []string) { p.Abort(inspect.Status, strings.Join(report, "\n")) })
	}
}

func (p *Process) onStall(tell func()) {
	if param.DeadlockDetection.Get(p.params) {
		p.engine.Lock()
		defer p.engine.Unlock()
		p.engine.OnStall(inspect.Pulse, tell)
	}
}

// WatchTogether has end called, in a goroutine of its own, if the ranks of a job that are all in this
// process deadlock.
func WatchTogether(ranks []*Process, end func(report []string)) {
	local := &inspect.Local{End: end, Warnings: os.Stderr, Look: func(depth inspect.Depth) []inspect.Look {
		return lookAt(slices.DeleteFunc(slices.Clone(ranks), func(p *Process) bool { return p.engine.Closed() }), depth)
	}}
	local.Admit(int(ranks[0].site.Job), 1)
	for _, p := range ranks {
		p.onStall(local.Stalled)
	}
}

// lookAt returns a Look of each of this process's ranks.
func lookAt(ranks []*Process, depth inspect.Depth) []inspect.Look {
	looks, inquiries := make([]inspect.Look, len(ranks)), make([]*engine.Inquiry, len(ranks))
	if depth == inspect.Stacks && ranks[0].assured.goroutines.Load() != nil {
		looks[0].Goroutines = ranks[0].assured.goroutines.Load().stacks()
	}
	for i, p := range ranks {
		// Idle connections are probed, and the acknowledgement may be delayed. So wait for it, but not with callers held.
		if depth != inspect.Stacks {
			p.visitUntil(func() bool { return !p.engine.InFlight() })
		}
		p.engine.Examine(func() {
			looks[i].Still, inquiries[i] = !p.engine.InFlight(), p.engine.Inquire()
		})
	}
	still, sleepers := len(ranks) > 0, []engine.Sleeper(nil)
	for i, p := range ranks {
		q, l := inquiries[i], &looks[i]
		l.Who, l.Size = inspect.Who{Job: int(p.site.Job), Rank: p.site.Rank}, p.site.Map.Size()
		if q != nil {
			defer q.End()
			p.visitUntil(q.Settled)
		}
		if q == nil || !p.engine.Examine(func() { sleepers = append(sleepers, p.fillLook(l, q, depth)...) }) {
			l.Still = false
		}
		still = still && l.Still
	}
	if !still || depth == inspect.Stacks {
		return unsettle(looks)
	}
	threads, doubt := ranks[0].examine(sleepers)
	for i, p := range ranks {
		l := &looks[i]
		l.Threads, l.Doubt, l.Still = threads, cmp.Or(l.Doubt, doubt), false
		// A thread may have sent something since, and been parked by the time that it was examined.
		p.engine.Examine(func() {
			_, unmoved := inquiries[i].Mark()
			l.Still = unmoved && len(inquiries[i].Sleepers) == l.Callers
		})
	}
	return looks
}

func unsettle(looks []inspect.Look) []inspect.Look {
	for i := range looks {
		looks[i].Still = false
	}
	return looks
}

// visitUntil waits, for about a pulse, until done says so with the lock held.
func (p *Process) visitUntil(done func() bool) {
	over := false
	for pause := 100 * time.Microsecond; p.engine.Examine(func() { over = done() }) && !over && pause < inspect.Pulse; pause *= 2 {
		inspect.Nap(pause)
	}
}

// fillLook adds what the engine knows, and returns the callers that it holds. It needs the lock.
func (p *Process) fillLook(l *inspect.Look, q *engine.Inquiry, depth inspect.Depth) []engine.Sleeper {
	mark, unmoved := q.Mark()
	l.Still, l.Callers = l.Still && unmoved && q.Answered(), len(q.Sleepers)
	l.Mark, l.Ties, l.Patience = inspect.Mix(l.Callers, mark), p.ties(), int(param.HangReportAfter.Get(p.params))
	if slices.ContainsFunc(q.Sleepers, func(s engine.Sleeper) bool { return s.Outside }) {
		l.Doubt = "waits for a process that may be outside the job"
	} else if p.engine.Offloaded() {
		l.Doubt = "has a file access under way"
	}
	if depth != inspect.Proof {
		newAccount(p).fill(l, q.Sleepers)
	}
	return q.Sleepers
}

// examine judges the process's other threads or goroutines.
func (p *Process) examine(sleepers []engine.Sleeper) (mark int, doubt string) {
	if p.site.Survives {
		if doubt = inspect.Doom(); doubt != "" {
			return 0, doubt
		}
	}
	if g := p.assured.goroutines.Load(); g != nil {
		return g.examine(*cmp.Or(p.assured.horizon.Load(), new(time.Time)))
	}
	var threads []int
	onMemory, threaded := false, true
	p.engine.Visit(func() { threaded = p.engine.Threaded() || p.hasGeneralized() })
	for _, s := range sleepers {
		threads, onMemory = append(threads, s.Thread), onMemory || s.OnMemory
	}
	// A thread that may not call can still end its rank, which is news to those that survive.
	if len(sleepers) > 0 && !threaded && !onMemory && !p.site.Survives && p.assured.oneCaller.Load() {
		return 0, ""
	}
	return inspect.Threads(threads, onMemory)
}

// hasGeneralized reports whether the program has a request to complete, which it may well leave
// to another thread, whatever it has promised. It needs the lock.
func (p *Process) hasGeneralized() bool {
	for r := range p.engine.Requests {
		if _, is := p.engine.Task(r).(generalizedTask); is && r.Pending() {
			return true
		}
	}
	return false
}

// ties returns the other jobs whose processes this one could still hear from. It needs the lock.
func (p *Process) ties() (jobs []int) {
	if !p.connected {
		return nil
	}
	note := func(process int32) bool {
		if job := int(p.nameOf(process).Job); p.foreign(process) && !slices.Contains(jobs, job) {
			jobs = append(jobs, job)
		}
		return false
	}
	for c := p.live; c != nil; c = c.older {
		anyOf(c.whole.local, note)
	}
	for _, c := range p.freed {
		if p.pendingIn(c.context) {
			anyOf(c.whole.local, note)
		}
	}
	for r := range p.engine.Requests {
		if m, ok := r.Envelope(); ok && r.Pending() {
			note(m.Peer)
		}
	}
	return jobs
}
