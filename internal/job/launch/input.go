package launch

import (
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// openInput returns a descriptor for the rank that reads standard input. The
// launcher's file or pipe is handed over as it is. A terminal is copied, because
// ranks are in process groups of their own, which may not read it.
func (n *node) openInput() (int, error) {
	if _, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP); err != nil && n.parent == nil {
		return unix.FcntlInt(uintptr(unix.Stdin), unix.F_DUPFD_CLOEXEC, 0)
	}
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC); err != nil {
		return -1, err
	}
	go n.copyInput(os.NewFile(uintptr(pipe[1]), "input"))
	return pipe[0], nil
}

// passInput copies standard input to the branch that has its reader, if one does.
func (n *node) passInput(j *job) {
	if j.InputRank < 0 {
		return
	}
	if b := n.branches[n.tree.Toward(j.Nodes.At(j.Place.Map.Of(j.InputRank)))]; b != nil {
		go n.copyInput(b.link.Stdin)
	}
}

func (n *node) copyInput(to io.WriteCloser) {
	if n.parent != nil {
		pump(to, n.parent.Stdin)
	} else {
		pump(to, foreground{})
	}
}

// foreground reads standard input, but leaves a terminal alone while the launcher is in the background.
type foreground struct{}

func (foreground) Read(p []byte) (int, error) {
	for {
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(unix.Stdin), Events: unix.POLLIN}}, -1); err != nil {
			continue
		}
		// Reading in the background would stop the launcher; that input is the shell's.
		if group, err := unix.IoctlGetUint32(unix.Stdin, unix.TIOCGPGRP); err != nil || int(group) == unix.Getpgrp() {
			return os.Stdin.Read(p)
		}
		time.Sleep(100 * time.Millisecond)
	}
}
