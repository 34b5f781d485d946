package doctor

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/link"
	"github.com/weft/weft/internal/job/pmi/release"
)

// finding is a problem, which stops jobs, or a warning, which slows or limits them.
type finding struct {
	kind, what, remedy string
	hosts              []string
}

const problem, warning = "problem", "warning"

type findings []*finding

// add keeps one entry for all hosts that have the same thing wrong.
func (all *findings) add(p *patient, kind, what, remedy string) {
	i := slices.IndexFunc(*all, func(f *finding) bool { return f.what == what })
	if i < 0 {
		i, *all = len(*all), append(*all, &finding{kind: kind, what: what, remedy: remedy})
	}
	(*all)[i].hosts = append((*all)[i].hosts, p.Name)
}

func diagnose(patients []*patient, way link.Way) (all findings) {
	someRDMA := slices.ContainsFunc(patients, func(p *patient) bool { return p.survey.Port != "" })
	var first *patient
	for _, p := range patients {
		if p.err != nil {
			all.add(p, problem, "Weft cannot start there: "+p.err.Error(), howToStart(p, way))
			continue
		}
		if first == nil {
			first = p
		} else if p.survey.Arch != first.survey.Arch {
			all.add(p, warning, fmt.Sprintf("its processor is %s, and that of %s is %s", p.survey.Arch, first.Name, first.survey.Arch),
				"Give each kind of host a program of its own, with -H before each and a colon between them.")
		}
		all.ofHost(p, len(patients) > 1)
		all.ofRDMA(p, someRDMA, way.Slurm)
		all.ofProbes(p)
	}
	slices.SortStableFunc(all, func(a, b *finding) int { return strings.Compare(a.kind, b.kind) })
	return all
}

func howToStart(p *patient, way link.Way) string {
	_, mismatch := errors.AsType[*link.Mismatch](p.err)
	switch said := p.err.Error(); {
	case mismatch:
		return "Install Weft " + release.Name() + " there, or name the directory that has it with --prefix."
	case strings.Contains(said, "weft is not installed"):
		return "Install Weft there at the same path as here, put it on the PATH that a remote command gets, or give --prefix."
	case strings.Contains(said, "Host key verification failed"):
		return "Log in to it once with ssh to accept its key, or add the key to ~/.ssh/known_hosts."
	case strings.Contains(said, "Permission denied"):
		return "Make ssh log in without a password, as with ssh-copy-id " + p.Name + "."
	case strings.Contains(said, "resolve hostname"):
		return "Correct its name, or add it to DNS or /etc/hosts."
	case way.Slurm:
		return "See that `srun -w " + p.Name + " true` works in this job, and that no firewall keeps this host from its ports; tcp_ports narrows them."
	}
	return "See that it is up, and that `ssh " + p.Name + " true` works without a prompt."
}

func (all *findings) ofHost(p *patient, several bool) {
	s := &p.survey
	if s.TunablesErr != "" {
		all.add(p, problem, "a tunable is wrong: "+s.TunablesErr, "Correct it there; `weft info` lists what each takes.")
	}
	if s.MemoryErr != "" {
		all.add(p, problem, "it cannot make shared memory: "+s.MemoryErr, "Use Linux 3.17 or later, and let containers call memfd_create.")
	}
	if !s.HasDir {
		all.add(p, warning, "it lacks this working directory, so ranks would run in its home", "Start jobs from a directory that all hosts share, or give -wdir.")
	}
	const filesEach, filesBeside = 5, 64 // what a launcher needs at most
	if s.OpenFiles < uint64(filesBeside+filesEach*s.Cores) {
		all.add(p, warning, fmt.Sprintf("it may open only %d files, too few for a rank on each core", s.OpenFiles), "Raise nofile in /etc/security/limits.conf.")
	}
	if several && s.ListenErr != "" {
		all.add(p, problem, "it cannot take connections: "+s.ListenErr, "Widen tcp_ports, or let this user open ports.")
	} else if several && len(s.Addresses) == 0 {
		all.add(p, problem, "it has no address for other hosts to use", "Bring up an interface, or correct tcp_include and tcp_exclude.")
	}
}

func (all *findings) ofRDMA(p *patient, othersHaveIt, slurm bool) {
	s := &p.survey
	unlock := "Add `* - memlock unlimited` to /etc/security/limits.conf and log in again. A container needs --ulimit memlock=-1."
	if slurm {
		unlock = "Give slurmd LimitMEMLOCK=infinity, and put PropagateResourceLimitsExcept=MEMLOCK in slurm.conf."
	}
	limited := s.LockedMemory != unix.RLIM_INFINITY
	switch {
	case !s.WantsRDMA:
		return
	case s.RDMAErr != "" && strings.Contains(s.RDMAErr, "locked memory"):
		all.add(p, problem, "RDMA does not work: "+s.RDMAErr, unlock)
	case s.RDMAErr != "":
		all.add(p, problem, "RDMA does not work: "+s.RDMAErr, "Mend that, and see that ibv_devinfo shows an active port; or choose TCP with --mca transports ^verbs.")
	case s.Port == "" && othersHaveIt:
		all.add(p, warning, "it has no RDMA device, though other hosts do, so it would talk by TCP", "Load its adapter's driver and ib_uverbs. A container needs /dev/infiniband.")
	case s.Port != "" && limited:
		all.add(p, warning, "it can lock only "+lockedMemory(s)+", so large messages and windows may not use RDMA", unlock)
	}
	for _, device := range s.Devices {
		if !device.Active && s.Port != "" {
			all.add(p, warning, fmt.Sprintf("its RDMA port %v is not active", device), "If it is meant to be, check its cable and the subnet manager.")
		}
	}
}

func (all *findings) ofProbes(p *patient) {
	for i, other := range p.probed.Targets {
		if why := p.probed.TCP[i]; why != "" {
			all.add(p, problem, fmt.Sprintf("it cannot connect to %s: %s", other, why),
				"Let TCP through between the hosts; tcp_ports narrows the ports, and tcp_include chooses the interface.")
		} else if why := p.probed.RDMA[i]; why != "" {
			all.add(p, problem, fmt.Sprintf("it cannot reach %s by RDMA: %s", other, why),
				"See that both are on one fabric and partition; verbs_device, verbs_gid_index and verbs_pkey choose them.")
		}
	}
	if p.probed.LogIn != "" {
		all.add(p, problem, "it cannot start Weft on the next host, as it must in a job this large",
			"Make ssh work without a prompt between the hosts, or set launch_direct.")
	}
}

func lockedMemory(s *survey) string {
	if s.LockedMemory == unix.RLIM_INFINITY {
		return "unlimited"
	}
	return fmt.Sprintf("%d KiB", s.LockedMemory>>10)
}

func report(w io.Writer, patients []*patient, all findings) (problems int, err error) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "host\trelease\tprocessor\tcores\tlocked memory\tRDMA\taddresses")
	for _, p := range patients {
		s, ports := &p.survey, []string{}
		if p.err != nil {
			theirs := "?"
			if mismatch, ok := errors.AsType[*link.Mismatch](p.err); ok {
				theirs = fmt.Sprintf("%.60q", mismatch.Theirs)
			}
			fmt.Fprintf(table, "%s\t%s\t?\t?\t?\t?\t?\n", p.Name, theirs)
			continue
		}
		for _, device := range s.Devices {
			state := fmt.Sprintf("%s %g Gb/s", map[bool]string{false: "InfiniBand", true: "RoCE"}[device.Ethernet], device.Gbits)
			if !device.Active {
				state = "down"
			}
			ports = append(ports, fmt.Sprintf("%v %s", device, state))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\t%s\t%s\n", p.Name, release.Name(), s.Arch, s.Cores, lockedMemory(s), list(ports, 8), list(s.Addresses, 4))
	}
	if err := table.Flush(); err != nil {
		return 0, err
	}
	for _, f := range all {
		if f.kind == problem {
			problems++
		}
		fmt.Fprintf(w, "\n%s: %s: %s\n    %s\n", f.kind, list(f.hosts, 8), f.what, f.remedy)
	}
	_, err = fmt.Fprintf(w, "\nhosts: %d, problems: %d, warnings: %d\n", len(patients), problems, len(all)-problems)
	return problems, err
}

func list(items []string, most int) string {
	switch {
	case len(items) == 0:
		return "none"
	case len(items) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
