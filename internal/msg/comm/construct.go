package comm

import (
	"github.com/weft/weft/internal/msg/accord"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
)

// Dup returns a communicator with the same members and messages of its own.
func (c *Comm) Dup() (*Comm, error) { return c.DupFor(accord.Dup) }

// DupFor is Dup as the first step of another call.
func (c *Comm) DupFor(purpose accord.Kind) (*Comm, error) { return c.dup(accord.Terms{Kind: purpose}) }

func (c *Comm) dup(purpose accord.Terms) (*Comm, error) {
	a := c.process.beginAgreement()
	defer c.process.endAgreement(a)
	return a.found(c.process, c.members, a.bindOwnContext(c, purpose))
}

// Idup starts a Dup. The duplicate can be used once the request has completed.
func (c *Comm) Idup() (*Comm, Request, error) {
	dup, a := c.process.closedComm(c.members), new(agreement)
	c.engine.Lock()
	defer c.engine.Unlock()
	if err := a.bindOwnContext(c, accord.Terms{Kind: accord.Dup}); err != nil {
		return nil, 0, err
	}
	a.after = func() { dup.open(a.context[0]) }
	request, err := c.process.launchLocked(c.context, &a.runner, false)
	if err != nil {
		return nil, 0, err
	}
	return dup, request, nil
}

// subset returns some of c's members, or nil if this rank is not one.
func (c *Comm) subset(local, remote *group.Group) *members {
	rank := local.RankOf(c.local.At(c.rank))
	if rank == Undefined {
		return nil
	}
	return c.process.newMembers(local, remote, rank)
}

func (c *Comm) checkSubgroup(g *group.Group) error {
	for rank := range g.Size() {
		if !c.local.Contains(g.At(rank)) {
			return errs.New(errs.Group, "rank %d of the group is not in the communicator", rank)
		}
	}
	return nil
}

// Create returns the communicator of a group, or nil outside it. All of c's ranks
// call it, and those in a group all give that group.
func (c *Comm) Create(g *group.Group) (*Comm, error) {
	if err := c.checkSubgroup(g); err != nil {
		return nil, err
	}
	purpose := accord.Terms{Kind: accord.Create}
	if c.remote != nil {
		if rank := g.RankOf(c.local.At(c.rank)); rank != Undefined {
			return c.split(purpose, 0, rank)
		}
		return c.split(purpose, Undefined, 0)
	}
	a := c.process.beginAgreement()
	defer c.process.endAgreement(a)
	return a.found(c.process, c.subset(g, nil), a.bindOwnContext(c, purpose))
}

// CreateGroup is Create that only the group's ranks call. The tag tells apart
// calls that are under way at once.
func (c *Comm) CreateGroup(g *group.Group, tag int) (*Comm, error) {
	if err := c.checkIntra(tag); err != nil {
		return nil, err
	}
	if err := c.checkSubgroup(g); err != nil {
		return nil, err
	}
	m := c.subset(g, nil)
	if m == nil {
		return nil, nil
	}
	a := c.process.beginAgreement()
	defer c.process.endAgreement(a)
	return a.found(c.process, m, a.bindContext(c, m, c.context+constructionLane, int32(tag)))
}

func (c *Comm) checkIntra(tag int) error {
	if f := c.check(new(engine.Transfer), outward, nil, ProcNull, tag); f != sound {
		return c.explainTransfer(f, nil, 0, tag)
	}
	if c.remote != nil {
		return errs.New(errs.Comm, "the call needs an intracommunicator")
	}
	return nil
}
