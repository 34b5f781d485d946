package command

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/hosts"
	"github.com/weft/weft/internal/job/launch"
	"github.com/weft/weft/internal/job/link"
	"github.com/weft/weft/internal/job/place"
	"github.com/weft/weft/internal/param"
)

// Run runs the job. A *launch.Failure carries an exit status.
func (l *Line) Run() error {
	l.warn()
	config, err := l.config()
	if err != nil {
		return err
	}
	var builds builder
	defer builds.clean()
	for number, p := range l.programs {
		if p.ranks == 0 && len(l.programs) > 1 {
			return fmt.Errorf("%s needs -n, as does each of several programs", p.args[0])
		}
		app, err := l.app(p, config.Pool, &builds)
		if err != nil {
			return err
		}
		app.Number = number
		config.Apps = append(config.Apps, app)
	}
	return launch.Run(config)
}

// SpawnFor is the launcher of a process that has none and wants to spawn. The socket leads to it.
func SpawnFor(socket int, name string, params *param.Set) error {
	config, err := (&Line{params: params, inputRank: -1}).config()
	if err != nil {
		return err
	}
	config.Spawner, config.Timeout = socket, 0
	if only := &config.Pool.Hosts[0]; !config.Pool.Remote() && only.Slots == 0 {
		only.Slots = runtime.NumCPU() // which is the universe that the process was told of
	}
	config.Apps = []launch.App{{Args: []string{name}, Env: os.Environ(), Ranks: 1}}
	return launch.Run(config)
}

// Hosts returns the hosts that the job may use, and how they are reached.
func (l *Line) Hosts() (*hosts.Pool, link.Way, error) {
	var listed []hosts.Host
	for _, p := range l.programs {
		listed = append(listed, p.hosts...)
	}
	pool, err := hosts.NewPool(listed, l.params)
	if err != nil {
		return nil, link.Way{}, err
	}
	way := link.Way{
		Slurm: pool.Slurm, Agents: param.LaunchAgent.Get(l.params), Args: param.LaunchArgs.Get(l.params),
		Tunables: l.params.Environ(), Start: param.LaunchTimeout.Get(l.params), Patience: param.HostTimeout.Get(l.params),
	}
	if prefix := param.LaunchPrefix.Get(l.params); prefix != "" {
		way.Programs = append(way.Programs, filepath.Join(prefix, "bin", "weft"))
	}
	if own, err := os.Executable(); err == nil {
		way.Programs = append(way.Programs, own)
	}
	way.Programs = append(way.Programs, "weft")
	return pool, way, nil
}

// Fanout returns how many daemons the launcher, and each daemon, connects to.
func (l *Line) Fanout() int {
	if param.LaunchDirect.Get(l.params) {
		return math.MaxInt32
	}
	return param.LaunchFanout.Get(l.params)
}

func (l *Line) config() (c launch.Config, err error) {
	c = launch.Config{
		InputRank: l.inputRank, Timeout: param.Timeout.Get(l.params),
		Universe: param.UniverseSize.Get(l.params), NameDirectory: param.NameDirectory.Get(l.params),
		Settings: launch.Settings{
			CPUSet: l.cpuSet, ReportBindings: param.ReportBindings.Get(l.params),
			MergeOutput: l.mergeOutput, TagOutput: param.TagOutput.Get(l.params),
			ProfileDir: param.Profile.Get(l.params),
			Survive:    param.Survive.Get(l.params),
			KillGrace:  param.KillGrace.Get(l.params), Fanout: l.Fanout(),
		},
	}
	if c.Policy, err = l.policy(); err != nil {
		return c, err
	}
	c.Pool, c.Way, err = l.Hosts()
	return c, err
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

func (l *Line) app(p *program, pool *hosts.Pool, builds *builder) (app launch.App, err error) {
	app = launch.App{Args: p.args, Ranks: p.ranks, Search: p.path, Env: os.Environ()}
	app.Base, _ = os.Getwd() // if it is gone, only absolute paths work
	app.Given = slices.Concat(l.env, p.env, l.params.Environ())
	// One message here is better than the same from every rank.
	if len(l.env)+len(p.env) > 0 {
		if _, err := param.LoadFrom(slices.Concat(app.Env, app.Given)); err != nil {
			return app, err
		}
	}
	// A rank may be in another directory by the time it reads the file.
	if file := os.Getenv(param.FileVariable); file != "" && !filepath.IsAbs(file) {
		app.Env = append(app.Env, param.FileVariable+"="+filepath.Join(app.Base, file))
	}
	if app.Hosts, err = l.choose(p, pool); err != nil {
		return app, err
	}
	if p.dir != "" {
		if app.Dir, err = filepath.Abs(p.dir); err != nil {
			return app, err
		}
		if err := unix.Access(app.Dir+"/.", unix.X_OK); err != nil && !pool.Remote() {
			return app, fmt.Errorf("-wdir %s: %w", p.dir, err)
		}
		app.Given = append(app.Given, "PWD="+app.Dir)
	}
	var isPackage bool
	if app.Path, isPackage, err = app.Find(slices.Concat(app.Env, app.Given)); isPackage {
		app.Path, err = builds.build(app.Path)
		app.Args = append([]string{app.Path}, p.args[1:]...)
	} else if err != nil && pool.Remote() && !l.preload {
		return app, nil // the hosts that run it may have it
	}
	if err == nil && pool.Remote() && (isPackage || l.preload) {
		app.Image, err = os.ReadFile(app.Path)
	}
	return app, err
}

// choose returns the hosts of the pool that a program is confined to, if it is.
func (l *Line) choose(p *program, pool *hosts.Pool) ([]int, error) {
	listed := p.hosts
	if l.noLocal && len(listed) == 0 {
		listed = pool.Hosts
	}
	chosen, err := pool.Indexes(listed)
	if err != nil || !l.noLocal {
		return chosen, err
	}
	if chosen = slices.DeleteFunc(chosen, func(i int) bool { return pool.Hosts[i].Local }); len(chosen) == 0 {
		return nil, errors.New("--nolocal leaves no host to run on")
	}
	return chosen, nil
}
