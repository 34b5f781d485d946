package launch

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// openInput returns a descriptor for the rank that reads standard input. A file
// or pipe is handed over as it is. A terminal is copied, because ranks are in
// process groups of their own, which may not read it.
func openInput() (int, error) {
	if _, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP); err != nil {
		return unix.FcntlInt(uintptr(unix.Stdin), unix.F_DUPFD_CLOEXEC, 0)
	}
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC); err != nil {
		return -1, err
	}
	go copyTerminal(os.NewFile(uintptr(pipe[1]), "input"))
	return pipe[0], nil
}

func copyTerminal(to *os.File) {
	defer to.Close() //nolint:errcheck // a pipe
	line := make([]byte, 4096)
	for {
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(unix.Stdin), Events: unix.POLLIN}}, -1); err != nil {
			continue
		}
		// Reading in the background would stop the launcher; that input is the shell's.
		if group, err := unix.IoctlGetUint32(unix.Stdin, unix.TIOCGPGRP); err == nil && int(group) != unix.Getpgrp() {
			time.Sleep(100 * time.Millisecond)
			continue
		}
		n, err := os.Stdin.Read(line)
		if err != nil {
			return
		}
		if _, err := to.Write(line[:n]); err != nil {
			return
		}
	}
}
