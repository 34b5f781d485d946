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

	"github.com/weft/weft/internal/job/pmi"
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/param"
)

// process is one rank.
type process struct {
	*comm.Process
	self  *Comm
	abort func(status int, reason error) // never returns
}

// run gives body the world, and leaves the job if all went well.
func (p *process) run(body func(world *Comm) error) error {
	world := p.wrap(p.World, nil)
	p.self = p.wrap(p.Self, nil)
	world.SetName("MPI_COMM_WORLD")
	p.self.SetName("MPI_COMM_SELF")
	if err := p.SendBuffer().Attach(0, comm.Automatic); err != nil {
		return world.fail("Main", err)
	}
	if err := body(world); err != nil {
		return err
	}
	return world.report("Finalize", p.Finalize())
}

var mainCalled atomic.Bool

// Main runs body as this process's rank of the job that started it, or of a job of
// one if no launcher did. It returns once every rank's body has returned nil.
//
// If body returns an error, Main prints it and ends the whole job with status 1.
// A process can call Main once.
func Main(body func(world *Comm) error) {
	p, err := join()
	if err != nil {
		fmt.Fprintln(os.Stderr, "mpi.Main:", err)
		os.Exit(1)
	}
	if err := p.run(body); err != nil {
		p.abort(1, err)
	}
}

func join() (*process, error) {
	if mainCalled.Swap(true) {
		return nil, errors.New("a process can call it only once")
	}
	params, err := param.Load()
	if err != nil {
		return nil, err
	}
	job, err := pmi.Join()
	if err != nil {
		return nil, err
	}
	core, err := comm.Init(job, params, comm.Goroutines)
	return &process{Process: core, abort: func(status int, reason error) {
		message := ""
		if reason != nil { // the launcher names the rank
			message = strings.Replace(reason.Error(), fmt.Sprintf("rank %d: mpi.", job.Rank), "mpi.", 1)
		}
		core.Abort(status, message)
	}}, err
}

// maxLocalRanks bounds a job of goroutines, whose memory grows with its square.
const maxLocalRanks = 4096

// Local runs a whole job in this process, with a goroutine for each rank, and
// returns when they have all ended.
//
// If a rank returns an error, panics or aborts, the calls of the others fail with
// [ErrAborted], and Local returns that first failure.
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
	var running sync.WaitGroup
	for rank := range job.ranks {
		running.Go(func() { job.run(rank, body) })
	}
	running.Wait()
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
	p := &process{Process: j.ranks[rank], abort: func(status int, reason error) {
		if reason == nil {
			reason = ErrAborted
		}
		aborted := fmt.Errorf("rank %d aborted with status %d: %w", rank, status, reason)
		j.fail(rank, aborted)
		panic(aborted)
	}}
	err = p.run(body)
}

func (j *localJob) fail(rank int, err error) {
	j.once.Do(func() {
		j.failure = err
		for _, p := range j.ranks {
			p.Stop(errs.New(errs.ProcAborted, "the job ended because rank %d failed", rank))
		}
	})
}

// Abort ends the whole job with an exit status, prints the reason unless it is nil,
// and does not return. In a job from [Local] it ends the rank by a panic.
func (c *Comm) Abort(status int, reason error) { c.process.abort(status, reason) }
