package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/output"
	"github.com/weft/weft/internal/job/place"
)

// starter is what starting ranks needs.
type starter struct {
	null    int
	mask    place.List // this thread's
	allowed place.List
}

func (n *node) prepareStarter() (err error) {
	if n.allowed, err = place.Allowed(); err != nil {
		return err
	}
	n.mask = n.allowed
	n.null, err = unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	return err
}

func (n *node) startNext() {
	r := n.queue[0]
	n.queue = n.queue[1:]
	if err := n.start(r); err != nil {
		status, hint := StatusCannotRun, ""
		switch {
		case errors.Is(err, fs.ErrNotExist):
			status, hint = StatusNotFound, " (the interpreter that it names is missing)"
		case errors.Is(err, unix.ENOEXEC):
			hint = " (a script needs a #! line)"
		case errors.Is(err, unix.EAGAIN):
			hint = " (too many processes; see `ulimit -u`)"
		}
		n.fail(r, status, fmt.Sprintf("could not start: %v%s", err, hint))
		if n.unqueue(r.job); r.pid == 0 {
			n.ended(r.job, 1)
		}
	}
	if !n.starting() {
		_ = n.confine(n.allowed) // the launcher works on any CPU
	}
}

func (n *node) confine(mask place.List) error {
	if slices.Equal(mask, n.mask) {
		return nil
	}
	n.mask = mask
	return mask.Confine()
}

func (n *node) start(r *rank) (err error) {
	j := r.job
	if err := n.confine(r.spot.Mask); err != nil {
		return err
	}
	input := n.null
	if r.number == j.InputRank {
		if input, err = n.openInput(); err != nil {
			return err
		}
		defer release(input)
	}
	outputs, err := n.relay.Pipes(output.Source{
		Name: fmt.Sprint(j.Number, ",", r.number), Prompts: r.number == 0, Alone: j.Place.Map.Size() == 1,
	})
	if err != nil {
		return err
	}
	defer release(outputs[:]...)
	leash, err := n.leashes.open()
	if err != nil {
		return err
	}
	// This copy is inherited, and lies above the numbers that scripts redirect.
	inherited, err := unix.FcntlInt(uintptr(leash), unix.F_DUPFD, 10)
	release(leash)
	if err != nil {
		return err
	}
	defer release(inherited)

	p := j.programs[r.app]
	r.pid, err = syscall.ForkExec(p.path, j.Apps[r.app].Args, &syscall.ProcAttr{
		Dir: p.dir, Env: r.environment(),
		Files: []uintptr{uintptr(input), uintptr(outputs[0]), uintptr(outputs[1])},
		// The parent-death signal covers the time until the leash is tied.
		Sys: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: unix.SIGKILL},
	})
	if err != nil {
		return err
	}
	n.running++
	n.family.ranks[r.pid] = r
	return tie(inherited, -r.pid)
}
