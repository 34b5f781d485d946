package link

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Helper is a local process, such as ssh or srun, that stands for daemons elsewhere.
type Helper struct {
	PID int

	name    string
	in, out *os.File
	reader  *bufio.Reader
	exited  chan struct{}
	errors  tail
}

// startHelper gives the process a session of its own, where the terminal's signals
// cannot end it ahead of the ranks, and where it cannot wait for a password.
func startHelper(command, env []string) (*Helper, error) {
	h := &Helper{name: command[0], exited: make(chan struct{})}
	process := exec.Command(command[0], command[1:]...)
	process.Env, process.Stderr, process.WaitDelay = env, &h.errors, 100*time.Millisecond
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	stdin, in, err1 := os.Pipe()
	out, stdout, err2 := os.Pipe()
	h.in, h.out, h.reader, process.Stdin, process.Stdout = in, out, bufio.NewReader(out), stdin, stdout
	err := errors.Join(err1, err2)
	if err == nil {
		err = process.Start()
	}
	_, _ = stdin.Close(), stdout.Close()
	if err != nil {
		_ = h.Close()
		return nil, err
	}
	h.PID = process.Process.Pid
	go func() {
		_ = process.Wait() // a launcher reaps all its children, and may be first
		close(h.exited)
	}()
	return h, nil
}

func (h *Helper) Read(p []byte) (int, error)  { return h.reader.Read(p) }
func (h *Helper) Write(p []byte) (int, error) { return h.in.Write(p) }

// Close closes the helper's input and output.
func (h *Helper) Close() error { return errors.Join(h.in.Close(), h.out.Close()) }

// End gives the helper some time to exit, and then kills it.
func (h *Helper) End(grace time.Duration) {
	_ = h.Close()
	if !h.exits(grace) {
		_ = syscall.Kill(-h.PID, syscall.SIGKILL)
		h.exits(time.Second)
	}
}

func (h *Helper) exits(within time.Duration) bool {
	select {
	case <-h.exited:
		return true
	default:
	}
	select {
	case <-h.exited:
		return true
	case <-time.After(within):
		return false
	}
}

// Explain ends the helper, and adds its last words to err.
func (h *Helper) Explain(err error) error {
	h.End(200 * time.Millisecond)
	if said := h.errors.String(); said != "" {
		return fmt.Errorf("%w; %s said: %s", err, h.name, said)
	}
	return err
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const kept = 600
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-kept):]
	return len(p), nil
}

// String returns one line, with no control characters.
func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Join(strings.FieldsFunc(string(t.text), func(r rune) bool { return r <= ' ' || r == 0x7F }), " ")
}
