package launch

import (
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"
)

// workPosted travels with the signals, and is none.
const workPosted = unix.Signal(0)

var endingSignals = []os.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGQUIT, unix.SIGABRT}

// signals turns signals into bytes in a pipe, which the event loop can wait for.
type signals struct{ pipe [2]int }

func catchSignals() (*signals, error) {
	s := &signals{}
	if err := unix.Pipe2(s.pipe[:], unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	// A channel each, so that a burst of one signal cannot crowd out another.
	exits, others := make(chan os.Signal, 1), make(chan os.Signal, 64)
	signal.Notify(exits, unix.SIGCHLD)
	signal.Notify(others, append(endingSignals, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM, unix.SIGTSTP, unix.SIGCONT, unix.SIGPIPE)...)
	if !signal.Ignored(unix.SIGHUP) { // as under nohup
		signal.Notify(others, unix.SIGHUP)
	}
	go func() {
		for {
			select {
			case <-exits:
				s.post(unix.SIGCHLD)
			case caught := <-others:
				s.post(caught.(unix.Signal))
			}
		}
	}()
	return s, nil
}

func (s *signals) post(caught unix.Signal) {
	_, _ = unix.Write(s.pipe[1], []byte{byte(caught)}) // the pipe blocks and is never closed
}

// each passes on the signals that have come. There must be one.
func (s *signals) each(handle func(unix.Signal)) {
	var caught [256]byte
	n, _ := unix.Read(s.pipe[0], caught[:])
	for _, number := range caught[:max(n, 0)] {
		handle(unix.Signal(number))
	}
}

func (n *node) handle(caught unix.Signal) {
	switch caught {
	case unix.SIGCHLD:
		n.family.reap(n.changed)
	case unix.SIGPIPE: // the failed write tells
	case workPosted:
		n.doPosted()
	case unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM, unix.SIGCONT:
		n.obey(forward{Signal: caught})
	case unix.SIGTSTP:
		if n.head != nil {
			n.suspend()
		}
	default:
		if n.head != nil {
			n.head.interrupt(caught)
		} else {
			n.tell(interrupted{n.tree.ID, caught})
		}
	}
	n.consultHead()
}

// suspend stops all ranks, and then the launcher.
func (n *node) suspend() {
	n.obey(forward{Signal: unix.SIGTSTP})
	for _, b := range n.branches {
		if b.link != nil {
			b.link.Flush(time.Second)
		}
	}
	_ = unix.Kill(os.Getpid(), unix.SIGSTOP)
}

// forward passes a signal on to this node's ranks.
func (n *node) forward(m forward) {
	switch m.Signal {
	case unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM:
		n.notify(m.Signal)
	case unix.SIGTSTP:
		n.family.signal(unix.SIGSTOP)
		if n.parent != nil {
			n.parent.SetPatience(0) // the launcher is about to fall silent
		}
	case unix.SIGCONT:
		n.family.signal(unix.SIGCONT)
		if n.parent != nil {
			n.parent.SetPatience(n.Way.Patience)
		}
	default:
		n.interrupt(m.Signal, m.Again)
	}
}

// notify forwards a signal that is a message for the program. A wrapper that
// did not expect it would die of it.
func (n *node) notify(caught unix.Signal) {
	for _, r := range n.family.ranks {
		if r.socket >= 0 {
			_ = unix.Kill(r.member, caught)
		} else {
			_ = unix.Kill(-r.pid, caught)
		}
	}
}
