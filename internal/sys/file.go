package sys

import "golang.org/x/sys/unix"

// Transfer is pwrite or pread, unknown to the Go scheduler, and so only for a thread
// that has bypassed cgo. It returns the bytes moved, or a negated errno. Hot.
func Transfer(writes bool, fd int, addr uintptr, n, at int64) int64 {
	number := uintptr(unix.SYS_PREAD64)
	if writes {
		number = unix.SYS_PWRITE64
	}
	return Syscall(number, uintptr(fd), addr, uintptr(n), uintptr(at), 0, 0)
}
