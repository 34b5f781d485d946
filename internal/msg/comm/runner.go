package comm

import (
	"runtime"

	"github.com/weft/weft/internal/msg/coll"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
)

// runner runs a collective, and is the Task of one that does not block.
type runner struct {
	run       coll.Run
	engine    *engine.Engine
	comm      *Comm // whose ledger has the run, if it is signed
	vigil     vigil
	team      *coll.Team    // keeps the plan alive
	args      Collective    // keeps buffers, datatypes and the operator alive
	spans     []engine.Span // the tables of both sides
	precedent precedent
	parts     []Buffer // keeps alive those of the arguments
	among     *Comm    // for a report, if it is an agreement
	lent      bool     // it is one of its communicator's runners, and in use
	after     func()   // the last step, if any; it runs with the lock held
}

// Each collective has its own tag, so that several can be under way. Those that block
// are counted apart from those that do not, since programs that start the two in
// different orders on different ranks work with other libraries. Persistent ones have
// tags that no later collective comes round to.
const (
	nonblockingTags = 1 << 29
	persistentTags  = 1 << 30
)

// nextTag is for a blocking collective. Hot.
func (c *Comm) nextTag() int32 {
	c.sequence++
	return int32(c.sequence % nonblockingTags)
}

func (c *Comm) nextRequestTag(persistent bool) int32 {
	c.requested++
	if persistent {
		return int32(c.requested%persistentTags | persistentTags)
	}
	return int32(c.requested%nonblockingTags | nonblockingTags)
}

// prepare checks a collective, and makes r ready to bind.
func (c *Comm) prepare(r *runner, k *Collective) error {
	r.after, r.run.Exact = nil, c.exact(k)
	if k.Kind == ReduceScatter && c.remote != nil {
		return c.prepareRemoteShares(r, k)
	}
	if size := c.tableSize(k); len(r.spans) < size {
		r.spans = make([]engine.Span, size)
	}
	if d := c.describe(&r.run.Call, k, r.spans); d.flaw != sound {
		return c.explainCollective(d, k)
	}
	if r.run.NeedsOperator() {
		return k.Op.Check(k.Recv.Type)
	}
	return nil
}

var errConcurrent = errs.New(errs.Comm, "another thread is in a collective on this communicator; give each thread a duplicate")

// Run runs a collective, and returns once this rank's part is done.
func (c *Comm) Run(k *Collective) error {
	c.engine.Lock()
	defer c.engine.Unlock()
	if c.running {
		return errConcurrent
	}
	if c.blocking == nil {
		c.blocking = &runner{engine: c.engine, comm: c}
	}
	if c.watched || !c.repeat(k) {
		if err := c.bindBlocking(k); err != nil {
			c.excuse()
			return err
		}
	}
	r := c.blocking
	r.run.Start(c.engine)
	c.running = true
	err := r.wait(k)
	c.running = false
	runtime.KeepAlive(k)
	return err
}

func (c *Comm) bindBlocking(k *Collective) error {
	if c.lacksRecent() {
		c.addRecent()
	}
	r := c.blocking
	r.precedent.valid = false
	if err := c.prepare(r, k); err != nil {
		return err
	}
	r.run.Bind(c.team, c.context+collectiveLane, c.nextTag())
	c.sign(r, k)
	if r.setPrecedent(k); c.process.checks != nil {
		r.precedent.valid = false
		c.process.checks.Admit(c.process.checks.collective(c, r, *k)...)
	}
	return nil
}

// Barrier returns once every rank has called it.
func (c *Comm) Barrier() error { return c.Run(&Collective{Kind: Barrier}) }

// Irun starts a collective.
func (c *Comm) Irun(k *Collective) (Request, error) { return c.launch(k, false) }

// RunInit returns an inactive persistent collective.
func (c *Comm) RunInit(k *Collective) (Request, error) { return c.launch(k, true) }

func (c *Comm) launch(k *Collective, persistent bool) (Request, error) {
	c.engine.Lock()
	defer c.engine.Unlock()
	r := c.borrowRunner(k, persistent)
	id, err := c.launchOn(r, k, persistent)
	if err != nil {
		r.giveBack()
	}
	return id, err
}

func (c *Comm) launchOn(r *runner, k *Collective, persistent bool) (Request, error) {
	if err := c.prepare(r, k); err != nil {
		c.excuse()
		return 0, err
	}
	r.run.Bind(c.team, c.context+collectiveLane, c.nextRequestTag(persistent))
	c.sign(r, k)
	if checks := c.process.checks; checks != nil {
		return checks.launch(c, r, *k, persistent)
	}
	return c.process.launchLocked(c.context, r, persistent)
}

// idleRunner returns one of the communicator's runners that is not lent, or nil. Hot.
func (c *Comm) idleRunner() *runner {
	for _, r := range c.runners {
		if !r.lent {
			return r
		}
	}
	return nil
}

// borrowRunner reuses the runners of nonblocking collectives, which are large. It needs the lock.
func (c *Comm) borrowRunner(k *Collective, persistent bool) *runner {
	const mostKept = 8
	r := c.idleRunner()
	if r == nil || persistent {
		if r = (&runner{engine: c.engine, comm: c, team: c.team}); !persistent && len(c.runners) < mostKept {
			c.runners = append(c.runners, r)
		}
	}
	r.args, r.lent = *k, !persistent
	r.parts = append(append(r.parts[:0], k.SendParts.buffers()...), k.RecvParts.buffers()...)
	r.args.SendParts, r.args.RecvParts = nil, nil
	return r
}

func (r *runner) giveBack() {
	if r.lent {
		clear(r.parts)
		r.args, r.after, r.lent = Collective{}, nil, false
	}
}

// wait takes a started run to its end. It needs the lock.
func (r *runner) wait(k *Collective) error {
	w := engine.Waiter{Subject: r, Grace: engine.CollectiveGrace}
	for {
		switch r.advance(k, true) {
		case engine.Finished:
			return r.err()
		case engine.Advanced:
			w.Reset()
		}
		if err := r.engine.Idle(&w); err != nil {
			return err
		}
	}
}

func (r *runner) advance(k *Collective, mayCall bool) engine.Advance {
	for advance := engine.Stalled; ; advance = engine.Advanced {
		switch r.run.Advance(r.engine) {
		case coll.Stalled:
			if r.run.Signed() && r.watch() {
				continue
			}
			return advance
		case coll.Advanced:
			return engine.Advanced
		case coll.Finished:
			if r.after != nil && !r.run.Failed() {
				r.after()
			}
			return engine.Finished
		}
		if !mayCall {
			return advance
		}
		if dst, a, b, bytes := r.run.Operands(); bytes > 0 {
			r.engine.Unlocked(func() { k.Op.Apply(k.Recv.Type, dst, a, b, bytes) })
		}
	}
}

func (r *runner) Start() error {
	r.vigil = vigil{}
	if r.args.Staging != nil {
		r.args.Staging.Before()
	}
	r.run.Start(r.engine)
	return nil
}

func (r *runner) Advance(mayCall bool) (engine.Advance, error) {
	advance := r.advance(&r.args, mayCall)
	if advance == engine.Finished {
		err := r.err()
		if r.args.Staging != nil {
			r.args.Staging.After()
		}
		r.giveBack()
		return advance, err
	}
	return advance, nil
}

func (*runner) Result() Status { return emptyStatus }
