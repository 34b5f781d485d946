package mpi

import (
	"strings"
	"syscall"
	"time"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
)

// The classes of errors in starting and finding other jobs.
var (
	ErrSpawn   error = errs.Spawn   // the processes could not be started
	ErrPort    error = errs.Port    // the port is closed, out of reach or no port, or the other side did not come
	ErrName    error = errs.Name    // nobody has published the name
	ErrService error = errs.Service // the name is taken, or is not this job's to withdraw
)

// A Command is one of the programs of a job that [Comm.Spawn] starts.
type Command struct {
	Path  string   // looked for in PATH and then in the working directory, unless it has a slash
	Args  []string // without the program's name
	Ranks int
	Dir   string   // to run in; by default the root's working directory
	Env   []string // NAME=VALUE, added to the environment that the root was started with
	Hosts []string // to choose from; by default all of the job's
	Info  Info     // the standard's other keys, such as "soft" and "arch"
}

func (c Command) core() (comm.Command, error) {
	own := Info{}
	for key, value := range map[string]string{"wdir": c.Dir, "host": strings.Join(c.Hosts, ",")} {
		if value != "" {
			own[key] = value
		}
	}
	for _, variable := range c.Env {
		if strings.Index(variable, "=") < 1 {
			return comm.Command{}, errs.New(errs.Arg, "Env holds %.40q, which is not NAME=VALUE", variable)
		}
	}
	hints, err := hintsOf(c.Info, own)
	return comm.Command{Args: append([]string{c.Path}, c.Args...), Env: c.Env, Ranks: c.Ranks, Info: hints}, err
}

// Spawn starts a job, and returns an intercommunicator with its world, which gets it from
// [Comm.Parent]. All ranks of c call it, and only the root's commands count. It returns
// once every new rank has called [Main] or MPI_Init; if any cannot, none is left running.
//
// From then on the jobs end together if either fails. A program that Weft's launcher did
// not start needs weft on PATH, and its Main returns only when its children have ended.
func (c *Comm) Spawn(root int, commands ...Command) (*Comm, error) {
	defer c.trail().Enter().Leave()
	return c.derive("Spawn", func() (*comm.Comm, error) {
		children, _, err := c.core.Spawn(root, func() (converted []comm.Command, err error) {
			converted = make([]comm.Command, len(commands))
			for i := 0; i < len(commands) && err == nil; i++ {
				converted[i], err = commands[i].core()
			}
			return converted, err
		})
		return children, err
	})
}

// Parent returns the intercommunicator with the ranks that spawned the caller's job. It is
// nil if none did, and once it has been freed or disconnected.
func (c *Comm) Parent() *Comm { return c.process.parent.Load() }

// UniverseSize returns how many processes the hosts have slots for, the caller's job included.
func (c *Comm) UniverseSize() int { return c.process.Universe() }

// AppNum returns which of its job's programs the caller runs, from 0.
func (c *Comm) AppNum() int { return c.process.AppNum() }

// OpenPort returns the name of a new port of the caller's, for [Comm.Accept]. Whoever knows
// the name can connect to it, from any host.
func (c *Comm) OpenPort() (port string, err error) {
	defer c.trail().Enter().Leave()
	err = c.local("OpenPort", func() (err error) {
		port, err = c.process.OpenPort()
		return err
	})
	return port, err
}

// ClosePort closes a port that the caller opened.
func (c *Comm) ClosePort(port string) error {
	defer c.trail().Enter().Leave()
	return c.local("ClosePort", func() error { return c.process.ClosePort(port) })
}

// local makes a call that needs c only for its process and its handler.
func (c *Comm) local(call string, do func() error) error {
	if c.absent() {
		return c.fail(call, errNilComm)
	}
	return c.report(call, do())
}

// Accept waits for the ranks of another communicator to call [Comm.Connect], and returns an
// intercommunicator with them. The port, which the root must have opened, and the timeout,
// which is zero for none, count only at the root.
func (c *Comm) Accept(port string, root int, timeout time.Duration) (*Comm, error) {
	defer c.trail().Enter().Leave()
	return c.derive("Accept", func() (*comm.Comm, error) { return c.core.Accept(port, root, timeout) })
}

// Connect is the other side of [Comm.Accept].
func (c *Comm) Connect(port string, root int, timeout time.Duration) (*Comm, error) {
	defer c.trail().Enter().Leave()
	return c.derive("Connect", func() (*comm.Comm, error) { return c.core.Connect(port, root, timeout) })
}

// Join returns an intercommunicator between the caller and the process at the other end of
// a connected stream socket, such as a *net.TCPConn, which calls it too. The socket stays open.
func (c *Comm) Join(socket syscall.Conn) (*Comm, error) {
	defer c.trail().Enter().Leave()
	return c.derive("Join", func() (joined *comm.Comm, err error) {
		if socket == nil {
			return nil, errs.New(errs.Arg, "the socket is nil")
		}
		raw, closed := socket.SyscallConn()
		if closed == nil {
			closed = raw.Control(func(fd uintptr) { joined, err = c.process.Join(int(fd)) })
		}
		if closed != nil {
			return nil, errs.New(errs.Arg, "%v", closed)
		}
		return joined, err
	})
}

// Disconnect is a [Comm.Free] that first waits for c's operations, and for all its ranks.
// Jobs that share no other communicator no longer depend on each other.
func (c *Comm) Disconnect() error {
	defer c.trail().Enter().Leave()
	return c.end("Disconnect", (*comm.Comm).Disconnect)
}

// PublishName lets all jobs of this user find a port by a name, until it is withdrawn or the caller's job ends.
func (c *Comm) PublishName(service, port string) error {
	defer c.trail().Enter().Leave()
	return c.local("PublishName", func() error { return c.process.PublishName(service, port) })
}

// UnpublishName undoes [Comm.PublishName].
func (c *Comm) UnpublishName(service, port string) error {
	defer c.trail().Enter().Leave()
	return c.local("UnpublishName", func() error { return c.process.UnpublishName(service, port) })
}

// LookupName returns the port that is published under a name, or at once [ErrName].
func (c *Comm) LookupName(service string) (port string, err error) {
	defer c.trail().Enter().Leave()
	err = c.local("LookupName", func() (err error) {
		port, err = c.process.LookupName(service)
		return err
	})
	return port, err
}
