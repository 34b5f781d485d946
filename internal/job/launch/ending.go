package launch

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// After a failure the other ranks get SIGTERM and then SIGKILL, all within a second.
const (
	lastWords  = 100 * time.Millisecond // lets a rank print why all of them are leaving
	termGrace  = 400 * time.Millisecond
	killRepeat = 50 * time.Millisecond // catches processes that were being forked
	killLimit  = 10 * time.Second      // a process stuck in the kernel cannot hold the launcher for ever

	linger     = 2 * time.Second        // for what ranks left in the background, such as a compressor
	echo       = 200 * time.Millisecond // a signal that comes again so soon was sent to both process and group
	checkEvery = 200 * time.Millisecond // for members below wrappers
)

// ending is the state of a job's way out. A zero time is one that is not set.
type ending struct {
	expires, termAt, killAt, giveUpAt time.Time
	checkAt, lingerUntil              time.Time
	wrapped                           bool

	failures      []*failure // in the order in which they happened
	signalled     bool       // later deaths are the launcher's doing
	interruption  unix.Signal
	interruptedAt time.Time
	outputLost    bool
	notes         []string
}

func (e *ending) stopping() bool { return !e.killAt.IsZero() }

// stop ends the job after a delay, unless that is under way.
func (e *ending) stop(delay time.Duration) {
	if !e.stopping() {
		e.termAt = time.Now().Add(delay)
		e.killAt = e.termAt.Add(termGrace)
	}
}

// record notes what went wrong with a rank, or with the job if r is nil.
func (s *session) record(r *rank, status int, what string) {
	f := &failure{rank: r, status: status, what: what}
	if r != nil && r.failure != nil {
		if r.failure.provisional && !s.signalled {
			*r.failure = *f
		}
		return
	}
	if r != nil {
		r.failure = f
	}
	if !s.signalled {
		s.failures = append(s.failures, f)
	}
}

func (s *session) fail(r *rank, status int, what string) {
	s.record(r, status, what)
	s.stop(lastWords)
}

// changed judges a rank whose process has ended or stopped.
func (s *session) changed(r *rank, status unix.WaitStatus) {
	if status.Stopped() {
		if status.StopSignal() == unix.SIGTTIN || status.StopSignal() == unix.SIGTTOU {
			s.fail(r, 1, "tried to take over the terminal; ranks can read only their standard input")
		}
		return
	}
	s.receive(r)
	r.pid, r.exited = 0, true
	s.running--
	switch code := status.ExitStatus(); {
	case status.Signaled():
		what := fmt.Sprintf("was killed by %s (%v)", signalName(status.Signal()), status.Signal())
		if status.CoreDump() {
			what += " and dumped core"
		}
		s.fail(r, 128+int(status.Signal()), what)
	case r.joins > 0 && !r.finalized:
		s.fail(r, max(code, 1), fmt.Sprintf("exited with status %d without finalizing", code))
	case code != 0 && r.finalized && r.joins == len(s.worlds):
		// Nobody waits for this rank, and the others may be saving their results.
		s.record(r, code, fmt.Sprintf("exited with status %d", code))
	case code != 0:
		s.fail(r, code, fmt.Sprintf("exited with status %d", code))
	default:
		s.checkDeserter(r)
	}
}

func signalName(signal unix.Signal) string {
	if name := unix.SignalName(signal); name != "" {
		return name
	}
	return "a real-time signal"
}

func (s *session) checkDeserter(r *rank) {
	if r.exited && r.joins < len(s.worlds) {
		s.fail(r, 1, "exited without joining the job (MPI_Init), though other ranks have joined")
	}
}

func (s *session) findDeserter() {
	for i := range s.ranks {
		s.checkDeserter(&s.ranks[i])
	}
}

// interrupt forwards a signal that asks the job to end.
func (s *session) interrupt(caught unix.Signal, now time.Time) {
	switch {
	case s.interruption == 0 && !s.stopping():
		s.interruption, s.interruptedAt, s.killAt = caught, now, now.Add(s.KillGrace)
		s.family.signal(caught, unix.SIGCONT)
	case now.Sub(s.interruptedAt) > echo:
		s.killAt = now
	}
}

// advance does what is due, and returns how long to wait for events.
func (s *session) advance(now time.Time) (wait time.Duration, over bool) {
	wait = time.Hour
	due := func(at *time.Time) bool {
		if at.IsZero() {
			return false
		}
		wait = min(wait, max(0, at.Sub(now)))
		return !at.After(now)
	}
	if s.starting() {
		wait = 0
	} else if s.running == 0 {
		if s.family.gone() {
			return 0, true
		}
		if s.lingerUntil.IsZero() {
			s.lingerUntil = now.Add(linger)
		}
	}
	if !s.stopping() && s.wrapped && (s.checkAt.IsZero() || due(&s.checkAt)) {
		s.findVanished()
		s.checkAt, wait = now.Add(checkEvery), 0
	}
	if !s.stopping() && s.running > 0 && due(&s.expires) {
		s.record(nil, StatusTimeout, fmt.Sprintf("the job ran past its timeout of %v", s.Timeout))
		s.stop(0)
	}
	if !s.stopping() && due(&s.lingerUntil) {
		s.notes = append(s.notes, fmt.Sprintf("ended processes that ranks had left running for %v", linger))
		s.stop(0)
	}
	if due(&s.termAt) {
		s.signalled, s.termAt = true, time.Time{}
		s.family.signal(unix.SIGTERM, unix.SIGCONT)
	}
	if due(&s.killAt) {
		if s.interruption != 0 && s.giveUpAt.IsZero() {
			s.record(nil, 128+int(s.interruption), "")
		}
		if s.giveUpAt.IsZero() {
			s.giveUpAt = now.Add(killLimit)
		}
		s.signalled, s.killAt = true, now.Add(killRepeat)
		s.family.signal(unix.SIGKILL)
	}
	if due(&s.giveUpAt) {
		s.notes = append(s.notes, "some of the job's processes could not be killed")
		return 0, true
	}
	return wait, false
}
