package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/place"
	"github.com/weft/weft/internal/job/pmi/wire"
)

// The variables in which programs and scripts written for Open MPI and MPICH
// look for their place. On one host the local values are the global ones.
var (
	rankVariables = []string{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_NODE_RANK", "PMI_RANK", "MPI_LOCALRANKID"}
	sizeVariables = []string{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "PMI_SIZE", "MPI_LOCALNRANKS"}
)

// spawner is what starting ranks needs.
type spawner struct {
	null         int
	environments [][]string // by app, without what differs between ranks
	mask         place.List // this thread's
	allowed      place.List
}

func (s *session) prepareSpawner() (err error) {
	for _, app := range s.Apps {
		env := append(slices.Clone(app.Env), wire.LauncherVariable+"="+s.address)
		for _, name := range sizeVariables {
			env = append(env, name+"="+strconv.Itoa(len(s.ranks)))
		}
		s.environments = append(s.environments, lastValues(env, append(rankVariables, wire.AddressVariable)))
	}
	if s.allowed, err = place.Allowed(); err != nil {
		return err
	}
	s.mask = s.allowed
	s.null, err = unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	return err
}

// lastValues keeps the last value of each variable, and none of those in drop.
func lastValues(env, drop []string) (kept []string) {
	seen := make(map[string]bool, len(env))
	for _, name := range drop {
		seen[name] = true
	}
	for _, variable := range slices.Backward(env) {
		if name, _, _ := strings.Cut(variable, "="); !seen[name] {
			seen[name], kept = true, append(kept, variable)
		}
	}
	slices.Reverse(kept)
	return kept
}

func (s *session) start(r *rank) {
	s.started++
	if err := s.spawn(r); err != nil {
		status, hint := StatusCannotRun, ""
		switch {
		case errors.Is(err, fs.ErrNotExist):
			status, hint = StatusNotFound, " (the interpreter that it names is missing)"
		case errors.Is(err, unix.ENOEXEC):
			hint = " (a script needs a #! line)"
		case errors.Is(err, unix.EAGAIN):
			hint = " (too many processes; see `ulimit -u`)"
		}
		s.fail(r, status, fmt.Sprintf("could not start: %v%s", err, hint))
	}
	if !s.starting() {
		_ = s.confine(s.allowed) // the launcher works on any CPU
	}
}

func (s *session) confine(mask place.List) error {
	if slices.Equal(mask, s.mask) {
		return nil
	}
	s.mask = mask
	return mask.Confine()
}

func (s *session) spawn(r *rank) error {
	if err := s.confine(s.Plan.Spots[r.number].Mask); err != nil {
		return err
	}
	input := s.null
	if r.number == s.InputRank {
		var err error
		if input, err = openInput(); err != nil {
			return err
		}
		defer release(input)
	}
	outputs, err := s.relay.Pipes(r.number)
	if err != nil {
		return err
	}
	defer release(outputs[:]...)
	leash, err := s.leashes.open()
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

	env := append(slices.Clone(s.environments[r.app]), wire.AddressVariable+"="+r.address)
	for _, name := range rankVariables {
		env = append(env, name+"="+strconv.Itoa(r.number))
	}
	app := &s.Apps[r.app]
	r.pid, err = syscall.ForkExec(app.Path, app.Args, &syscall.ProcAttr{
		Dir: app.Dir, Env: env,
		Files: []uintptr{uintptr(input), uintptr(outputs[0]), uintptr(outputs[1])},
		// The parent-death signal covers the time until the leash is tied.
		Sys: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: unix.SIGKILL},
	})
	if err != nil {
		return err
	}
	s.running++
	s.family.ranks[r.pid] = r
	return tie(inherited, -r.pid)
}
