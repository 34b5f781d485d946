// Package pmi is how a rank learns its place in a job, finds the other ranks, and leaves.
package pmi

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"

	"github.com/weft/weft/internal/job/pmi/layout"
	"github.com/weft/weft/internal/job/pmi/wire"
)

// MaxCard is the longest card that Publish takes.
const MaxCard = wire.MaxCard

// Client is a rank's membership of its job. Its methods may be called from any goroutine.
type Client struct {
	wire.Place
	Size  int
	Hosts Layout
	// Segment is a descriptor of an empty memfd that the job's ranks on this host
	// share, or -1 in a job of one. Ranks size and map it, and the mapper closes it.
	Segment int

	launcher launcher
	dynamics
}

// launcher is whatever started the job.
type launcher interface {
	publish(card []byte) error
	fence() error
	lookup(rank int) ([]byte, error)
	hostName(host int) (string, error)
	finalize(mayResume bool) error
	resume() error
	// abort reports whether the launcher will print the message.
	abort(code int, message string) bool
}

// Layout says which ranks share a host. Hosts count from 0, in the order of their first ranks.
type Layout struct {
	layout.Map
	launcher launcher
}

// Name returns what the user calls a host. It asks the launcher, so it is for messages.
func (l Layout) Name(host int) string {
	if name, err := l.launcher.hostName(host); err == nil {
		return name
	}
	return "host " + strconv.Itoa(host)
}

func newClient(place wire.Place, segment int, l launcher) *Client {
	return &Client{Place: place, Size: place.Map.Size(), Hosts: Layout{place.Map, l}, Segment: segment, launcher: l}
}

// Join enters the job that started this process. A process with no launcher,
// or one that a rank started, is a job of one.
func Join() (c *Client, err error) {
	socket, err := loaded.renew()
	switch {
	case err == nil:
		c, err = joinOwn(socket, loaded.launcher)
	case errors.Is(err, errNotARank) && loaded.launcher == "":
		c, err = joinForeign()
	case errors.Is(err, errNotARank):
		return Alone(), nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot join the job: %w", err)
	}
	return c, nil
}

// Alone returns a new job of one, whatever started this process.
func Alone() *Client {
	place := wire.Place{CPUs: runtime.NumCPU(), Home: -1, Universe: runtime.NumCPU(), Map: layout.Single(1)}
	place.Job, place.Secret = NewIdentity()
	return newClient(place, -1, &nobody{})
}

// NewIdentity makes up a job's number and secret.
func NewIdentity() (job uint64, secret [32]byte) {
	var number [8]byte
	_, _ = rand.Read(number[:]) // never fails
	_, _ = rand.Read(secret[:])
	return binary.LittleEndian.Uint64(number[:]), secret
}

// Publish tells the job how to reach this rank. A rank calls it at most once, and then Fence.
func (c *Client) Publish(card []byte) error {
	if len(card) > MaxCard {
		return fmt.Errorf("a card of %d bytes is longer than %d", len(card), MaxCard)
	}
	return c.launcher.publish(card)
}

// Fence makes every rank's card ready for Lookup. If one rank calls it, all must.
// Under some launchers it waits for them.
func (c *Client) Fence() error { return c.launcher.fence() }

// Lookup returns a rank's card. It may wait for that rank to publish it.
func (c *Client) Lookup(rank int) ([]byte, error) {
	if rank < 0 || rank >= c.Size {
		return nil, fmt.Errorf("a job of %d has no rank %d", c.Size, rank)
	}
	return c.launcher.lookup(rank)
}

// Finalize tells the launcher that no other rank needs this one any more, so
// that it may exit. It does not wait for the others. But a process that has spawned
// without Weft's launcher waits for its children, as that launcher would.
func (c *Client) Finalize() error { return c.leave(false) }

// Pause is Finalize for a rank that may well Resume.
func (c *Client) Pause() error { return c.leave(true) }

func (c *Client) leave(mayResume bool) error {
	if err := c.endDynamics(); err != nil {
		return err
	}
	if err := c.launcher.finalize(mayResume); err != nil {
		return fmt.Errorf("cannot reach the launcher: %w", err)
	}
	return nil
}

// Resume undoes Pause or Finalize. After Finalize, only Weft's launcher can still look up cards.
func (c *Client) Resume() error { return c.launcher.resume() }

// Abort ends the whole job, with code as its exit status. It never returns.
// The message, which may be empty, is printed once, after the rank's number.
func (c *Client) Abort(code int, message string) {
	const longest = 8000
	message = message[:min(len(message), longest)]
	if c.abortChildren(code, message) {
		c.launcher.abort(code, "")
	} else if !c.launcher.abort(code, message) {
		sayAborted(c.Rank, code, message)
	}
	os.Exit(wire.AbortStatus(code))
}

func sayAborted(rank, code int, message string) {
	if what := wire.DescribeAbort(code, message); what != "" {
		fmt.Fprintf(os.Stderr, "weft: rank %d %s\n", rank, what)
	}
}

// nobody is the launcher of a job of one.
type nobody struct{ card []byte }

func (n *nobody) publish(card []byte) error {
	n.card = append([]byte(nil), card...)
	return nil
}

func (n *nobody) lookup(int) ([]byte, error) { return n.card, nil }
func (*nobody) fence() error                 { return nil }
func (*nobody) hostName(int) (string, error) { return os.Hostname() }
func (*nobody) finalize(bool) error          { return nil }
func (*nobody) resume() error                { return nil }
func (*nobody) abort(int, string) bool       { return false }
