// Package pmi is how a rank learns its place in a job, and leaves it.
package pmi

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/pmi/wire"
)

// Client is a rank's membership of its job.
type Client struct {
	Rank, Size int
	AppNum     int // which of the job's programs this rank runs
	// Segment is a descriptor of an empty memfd that the whole job shares, or -1
	// without a launcher. Ranks size and map it, and the mapper closes it.
	Segment int
	CPUs    int // how many CPUs the job's ranks on this host share
	Home    int // the CPU that this rank should start on, or -1

	// The socket is raw, since a collection would close an os.File. It stays
	// open until the process ends: so long, no child can pass for this rank.
	socket int
}

// Join enters the job that started this process. A process with no launcher,
// or one that a rank started, is a job of one.
func Join() (*Client, error) {
	socket, err := loaded.renew()
	if errors.Is(err, errNotARank) {
		return alone()
	}
	c := &Client{socket: socket}
	if err == nil {
		err = c.connect(loaded.launcher)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot join the job: %w", err)
	}
	return c, nil
}

// alone returns a job of one, unless the user meant this to be one rank of many.
func alone() (*Client, error) {
	for _, name := range []string{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"} {
		if size, _ := strconv.Atoi(os.Getenv(name)); size > 1 && loaded.launcher == "" {
			return nil, fmt.Errorf("another launcher started this as one of %d processes, which cannot find each other; "+
				"use `weft run` or Weft's mpirun, or unset %s to run alone", size, name)
		}
	}
	return &Client{Size: 1, Segment: -1, CPUs: runtime.NumCPU(), Home: -1, socket: -1}, nil
}

func (c *Client) connect(launcher string) error {
	switch err := retry(func() error { return unix.Connect(c.socket, &unix.SockaddrUnix{Name: launcher}) }); {
	case errors.Is(err, unix.EISCONN):
		return errors.New("this process has joined it before")
	case errors.Is(err, unix.ECONNREFUSED):
		return fmt.Errorf("the launcher has ended, or is in another network namespace; unset %s to run alone", wire.LauncherVariable)
	case err != nil:
		return err
	}
	m, fds, err := c.receive()
	switch {
	case err != nil:
		return err
	case m.Kind == wire.Refuse:
		return errors.New(m.Text)
	case m.Kind != wire.Welcome || len(m.Numbers) != 6 || m.Numbers[0] != wire.Version:
		return errors.New("the launcher is from another release of Weft than this program")
	case len(fds) != 2:
		return errors.New("too many open files")
	}
	c.Rank, c.Size, c.AppNum, c.CPUs, c.Home = m.Numbers[1], m.Numbers[2], m.Numbers[3], m.Numbers[4], m.Numbers[5]
	c.Segment = fds[0]
	// A wrapper such as taskset or numactl has the last word.
	if mask := unix.NewCPUSet(1 << 13); unix.SchedGetaffinityDynamic(0, mask) != nil || c.Home < 0 || !mask.IsSet(c.Home) {
		c.Home = -1
	}
	return nil
}

func (c *Client) receive() (m wire.Message, fds []int, err error) {
	packet, control := make([]byte, wire.MaxPacket), make([]byte, unix.CmsgSpace(2*4))
	var n, controlSize int
	if err := retry(func() (err error) {
		n, controlSize, _, _, err = unix.Recvmsg(c.socket, packet, control, unix.MSG_CMSG_CLOEXEC)
		return err
	}); err != nil || n == 0 {
		return m, nil, errors.New("the launcher has ended")
	}
	if controls, err := unix.ParseSocketControlMessage(control[:controlSize]); err == nil && len(controls) == 1 {
		fds, _ = unix.ParseUnixRights(&controls[0]) // the caller counts them
	}
	m, err = wire.Decode(packet[:n])
	return m, fds, err
}

// Finalize tells the launcher that no other rank needs this one any more, so
// that it may exit. It does not wait for the others.
func (c *Client) Finalize() error {
	if c.socket < 0 {
		return nil
	}
	if err := c.send(wire.Message{Kind: wire.Finalize}); err != nil {
		return fmt.Errorf("cannot reach the launcher: %w", err)
	}
	return nil
}

// Abort ends the whole job, with code as its exit status. It never returns.
// The message, which may be empty, is printed once, after the rank's number.
func (c *Client) Abort(code int, message string) {
	if c.socket < 0 || c.send(wire.Message{Kind: wire.Abort, Numbers: []int{code}, Text: message}) != nil {
		fmt.Fprintf(os.Stderr, "weft: rank %d %s\n", c.Rank, wire.DescribeAbort(code, message))
	}
	os.Exit(wire.AbortStatus(code))
}

func (c *Client) send(m wire.Message) error {
	return retry(func() error { return unix.Send(c.socket, m.Encode(), unix.MSG_NOSIGNAL) })
}

// retry outlasts a C program's handlers that were installed without SA_RESTART.
func retry(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
