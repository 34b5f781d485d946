package place

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// Ledger records which CPUs the jobs on a host have put ranks on.
type Ledger interface {
	// Claim takes a CPU's nth seat, counted from 0, unless it is taken.
	Claim(cpu, seat int) bool
}

// HostLedger is shared by all launchers on the host. A seat is the name of an
// abstract socket: taking it is atomic, it leaves no file, and the kernel frees
// it however the launcher ends.
type HostLedger struct{ sockets []int }

// Claim implements Ledger.
func (l *HostLedger) Claim(cpu, seat int) bool {
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return true // a job can run without telling the others
	}
	if err := unix.Bind(socket, &unix.SockaddrUnix{Name: fmt.Sprintf("@weft/cpu/%d/%d", cpu, seat)}); err != nil {
		_ = unix.Close(socket)
		return !errors.Is(err, unix.EADDRINUSE)
	}
	l.sockets = append(l.sockets, socket)
	return true
}

// Release gives up every seat.
func (l *HostLedger) Release() {
	for _, socket := range l.sockets {
		_ = unix.Close(socket)
	}
	l.sockets = nil
}
