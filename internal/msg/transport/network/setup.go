package network

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/transport/mesh"
	"github.com/weft/weft/internal/msg/transport/verbs"
	"github.com/weft/weft/internal/param"
	"github.com/weft/weft/internal/sys"
)

// What an end of a new connection says of its RDMA hardware.
const (
	unwilling = iota // it has none, or does not want it for this peer
	broken
	untried
	proven
)

// dial runs in a goroutine of its own.
func (n *Network) dial(l *Link, peer int32) {
	if err := n.Connect(peer); err != nil {
		n.lose(peer, l, fmt.Errorf("cannot reach %s: %w", n.Describe(peer), err))
	}
}

// connected makes a link of a channel. It runs in a goroutine of its own at both ends.
func (n *Network) connected(peer int32, c mesh.Channel, dialled bool) {
	n.setups.RLock()
	defer n.setups.RUnlock()
	defer context.AfterFunc(n.Closing(), func() { _ = c.Close() })()
	if n.closed {
		return
	}
	way, err := n.establish(peer, c)
	switch {
	case err != nil:
		go n.lose(peer, nil, fmt.Errorf("cannot connect to %s: %w", n.Describe(peer), err))
	case dialled && param.DisplayTransports.Get(n.config.Params):
		n.say("rank %d reaches %s by %s", n.config.Name.Rank, n.Describe(peer), way)
	}
}

func (n *Network) say(format string, args ...any) {
	_, _ = fmt.Fprintf(n.config.Messages, "weft: "+format+"\n", args...) // nobody else could be told
}

// establish returns the transport's name.
func (n *Network) establish(peer int32, c mesh.Channel) (way string, err error) {
	conn, err := n.upgrade(peer, c)
	if err != nil {
		return "", err
	}
	if way = "a Unix socket"; c.Remote().IsValid() {
		way = "tcp, at " + c.Remote().String()
	}
	if conn != nil {
		port, _ := n.openPort()
		way = fmt.Sprintf("verbs, from %s with GID index %d", port.Device, port.GIDIndex)
		// Each end must be able to take frames before the other sends any.
		n.owner.Borrow(func() { err = n.attachVerbs(peer, port, conn) })
		if _, err := verbs.Swap(c.Swap).Agree(nil, err); err != nil {
			return "", err
		}
	}
	fd, err := c.Detach()
	if err == nil && !n.owner.Borrow(func() { err = n.attachSocket(peer, fd, conn) }) {
		err = unix.Close(fd)
	}
	return way, err
}

// upgrade returns a verbs connection, or nil if the socket is to carry the frames.
func (n *Network) upgrade(peer int32, c mesh.Channel) (*verbs.Conn, error) {
	// Jobs on one host are well served by a Unix socket. Neighbours in one job connect only for RDMA.
	neighbours := !c.Remote().IsValid() && n.allowed.SharedMemory && int(peer) >= n.config.Ranks
	port, why := (*verbs.Port)(nil), errRuledOut
	if !neighbours {
		port, why = n.openPort()
	}
	mine := byte(broken)
	switch _, tried := n.tried.Load(c.Remote()); {
	case errors.Is(why, errRuledOut) || errors.Is(why, verbs.ErrNoDevice):
		mine = unwilling
	case why == nil && tried:
		mine = proven
	case why == nil:
		mine = untried
	}
	theirs, err := c.Swap(fmt.Append([]byte{mine}, why))
	if err != nil || len(theirs) == 0 {
		return nil, fmt.Errorf("it hung up: %w", cmp.Or(err, io.EOF))
	}
	var conn *verbs.Conn
	if why == nil && theirs[0] < untried {
		why = fmt.Errorf("there, %s", theirs[1:])
	}
	if why == nil && min(mine, theirs[0]) == untried {
		why = port.Try(c.Swap)
	}
	if why == nil {
		conn, why = port.Connect(peer, c.Swap)
	}
	switch {
	case why == nil:
		n.tried.Store(c.Remote(), nil)
	case !n.allowed.TCP && (c.Remote().IsValid() || !n.allowed.SharedMemory):
		return nil, fmt.Errorf("the tunable transports (or btl) rules out TCP, and RDMA fails: %w", why)
	case mine != unwilling:
		n.warn.Do(func() {
			n.say("rank %d uses TCP and not RDMA to reach %s: %v. To use TCP in silence, give --mca transports ^verbs.",
				n.config.Name.Rank, n.Describe(peer), why)
		})
	}
	return conn, nil
}

// linkToAttach returns the link that a new connection is for.
func (n *Network) linkToAttach(peer int32) (*Link, error) {
	n.Grow(int(peer) + 1)
	switch l := n.Link(peer); {
	case l == nil:
		return nil, errors.New("no memory for the connection")
	case l.lost:
		return nil, errors.New("it has been lost")
	default:
		return l, nil
	}
}

func (n *Network) attachVerbs(peer int32, port *verbs.Port, conn *verbs.Conn) error {
	l, err := n.linkToAttach(peer)
	if err != nil {
		return err
	}
	n.usePort(port)
	l.verbs = sys.PtrTo(conn)
	return nil
}

func (n *Network) usePort(port *verbs.Port) {
	if n.port == nil {
		n.port = port
		sys.StoreRelease(&n.alarms.port, uint32(port.Descriptor()+1))
		n.Kick()
	}
}

func (n *Network) attachSocket(peer int32, fd int, conn *verbs.Conn) error {
	l, err := n.linkToAttach(peer)
	if err != nil {
		return errors.Join(err, unix.Close(fd))
	}
	l.stream.Open(fd, n.heap)
	if result := n.alarms.watch(l, watchAnew); result < 0 {
		l.stream.Close()
		return unix.Errno(-result)
	}
	l.state, l.silence, l.farewell, l.parted, n.open[l] = open, 0, false, false, conn
	if conn == nil {
		n.streams++
	}
	if n.leaving() {
		l.farewell = n.sendEmpty(l)
	}
	return nil
}
