package comm

import (
	"math/rand/v2"

	"github.com/weft/weft/internal/msg/accord"
	"github.com/weft/weft/internal/msg/coll"
	"github.com/weft/weft/internal/msg/errs"
)

// A context tells one communicator's messages from another's. One member makes it
// up, from its own rank in the job and a count, so contexts never repeat and need
// no agreement beyond being told. Communicators with no member in common, such as
// those of one split, share one.
const (
	worldContext = 0
	selfContext  = laneMask + 1

	contextRankShift = 42
)

// A lane is added to a context, and keeps one kind of traffic apart from the
// program's own messages. Collectives run in the odd ones; see match.ByProcess.
const (
	collectiveLane   = 1
	leaderLane       = 2
	constructionLane = 3
	partitionLane    = 4
	laneMask         = 7
)

// newContext needs the lock.
func (p *Process) newContext() uint64 {
	if p.connected {
		return randomContext()
	}
	p.contexts++
	return uint64(p.World.rank)<<contextRankShift | (p.contexts+1)*(laneMask+1)
}

// randomContext is for ranks that know other jobs, whose ranks have the same numbers. Two
// of a rank's communicators are then alike with a chance of one in 2^59.
func randomContext() uint64 { return (1<<62 | rand.Uint64()>>2) &^ laneMask }

// agreement is the collective in which a new communicator's members learn of it.
// It runs on both groups of an intercommunicator together.
type agreement struct {
	runner
	context [1]uint64
	ballots []ballot
	elected []int32
}

// beginAgreement takes the lock, and lends out the process's spare agreement,
// since each is large. It needs endAgreement.
func (p *Process) beginAgreement() *agreement {
	p.engine.Lock()
	a := p.spareAgreement
	if p.spareAgreement = nil; a == nil {
		a = new(agreement)
	}
	return a
}

func (p *Process) endAgreement(a *agreement) {
	p.spareAgreement, a.comm = a, nil
	p.engine.Unlock()
}

// bind makes a collective of bytes among some of c's members ready to start.
func (a *agreement) bind(c *Comm, m *members, k *Collective, context uint64, tag int32) error {
	if a.team == m.team && c.usable && a.precedent.covers(k) {
		a.among, a.after = c, nil
		a.run.Move(context, tag)
		return nil
	}
	a.engine, a.team, a.args, a.among, a.precedent.valid = c.engine, m.team, *k, c, false
	view := Comm{members: m, process: c.process, usable: c.usable}
	if err := view.prepare(&a.runner, k); err != nil {
		return err
	}
	a.run.Bind(m.team, context, tag)
	a.setPrecedent(k)
	return nil
}

// bindContext is bind for a broadcast of a new context from the first of m.
func (a *agreement) bindContext(c *Comm, m *members, context uint64, tag int32) error {
	// A rank that waits in vain for a lost one passes on what it has, which must be no context.
	if a.context[0] = worldContext; m.rank == 0 {
		a.context[0] = c.process.newContext()
	}
	return a.bind(c, m, &Collective{Kind: coll.Bcast, Recv: bufferOf(a.context[:])}, context, tag)
}

// bindOwnContext is bindContext among all of c's members.
func (a *agreement) bindOwnContext(c *Comm, purpose accord.Terms) error {
	return a.signed(c, purpose, a.bindContext(c, c.whole, c.context+collectiveLane, c.nextTag()))
}

// signed enters an agreement among all of c's members in its ledger, unless binding it failed.
func (a *agreement) signed(c *Comm, purpose accord.Terms, bound error) error {
	if bound == nil {
		a.vigil = vigil{}
		c.signAs(&a.runner, accord.WordOf(purpose.Kind, 0, 0, 0), purpose.Size)
	}
	return bound
}

// complete runs a bound agreement, unless binding it failed.
func (a *agreement) complete(err error) error {
	if err != nil {
		return err
	}
	a.run.Start(a.engine)
	return a.wait(&a.args)
}

// found returns a communicator of m with the agreed context, once the agreement is
// complete. It is nil if m is.
func (a *agreement) found(p *Process, m *members, bound error) (*Comm, error) {
	if err := a.complete(bound); err != nil || m == nil {
		return nil, err
	}
	if a.context[0] == worldContext {
		return nil, errs.New(errs.ProcFailed, "a rank of the group has been lost")
	}
	return p.closedComm(m).open(a.context[0]), nil
}
