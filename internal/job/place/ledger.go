package place

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// Ledger records which CPUs the jobs on a host have put ranks on.
type Ledger interface {
	// Claim returns how many other jobs use a CPU, and enters this job as well
	// unless they are more than most.
	Claim(cpu, most int) (others int)
}

// HostLedger is shared by all launchers on the host. Each CPU has a row of
// seats, which are names of abstract sockets: taking one is atomic, it leaves no
// file, and the kernel frees it however the launcher ends.
type HostLedger struct{ sockets []int }

const (
	maxSeats = 256
	maxGap   = 4 // free seats after which the rest of a row is taken to be free
)

// Claim implements Ledger. Where sockets fail, the job runs without telling the others.
func (l *HostLedger) Claim(cpu, most int) (others int) {
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	seat := func(n int) unix.Sockaddr { return &unix.SockaddrUnix{Name: fmt.Sprintf("@weft/cpu/%d/%d", cpu, n)} }
	var free []int
	for n, end := 0, maxGap; n < end; n++ {
		if errors.Is(unix.Connect(socket, seat(n)), unix.ECONNREFUSED) {
			free = append(free, n)
		} else {
			others, end = others+1, min(n+1+maxGap, maxSeats)
		}
	}
	for ; len(free) > 0 && others <= most; free, others = free[1:], others+1 {
		if unix.Bind(socket, seat(free[0])) == nil { // or another launcher was quicker
			l.sockets = append(l.sockets, socket)
			return others
		}
	}
	_ = unix.Close(socket)
	return others
}

// Release gives up every seat.
func (l *HostLedger) Release() {
	for _, socket := range l.sockets {
		_ = unix.Close(socket)
	}
	l.sockets = nil
}
