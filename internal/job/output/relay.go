// Package output merges what the ranks write into whole lines.
package output

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

const finishEvent = -1

// Relay copies the ranks' standard output and error to the launcher's. It has a
// goroutine of its own, so that a slow reader holds up the ranks' output and
// never the launcher's watch over them.
type Relay struct {
	epoll, finish int
	streams       []stream  // two for each rank
	held          []*stream // those with pending bytes
	heldBytes     int
	clock         clock
	buffer        []byte
	failed        func()
	err           error
	done          chan struct{}
}

// Options say where output goes.
type Options struct {
	Ranks          int
	Stdout, Stderr *os.File
	Tag            bool   // start each line with its rank
	Failed         func() // called once, from the relay's goroutine, if output cannot be written
}

// Start returns a running relay.
func Start(o Options) (*Relay, error) {
	r := &Relay{streams: make([]stream, 2*o.Ranks), failed: o.Failed, done: make(chan struct{})}
	r.clock.start = time.Now()
	var err error
	if r.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return nil, err
	}
	if r.finish, err = unix.Eventfd(0, unix.EFD_CLOEXEC); err != nil {
		return nil, err
	}
	sinks := [2]*sink{{file: o.Stdout}, {file: o.Stderr}}
	if sameFile(o.Stdout, o.Stderr) {
		sinks[1] = sinks[0]
	}
	for i := range r.streams {
		r.streams[i] = stream{index: i, sink: sinks[i%2]}
		if o.Tag {
			r.streams[i].tag = "[1," + strconv.Itoa(i/2) + [2]string{"]<stdout>:", "]<stderr>:"}[i%2]
		}
	}
	if err := r.watch(r.finish, finishEvent); err != nil {
		return nil, err
	}
	go r.run()
	return r, nil
}

func sameFile(a, b *os.File) bool {
	first, err1 := a.Stat()
	second, err2 := b.Stat()
	return err1 == nil && err2 == nil && os.SameFile(first, second)
}

// Pipes returns a rank's standard output and error, which the caller must close.
func (r *Relay) Pipes(rank int) (ends [2]int, err error) {
	for i := range ends {
		var pipe [2]int
		if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC); err != nil {
			return ends, err
		}
		// The event carries all that the relay's goroutine needs to know.
		if err := r.watch(pipe[0], 2*rank+i); err != nil {
			return ends, err
		}
		ends[i] = pipe[1]
	}
	return ends, nil
}

func (r *Relay) watch(fd, index int) error {
	return unix.EpollCtl(r.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(fd), Pad: int32(index)})
}

// unwatch comes before any close: a child between fork and exec shares the pipe,
// which would keep it in the epoll set.
func (r *Relay) unwatch(fd int) {
	_ = unix.EpollCtl(r.epoll, unix.EPOLL_CTL_DEL, fd, nil) // fails only if fd is not watched
}

// Finish asks the relay to write what is left, once the ranks have ended. The
// channel closes when it has.
func (r *Relay) Finish() <-chan struct{} {
	_, _ = unix.Write(r.finish, []byte{1, 0, 0, 0, 0, 0, 0, 0}) // an eventfd this empty takes it
	return r.done
}

// Err returns why output was lost. It is valid once the relay has finished.
func (r *Relay) Err() error { return r.err }

// MidLine reports whether standard error was left in the middle of a line. It
// is valid once the relay has finished.
func (r *Relay) MidLine() bool { return r.streams[1].sink.unfinished != nil }

func (r *Relay) run() {
	defer close(r.done)
	defer unix.Close(r.epoll) //nolint:errcheck // holds no data
	events := make([]unix.EpollEvent, len(r.streams)+1)
	for wait, finishing := forever, false; ; {
		timeout := -1
		if finishing {
			timeout = 0
		} else if wait != forever {
			timeout = int(wait.Milliseconds()) + 1
		}
		n, err := unix.EpollWait(r.epoll, events, timeout)
		if err != nil {
			continue // only a signal can cause that
		}
		for _, event := range events[:n] {
			if event.Pad == finishEvent {
				finishing = true
				r.unwatch(r.finish)
			} else {
				r.read(&r.streams[event.Pad], int(event.Fd))
			}
		}
		if finishing && n == 0 {
			if len(r.held) == 0 {
				return
			}
			r.clock.skip(patience) // nobody is going to finish a line
			for i := range r.streams {
				r.streams[i].cut, r.streams[i].sink.abandoned = false, true
			}
		}
		wait = r.flushHeld()
	}
}

func (r *Relay) read(s *stream, fd int) {
	if r.buffer == nil {
		r.buffer = make([]byte, longLine)
	}
	n, err := unix.Read(fd, r.buffer)
	if errors.Is(err, unix.EINTR) {
		return
	}
	if n <= 0 {
		r.unwatch(fd)
		_ = unix.Close(fd)
		s.ended, s.cut = true, false
		return
	}
	s.fd, s.cut = fd, n%stdioBlock == 0
	r.heldBytes += n
	if len(s.pending) > 0 {
		s.pending = append(s.pending, r.buffer[:n]...)
		r.flush(s)
		return
	}
	s.pending, s.since = r.buffer[:n], r.clock.now()
	r.flush(s)
	if s.pending = slices.Clone(s.pending); len(s.pending) > 0 && !s.listed {
		r.held, s.listed = append(r.held, s), true
	}
}

// flushHeld writes what has fallen due, stops reading from ranks that are too
// far ahead, and returns how long it is until more falls due.
func (r *Relay) flushHeld() time.Duration {
	wait := forever
	r.held = slices.DeleteFunc(r.held, func(s *stream) bool {
		wait = min(wait, r.flush(s))
		full := len(s.pending) >= longLine && r.heldBytes >= maxHeld
		switch {
		case s.ended || full == s.paused:
		case full:
			r.unwatch(s.fd)
			s.paused = true
		default:
			r.fail(r.watch(s.fd, s.index))
			s.paused = false
		}
		s.listed = len(s.pending) > 0
		return !s.listed
	})
	return wait
}

func (r *Relay) fail(err error) {
	if err != nil && r.err == nil {
		r.err = err
		r.failed()
	}
}
