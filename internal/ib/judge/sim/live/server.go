// Package live runs unchanged programs on a simulated fabric, in real time.
//
// A seccomp filter passes their calls on /sys/class/infiniband* and
// /dev/infiniband to the simulator, which answers in the kernel's place. So it
// takes no privilege, no preloaded library and no C.
package live

import (
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/ib/judge/sim"
	"github.com/weft/weft/internal/ib/judge/sim/host"
	"github.com/weft/weft/internal/ib/names"
	"github.com/weft/weft/internal/ib/topo"
)

// The variables by which a program finds its simulation, and its place in it.
const (
	NameVariable = "WEFT_SIM"
	NodeVariable = "WEFT_SIM_NODE"

	ibsimNodeVariable = "SIM_HOST"
)

// Config says what to simulate.
type Config struct {
	Topology *topo.Topology
	Faults   sim.Faults
	Seed     uint64
	Name     string // by which other commands of the same user find it
	Stderr   io.Writer
}

// Server is a running simulation.
type Server struct {
	Config
	socket  *net.UnixListener
	started time.Time

	mu       sync.Mutex
	net      *sim.Network
	kernel   *host.Kernel
	timer    *time.Timer
	due      time.Duration // of the timer
	devices  map[inode]*device
	recent   map[descriptor]*device // since any process last opened or closed one
	blocked  []call
	buffer   []byte
	places   map[string]names.Place
	scratch  string            // holds the programs' private files, and what stands in for directories
	listings map[string]string // those, by their names
	warned   map[string]bool
	attached map[*os.Process]bool
}

// Start switches the fabric on.
func Start(config Config) (*Server, error) {
	s := &Server{
		Config: config, started: time.Now(), net: sim.New(config.Topology.Fabric, config.Seed), due: host.Never,
		devices: map[inode]*device{}, recent: map[descriptor]*device{}, places: map[string]names.Place{}, listings: map[string]string{},
		warned: map[string]bool{}, attached: map[*os.Process]bool{},
	}
	s.kernel, s.net.Faults = host.New(s.net), config.Faults
	s.net.AddLiars(config.Topology.Fabric.Ports[config.Topology.Origin].Node)
	s.timer = time.AfterFunc(host.Never, func() { s.locked(func() { s.due = host.Never }) })
	var err error
	if s.socket, err = listen(config.Name); err != nil {
		return nil, err
	}
	if s.scratch, err = os.MkdirTemp("", "weft-sim-"); err != nil {
		_ = s.socket.Close()
		return nil, err
	}
	go s.accept()
	return s, nil
}

// Close ends the programs that were attached from outside, which cannot open a
// file once nobody answers their calls.
func (s *Server) Close() error {
	_ = s.socket.Close()
	end(func() (pids []int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		for process := range s.attached {
			if process.Signal(unix.Signal(0)) == nil {
				pids = append(pids, family(process.Pid)...)
			}
		}
		return pids
	})
	s.timer.Stop()
	return os.RemoveAll(s.scratch)
}

// locked runs change at the present time, and then all that follows from it.
func (s *Server) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Since(s.started)
	s.kernel.Advance(now)
	change()
	if due := s.kernel.Advance(now); due < s.due {
		s.due = due
		s.timer.Reset(due - now)
	}
	s.blocked = slices.DeleteFunc(s.blocked, func(c call) bool {
		if !c.waits() {
			return true
		}
		o := s.handle(&c)
		if !o.later {
			c.answer(o)
		}
		return !o.later
	})
}

// serve answers the calls of one family of processes until all have ended.
func (s *Server) serve(listener int) {
	// Caller and simulator then take turns on one CPU, which is several times
	// faster than waking another. Linux has this from 6.6 on.
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	for c := (call{listener: listener}); c.next(); {
		var o outcome
		s.locked(func() {
			if o = s.handle(&c); o.later {
				s.blocked = append(s.blocked, c)
			}
		})
		if !o.later {
			c.answer(o)
		}
	}
	s.locked(func() {}) // forgets its blocked calls
	_ = unix.Close(listener)
}

func (s *Server) handle(c *call) outcome {
	switch c.number {
	case sysOpen:
		return s.open(c, c.args[0], c.args[1])
	case unix.SYS_OPENAT:
		return s.open(c, c.args[1], c.args[2])
	case unix.SYS_CLOSE:
		clear(s.recent)
		return passOn
	}
	switch d := s.deviceOf(c); {
	case d == nil:
		return passOn
	case d.file == nil:
		return result(0, unix.EINVAL)
	case c.number == unix.SYS_READ:
		return d.read(c)
	case c.number == unix.SYS_WRITE:
		return s.write(c, d)
	default:
		return s.control(c, d)
	}
}

func (s *Server) warnOnce(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !s.warned[text] {
		s.warned[text] = true
		fmt.Fprintln(s.Stderr, "weft sim:", text)
	}
}
