package launch

import (
	"errors"
	"fmt"
	"strconv"

	"golang.org/x/sys/unix"
)

// leashes make the kernel kill ranks when the launcher dies, even of SIGKILL.
//
// A leash is the reading end of a pipe that only the launcher can write to, set
// to send its owner SIGKILL in place of SIGIO. Unlike a parent-death signal, it
// reaches a whole process group, or a process below a wrapper. It works as long
// as any process but the launcher has it open.
type leashes struct {
	shared string // a path that opens the shared pipe anew, or empty
}

// leashesSharePipe reports whether one pipe can serve all, which saves
// descriptors. Before Linux 5.6, closing any end of a pipe signalled its owners.
func leashesSharePipe() bool {
	var system unix.Utsname
	var major, minor int
	_ = unix.Uname(&system) // a version that cannot be read counts as old
	_, _ = fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &major, &minor)
	return major > 5 || major == 5 && minor >= 6
}

func newLeashes() (*leashes, error) {
	l := &leashes{}
	if !leashesSharePipe() {
		return l, nil
	}
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	l.shared = "/proc/self/fd/" + strconv.Itoa(pipe[1])
	return l, unix.Close(pipe[0])
}

// open returns a leash that is tied to nothing yet.
func (l *leashes) open() (int, error) {
	if l.shared != "" {
		return unix.Open(l.shared, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	}
	var pipe [2]int // its writing end stays open for good
	err := unix.Pipe2(pipe[:], unix.O_CLOEXEC)
	return pipe[0], err
}

// tie attaches a leash to a process, or to a group if owner is negative.
func tie(leash, owner int) error {
	for _, step := range [][2]int{{unix.F_SETSIG, int(unix.SIGKILL)}, {unix.F_SETOWN, owner}, {unix.F_SETFL, unix.O_ASYNC}} {
		if _, err := unix.FcntlInt(uintptr(leash), step[0], step[1]); err != nil && !errors.Is(err, unix.ESRCH) {
			return err
		}
	}
	return nil
}
