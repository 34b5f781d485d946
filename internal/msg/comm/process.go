// Package comm is MPI below the faces: communicators, point-to-point and
// collective calls, and requests. It checks what the standard requires of
// arguments, so a face only resolves handles and converts.
//
// Every call is safe from any thread that Init was told of. A call whose
// name starts with Try is the hot twin of the call without that prefix; see Token.
package comm

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/weft/weft/internal/job/pmi"
	hostmap "github.com/weft/weft/internal/job/pmi/layout"
	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
	"github.com/weft/weft/internal/msg/trail"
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
	job     *pmi.Client // a rank of NewJob has one of its own, for spawning and names
	parent  *Comm
	site    *site
	params  *param.Set
	crowded bool
	strict  bool
	assured assurances

	// The engine's lock guards the rest.
	live           *Comm // a list of the communicators that are not freed
	freed          []*Comm
	contexts       uint64
	sendBuffer     SendBuffer
	spareAgreement *agreement
	light          lightRuns
	connected      bool // it has met another job
	finalized      bool
	audit          audit
	checks         *Checks // nil unless the tunable check is on
	recovery
}

// Init makes this process a rank of the job that it has joined.
func Init(job *pmi.Client, params *param.Set, callers Callers) (*Process, error) {
	job.Universe = cmp.Or(param.UniverseSize.Get(params), job.Universe)
	site := newSite(job.Place, job)
	segment, err := shm.Map(job.Segment, len(site.neighbours))
	if err != nil {
		return nil, errs.New(errs.Other, "%v", err)
	}
	if param.Profile.Get(params) != "" {
		trail.Process().StartMeter(job.Size)
	}
	p := newProcess(site, segment, params, engine.Config{Callers: callers, Trail: trail.Process()})
	if p.job = job; p.checks != nil {
		p.checks.End = job.Abort
	}
	p.watchForDeadlock()
	if err = p.reachJob(job.Hosts.Count() > 1); err == nil {
		if job.Survives {
			p.Survive(job.Departures())
		}
		err = p.meetParent()
	}
	if err != nil {
		p.Stop(err)
		return nil, err
	}
	if job.Home >= 0 {
		sys.MoveTo(job.Home)
	}
	return p, nil
}

// NewJob returns the ranks of a job whose members are goroutines of this process,
// and share a number of CPUs.
func NewJob(size, cpus int, params *param.Set) ([]*Process, error) {
	if size < 1 || size > shm.MaxRanks {
		return nil, errs.New(errs.Other, "one host can run 1 to %d ranks, not %d", shm.MaxRanks, size)
	}
	return NewJobOn(hostmap.Single(size), cpus, params)
}

// NewJobOn is NewJob for ranks that act as if they were on several hosts.
func NewJobOn(hosts hostmap.Map, cpus int, params *param.Set) ([]*Process, error) {
	place, cards := wire.Place{CPUs: cpus, Home: -1, Map: hosts}, make([][]byte, hosts.Size())
	place.Job, place.Secret = pmi.NewIdentity()
	ranks := make([]*Process, hosts.Size())
	for host := range hosts.Count() {
		segment, err := shm.Map(-1, len(hosts.Ranks(host)))
		for _, rank := range hosts.Ranks(host) {
			if place.Rank = int(rank); err == nil {
				ranks[rank] = newProcess(newSite(place, board{cards, place.Rank}), segment, params.Clone(), engine.Config{SharedProcess: true})
				ranks[rank].job = pmi.Alone()
				err = ranks[rank].reachJob(false)
			}
		}
		if err != nil {
			for _, p := range slices.DeleteFunc(ranks, func(p *Process) bool { return p == nil }) {
				p.Stop(err)
			}
			return nil, errs.New(errs.Other, "%v", err)
		}
	}
	return ranks, nil
}

func newProcess(s *site, segment *shm.Segment, params *param.Set, config engine.Config) *Process {
	crowded, yield := len(s.neighbours) > s.CPUs, param.YieldWhenIdle.Get(params)
	config.Rank, config.Ranks, config.Neighbours, config.Home = s.Rank, s.Map.Size(), s.neighbours, s.Home
	s.rings = param.Transports.Get(params).SharedMemory
	config.WithoutRings = !s.rings
	config.Crowded = yield == param.On || yield == param.Auto && crowded
	config.EagerLimit = param.EagerLimit.Get(params)
	if param.Check.Get(params) {
		config.EagerLimit = -1 // so that collectives too buffer nothing
	}
	config.UnexpectedLimit = param.UnexpectedLimit.Get(params)
	config.Helper = param.AsyncProgress.Get(params)
	config.Warnings = os.Stderr
	p := &Process{engine: engine.New(segment.Open(s.localRank()), config), site: s, params: params, crowded: crowded}
	p.sendBuffer.process, p.strict = p, param.Strict.Get(params)
	p.engine.Lock()
	p.engine.OnNotice(p.hearNotice)
	p.engine.OnAdopt(p.adoptLight)
	p.audit.on = param.CheckCollectives.Get(params)
	if param.Check.Get(params) {
		p.startChecks()
	}
	p.engine.Unlock()
	p.World = p.newComm(p.newMembers(group.Range(config.Ranks), nil, config.Rank), worldContext)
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
	for _, step := range []func() error{p.Self.Attrs.Clear, p.World.Attrs.Clear, func() error { return p.Leave(true) }} {
		if err := step(); err != nil {
			return err
		}
	}
	p.Stop(errFinalized)
	return nil
}

// Leave completes the sends that are still on their way, with together waits for
// all ranks, and tells peers and the launcher that this one may exit.
func (p *Process) Leave(together bool) error {
	wait := func() error {
		if err := p.flush(); err != nil || !together {
			return err
		}
		return p.meetLast()
	}
	var err error
	if p.checks != nil {
		err = p.checks.leave(together, wait)
	} else {
		err = wait()
	}
	if errors.As(err, new(disagreement)) { // the rank may end, and can still tell the launcher why
		return errors.Join(err, p.setLeaving(true), p.job.Pause())
	}
	if err == nil {
		err = p.setLeaving(true)
	}
	if err != nil {
		return err
	} else if !together {
		return p.job.Pause()
	}
	return p.job.Finalize()
}

// Return undoes Leave.
func (p *Process) Return() error { return errors.Join(p.setLeaving(false), p.job.Resume()) }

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
