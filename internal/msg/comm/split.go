package comm

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/msg/accord"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
)

// ballot is what each rank tells the others in a split or a merge.
type ballot struct {
	color, key int64
	context    uint64
}

// vote gathers the ballots of all of c's members. It needs the lock.
func (a *agreement) vote(c *Comm, purpose accord.Terms, color, key int) error {
	a.ballots = slices.Grow(a.ballots[:0], c.whole.peerCount)[:c.whole.peerCount]
	a.ballots[c.whole.rank] = ballot{int64(color), int64(key), c.process.newContext()}
	k := Collective{Kind: Allgather, InPlace: true, Recv: bufferOf(a.ballots[:1])}
	return a.complete(a.signed(c, purpose, a.bind(c, c.whole, &k, c.context+collectiveLane, c.nextTag())))
}

// Split returns a communicator of the ranks that gave the same color, ordered by
// key and then by rank. It is nil for the color Undefined, and for an
// intercommunicator if no remote rank gave this color.
func (c *Comm) Split(color, key int) (*Comm, error) {
	return c.split(accord.Terms{Kind: accord.Split}, color, key)
}

func (c *Comm) split(purpose accord.Terms, color, key int) (*Comm, error) {
	if color < 0 && color != Undefined {
		return nil, errs.New(errs.Arg, "color %d is negative", color)
	}
	a := c.process.beginAgreement()
	defer c.process.endAgreement(a)
	if err := a.vote(c, purpose, color, key); err != nil || color == Undefined {
		return nil, err
	}
	mine, theirs := a.ballots[:c.Size()], a.ballots[c.Size():]
	if c.remote != nil && !c.localLead {
		theirs, mine = a.ballots[:c.peerCount], a.ballots[c.peerCount:]
	}
	var remote *group.Group
	if c.remote != nil {
		if remote = group.Of(a.elect(c.remote, theirs, color)); remote.Size() == 0 {
			return nil, nil
		}
	}
	// Programs split the same way again and again, and then the plans are kept too.
	elected, part := a.elect(c.local, mine, color), c.lastPart
	if part == nil || remote != nil || !hasMembers(part.local, elected) {
		part = c.process.newMembers(group.Of(elected), remote, slices.Index(elected, c.local.At(c.rank)))
		c.lastPart = part
	}
	return c.process.closedComm(part).open(a.ballots[0].context), nil
}

// elect returns the members of g whose ballots have a color, in order of their
// keys. The list lasts until the next call.
func (a *agreement) elect(g *group.Group, ballots []ballot, color int) []int32 {
	ranks := a.elected[:0]
	for rank, b := range ballots {
		if b.color == int64(color) {
			ranks = append(ranks, int32(rank))
		}
	}
	slices.SortStableFunc(ranks, func(x, y int32) int { return cmp.Compare(ballots[x].key, ballots[y].key) })
	for i, rank := range ranks {
		ranks[i] = g.At(int(rank))
	}
	a.elected = ranks
	return ranks
}

func hasMembers(g *group.Group, processes []int32) bool {
	same := g.Size() == len(processes)
	for rank := 0; same && rank < len(processes); rank++ {
		same = g.At(rank) == processes[rank]
	}
	return same
}

// SplitShared is Split into the ranks that can share memory. Ranks that do not
// take part get nil.
func (c *Comm) SplitShared(takePart bool, key int) (*Comm, error) {
	if !takePart {
		return c.Split(Undefined, key)
	}
	return c.splitBy(c.process.site.onHost, key)
}

// splitBy splits into classes, of which a rank knows who is in its own.
func (c *Comm) splitBy(alike func(process int32) bool, key int) (*Comm, error) {
	first := 0
	for !alike(c.whole.local.At(first)) {
		first++
	}
	return c.Split(first, key)
}
