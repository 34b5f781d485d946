package comm

import "github.com/weft/weft/internal/msg/coll"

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
// program's own messages.
const (
	collectiveLane = 1 + iota
	constructionLane
	leaderLane
	laneMask = 3
)

// newContext needs the lock.
func (p *Process) newContext() uint64 {
	p.contexts++
	return uint64(p.World.rank)<<contextRankShift | (p.contexts+1)*(laneMask+1)
}

// agreement is the collective in which a new communicator's members learn of it.
// It runs on both groups of an intercommunicator together.
type agreement struct {
	runner
	context [1]uint64
}

// bind makes a collective of bytes ready to start. It needs the lock.
func (a *agreement) bind(c *Comm, m *members, k Collective, context uint64, tag int32) error {
	a.engine, a.team, a.args = c.engine, m.team, k
	view := Comm{members: m, usable: c.usable}
	if err := view.prepare(&a.runner, &a.args); err != nil {
		return err
	}
	a.run.Bind(m.team, context, tag)
	return nil
}

// bindContext is bind for a broadcast of a new context to all of c's members.
func (a *agreement) bindContext(c *Comm) error {
	a.context[0] = c.process.newContext()
	return a.bind(c, c.whole, Collective{Kind: coll.Bcast, Recv: bufferOf(a.context[:])}, c.context+collectiveLane, c.nextTag(false))
}

// complete runs a bound agreement, unless binding it failed.
func (a *agreement) complete(err error) error {
	if err != nil {
		return err
	}
	a.run.Start(a.engine)
	return a.wait(&a.args)
}

// borrowAgreement lends out the process's spare agreement, since each is large. It needs the lock.
func (p *Process) borrowAgreement() *agreement {
	a := p.spareAgreement
	if p.spareAgreement = nil; a == nil {
		a = new(agreement)
	}
	return a
}

// agreeOnContext returns a context that is new to all of c's members.
func (c *Comm) agreeOnContext() (uint64, error) {
	c.engine.Lock()
	defer c.engine.Unlock()
	a := c.process.borrowAgreement()
	err := a.complete(a.bindContext(c))
	c.process.spareAgreement = a
	return a.context[0], err
}

// agree runs a collective of bytes among all of c's members.
func (c *Comm) agree(k Collective) error {
	c.engine.Lock()
	defer c.engine.Unlock()
	return c.agreeAmong(c.whole, k, c.context+collectiveLane, c.nextTag(false))
}

// agreeAmong runs a collective of bytes among any members. It needs the lock.
func (c *Comm) agreeAmong(m *members, k Collective, context uint64, tag int32) error {
	a := c.process.borrowAgreement()
	err := a.complete(a.bind(c, m, k, context, tag))
	c.process.spareAgreement = a
	return err
}

// proposeContext returns a new context, for the members to use if this rank leads.
func (p *Process) proposeContext() uint64 {
	p.engine.Lock()
	defer p.engine.Unlock()
	return p.newContext()
}
