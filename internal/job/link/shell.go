package link

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Way is how daemons are started.
type Way struct {
	Slurm    bool
	Agents   string   // remote shells to choose from, as in "ssh : rsh"
	Args     string   // for the remote shell, before the host
	Programs []string // where to look for weft on a host
	Tunables []string // variables for those that were set on the command line
	// Start is how long a daemon may take to answer at first, and Patience later.
	Start, Patience time.Duration
}

// Role is what a daemon is started for. It is the argument of weft daemon.
type Role string

// The roles.
const (
	RunRanks Role = "ranks"
	Examine  Role = "doctor"
)

// finder runs the first of its arguments that exists. It has no character that
// single quotes fail to protect in some login shell.
const finder = `for p do command -v "$p" >/dev/null && exec "$p" daemon $0; done; echo "weft is not installed as any of: $*" >&2; exit 127`

func (w Way) command(args string) []string {
	return slices.Concat([]string{"sh", "-c", finder, args}, w.Programs)
}

// Shell starts a daemon through the remote shell. Connect waits for it.
func (w Way) Shell(host string, role Role) (*Helper, error) {
	var agent []string
	for choice := range strings.SplitSeq(w.Agents, " : ") {
		if words := strings.Fields(choice); len(words) > 0 && agent == nil {
			if _, err := exec.LookPath(words[0]); err == nil {
				agent = append(words, strings.Fields(w.Args)...)
			}
		}
	}
	if agent == nil {
		return nil, fmt.Errorf("there is no remote shell %q; install it, or set launch_agent", w.Agents)
	}
	if filepath.Base(agent[0]) == "ssh" {
		// A terminal would garble the link, and a lasting master would outlive the job.
		agent = append(agent, "-T", "-x", "-o", "ControlPersist=no")
	}
	words := w.command(string(role))
	for i, word := range words {
		words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return startHelper(append(agent, host, "exec "+strings.Join(words, " ")), nil)
}

// Connect waits for the daemon that a helper from Shell starts. If it fails, the helper has ended.
func (w Way) Connect(h *Helper) (*Link, error) {
	if w.Start > 0 {
		_ = h.out.SetReadDeadline(time.Now().Add(w.Start)) // a pipe takes one
	}
	if _, err := readGreeting(h.reader); err != nil {
		return nil, w.diagnose(h, err)
	}
	_ = h.out.SetReadDeadline(time.Time{})
	l, err := open(h, false, w.Patience)
	if err != nil {
		return nil, h.Explain(err)
	}
	return l, nil
}

// diagnose ends a helper whose daemon did not greet, and says why that was.
func (w Way) diagnose(h *Helper, err error) error {
	if _, mismatch := errors.AsType[*Mismatch](err); mismatch {
		h.End(0)
		return err
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("no answer came within %v (launch_timeout)", w.Start)
	} else if errors.Is(err, io.EOF) {
		err = errors.New("the daemon did not start")
	}
	if err = h.Explain(err); strings.Contains(err.Error(), `unknown command "daemon"`) {
		return &Mismatch{"of a release that runs on one host only"}
	}
	return err
}

// firstPatience lasts until the launcher has told a daemon its own.
const firstPatience = time.Minute

// Answer is the daemon's end of Shell.
func Answer() (*Link, error) {
	var conn struct {
		io.Reader
		io.Writer
		closers
	}
	// Only a descriptor that does not block lets Close end a Read.
	for _, fd := range []int{unix.Stdin, unix.Stdout} {
		own, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		if err = errors.Join(err, unix.SetNonblock(own, true)); err != nil {
			return nil, err
		}
		conn.closers = append(conn.closers, os.NewFile(uintptr(own), "link"))
	}
	conn.Reader, conn.Writer = conn.closers[0], conn.closers[1]
	if err := greet(conn); err != nil {
		return nil, err
	}
	return open(conn, true, firstPatience)
}

type closers []*os.File

func (c closers) Close() error { return errors.Join(c[0].Close(), c[1].Close()) }
