// Package launch starts a job's ranks on this host and sees them to their end.
//
// One thread does it all from one event loop, so that events are judged in the
// order in which they happened. It takes over the process's signals and
// children: a process runs one job, and exits.
package launch

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/output"
	"github.com/weft/weft/internal/job/place"
)

// App is one of a job's programs.
type App struct {
	Path  string
	Args  []string // with the program's name first
	Env   []string // of two values for a name, the later counts
	Dir   string
	Ranks int
}

// Job is all that Run needs.
type Job struct {
	Apps      []App
	Plan      place.Plan
	InputRank int // who reads standard input, or -1
	TagOutput bool
	// MergeOutput sends the ranks' standard error to standard output.
	MergeOutput bool
	Timeout     time.Duration // zero for none
	KillGrace   time.Duration // between a forwarded signal and SIGKILL
}

// rank is what the launcher knows of one rank.
type rank struct {
	number, app int
	address     string // from which it joins
	pid         int    // of the process that was started, and of its group; 0 once reaped
	exited      bool

	joins     int // a wrapper may run several programs in turn
	socket    int // or -1
	member    int // the process that has joined: pid, or one below a wrapper
	finalized bool
	failure   *failure
}

// session is a running job.
type session struct {
	Job
	ranks            []rank
	started, running int

	epoll   int
	signals *signals
	relay   *output.Relay
	leashes *leashes
	family  *family
	spawner
	server
	ending
}

// Events with these tags are not from a rank's socket.
const (
	signalEvent = -1 - iota
	listenerEvent
)

// Run runs a job. Unless every rank ends well, the error says what happened,
// and is a *Failure if ranks were started.
func Run(job Job) error {
	s := &session{Job: job}
	for app := range job.Apps {
		for range job.Apps[app].Ranks {
			s.ranks = append(s.ranks, rank{number: len(s.ranks), app: app, socket: -1})
		}
	}
	if err := s.prepare(); err != nil {
		return fmt.Errorf("cannot start the job: %w", err)
	}
	// Children inherit this thread's affinity, and are killed when it ends.
	runtime.LockOSThread()
	s.supervise()
	return s.conclude()
}

func (s *session) prepare() (err error) {
	if s.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return err
	}
	if s.signals, err = catchSignals(); err != nil {
		return err
	}
	if s.leashes, err = newLeashes(); err != nil {
		return err
	}
	if s.family, err = adoptOrphans(); err != nil {
		return err
	}
	options := output.Options{Ranks: len(s.ranks), Stdout: os.Stdout, Stderr: os.Stderr, Tag: s.TagOutput}
	options.Failed = func() { s.signals.post(outputFailed) }
	if s.MergeOutput {
		options.Stderr = os.Stdout
	}
	if s.relay, err = output.Start(options); err != nil {
		return err
	}
	if s.Timeout > 0 {
		s.expires = time.Now().Add(s.Timeout)
	}
	return errors.Join(s.watch(s.signals.pipe[0], signalEvent), s.listen(), s.prepareSpawner())
}

func (s *session) watch(fd, tag int) error {
	return unix.EpollCtl(s.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(tag)})
}

// supervise starts ranks between events, so that the first are served, and can
// fail, while the last have yet to start.
func (s *session) supervise() {
	events := make([]unix.EpollEvent, len(s.ranks)+2)
	for {
		if s.starting() {
			s.start(&s.ranks[s.started])
		}
		wait, over := s.advance(time.Now())
		if over {
			return
		}
		n, _ := unix.EpollWait(s.epoll, events, int((wait+time.Millisecond-1)/time.Millisecond)) // only a signal can fail it
		signalled := false
		for _, event := range events[:max(n, 0)] {
			switch event.Fd {
			case signalEvent:
				signalled = true
			case listenerEvent:
				s.accept()
			default:
				s.receive(&s.ranks[event.Fd])
			}
		}
		// Sockets come first, since they close in the order in which ranks die.
		if signalled {
			s.signals.each(s.handle)
		}
	}
}

func (s *session) starting() bool { return s.started < len(s.ranks) && !s.stopping() }
