package comm

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/transport/mesh"
)

// OpenPort returns the name of a new port, which processes on any host can connect to if
// they know that name.
func (p *Process) OpenPort() (string, error) { return p.openPort(true) }

// openPort opens no network port unless it is wide.
func (p *Process) openPort(wide bool) (string, error) {
	n, err := p.listen(wide)
	if err != nil {
		return "", err
	}
	return n.OpenPort(), nil
}

func errNotMyPort(name string) error {
	return errs.New(errs.Port, "%.24q is no port that this rank has open", name)
}

// ClosePort closes a port that this rank opened.
func (p *Process) ClosePort(name string) error {
	if n := p.site.network.Load(); n == nil || !n.ClosePort(name) {
		return errNotMyPort(name)
	}
	return nil
}

// Accept waits for a group to call Connect, and returns an intercommunicator with it. The
// port and the timeout, which is 0 for none, count only at the root.
func (c *Comm) Accept(port string, root int, timeout time.Duration) (*Comm, error) {
	return c.meet(root, timeout, func(ctx context.Context) (mesh.Channel, error) {
		var open *mesh.Port
		if n := c.process.site.network.Load(); n != nil {
			open = n.Port(port)
		}
		if open == nil {
			return mesh.Channel{}, errNotMyPort(port)
		}
		for {
			// A caller may have given up while it waited.
			if channel, err := open.Accept(ctx); err != nil || confirm(ctx, channel) == nil {
				return channel, err
			}
		}
	})
}

// Connect waits for the group at a port to call Accept; see there.
func (c *Comm) Connect(port string, root int, timeout time.Duration) (*Comm, error) {
	return c.meet(root, timeout, func(ctx context.Context) (mesh.Channel, error) {
		contact, err := mesh.ParsePort(port)
		if err != nil {
			return mesh.Channel{}, errs.New(errs.Port, "cannot connect to %.24q: %v", port, err)
		}
		n, err := c.process.listen(contact.Machine != mesh.Machine())
		if err != nil {
			return mesh.Channel{}, err
		}
		channel, err := n.Dial(ctx, contact)
		if err == nil {
			err = confirm(ctx, channel)
		}
		if err != nil && ctx.Err() == nil {
			err = errs.New(errs.Port, "the port on %s is closed or out of reach: %v", contact.Host, err)
		}
		return channel, err
	})
}

// confirm makes sure that both ends of a channel are there at once, or else closes it.
func confirm(ctx context.Context, c mesh.Channel) error {
	stop := context.AfterFunc(ctx, func() { _ = c.Close() })
	_, err := c.Swap(nil)
	if !stop() {
		return context.Cause(ctx)
	}
	if err == nil {
		_, err = c.Swap(nil)
	}
	if err != nil {
		_ = c.Close()
	}
	return err
}

// meet unites c's group with the one at the other end of a channel that the root opens.
func (c *Comm) meet(root int, timeout time.Duration, open func(context.Context) (mesh.Channel, error)) (*Comm, error) {
	if err := c.checkIntra(0); err != nil {
		return nil, err
	} else if uint(root) >= uint(c.Size()) {
		return nil, c.explain(flawRoot, root)
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	opening := ctx
	if timeout > 0 {
		opening, cancel = context.WithTimeoutCause(ctx, timeout, errs.New(errs.Port, "the other side has not come in %v", timeout))
		defer cancel()
	}
	var channel mesh.Channel
	return c.unite(root, c.process.aside(func(mine []byte) (theirs []byte, err error) {
		if channel.Conn == nil {
			if channel, err = open(opening); err != nil {
				return nil, err
			}
			context.AfterFunc(ctx, func() { _ = channel.Close() })
		}
		return channel.Swap(mine)
	}))
}

// aside makes a liaison that blocks run in a goroutine, while its caller makes progress.
func (p *Process) aside(swap liaison) liaison {
	return func(mine []byte) ([]byte, error) {
		var theirs []byte
		var failure error
		var done atomic.Bool
		go func() {
			theirs, failure = swap(mine)
			done.Store(true)
			p.engine.Interrupt()
		}()
		p.engine.Lock()
		defer p.engine.Unlock()
		if err := p.until(context.Background(), true, func() any { return outsider{} }, done.Load); err != nil {
			return nil, err
		}
		if _, classed := errors.AsType[errs.Class](failure); failure != nil && !classed {
			failure = errs.New(errs.Port, "cannot talk to the other side: %v", failure)
		}
		return theirs, failure
	}
}

// Join returns an intercommunicator with the process at the other end of a connected
// socket, which calls it too. It leaves the socket open, with nothing of its own to read.
func (p *Process) Join(fd int) (*Comm, error) {
	if kind, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE); err != nil || kind != unix.SOCK_STREAM {
		return nil, errs.New(errs.Arg, "descriptor %d is no stream socket", fd)
	}
	return p.Self.unite(0, p.aside(func(mine []byte) ([]byte, error) { return mesh.Swap(lentSocket(fd), mine) }))
}

// lentSocket is the program's socket, whose flags must stay as they are.
type lentSocket int

func (s lentSocket) retry(event int16, call func() (int, error)) (int, error) {
	for {
		n, err := call()
		if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR) {
			return max(n, 0), err
		}
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(s), Events: event}}, -1) // the call will tell
	}
}

func (s lentSocket) Read(data []byte) (int, error) {
	n, err := s.retry(unix.POLLIN, func() (int, error) { return unix.Read(int(s), data) })
	if n == 0 && err == nil {
		err = io.EOF
	}
	return n, err
}

func (s lentSocket) Write(data []byte) (done int, err error) {
	for done < len(data) && err == nil {
		var n int
		n, err = s.retry(unix.POLLOUT, func() (int, error) { return unix.SendmsgN(int(s), data[done:], nil, nil, unix.MSG_NOSIGNAL) })
		done += n
	}
	return done, err
}
