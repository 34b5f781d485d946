package comm

import (
	"github.com/weft/weft/internal/msg/accord"
	"github.com/weft/weft/internal/msg/coll"
	"github.com/weft/weft/internal/msg/engine"
)

// TryRun is the twin of Run. It declines the first time that it needs a plan. Hot.
func (c *Comm) TryRun(k *Collective) Token {
	e := c.engine
	if !e.TryLock() {
		return Declined
	}
	switch {
	case c.blocking == nil || c.running || c.watched:
		e.Unlock()
		return Declined
	case c.repeat(k):
	case !c.lacksRecent() && c.tryBind(c.blocking, k, accord.Blocking):
		c.enter(c.blocking, k, accord.Blocking)
		c.blocking.setPrecedent(k)
	default:
		e.Unlock()
		return Declined
	}
	c.running = true
	c.blocking.run.Start(e)
	return c.tryAdvance()
}

// tryAdvance takes the blocking run as far as hot code can, and releases the lock.
func (c *Comm) tryAdvance() Token {
	e, run := c.engine, &c.blocking.run
	w := engine.Waiter{Grace: engine.CollectiveGrace}
	for {
		switch run.Advance(e) {
		case coll.Finished:
			if run.Failed() {
				e.Unlock()
				return Unfinished
			}
			c.running = false
			e.Unlock()
			return Done
		case coll.NeedsOperator:
			e.Unlock()
			return Operate
		case coll.Advanced:
			w.Reset()
		}
		if !c.process.spin(&w) {
			return Unfinished
		}
	}
}

// tryBind checks a collective and chooses its plan, unless that takes the runtime. It does not
// use up the tag; see enter.
func (c *Comm) tryBind(r *runner, k *Collective, lane accord.Lane) bool {
	if c.watched || !c.canSign(lane) || c.process.checks != nil || k.Kind == ReduceScatter && c.remote != nil || len(r.spans) < c.tableSize(k) {
		return false
	}
	run := &r.run
	if c.describe(&run.Call, k, r.spans).flaw != sound || !run.Dense || run.NeedsOperator() && k.Op.Function() == 0 {
		return false
	}
	run.Exact = c.exact(k)
	return run.TryBind(c.team, c.context+collectiveLane, 0)
}

// dense reports whether a call's memory has no gaps, so that it does not need its datatypes. Hot.
func (c *Comm) dense(call *coll.Call) bool {
	if !call.Varied {
		return call.In.View.Dense() && call.Out.View.Dense()
	}
	sends, receives := c.Blocks(call.Kind)
	return call.In.Dense(sends) && call.Out.Dense(receives)
}

// OperandSize is the most that Operands will give. Hot.
func (c *Comm) OperandSize() int64 { return c.blocking.run.OperandSize() }

// Operands returns what to compute after Operate: dst = a op b. Hot.
func (c *Comm) Operands() (dst, a, b uintptr, bytes int64) { return c.blocking.run.Operands() }

// TryResume goes on once those are computed. Hot.
func (c *Comm) TryResume() Token {
	if !c.engine.TryLock() {
		return Unfinished
	}
	return c.tryAdvance()
}

// Resume finishes the collective that TryRun left Unfinished. It needs the arguments only for
// an operator of the program's.
func (c *Comm) Resume(k *Collective) error {
	c.engine.Lock()
	defer c.engine.Unlock()
	c.blocking.after = nil
	err := c.blocking.wait(k)
	c.running = false
	return err
}
