package live

import (
	"bytes"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Run starts this program again with args, which make it attach a command, and
// returns the command's exit status. Whatever the command leaves running is ended.
// It must be called on the main thread, whose death kills the command.
func Run(args []string) (int, error) {
	inherited := children(os.Getpid()) // such as the tee in `weft sim run ... > >(tee log)`
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	exits, signals := make(chan os.Signal, 1), make(chan os.Signal, 16)
	signal.Notify(exits, unix.SIGCHLD)
	for _, s := range []os.Signal{unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP, unix.SIGUSR1, unix.SIGUSR2} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	command, err := syscall.ForkExec("/proc/self/exe", args, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Pdeathsig: unix.SIGKILL},
	})
	if err != nil {
		return 0, err
	}
	status := -1
	reap := func() {
		for {
			var how unix.WaitStatus
			if pid, _ := unix.Wait4(-1, &how, unix.WNOHANG, nil); pid <= 0 {
				return
			} else if pid == command && how.Signaled() {
				status = 128 + int(how.Signal())
			} else if pid == command {
				status = how.ExitStatus()
			}
		}
	}
	for status < 0 {
		select {
		case <-exits:
			reap()
		case s := <-signals:
			if s != unix.SIGINT && s != unix.SIGQUIT || !inForeground() { // or the terminal has told the command too
				_ = unix.Kill(command, s.(unix.Signal)) // it is not reaped yet
			}
		}
	}
	end(func() (pids []int) {
		reap()
		for _, child := range children(os.Getpid()) {
			if !slices.Contains(inherited, child) {
				pids = append(pids, family(child)...)
			}
		}
		return pids
	})
	reap()
	return status, nil
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close() //nolint:errcheck // only read
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

// end asks processes to stop, and kills those that take more than two seconds.
func end(list func() []int) {
	const grace, patience = 2 * time.Second, 10 * time.Second
	asked := map[int]bool{}
	for began := time.Now(); time.Since(began) < patience; time.Sleep(5 * time.Millisecond) {
		pids := list()
		if len(pids) == 0 {
			return
		}
		for _, pid := range pids {
			if time.Since(began) > grace {
				_ = unix.Kill(pid, unix.SIGKILL) // it may have just ended
			} else if !asked[pid] {
				asked[pid] = !errors.Is(unix.Kill(pid, unix.SIGTERM), unix.ESRCH)
			}
		}
	}
}

// family returns a process and its descendants, without those that have ended.
func family(pid int) (pids []int) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if state := stat[bytes.LastIndexByte(stat, ')')+1:]; len(state) > 0 && !bytes.HasPrefix(state, []byte(" Z")) {
		pids = append(pids, pid)
	}
	for _, child := range children(pid) {
		pids = append(pids, family(child)...)
	}
	return pids
}

func children(parent int) (pids []int) {
	lists, _ := filepath.Glob("/proc/" + strconv.Itoa(parent) + "/task/*/children") // the pattern is valid
	for _, path := range lists {
		list, _ := os.ReadFile(path) // the thread may have just ended
		for word := range strings.FieldsSeq(string(list)) {
			if pid, err := strconv.Atoi(word); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}
