package command

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/hosts"
	"github.com/weft/weft/internal/job/launch"
	"github.com/weft/weft/internal/job/place"
	"github.com/weft/weft/internal/param"
)

// Run runs the job. A *launch.Failure carries an exit status.
func (l *Line) Run() error {
	l.warn()
	policy, err := l.policy()
	if err != nil {
		return err
	}
	machine, err := l.machine()
	if err != nil {
		return err
	}
	ranks, err := l.countRanks(policy, machine)
	if err != nil {
		return err
	}
	if l.inputRank >= ranks {
		return fmt.Errorf("--stdin: a job of %d has no rank %d", ranks, l.inputRank)
	}
	if err := launch.Reserve(ranks); err != nil {
		return err
	}
	job := launch.Job{
		InputRank: l.inputRank, MergeOutput: l.mergeOutput, TagOutput: param.TagOutput.Get(l.params),
		Timeout: param.Timeout.Get(l.params), KillGrace: param.KillGrace.Get(l.params),
	}
	var builds builder
	defer builds.clean()
	for _, p := range l.programs {
		app, err := l.app(p, &builds)
		if err != nil {
			return err
		}
		job.Apps = append(job.Apps, app)
	}
	var ledger place.HostLedger
	defer ledger.Release()
	if job.Plan, err = place.Place(machine, policy, ranks, &ledger); err != nil {
		return err
	}
	if param.ReportBindings.Get(l.params) {
		for rank, spot := range job.Plan.Spots {
			fmt.Fprintf(os.Stderr, "weft: rank %d starts on CPU %d and may use %v\n", rank, spot.Home, spot.Mask)
		}
	}
	return launch.Run(job)
}

func (l *Line) warn() {
	for _, ignored := range l.params.Ignored() {
		if ignored.Warning != "" && !l.quiet {
			fmt.Fprintf(os.Stderr, "weft: warning: %s: %s\n", ignored.Source, ignored.Warning)
		}
	}
}

func (l *Line) policy() (place.Policy, error) {
	p := place.Policy{Width: l.width, Threads: l.threads, NoOversubscribe: l.strictSlots}
	text, source := l.params.Value(param.MapBy.Info)
	if err := p.SetMapBy(text); err != nil {
		return p, fmt.Errorf("%s: %w", source, err)
	}
	text, source = l.params.Value(param.BindTo.Info)
	if err := p.SetBindTo(text); err != nil {
		return p, fmt.Errorf("%s: %w", source, err)
	}
	if l.rankBy != "" {
		return p, p.SetRankBy(l.rankBy)
	}
	return p, nil
}

func (l *Line) machine() (*place.Machine, error) {
	allowed, err := place.Allowed()
	if err != nil {
		return nil, err
	}
	if l.cpuSet != "" {
		chosen, err := place.ParseList(l.cpuSet)
		if err != nil {
			return nil, fmt.Errorf("--cpu-set: %w", err)
		}
		if len(chosen) == 0 || len(chosen.Intersect(allowed)) < len(chosen) {
			return nil, fmt.Errorf("--cpu-set: this job may use only CPUs %v, not %.40q", allowed, l.cpuSet)
		}
		allowed = chosen
	}
	return place.NewMachine(os.DirFS("/"), allowed), nil
}

// countRanks returns the size of the job, and gives a lone program without -n all the slots.
func (l *Line) countRanks(policy place.Policy, machine *place.Machine) (ranks int, err error) {
	slots, err := l.listedSlots()
	if err != nil {
		return 0, err
	}
	if policy.PerUnit > 0 || slots == 0 && (policy.NoOversubscribe || l.programs[0].ranks == 0) {
		slots = policy.Slots(machine)
	}
	for _, p := range l.programs {
		if p.ranks == 0 && len(l.programs) > 1 {
			return 0, fmt.Errorf("%s needs -n, as does each of several programs", p.args[0])
		}
		if p.ranks == 0 {
			p.ranks = slots
		}
		ranks += p.ranks
	}
	if policy.NoOversubscribe && ranks > slots {
		return 0, fmt.Errorf("%d ranks are more than the %d slots, and oversubscribing is turned off", ranks, slots)
	}
	return ranks, nil
}

// listedSlots returns the slots that -H or else the hostfile gives, or 0 for one a core.
func (l *Line) listedSlots() (slots int, err error) {
	list := l.hosts
	if path := param.Hostfile.Get(l.params); len(list) == 0 && path != "" {
		if list, err = hosts.ReadFile(path); err != nil {
			return 0, err
		}
	}
	local := map[string]bool{}
	for _, host := range list {
		if local[host.Name] = local[host.Name] || host.IsLocal(); !local[host.Name] {
			own, _ := os.Hostname()
			return 0, fmt.Errorf("%s: %.60q is not this host (%s), and Weft runs jobs on one host only", host.Source, host.Name, own)
		}
		slots += max(1, host.Slots)
	}
	// As in Open MPI, a hostfile's bare name stands for all cores, and -H's for one.
	if len(l.hosts) == 0 && len(list) == 1 {
		return list[0].Slots, nil
	}
	return slots, nil
}

func (l *Line) app(p *program, builds *builder) (app launch.App, err error) {
	app = launch.App{Args: p.args, Ranks: p.ranks}
	given := slices.Concat(l.env, p.env, l.params.Environ())
	app.Env = append(os.Environ(), given...)
	// One message here is better than the same from every rank.
	if len(l.env)+len(p.env) > 0 {
		if _, err := param.LoadFrom(app.Env); err != nil {
			return app, err
		}
	}
	// A rank may be in another directory by the time it reads the file.
	if file := os.Getenv(param.FileVariable); file != "" && !filepath.IsAbs(file) {
		if file, err = filepath.Abs(file); err != nil {
			return app, err
		}
		app.Env = slices.Concat(os.Environ(), []string{param.FileVariable + "=" + file}, given)
	}
	if p.dir != "" {
		if app.Dir, err = filepath.Abs(p.dir); err != nil {
			return app, err
		}
		if err := unix.Access(app.Dir+"/.", unix.X_OK); err != nil {
			return app, fmt.Errorf("-wdir %s: %w", p.dir, err)
		}
		app.Env = append(app.Env, "PWD="+app.Dir)
	}
	var isPackage bool
	if app.Path, isPackage, err = p.find(app.Env); isPackage {
		app.Path, err = builds.build(app.Path)
		app.Args = append([]string{app.Path}, p.args[1:]...)
	}
	return app, err
}
