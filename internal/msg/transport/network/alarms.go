package network

import (
	"errors"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/sys"
)

// alarms are what the thread that watches over a network sleeps on.
type alarms struct {
	sockets int // an epoll set of all links
	kick    int
	timer   int
	port    uint32 // a descriptor plus one
	kicked  uint32

	// Arguments of hot calls.
	event unix.EpollEvent
	when  unix.ItimerSpec
	one   uint64
}

func (a *alarms) open() error {
	var failures [3]error
	a.sockets, failures[0] = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	a.kick, failures[1] = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	a.timer, failures[2] = unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK)
	a.one = 1
	return errors.Join(failures[:]...)
}

const (
	watchAnew   = unix.EPOLL_CTL_ADD
	watchAgain  = unix.EPOLL_CTL_MOD
	watchNoMore = unix.EPOLL_CTL_DEL
)

// watch returns 0 or a negated errno. Only adding can fail.
func (a *alarms) watch(l *Link, how uintptr) int64 {
	if a.event.Events = unix.EPOLLIN; l.stalled {
		a.event.Events |= unix.EPOLLOUT
	}
	setLink(&a.event, l)
	return sys.Syscall(unix.SYS_EPOLL_CTL, uintptr(a.sockets), how, uintptr(l.stream.Descriptor()), uintptr(sys.PtrTo(&a.event)), 0, 0)
}

// Kick makes Await return Kicked. No lock is needed. Hot.
func (n *Network) Kick() {
	if a := &n.alarms; sys.Swap(&a.kicked, 1) == 0 {
		sys.Syscall(unix.SYS_WRITE, uintptr(a.kick), uintptr(sys.PtrTo(&a.one)), 8, 0, 0, 0)
	}
}

// SetTimer makes Await return Due after a delay below a second, instead of when it
// would have. Hot.
func (n *Network) SetTimer(delay time.Duration) {
	a := &n.alarms
	a.when.Value.Nsec = int64(delay)
	sys.Syscall(unix.SYS_TIMERFD_SETTIME, uintptr(a.timer), 0, uintptr(sys.PtrTo(&a.when)), 0, 0, 0)
}

// Arm makes the next completion of verbs count as traffic. A Poll must follow it.
func (n *Network) Arm() {
	if n.port != nil {
		n.port.Arm()
	}
}

// Alarm is a set of reasons to wake.
type Alarm uint8

// The reasons to wake.
const (
	Kicked Alarm = 1 << iota
	Due
	Traffic
)

// Await sleeps until an alarm, for at most a timeout. It heeds Traffic only if asked to.
// One goroutine calls it, without the lock.
func (n *Network) Await(traffic bool, timeout time.Duration) (alarm Alarm) {
	a := &n.alarms
	all := [...]unix.PollFd{{Fd: int32(a.kick)}, {Fd: int32(a.timer)}, {Fd: int32(a.sockets)}, {Fd: int32(sys.LoadAcquire(&a.port)) - 1}}
	for i := range all {
		if all[i].Events = unix.POLLIN; i >= 2 && !traffic {
			all[i].Fd = -1
		}
	}
	// A signal is as good as a timeout.
	limit := unix.NsecToTimespec(int64(timeout))
	sys.Block(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&all)), uintptr(len(all)), uintptr(unsafe.Pointer(&limit)), 0)
	var count [8]byte
	for i, fd := range all {
		if fd.Revents == 0 {
			continue
		}
		switch alarm |= 1 << min(i, 2); i {
		case 0, 1:
			_, _ = unix.Read(int(fd.Fd), count[:]) // a timer that was set again has nothing to read
		case 3:
			port, _ := n.openPort()
			port.Drain()
		}
	}
	if alarm&Kicked != 0 {
		sys.Swap(&a.kicked, 0)
	}
	return alarm
}
