package live

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A call is a system call that waits for our answer. It starts as seccomp_notif does.
type call struct {
	notification
	listener int
}

type notification struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

func (c *call) control(request uintptr, arg unsafe.Pointer) (int, unix.Errno) {
	for {
		result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(c.listener), request, uintptr(arg))
		if errno != unix.EINTR {
			return int(result), errno
		}
	}
}

// next waits for a call, and reports false once no process is left to make one.
func (c *call) next() bool {
	for {
		// Before Linux 6.11, only poll notices that all have gone.
		waiting := [1]unix.PollFd{{Fd: int32(c.listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(waiting[:], -1); err == nil && waiting[0].Revents&unix.POLLIN == 0 {
			return false
		} else if err != nil {
			continue
		}
		c.notification = notification{}
		if _, errno := c.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notification)); errno != unix.ENOENT {
			return errno == 0
		}
	}
}

// waits reports whether the caller has been neither killed nor interrupted.
func (c *call) waits() bool {
	_, errno := c.control(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id))
	return errno == 0
}

// An outcome is what a call returns. It starts as seccomp_notif_resp does.
type outcome struct {
	id    uint64
	value int64
	errno int32 // negated
	flags uint32
	later bool // the call blocks
}

var (
	passOn = outcome{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE} // to the real kernel
	blocks = outcome{later: true}
)

func result(value int, errno unix.Errno) outcome {
	if errno != 0 {
		return outcome{errno: -int32(errno)}
	}
	return outcome{value: int64(value)}
}

// failure is the outcome of a call that failed for a reason of our own.
func failure(err error) outcome {
	if errno, ok := err.(unix.Errno); ok { //nolint:errorlint // system calls return it bare
		return result(0, errno)
	}
	return result(0, unix.EIO)
}

// answer ends the call. That fails only if the caller has gone.
func (c *call) answer(o outcome) {
	o.id = c.id
	_, _ = c.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&o))
}

// give hands the caller a copy of a descriptor, under the number wanted or, for
// a negative one, the lowest that is free. It closes the original.
func (c *call) give(descriptor, wanted int, openFlags uint64) outcome {
	defer unix.Close(descriptor) //nolint:errcheck // nothing was written through it
	request := struct {
		id                                 uint64
		flags, source, target, targetFlags uint32
	}{id: c.id, source: uint32(descriptor), targetFlags: uint32(openFlags & unix.O_CLOEXEC)}
	if wanted >= 0 {
		request.flags, request.target = unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(wanted)
	}
	number, errno := c.control(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request))
	if errno == unix.EBADF {
		errno = unix.EMFILE // the number is past the caller's limit
	}
	return result(number, errno)
}

// copy moves all of local to or from the caller's memory.
func (c *call) copy(direction uintptr, local []byte, address uint64) unix.Errno {
	if len(local) == 0 {
		return 0
	}
	here, there := unix.Iovec{Base: &local[0], Len: uint64(len(local))}, unix.RemoteIovec{Base: uintptr(address), Len: len(local)}
	moved, _, errno := unix.Syscall6(direction, uintptr(c.thread), uintptr(unsafe.Pointer(&here)), 1, uintptr(unsafe.Pointer(&there)), 1, 0)
	if errno == 0 && int(moved) < len(local) {
		return unix.EFAULT
	}
	return errno
}

func (c *call) load(into []byte, address uint64) unix.Errno {
	return c.copy(unix.SYS_PROCESS_VM_READV, into, address)
}

func (c *call) store(from []byte, address uint64) unix.Errno {
	return c.copy(unix.SYS_PROCESS_VM_WRITEV, from, address)
}

// text returns a path from the caller's memory.
func (c *call) text(address uint64) (string, unix.Errno) {
	const piece = 256 // divides a page, so that no read runs into one that is not mapped
	var text []byte
	for len(text) < unix.PathMax {
		part := make([]byte, piece-(address+uint64(len(text)))%piece)
		if errno := c.load(part, address+uint64(len(text))); errno != 0 {
			return "", errno
		}
		part, _, ended := bytes.Cut(part, []byte{0})
		if text = append(text, part...); ended {
			return string(text), 0
		}
	}
	return "", unix.ENAMETOOLONG
}

func (c *call) proc(name string) string { return "/proc/" + strconv.Itoa(int(c.thread)) + "/" + name }

// inode identifies the file behind one of the caller's descriptors.
type inode struct{ device, number uint64 }

func (c *call) inode(descriptor int) (inode, error) {
	var stat unix.Stat_t
	err := unix.Stat(c.proc("fd/"+strconv.Itoa(descriptor)), &stat)
	return inode{stat.Dev, stat.Ino}, err
}

// getenv returns the first of the variables that the caller was started with.
func (c *call) getenv(names ...string) string {
	environment, _ := os.ReadFile(c.proc("environ")) // it may have just ended
	for _, name := range names {
		for variable := range strings.SplitSeq(string(environment), "\x00") {
			if value, found := strings.CutPrefix(variable, name+"="); found && value != "" {
				return value
			}
		}
	}
	return ""
}
