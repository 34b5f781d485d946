// Package output merges what the ranks write into whole lines.
package output

import (
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const finishEvent = -1

// Relay copies the ranks' standard output and error to the launcher's. It has a
// goroutine of its own, so that a slow reader holds up the ranks' output and
// never the launcher's watch over them.
type Relay struct {
	epoll, finish int
	sinks         [2]*sink
	tag           bool
	held          []*stream // those with pending bytes
	heldBytes     int
	clock         clock
	buffer        []byte
	failed        func()
	err           error
	done          chan struct{}

	sources atomic.Int32
	mu      sync.Mutex
	streams map[int]*stream // those that have not ended
}

// Options say where output goes.
type Options struct {
	Stdout, Stderr io.Writer // if they are equal, lines stay whole across both
	Tag            bool      // start each line with its rank
	Failed         func()    // called once, from the relay's goroutine, if output cannot be written
}

// Source is a rank, or the relay of another host.
type Source struct {
	Name    string // for tags; empty for a relay, which has added its own
	Prompts bool   // it has rank 0
	Alone   bool   // no other source is expected
}

// Start returns a running relay.
func Start(o Options) (*Relay, error) {
	r := &Relay{streams: map[int]*stream{}, tag: o.Tag, failed: o.Failed, done: make(chan struct{})}
	r.clock.start = time.Now()
	var err error
	if r.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return nil, err
	}
	if r.finish, err = unix.Eventfd(0, unix.EFD_CLOEXEC); err != nil {
		return nil, err
	}
	if r.sinks = [2]*sink{{file: o.Stdout}, {file: o.Stderr}}; o.Stdout == o.Stderr {
		r.sinks[1] = r.sinks[0]
	}
	if err := r.watch(r.finish, finishEvent); err != nil {
		return nil, err
	}
	go r.run()
	return r, nil
}

// Pipes returns a source's standard output and error, which the caller must close.
func (r *Relay) Pipes(source Source) (ends [2]int, err error) {
	number := int(r.sources.Add(1))
	for i, name := range [2]string{"<stdout>:", "<stderr>:"} {
		var pipe [2]int
		if err = unix.Pipe2(pipe[:], unix.O_CLOEXEC); err == nil {
			s := &stream{index: 2*number + i, fd: pipe[0], sink: r.sinks[i], source: &source}
			if source.Name != "" {
				s.tag = "[" + source.Name + "]" + name
			}
			r.mu.Lock()
			r.streams[s.index] = s
			r.mu.Unlock()
			ends[i], err = pipe[1], r.watch(s.fd, s.index)
		}
		if err != nil {
			return ends, err
		}
	}
	return ends, nil
}

func (r *Relay) stream(index int) *stream {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.streams[index]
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
func (r *Relay) MidLine() bool { return r.sinks[1].unfinished != nil }

func (r *Relay) run() {
	defer close(r.done)
	defer unix.Close(r.epoll) //nolint:errcheck // holds no data
	events := make([]unix.EpollEvent, 256)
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
				r.read(r.stream(int(event.Pad)))
			}
		}
		if finishing && n == 0 {
			if len(r.held) == 0 {
				return
			}
			r.clock.skip(patience) // nobody is going to finish a line
			for _, s := range r.held {
				s.cut, s.sink.abandoned = false, true
			}
		}
		wait = r.flushHeld()
	}
}

func (r *Relay) read(s *stream) {
	if r.buffer == nil {
		r.buffer = make([]byte, longLine)
	}
	n, err := unix.Read(s.fd, r.buffer)
	if errors.Is(err, unix.EINTR) {
		return
	}
	if n <= 0 {
		r.unwatch(s.fd)
		_ = unix.Close(s.fd)
		r.mu.Lock()
		delete(r.streams, s.index)
		r.mu.Unlock()
		s.ended, s.cut = true, false
		return
	}
	s.cut = n%stdioBlock == 0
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
