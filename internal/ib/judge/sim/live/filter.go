package live

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Devices get descriptors from this range, so that the filter can let all other
// reads and writes by. It ends where select and the usual limit on files do.
const firstDescriptor, endDescriptor = 960, 1024

// The layout of seccomp_data. Arguments are compared by their lower halves.
const offNumber, offArch, offArgs = 0, 4, 16

// filter returns a program that passes to the simulator each open of an existing
// file, as it cannot see paths, and each use of a descriptor in the range.
func filter() []unix.SockFilter {
	const opens, uses, notify, allow = 9, 11, 14, 15 // where those parts begin
	var program []unix.SockFilter
	load := func(offset uint32) {
		program = append(program, unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset})
	}
	jump := func(test uint16, value uint32, yes, no int) { // 0 goes on to the next
		skip := func(to int) uint8 { return uint8(max(to-len(program)-1, 0)) }
		program = append(program, unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: skip(yes), Jf: skip(no)})
	}
	load(offArch)
	jump(unix.BPF_JEQ, auditArch, 0, allow)
	load(offNumber)
	jump(unix.BPF_JEQ, unix.SYS_READ, uses, 0)
	jump(unix.BPF_JEQ, unix.SYS_WRITE, uses, 0)
	jump(unix.BPF_JEQ, unix.SYS_IOCTL, uses, 0)
	jump(unix.BPF_JEQ, unix.SYS_CLOSE, uses, 0)
	jump(unix.BPF_JEQ, sysOpen, notify, 0)
	jump(unix.BPF_JEQ, unix.SYS_OPENAT, opens, allow)

	load(offArgs + 2*8)
	jump(unix.BPF_JSET, unix.O_CREAT, allow, notify)

	load(offArgs)
	jump(unix.BPF_JGE, firstDescriptor, 0, allow)
	jump(unix.BPF_JGE, endDescriptor, allow, notify)

	return append(program,
		unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF},
		unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})
}

// installFilter puts the calling thread, and all that it starts, under the filter.
// It returns the descriptor on which their calls come out.
func installFilter() (int, error) {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return -1, err
	}
	program := filter()
	install := func(flags uintptr) (uintptr, unix.Errno) {
		flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW // it is no sandbox
		listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
			uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]})))
		return listener, errno
	}
	listener, errno := install(unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errno == unix.EINVAL { // before Linux 5.19, where a signal can cost a packet
		listener, errno = install(0)
	}
	switch errno {
	case 0:
		return int(listener), nil
	case unix.EBUSY:
		return -1, errors.New("another simulation, or a container's supervisor, answers this process's system calls already")
	}
	return -1, fmt.Errorf("seccomp: %w; the simulator needs Linux 5.9 or later, with user notifications allowed", errno)
}
