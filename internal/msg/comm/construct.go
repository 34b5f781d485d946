package comm

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
)

// Dup returns a communicator with the same members and messages of its own.
func (c *Comm) Dup() (*Comm, error) {
	context, err := c.agreeOnContext()
	if err != nil {
		return nil, err
	}
	return c.process.newComm(c.members, context), nil
}

// Idup starts a Dup. The duplicate can be used once the request has completed.
func (c *Comm) Idup() (*Comm, Request, error) {
	dup, a := c.process.closedComm(c.members), new(agreement)
	c.engine.Lock()
	defer c.engine.Unlock()
	if err := a.bindContext(c); err != nil {
		return nil, 0, err
	}
	a.after = func() { dup.open(a.context[0]) }
	request, err := c.process.launchLocked(c.context, &a.runner, false)
	if err != nil {
		return nil, 0, err
	}
	return dup, request, nil
}

// ballot is what each rank tells the others in a split.
type ballot struct {
	color, key int64
	context    uint64
}

// Split returns a communicator of the ranks that gave the same color, ordered by
// key and then by rank. It is nil for the color Undefined, and for an
// intercommunicator if no remote rank gave this color.
func (c *Comm) Split(color, key int) (*Comm, error) {
	if color < 0 && color != Undefined {
		return nil, errs.New(errs.Arg, "color %d is negative", color)
	}
	ballots := make([]ballot, c.whole.peerCount)
	ballots[c.whole.rank] = ballot{int64(color), int64(key), c.process.proposeContext()}
	k := Collective{Kind: Allgather, InPlace: true, Recv: bufferOf(ballots[:1])}
	if err := c.agree(k); err != nil || color == Undefined {
		return nil, err
	}
	mine, theirs := ballots[:c.Size()], ballots[c.Size():]
	if c.remote != nil && !c.localLead {
		theirs, mine = ballots[:c.peerCount], ballots[c.peerCount:]
	}
	local := elect(c.local, mine, color)
	var remote *group.Group
	if c.remote != nil {
		if remote = elect(c.remote, theirs, color); remote.Size() == 0 {
			return nil, nil
		}
	}
	return c.subset(local, remote, ballots[0].context), nil
}

// elect returns the members of g whose ballots have a color, in order of their keys.
func elect(g *group.Group, ballots []ballot, color int) *group.Group {
	ranks := make([]int32, 0, len(ballots))
	for rank, b := range ballots {
		if b.color == int64(color) {
			ranks = append(ranks, int32(rank))
		}
	}
	slices.SortStableFunc(ranks, func(a, b int32) int { return cmp.Compare(ballots[a].key, ballots[b].key) })
	for i, rank := range ranks {
		ranks[i] = g.At(int(rank))
	}
	return group.Of(ranks)
}

// subset returns the communicator of some of c's members, or nil if this rank is not one.
func (c *Comm) subset(local, remote *group.Group, context uint64) *Comm {
	rank := local.RankOf(c.local.At(c.rank))
	if rank == Undefined {
		return nil
	}
	return c.process.newComm(c.process.newMembers(local, remote, rank), context)
}

// SplitShared is Split into the ranks that can share memory. Ranks that do not
// take part get nil.
func (c *Comm) SplitShared(takePart bool, key int) (*Comm, error) {
	if !takePart {
		return c.Split(Undefined, key)
	}
	return c.Split(0, key) // a job has one host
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
	if c.remote != nil {
		if rank := g.RankOf(c.local.At(c.rank)); rank != Undefined {
			return c.Split(0, rank)
		}
		return c.Split(Undefined, 0)
	}
	context, err := c.agreeOnContext()
	if err != nil {
		return nil, err
	}
	return c.subset(g, nil, context), nil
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
	rank := g.RankOf(c.local.At(c.rank))
	if rank == Undefined {
		return nil, nil
	}
	m, context := c.process.newMembers(g, nil, rank), []uint64{c.process.proposeContext()}
	c.engine.Lock()
	defer c.engine.Unlock()
	if err := c.agreeAmong(m, Collective{Kind: Bcast, Recv: bufferOf(context)}, c.context+constructionLane, int32(tag)); err != nil {
		return nil, err
	}
	created := c.process.closedComm(m)
	created.open(context[0])
	return created, nil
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
