package link

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/job/pmi/reach"
	"github.com/weft/weft/internal/param"
)

// One srun starts the daemons of all hosts, and hands them a secret on their
// standard input. Each greets with a port, takes the one connection that proves
// the secret, and closes the port. So they form the same tree as over ssh.

// Step is a Slurm job step of daemons.
type Step struct {
	*Helper
	way    Way
	secret string
	hosts  []string
}

// inherited are the variables of an outer step or job that would reshape this one.
var inherited = []string{
	"SLURM_CPU_BIND", "SLURM_MEM_BIND", "SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK", "SLURM_NTASKS_PER_",
	"SLURM_DISTRIBUTION", "SLURM_EXACT", "SLURM_EXCLUSIVE", "SLURM_HINT", "SLURM_HOSTFILE", "SLURM_LABELIO", "SLURM_UNBUFFEREDIO",
	"SLURM_STDINMODE", "SLURM_STDOUTMODE", "SLURM_STDERRMODE", "PMI_", "PMIX_",
}

// Srun starts a daemon on each of some hosts of the allocation.
func (w Way) Srun(hosts []string, role Role) (*Step, error) {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc(inherited, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
	// As variables these are harmless to releases of Slurm that lack the flags.
	env = slices.Concat(env, w.Tunables, []string{"SLURM_OVERLAP=1", "SLURM_WHOLE=1"})
	count := strconv.Itoa(len(hosts))
	h, err := startHelper(append([]string{
		"srun", "--job-name=weft", "--nodes=" + count, "--ntasks=" + count, "--ntasks-per-node=1", "--nodelist=" + strings.Join(hosts, ","),
		"--mpi=none", "--cpu-bind=none", "--kill-on-bad-exit=0", "--wait=0", "--export=ALL",
	}, w.command(string(role)+" --listen")...), env)
	if err != nil {
		return nil, err
	}
	step := &Step{Helper: h, way: w, secret: rand.Text(), hosts: hosts}
	_, _ = fmt.Fprintln(h.in, step.secret) // if srun has ended, Doors says why
	return step, nil
}

// Doors waits for the step's daemons, and returns how to reach each. If it fails, the step has ended.
func (s *Step) Doors() ([]Door, error) {
	if s.way.Start > 0 {
		_ = s.out.SetReadDeadline(time.Now().Add(s.way.Start)) // a pipe takes one
	}
	doors, missing := make([]Door, len(s.hosts)), map[string]int{}
	for i, host := range s.hosts {
		missing[host] = i
	}
	for len(missing) > 0 {
		details, err := readGreeting(s.reader)
		if err != nil {
			if len(details) == 0 {
				details = slices.Sorted(maps.Keys(missing))
			} else {
				details = details[:1]
			}
			return nil, &HostError{details, s.way.diagnose(s.Helper, err)}
		}
		if len(details) < 2 {
			continue
		}
		if i, ok := missing[details[0]]; ok {
			delete(missing, details[0])
			doors[i] = Door{Key: hostKey(s.secret, details[0]), Port: details[1], Addresses: append(details[:1:1], details[2:]...)}
		}
	}
	return doors, nil
}

// HostError is an error that is the fault of some hosts.
type HostError struct {
	Hosts []string
	Err   error
}

func (e *HostError) Error() string { return e.Err.Error() }
func (e *HostError) Unwrap() error { return e.Err }

// Listen is the daemon's end of Srun.
func Listen() (*Link, error) {
	secret, err := bufio.NewReader(os.Stdin).ReadString('\n')
	host := os.Getenv("SLURMD_NODENAME")
	if err != nil || host == "" {
		return nil, errors.New("only weft run starts a daemon, through srun")
	}
	params, err := param.Load()
	if err != nil {
		return nil, err
	}
	listener, addresses, err := reach.Listen(params)
	if err != nil {
		return nil, err
	}
	defer listener.Close() //nolint:errcheck // holds no data
	details := []string{host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)}
	for _, address := range addresses {
		details = append(details, address.String())
	}
	if err := greet(os.Stdout, details...); err != nil {
		return nil, err
	}
	conn, err := admit(listener, hostKey(strings.TrimSpace(secret), host))
	if err != nil {
		return nil, err
	}
	return open(conn, true, firstPatience)
}
