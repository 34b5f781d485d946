package comm

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
	"github.com/weft/weft/internal/msg/transport/mesh"
)

// In a job that survives, the launcher tells every rank of each one that dies. It is never
// wrong, which revoking and agreeing rely on. Once a communicator has lost a member its
// collectives fail at every rank, so none waits for another that has given up.

// recovery is a rank's state for going on after losses. The engine's lock guards it.
type recovery struct {
	lost        []int32            // processes, in the order in which this rank heard of them
	strangers   []mesh.Name        // that are lost, and were not known here
	left        map[mesh.Name]bool // in good order; see wire.Departure
	revocations map[uint64]*revocation
	agreements  map[uint64]*rounds
}

// health is what a communicator knows of losses.
type health struct {
	failed       []int32 // those of recovery.lost that are members
	acknowledged int     // of failed
	fragile      string  // what it serves that cannot survive a loss
}

// Survive makes the rank act on each batch of departures, until there is an error.
func (p *Process) Survive(next func() ([]wire.Departure, error)) {
	p.site.Survives = true
	go func() {
		for {
			departures, err := next()
			if err != nil || !p.engine.Intervene(func() { p.noteDepartures(departures) }) {
				return
			}
		}
	}()
}

func (p *Process) noteDepartures(departures []wire.Departure) {
	for _, d := range departures {
		if name := (mesh.Name{Job: d.Job, Rank: int32(d.Rank)}); d.Lost {
			p.loseNamed(name)
		} else if p.left == nil {
			p.left = map[mesh.Name]bool{name: true}
		} else {
			p.left[name] = true
		}
	}
	p.reroute()
}

func (p *Process) loseNamed(name mesh.Name) {
	process, known := name.Rank, name.Job == p.site.Job
	if n := p.site.network.Load(); n != nil {
		process, known = n.NumberOf(name)
	}
	if known {
		p.engine.Grow(int(process) + 1)
		p.lose(process)
	} else {
		p.strangers = append(p.strangers, name)
	}
}

func (p *Process) lose(process int32) {
	if p.engine.Lost(process) || int(process) == p.site.Rank {
		return
	}
	p.engine.Lose(process)
	p.lost = append(p.lost, process)
	for c := p.live; c != nil; c = c.older {
		c.noteLoss(process)
	}
	for _, c := range p.freed {
		c.noteLoss(process)
	}
}

// reroute sends again what may have gone by way of a rank that is gone.
func (p *Process) reroute() {
	for _, r := range p.revocations {
		r.spread()
	}
	for _, l := range p.agreements {
		l.advance()
	}
}

// gone reports whether a process will answer no more.
func (p *Process) gone(process int32) bool {
	if len(p.left) == 0 || int(process) == p.site.Rank {
		return p.engine.Lost(process)
	}
	name := p.nameOf(process)
	return p.engine.Lost(process) || p.left[name] || p.left[mesh.Name{Job: name.Job, Rank: wire.EveryRank}]
}

// catchUp tells a communicator that is being opened of the losses so far.
func (c *Comm) catchUp() {
	p := c.process
	strangers := p.strangers
	for _, process := range p.lost {
		c.noteLoss(process)
	}
	if len(strangers) > 0 && anyOf(c.whole.local, p.foreign) {
		p.strangers = nil
		for _, name := range strangers {
			p.loseNamed(name)
		}
	}
}

func (c *Comm) noteLoss(process int32) {
	if c.whole.local.Contains(process) {
		c.failed = append(c.failed, process)
		c.engine.Shut(c.context+collectiveLane, engine.MemberLost, process)
		c.endIfFragile()
	}
}

// Fragile says that the communicator serves something, such as "a window", that cannot
// go on without one of its ranks. A loss then ends the job.
func (c *Comm) Fragile(what string) {
	c.engine.Lock()
	defer c.engine.Unlock()
	c.fragile = what
	c.endIfFragile()
}

func (c *Comm) endIfFragile() {
	if c.fragile != "" && c.usable && len(c.failed) > 0 {
		c.process.Abort(1, fmt.Sprintf("it shares %s with lost rank %d, and only communicators survive a loss", c.fragile, c.process.nameOf(c.failed[0]).Rank))
	}
}

// Failed returns the members that are known to be lost, in the order in which that became
// known, and how many of the first have been acknowledged.
func (c *Comm) Failed() (all, acknowledged *group.Group) {
	c.engine.Lock()
	defer c.engine.Unlock()
	return group.Of(c.failed), group.Of(c.failed[:c.acknowledged])
}

// Acknowledge accepts the first of the losses that Failed lists, up to a number, and
// returns how many are accepted in all.
func (c *Comm) Acknowledge(most int) (int, error) {
	if most < 0 {
		return 0, errs.New(errs.Arg, "the number of failures to acknowledge, %d, is negative", most)
	}
	c.engine.Lock()
	defer c.engine.Unlock()
	c.acknowledged = max(c.acknowledged, min(most, len(c.failed)))
	return c.acknowledged, nil
}

// doubt is the error of waiting for any source, when one is lost that might have been
// it. Otherwise it is nil.
func (c *Comm) doubt(class errs.Class) error {
	if c == nil {
		return nil
	}
	fresh := c.failed[c.acknowledged:]
	if i := slices.IndexFunc(fresh, c.peers.Contains); i >= 0 {
		return errs.New(class, "rank %d has been lost; acknowledge that before waiting for any source", c.peers.RankOf(fresh[i]))
	}
	return nil
}

// stalled is doubt for a pending request.
func (p *Process) stalled(r *engine.Request, class errs.Class) error {
	if len(p.lost) == 0 || !r.Unmatched() {
		return nil
	}
	return p.owner(r.Context()).doubt(class)
}

// await waits until a request is no longer pending, or is stalled.
func (p *Process) await(r *engine.Request) error {
	if p.checks != nil {
		p.checks.commit(r)
	}
	w := engine.Waiter{Subject: r}
	for p.awaited(r) {
		if err := p.engine.Idle(&w); err != nil {
			return err
		}
	}
	return nil
}

// awaited reports whether a wait for the request must go on.
func (p *Process) awaited(r *engine.Request) bool {
	return r.Pending() && (len(p.lost) == 0 || p.stalled(r, errs.ProcFailedPending) == nil)
}

// withdrawStalled ends a stalled receive that the program has no request for.
func (p *Process) withdrawStalled(r *engine.Request) error {
	err := p.blame(r, p.stalled(r, errs.ProcFailed))
	if p.engine.Cancel(r); p.checks != nil {
		p.checks.conclude(r)
	}
	p.engine.RetireAny(r)
	return err
}

// probeFailure says why a probe that has found nothing should not go on, or is nil.
func (c *Comm) probeFailure(t *engine.Transfer) error {
	if err := c.engine.Obstruction(c.context, t.Peer); err != nil || t.Peer != AnySource {
		return err
	}
	return c.doubt(errs.ProcFailed)
}

// meetLast returns once every rank of the job is finalizing, or lost.
func (p *Process) meetLast() error {
	var found error
	err := p.meet(true)
	if _, met := err.(disagreement); met && p.site.Survives { //nolint:errorlint // meet does not wrap it
		found, err = err, nil
	}
	// Whoever revoked the world never entered that barrier, so no rank has passed it.
	if class := errs.ClassOf(err); class != errs.Revoked && class != errs.ProcFailed && (err != nil || !p.site.Survives) {
		return err
	}
	if _, err = p.World.Agree(0); errs.ClassOf(err) == errs.ProcFailed || err == nil {
		return found
	}
	return err
}
