package comm

import (
	"context"
	"slices"

	"github.com/weft/weft/internal/msg/accord"
	"github.com/weft/weft/internal/msg/errs"
)

// Disconnect is a Free that first waits for all operations on the communicator, and for
// all its ranks. Jobs that share no other communicator are then independent.
func (c *Comm) Disconnect() error {
	p := c.process
	if c == p.World || c == p.Self {
		return errs.New(errs.Comm, "a predefined communicator cannot be disconnected")
	}
	last, err := c.settle()
	if err != nil {
		return err
	}
	if err := c.Free(); err != nil || !last {
		return err
	}
	return p.hangUp(func(process int32) bool { return p.foreign(process) && c.whole.local.Contains(process) }, c.whole.local.Members())
}

// settle reports whether c is the last that ties its jobs together. All ranks must agree
// on that, or one would send into a connection that the other has closed.
func (c *Comm) settle() (last bool, err error) {
	p := c.process
	a := p.beginAgreement()
	defer p.endAgreement(a)
	if !c.usable {
		return false, c.explain(flawComm, 0)
	}
	seen, idle := c.engine.Completions()-1, false
	if err := p.until(context.Background(), true, nil, func() bool {
		if seen != c.engine.Completions() {
			seen, idle = c.engine.Completions(), !p.pendingIn(c.context)
		}
		return idle
	}); err != nil {
		return false, err
	}
	ties := func(other *Comm) bool {
		return other != c && anyOf(other.whole.local, func(process int32) bool { return p.foreign(process) && c.whole.local.Contains(process) })
	}
	others := 0
	for other := p.live; other != nil && p.connected; other = other.older {
		if ties(other) {
			others++
		}
	}
	if p.connected && slices.ContainsFunc(p.freed, func(other *Comm) bool { return ties(other) && p.pendingIn(other.context) }) {
		others++
	}
	if err := a.vote(c, accord.Terms{Kind: accord.Disconnect}, others, 0); err != nil {
		return false, err
	}
	return p.connected && !slices.ContainsFunc(a.ballots, func(b ballot) bool { return b.color > 0 }), nil
}

// pendingIn needs the lock.
func (p *Process) pendingIn(context uint64) bool {
	for r := range p.engine.Requests {
		if r.Pending() && r.Context()&^laneMask == context {
			return true
		}
	}
	return false
}

func (p *Process) hangUp(leaves func(process int32) bool, among []int32) error {
	p.engine.Lock()
	defer p.engine.Unlock()
	if err := p.engine.Deliver(leaves); err != nil {
		return err
	}
	for _, process := range among {
		if leaves(process) {
			p.engine.HangUp(process)
		}
	}
	return nil
}
