// Package comm is MPI below the faces: communicators, point-to-point and
// collective calls, and requests. It checks what the standard requires of
// arguments, so a face only resolves handles and converts.
//
// Every call is safe from any thread that Init was told of. A call whose
// name starts with Try is the hot twin of the call without that prefix; see Token.
package comm

import (
	"os"

	"github.com/weft/weft/internal/job/pmi"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
	"github.com/weft/weft/internal/msg/transport/shm"
	"github.com/weft/weft/internal/param"
	"github.com/weft/weft/internal/sys"
)

// Callers says who calls a Process.
type Callers = engine.Callers

// The kinds of caller.
const (
	Goroutines    = engine.Goroutines    // any goroutine at any time
	Threads       = engine.Threads       // C threads at any time: MPI_THREAD_MULTIPLE
	SerialThreads = engine.SerialThreads // C threads, one at a time
)

// Process is one rank of a job.
type Process struct {
	World, Self *Comm

	engine  *engine.Engine
	job     *pmi.Client // nil for a rank of NewJob
	params  *param.Set
	crowded bool
	strict  bool

	// The engine's lock guards the rest.
	live           *Comm // a list of the communicators that are not freed
	freed          []*Comm
	contexts       uint64
	sendBuffer     SendBuffer
	spareAgreement *agreement
	finalized      bool
}

// Init makes this process a rank of the job that it has joined.
func Init(job *pmi.Client, params *param.Set, callers Callers) (*Process, error) {
	segment, err := shm.Map(job.Segment, job.Size)
	if err != nil {
		return nil, errs.New(errs.Other, "%v", err)
	}
	p := newProcess(segment, params, job.Size > job.CPUs, engine.Config{Callers: callers, Rank: job.Rank, Home: job.Home})
	p.job = job
	if job.Home >= 0 {
		sys.MoveTo(job.Home)
	}
	return p, nil
}

// NewJob returns the ranks of a job whose members are goroutines of this process,
// and share a number of CPUs.
func NewJob(size, cpus int, params *param.Set) ([]*Process, error) {
	segment, err := shm.Map(-1, size)
	if err != nil {
		return nil, errs.New(errs.Other, "%v", err)
	}
	ranks := make([]*Process, size)
	for rank := range ranks {
		ranks[rank] = newProcess(segment, params.Clone(), size > cpus, engine.Config{Rank: rank, Home: -1, SharedProcess: true})
	}
	return ranks, nil
}

func newProcess(segment *shm.Segment, params *param.Set, crowded bool, config engine.Config) *Process {
	yield := param.YieldWhenIdle.Get(params)
	config.Crowded = yield == param.On || yield == param.Auto && crowded
	config.EagerLimit = param.EagerLimit.Get(params)
	config.UnexpectedLimit = param.UnexpectedLimit.Get(params)
	config.Helper = param.AsyncProgress.Get(params)
	config.Warnings = os.Stderr
	endpoint := segment.Open(config.Rank)
	p := &Process{engine: engine.New(endpoint, config), params: params, crowded: crowded}
	p.sendBuffer.process, p.strict = p, param.Strict.Get(params)
	p.World = p.newComm(p.newMembers(group.Range(endpoint.Ranks()), nil, config.Rank), worldContext)
	p.Self = p.newComm(p.newMembers(group.Of([]int32{int32(config.Rank)}), nil, 0), selfContext)
	return p
}

var errFinalized = errs.New(errs.Other, "MPI has been finalized")

// Finalize deletes the attributes of Self and World, completes the sends that are
// still on their way, waits for all ranks, and leaves the job. Later calls fail.
func (p *Process) Finalize() error {
	if p.Finalized() {
		return errFinalized
	}
	for _, step := range []func() error{p.Self.Attrs.Clear, p.World.Attrs.Clear, p.flush, p.World.Barrier} {
		if err := step(); err != nil {
			return err
		}
	}
	p.Stop(errFinalized)
	if p.job == nil {
		return nil
	}
	return p.job.Finalize()
}

func (p *Process) flush() error {
	p.engine.Lock()
	defer p.engine.Unlock()
	return p.engine.Flush()
}

// Finalized reports whether the rank has left its job.
func (p *Process) Finalized() bool {
	p.engine.Lock()
	defer p.engine.Unlock()
	return p.finalized
}

// Stop ends the rank without waiting for anything. Its calls that are waiting, and
// all later ones, fail with reason. It may be called from any goroutine.
func (p *Process) Stop(reason error) {
	p.engine.Close(reason)
	p.engine.Lock()
	defer p.engine.Unlock()
	p.finalized = true
}

// Abort ends the whole job of a rank from Init, and never returns. It takes no lock.
func (p *Process) Abort(code int, message string) { p.job.Abort(code, message) }
