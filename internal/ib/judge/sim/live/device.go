package live

import (
	"errors"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/ib/judge/sim/host"
	"github.com/weft/weft/internal/ib/topo"
)

// device is an open umad or issm device. The program holds a pipe, which has a
// byte in it while there is something to read, so that poll needs no help. Its
// end of the pipe also holds a lock, which comes free when the last copy closes.
type device struct {
	id       inode
	port     topo.PortID
	file     *host.File // nil for issm
	pipe     [2]int
	blocking bool
}

type descriptor struct{ thread, number uint32 }

// deviceOf returns the device that a call's first argument stands for, or nil.
// Asking the kernel takes a quarter of the time of a call, so answers are kept.
func (s *Server) deviceOf(c *call) *device {
	key := descriptor{c.thread, uint32(c.args[0])}
	d := s.recent[key]
	if d == nil {
		id, _ := c.inode(int(key.number))
		if d = s.devices[id]; d != nil {
			s.recent[key] = d
		}
	}
	return d
}

func (s *Server) openDevice(c *call, entry host.Entry, flags uint64) outcome {
	d := &device{port: entry.Port, blocking: flags&unix.O_NONBLOCK == 0}
	if entry.Kind == host.Issm && s.net.HasManager(d.port) {
		return d.wouldBlock()
	}
	number := firstDescriptor
	for ; ; number++ {
		if number == endDescriptor {
			return result(0, unix.EMFILE)
		} else if _, err := c.inode(number); err != nil {
			break
		}
	}
	theirs, err := d.makePipe()
	if err != nil {
		return failure(err)
	}
	if s.devices[d.id] = d; entry.Kind == host.Umad {
		d.file = s.kernel.Open(d.port, d.signal)
	} else {
		s.net.Attach(d.port, true)
	}
	go func() {
		for errors.Is(unix.Flock(d.pipe[0], unix.LOCK_EX), unix.EINTR) {
			continue
		}
		s.locked(func() { s.closeDevice(d) })
		d.closePipe()
	}()
	given := c.give(theirs, number, flags)
	if given == result(0, unix.EMFILE) {
		s.warnOnce("a simulated device needs a limit of at least %d open files: raise ulimit -n", endDescriptor)
	}
	return given
}

// makePipe returns the program's end.
func (d *device) makePipe() (int, error) {
	if err := unix.Pipe2(d.pipe[:], unix.O_CLOEXEC|unix.O_NONBLOCK); err != nil {
		return -1, err
	}
	theirs, err := unix.Open("/proc/self/fd/"+strconv.Itoa(d.pipe[0]), unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		d.closePipe()
		return -1, err
	}
	var stat unix.Stat_t
	if err := errors.Join(unix.Fstat(theirs, &stat), unix.Flock(theirs, unix.LOCK_EX)); err != nil {
		_ = unix.Close(theirs)
		d.closePipe()
		return -1, err
	}
	d.id = inode{stat.Dev, stat.Ino}
	return theirs, nil
}

func (d *device) closePipe() { _, _ = unix.Close(d.pipe[0]), unix.Close(d.pipe[1]) }

func (s *Server) closeDevice(d *device) {
	if s.devices[d.id] != d {
		return
	}
	clear(s.recent)
	if delete(s.devices, d.id); d.file != nil {
		d.file.Close()
	} else {
		s.net.Attach(d.port, false)
	}
}

// closeAbandoned does at once what the devices' goroutines are about to do, so
// that a program never finds what its predecessor has just given up still taken.
func (s *Server) closeAbandoned(port topo.PortID) {
	f := s.net.Fabric()
	for _, d := range s.devices {
		if f.Ports[d.port].Node == f.Ports[port].Node && unix.Flock(d.pipe[0], unix.LOCK_EX|unix.LOCK_NB) == nil {
			s.closeDevice(d)
		}
	}
}

// signal cannot fail: the pipe never holds more than the one byte.
func (d *device) signal(readable bool) {
	var token [1]byte
	if readable {
		_, _ = unix.Write(d.pipe[1], token[:])
	} else {
		_, _ = unix.Read(d.pipe[0], token[:])
	}
}

func (d *device) wouldBlock() outcome {
	if d.blocking {
		return blocks
	}
	return result(0, unix.EAGAIN)
}

func (d *device) read(c *call) outcome {
	message, errno := d.file.Peek(int(min(c.args[2], 2*host.MaxWrite)))
	if errno == unix.EAGAIN {
		return d.wouldBlock()
	}
	if fault := c.store(message, c.args[1]); fault != 0 {
		return result(0, fault)
	}
	if errno == 0 {
		d.file.Pop()
	}
	return result(len(message), errno)
}

func (s *Server) write(c *call, d *device) outcome {
	if c.args[2] > host.MaxWrite {
		return result(0, unix.ENOMEM)
	}
	size := int(c.args[2])
	s.buffer = slices.Grow(s.buffer[:0], size)[:size]
	if errno := c.load(s.buffer, c.args[1]); errno != 0 {
		return result(0, errno)
	}
	return result(size, d.file.Write(s.buffer))
}

func (s *Server) control(c *call, d *device) outcome {
	request := uint32(c.args[1])
	arg := make([]byte, host.ArgumentSize(request))
	if errno := c.load(arg, c.args[2]); errno != 0 {
		return result(0, errno)
	}
	s.closeAbandoned(d.port)
	errno := d.file.Control(request, arg)
	if request == host.RegisterAgent || request == host.RegisterAgent2 {
		if fault := c.store(arg, c.args[2]); fault != 0 {
			errno = fault
		}
	}
	return result(0, errno)
}
