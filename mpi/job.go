package mpi

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/job/pmi"
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/tool"
	"github.com/weft/weft/internal/param"
)

// process is one rank.
type process struct {
	*comm.Process
	self   *Comm
	parent atomic.Pointer[Comm]
	abort  func(status int, reason error) // never returns

	observer  tool.Observer
	observing sync.Once
}

func newProcess(core *comm.Process, abort func(status int, reason error)) *process {
	p := &process{Process: core, abort: abort}
	p.AdmitGoroutines(runtimeThreads)
	p.self = p.wrap(p.Self, nil)
	p.self.SetName("MPI_COMM_SELF")
	if core := p.Parent(); core != nil {
		p.parent.Store(p.wrap(core, nil))
		p.self.Parent().SetName("MPI_COMM_PARENT")
	}
	_ = p.SendBuffer().Attach(0, comm.Automatic) // it fails only a second time
	return p
}

// run gives body the world, and leaves the job if all went well.
func (p *process) run(body func(world *Comm) error, leave func() error) error {
	world := p.wrap(p.World, nil)
	world.SetName("MPI_COMM_WORLD")
	if err := body(world); err != nil {
		return err
	}
	return world.finalize(leave)
}

func (c *Comm) finalize(leave func() error) error {
	defer c.trail().Enter().Leave()
	return c.report("Finalize", leave())
}

var mainCalled atomic.Bool

// Main runs body as this process's rank of the job that started it, or of a job of
// one if no launcher did. It returns once every rank's body has returned nil.
//
// If body returns an error, Main prints it and ends the whole job with status 1.
// A process can call Main once.
func Main(body func(world *Comm) error) {
	p, err := thisProcess.enter()
	if mainCalled.Swap(true) {
		err = errors.New("a process can call it only once")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "mpi.Main:", err)
		os.Exit(1)
	}
	if err := p.run(body, func() error { return thisProcess.leave(true) }); err != nil {
		p.abort(1, err)
	}
}

// membership is a process's part in its job, which Main and sessions share.
type membership struct {
	mu      sync.Mutex
	process *process
	users   int
}

var thisProcess membership

func (m *membership) enter() (_ *process, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.process == nil:
		m.process, err = join()
	case m.process.Finalized():
		err = errs.New(errs.Other, "Main has returned, and the process has left its job")
	case m.users == 0:
		err = m.process.Return()
	}
	if err == nil {
		m.users++
	}
	return m.process, err
}

// leave ends a session, or else Main, for which it waits for all ranks.
func (m *membership) leave(main bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.users--
	switch p := m.process; {
	case main && m.users == 0:
		return p.Finalize()
	case main:
		return errors.Join(p.Self.Attrs.Clear(), p.World.Attrs.Clear(), p.Meet())
	case m.users == 0:
		return p.Leave(false)
	}
	return nil
}

func join() (*process, error) {
	params, err := param.Load()
	if err != nil {
		return nil, err
	}
	job, err := pmi.Join()
	if err != nil {
		return nil, err
	}
	core, err := comm.Init(job, params, comm.Goroutines)
	if err != nil {
		return nil, err
	}
	core.WatchAlone()
	return newProcess(core, func(status int, reason error) {
		message := ""
		if reason != nil { // the launcher names the rank
			message = strings.Replace(reason.Error(), fmt.Sprintf("rank %d: mpi.", job.Rank), "mpi.", 1)
		}
		core.Abort(status, message)
	}), nil
}

// maxLocalRanks bounds a job of goroutines, whose memory grows with its square.
const maxLocalRanks = 4096

// Local runs a whole job in this process, with a goroutine for each rank, and
// returns when they have all ended.
//
// If a rank returns an error, panics or aborts, the calls of the others fail with
// [ErrAborted], and Local returns that first failure. It does the same, with a report of who
// waits for whom, once it has proven that the ranks are deadlocked.
func Local(size int, body func(world *Comm) error) error {
	if size < 1 || size > maxLocalRanks {
		return &Error{Undefined, "Local", errs.New(errs.Arg, "size %d is not between 1 and %d", size, maxLocalRanks)}
	}
	params, err := param.Load()
	if err != nil {
		return &Error{Undefined, "Local", err}
	}
	job := new(localJob)
	if job.ranks, err = comm.NewJob(size, runtime.GOMAXPROCS(0), params); err != nil {
		return &Error{Undefined, "Local", err}
	}
	ended, abandoned := make(chan struct{}, size), make(chan struct{})
	comm.WatchTogether(job.ranks, func(report []string) {
		job.stop(errors.New(strings.Join(report, "\n")), "its ranks were deadlocked")
		// A rank that is stuck outside MPI will never end.
		time.AfterFunc(time.Second, func() { close(abandoned) })
	})
	for rank := range job.ranks {
		go func() {
			defer func() { ended <- struct{}{} }()
			job.run(rank, body)
		}()
	}
	for range size {
		select {
		case <-ended:
		case <-abandoned:
		}
	}
	return job.failure
}

type localJob struct {
	ranks   []*comm.Process
	once    sync.Once
	failure error
}

func (j *localJob) run(rank int, body func(world *Comm) error) {
	err := fmt.Errorf("rank %d: its goroutine exited", rank)
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("rank %d: panic: %v\n%s", rank, value, debug.Stack())
		}
		if err != nil {
			j.fail(rank, err)
		}
	}()
	p := newProcess(j.ranks[rank], func(status int, reason error) {
		if reason == nil {
			reason = ErrAborted
		}
		aborted := fmt.Errorf("rank %d aborted with status %d: %w", rank, status, reason)
		j.fail(rank, aborted)
		panic(aborted)
	})
	err = p.run(body, p.Finalize)
}

func (j *localJob) fail(rank int, err error) { j.stop(err, fmt.Sprintf("rank %d failed", rank)) }

func (j *localJob) stop(err error, cause string) {
	j.once.Do(func() {
		j.failure = err
		for _, p := range j.ranks {
			p.Stop(errs.New(errs.ProcAborted, "the job ended because %s", cause))
		}
	})
}

// Abort ends the whole job with an exit status, prints the reason unless it is nil,
// and does not return. In a job from [Local] it ends the rank by a panic.
func (c *Comm) Abort(status int, reason error) {
	defer c.trail().Enter().Leave()
	c.process.abort(status, reason)
}
