package pmi

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/pmi/wire"
)

// orders is how a rank hears what the launcher sends unasked.
type orders struct {
	mu       sync.Mutex
	handlers map[wire.Kind]func(wire.Message)
	// readable is an epoll set with just the socket. Through it the runtime's poller
	// waits for messages, so that listening takes no thread.
	readable *os.File
}

// Tell sends Weft's launcher a message that needs no answer, and reports whether it went.
func (c *Client) Tell(m wire.Message) bool {
	o, ok := c.launcher.(*own)
	return ok && wire.Send(o.socket, m) == nil
}

// Heed has a handler called with each order of a kind, and reports whether the launcher is
// Weft's. Handlers run one at a time, in order, and must not wait for the launcher.
func (c *Client) Heed(kind wire.Kind, handler func(wire.Message)) bool {
	o, ok := c.launcher.(*own)
	if !ok {
		return false
	}
	o.mu.Lock()
	if o.handlers == nil {
		o.handlers = map[wire.Kind]func(wire.Message){}
	}
	o.handlers[kind] = handler
	o.mu.Unlock()
	o.listening.Do(o.listen)
	return true
}

func (o *orders) obey(m wire.Message) {
	o.mu.Lock()
	handler := o.handlers[m.Kind]
	o.mu.Unlock()
	if m.Numbers = m.Numbers[1:]; handler != nil {
		handler(m)
	}
}

// watchSocket prepares awaitMessage. If it fails, a thread waits in the socket instead.
func (o *own) watchSocket() {
	if set, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC); err == nil {
		if unix.EpollCtl(set, unix.EPOLL_CTL_ADD, o.socket, &unix.EpollEvent{Events: unix.EPOLLIN}) == nil && unix.SetNonblock(set, true) == nil {
			o.readable = os.NewFile(uintptr(set), "launcher")
		} else {
			_ = unix.Close(set)
		}
	}
}

func (o *own) awaitMessage() {
	if set, err := o.readable.SyscallConn(); err == nil {
		_ = set.Read(func(set uintptr) bool {
			count, err := unix.EpollWait(int(set), make([]unix.EpollEvent, 1), 0)
			return count != 0 || err != nil
		})
	}
}

// Leaks shows the user what a rank has not freed, a line for each kind and place. Weft's
// launcher merges the lines of all ranks.
func (c *Client) Leaks(rank int, lines []string) {
	if !c.Tell(wire.Message{Kind: wire.Leaks, Text: strings.Join(lines, "\n")}) {
		prefix := fmt.Sprintf("weft: --check: rank %d never freed ", rank)
		fmt.Fprintln(os.Stderr, prefix+strings.Join(lines, "\n"+prefix))
	}
}

// Hint is Tell for a short message that may be lost. It never waits, even for a launcher that is stopped.
func (c *Client) Hint(m wire.Message) {
	if o, ok := c.launcher.(*own); ok {
		_ = unix.Sendmsg(o.socket, m.Encode(), nil, nil, unix.MSG_NOSIGNAL|unix.MSG_DONTWAIT)
	}
}

// Watched reports whether the launcher looks for deadlocks.
func (c *Client) Watched() bool {
	_, ok := c.launcher.(*own)
	return ok && !strings.HasPrefix(loaded.launcher, wire.Unwatching)
}

// Departures returns a function that waits for the next ranks of the run to depart. It is
// for a job that Survives, as only those of Weft's launcher do.
func (c *Client) Departures() func() ([]wire.Departure, error) {
	heard := 0
	return func() ([]wire.Departure, error) {
		m, err := c.launcher.(*own).ask(wire.Departures, "", heard)
		departures := wire.ReadDepartures(m)
		heard += len(departures)
		return departures, err
	}
}
