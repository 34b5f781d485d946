package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// job is a launcher that a test talks to while it runs.
type job struct {
	*exec.Cmd
	t      *testing.T
	in     io.WriteCloser
	out    *bufio.Reader
	errors bytes.Buffer
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func startJob(t *testing.T, args ...string) *job {
	t.Helper()
	return start(t, "mpirun", args...)
}

func start(t *testing.T, program string, args ...string) *job {
	t.Helper()
	j := &job{Cmd: exec.Command(program, args...), t: t}
	j.in, j.out, j.Stderr = must(j.StdinPipe()), bufio.NewReader(must(j.StdoutPipe())), &j.errors
	if err := j.Start(); err != nil {
		t.Fatal(err)
	}
	watchdog := time.AfterFunc(30*time.Second, func() { _ = j.Process.Kill() })
	t.Cleanup(func() {
		watchdog.Stop()
		_, _ = j.Process.Kill(), j.Wait()
	})
	return j
}

func (j *job) line() string {
	j.t.Helper()
	line, err := j.out.ReadString('\n')
	if err != nil {
		j.t.Fatalf("output ended with %q: %v", line, err)
	}
	return strings.TrimSuffix(line, "\n")
}

func (j *job) pids(n int) (pids []int) {
	for range n {
		pids = append(pids, must(strconv.Atoi(j.line())))
	}
	return pids
}

func (j *job) signal(signal unix.Signal) {
	j.t.Helper()
	if err := j.Process.Signal(signal); err != nil {
		j.t.Fatal(err)
	}
}

// finish returns the rest of the output, once the job has ended as expected.
func (j *job) finish(status, message string) string {
	j.t.Helper()
	rest := must(io.ReadAll(j.out))
	if got := statusOf(j.Wait()); got != status || !strings.HasPrefix(j.errors.String(), message) {
		j.t.Fatalf("status %s and %q, want %s and %q", got, &j.errors, status, message)
	}
	return string(rest)
}

// state is a process's letter in ps, or Z if it is gone.
func state(pid int) string {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return "Z"
	}
	return strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))[0]
}

func awaitState(t *testing.T, want string, pids ...int) {
	t.Helper()
	deadline := time.Now().Add(10 * time.Second)
	for _, pid := range pids {
		for ; state(pid) != want; time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Errorf("process %d is in state %s, want %s", pid, state(pid), want)
				_ = unix.Kill(pid, unix.SIGKILL)
				break
			}
		}
	}
}

func testFailureIsQuick(t *testing.T) {
	for name, wrapper := range map[string]string{"direct": `exec "$@"`, "under a wrapper that goes on": `trap '' TERM; "$@"; sleep 60`} {
		t.Run(name, func(t *testing.T) {
			// The survivors ignore SIGTERM, which is the slowest way out.
			j := startJob(t, "-n", "3", "sh", "-c", wrapper, "sh", "rank", "catch=SIGTERM", "join", "barrier", "pid", "hang")
			pids, killed := j.pids(3), time.Now()
			if err := unix.Kill(pids[0], unix.SIGKILL); err != nil {
				t.Fatal(err)
			}
			_, _ = io.Copy(io.Discard, j.out)
			if took := time.Since(killed); j.Wait() == nil || took > time.Second {
				t.Errorf("%v after %v", j.ProcessState, took)
			}
			for _, pid := range pids {
				if state(pid) != "Z" {
					t.Errorf("process %d is left", pid)
				}
			}
		})
	}
}

func testLauncherKilled(t *testing.T) {
	for _, script := range []string{
		"exec rank join pid hang",
		"exec rank closeall pid hang",
		"rank pid hang; true",
		"exec timeout 60 rank pid hang",
		"exec 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-; rank pid hang & wait",
		"setsid -w rank closeall join pid hang; true",
	} {
		t.Run(script, func(t *testing.T) {
			j := startJob(t, "-n", "3", "sh", "-c", script)
			pids := j.pids(3)
			j.signal(unix.SIGKILL)
			awaitState(t, "Z", pids...)
		})
	}
	t.Run("on a kernel that calls itself old", func(t *testing.T) {
		j := start(t, "setarch", "--uname-2.6", "mpirun", "-n", "3", "sh", "-c", "rank join barrier 0:finalize 0:exit=0 sleep=200 pid hang; true")
		pids := j.pids(2)
		j.signal(unix.SIGKILL)
		awaitState(t, "Z", pids...)
	})
}

func testSignals(t *testing.T) {
	for _, signal := range []unix.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2} {
		j := startJob(t, "-n", "2", "rank", "catch="+unix.SignalName(signal), "join", "pid", "await", "finalize")
		j.pids(2)
		j.signal(signal)
		if got, want := j.finish("0", ""), strings.Repeat(fmt.Sprintln("caught", signal), 2); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	// A wrapper dies of SIGTERM at once, and its rank still has time to save its work.
	j := startJob(t, "-n", "2", "sh", "-c", "rank catch=SIGUSR1 join pid await catch=SIGTERM pid await sleep=700 say=saved finalize; true")
	j.pids(2)
	j.signal(unix.SIGUSR1)
	for range 4 {
		j.line()
	}
	j.signal(unix.SIGTERM)
	if got := j.finish("143", "weft: the job was ended by SIGTERM"); strings.Count(got, "saved") != 2 {
		t.Errorf("got %q", got)
	}

	j = startJob(t, "--mca", "kill_grace", "100ms", "-n", "2", "rank", "catch=SIGTERM", "pid", "hang")
	pids := j.pids(2)
	j.signal(unix.SIGTERM)
	j.finish("143", "weft: the job was ended by SIGTERM")
	awaitState(t, "Z", pids...)

	j = startJob(t, "--mca", "kill_grace", "1h", "-n", "1", "rank", "catch=SIGINT", "pid", "await", "sleep=300", "pid", "hang")
	j.pids(1)
	j.signal(unix.SIGINT)
	j.line()
	j.pids(1)
	j.signal(unix.SIGINT)
	j.finish("130", "weft: the job was ended by SIGINT")
}

func testSuspend(t *testing.T) {
	j := startJob(t, "-n", "2", "rank", "pid", "hang")
	pids := append(j.pids(2), j.Process.Pid)
	j.signal(unix.SIGTSTP)
	awaitState(t, "T", pids...)
	j.signal(unix.SIGCONT)
	awaitState(t, "S", pids...)
}

// inTerminal runs a shell script, types input, and returns all that the screen shows.
func inTerminal(t *testing.T, script, input string) string {
	t.Helper()
	master := must(os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0))
	defer master.Close() //nolint:errcheck // a terminal
	if err := unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0); err != nil {
		t.Fatal(err)
	}
	name := fmt.Sprint("/dev/pts/", must(unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)))
	terminal := must(os.OpenFile(name, os.O_RDWR|unix.O_NOCTTY, 0))
	shell := exec.Command("sh", "-m", "-c", script)
	shell.Stdin, shell.Stdout, shell.Stderr = terminal, terminal, terminal
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(master.WriteString(input))
	if err := shell.Start(); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(30*time.Second, func() { _ = shell.Process.Kill() }).Stop()
	_ = terminal.Close()
	screen, _ := io.ReadAll(master) // ends with EIO
	_ = shell.Wait()
	return string(screen)
}

func testTerminal(t *testing.T) {
	for _, c := range []struct{ script, input, want string }{
		{`mpirun -n 2 sed s/^/got-/; echo status $?`, "one\n\x04", "got-one\r\nstatus 0"},
		{`mpirun -n 1 sleep 0.3 & wait $!; echo status $?; read line; echo shell-$line`, "mine\n", "status 0\r\nshell-mine"},
		{`mpirun -n 1 cat /dev/tty`, "", "rank 0 (cat) tried to take over the terminal"},
	} {
		if screen := inTerminal(t, c.script, c.input); !strings.Contains(screen, c.want) {
			t.Errorf("%s shows %q, want %q", c.script, screen, c.want)
		}
	}
}
