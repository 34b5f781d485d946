package launch

import (
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

// reserve makes room for the descriptors that a node needs for so many ranks and
// branches, or says why there is none. The earlier it is called, the better.
func reserve(ranks, branches int) error {
	var limit unix.Rlimit // Go has raised it as far as it may
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit); err != nil {
		return err
	}
	const own, perBranch = 24, 8
	each := 3 // two outputs and a socket
	if !leashesSharePipe() {
		each += 2
	}
	need := own + branches*perBranch + ranks*each + min(ranks, runtime.NumCPU())
	if uint64(need) > limit.Cur {
		return fmt.Errorf("%d ranks need %d open files, and the hard limit is %d; raise it with `ulimit -n`", ranks, need, limit.Max)
	}
	// Whenever the table of a process with threads grows, the kernel waits some
	// milliseconds for an RCU grace period. Let that happen once, off to the side.
	go func() {
		if last, err := unix.FcntlInt(uintptr(unix.Stderr), unix.F_DUPFD_CLOEXEC, need-1); err == nil {
			release(last)
		}
	}()
	return nil
}

// release closes descriptors through which nothing was written, so nothing can be lost.
func release(fds ...int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}
