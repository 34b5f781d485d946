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

// ending is the state of a node's way out. A zero time is one that is not set.
type ending struct {
	termAt, killAt, giveUpAt time.Time
	checkAt, lingerUntil     time.Time
	wrapped                  bool

	quitting  bool // every job has ended
	signalled bool // later deaths are the launcher's doing
	notes     []string
}

func (e *ending) stopping() bool { return !e.killAt.IsZero() }

// stop ends this node's ranks after a delay, unless that is under way.
func (n *node) stop(delay time.Duration) {
	if n.abandonUnlinked(); !n.stopping() {
		n.termAt = time.Now().Add(delay)
		n.killAt = n.termAt.Add(termGrace)
	}
}

// interrupt forwards a signal that asks the job to end.
func (n *node) interrupt(caught unix.Signal, again bool) {
	if n.abandonUnlinked(); again {
		n.killAt = time.Now()
	} else if !n.stopping() {
		n.killAt = time.Now().Add(n.KillGrace)
		n.family.signal(caught, unix.SIGCONT)
	}
}

func (n *node) outputFailed() {
	if n.head != nil { // a daemon's output fails only with its link
		n.head.outputLost = len(n.head.verdicts) == 0
		n.obey(stop{})
	}
}

// record tells the head what went wrong with a rank.
func (n *node) record(r *rank, f failure) {
	if r.failed = true; !n.signalled {
		f.Node, f.Job, f.Rank = n.tree.ID, r.job.Number, r.number
		f.What = n.symbols.Expand(f.What)
		n.tell(f)
		n.examine(r, f)
	}
}

func (n *node) fail(r *rank, status int, what string) {
	n.record(r, failure{Status: status, What: what})
}

// changed judges a rank whose process has ended or stopped.
func (n *node) changed(r *rank, status unix.WaitStatus) {
	if status.Stopped() {
		if status.StopSignal() == unix.SIGTTIN || status.StopSignal() == unix.SIGTTOU {
			n.fail(r, 1, "tried to take over the terminal; ranks can read only their standard input")
		}
		return
	}
	n.receive(r)
	r.pid, r.exited = 0, true
	n.running--
	n.collectProfile(r)
	switch code := status.ExitStatus(); {
	case status.Signaled():
		what := fmt.Sprintf("was killed by %s (%v)", signalName(status.Signal()), status.Signal())
		if status.CoreDump() {
			what += " and dumped core"
		}
		n.died(r, failure{Status: 128 + int(status.Signal()), What: what, Signal: status.Signal()})
	case r.joins > 0 && !r.finalized:
		n.died(r, failure{Status: max(code, 1), What: fmt.Sprintf("exited with status %d without finalizing", code)})
	case code != 0:
		n.depart(r, false)
		// If nobody waits for this rank, the others may be saving their results.
		n.record(r, failure{Status: code, What: fmt.Sprintf("exited with status %d", code), Mild: r.finalized && r.joins >= r.job.opened})
	default:
		n.depart(r, false)
		n.checkDeserter(r)
	}
	n.ended(r.job, 1)
}

func signalName(signal unix.Signal) string {
	if name := unix.SignalName(signal); name != "" {
		return name
	}
	return "a real-time signal"
}

func (n *node) checkDeserter(r *rank) {
	switch {
	case !r.exited || r.lost || r.joins >= r.job.opened:
	case r.joins == 0 && r.job.Place.Parent != "":
		n.fail(r, 1, "exited without calling MPI_Init, as a spawned program must")
	default:
		n.fail(r, 1, "exited without joining the job (MPI_Init), though other ranks have joined")
	}
}

// advance does what is due, and returns how long to wait for events.
func (n *node) advance(now time.Time) (wait time.Duration, over bool) {
	wait = time.Hour
	due := func(at *time.Time) bool {
		if at.IsZero() {
			return false
		}
		wait = min(wait, max(0, at.Sub(now)))
		return !at.After(now)
	}
	if n.starting() {
		wait = 0
	} else if n.running == 0 && (n.quitting || n.stopping()) {
		if n.family.gone() {
			n.lingerUntil = time.Time{}
			if n.branchesGone() && n.studying == 0 {
				return 0, true
			}
		} else if n.lingerUntil.IsZero() {
			n.lingerUntil = now.Add(linger)
		}
	}
	if !n.stopping() && n.wrapped && (n.checkAt.IsZero() || due(&n.checkAt)) {
		n.findVanished()
		n.checkAt, wait = now.Add(checkEvery), 0
	}
	if !n.stopping() && !n.quitting && n.head != nil && due(&n.head.expires) {
		n.head.expire()
	}
	if !n.stopping() && due(&n.lingerUntil) {
		n.notes = append(n.notes, fmt.Sprintf("ended processes that ranks had left running%s for %v", n.here(), linger))
		n.stop(0)
	}
	if due(&n.termAt) {
		n.signalled, n.termAt = true, time.Time{}
		n.family.signal(unix.SIGTERM, unix.SIGCONT)
	}
	if due(&n.killAt) {
		if n.giveUpAt.IsZero() {
			if n.giveUpAt = now.Add(killLimit); n.head != nil {
				n.head.graceOver()
			}
		}
		n.signalled, n.killAt = true, now.Add(killRepeat)
		n.family.signal(unix.SIGKILL)
	}
	if due(&n.giveUpAt) {
		n.notes = append(n.notes, "some of the job's processes"+n.here()+" could not be killed")
		return 0, true
	}
	return wait, false
}
