package comm

import (
	"slices"

	"github.com/weft/weft/internal/msg/group"
)

// Ranks agree, whoever dies meanwhile, by Herault and others' early returning agreement.
// Reports go up a tree and the decision comes down. A rank's parent is its nearest living
// ancestor, or else the root, which is the lowest living rank. When that changes, the rank
// tells the new one its last decision and then reports again.
//
// Once a rank has reported, only its parent of the moment can give it a decision. So a
// root that has a report from every child knows that no living rank has decided.

const (
	roundsFanout = 8
	nobody       = -1
)

// tally is what some ranks bring to an agreement. Merging one twice changes nothing.
type tally struct {
	flags   [2]int64 // the AND within each group of an intercommunicator
	context uint64   // for a communicator of the survivors
	// Ranks in ascending order: that any knows to be lost, and that all have acknowledged.
	failed, acked []int32
}

func (t *tally) merge(other *tally) *tally {
	if t == nil {
		return other
	}
	return &tally{
		flags:   [2]int64{t.flags[0] & other.flags[0], t.flags[1] & other.flags[1]},
		context: min(t.context, other.context),
		failed:  slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.failed, other.failed)))),
		acked:   slices.DeleteFunc(slices.Clone(t.acked), func(rank int32) bool { return !holds(other.acked, rank) }),
	}
}

func holds(sorted []int32, rank int32) bool {
	_, found := slices.BinarySearch(sorted, rank)
	return found
}

// rounds is a rank's part in one communicator's agreements, which take place one after
// the other. In a job that survives it outlasts the communicator, since a rank may yet ask
// for the last decision.
type rounds struct {
	process *Process
	context uint64
	members *group.Group // nil until this rank first takes part
	rank    int

	round    uint32 // how many are decided
	last     *tally
	informed int32 // the parent that has last

	queue    []*consensus // this rank's own, of which the first is under way
	heard    []int32      // the processes whose reports are in sum
	sum      *tally
	reported int32 // the parent that has it
}

func (p *Process) roundsOf(context uint64) *rounds {
	if p.agreements == nil {
		p.agreements = map[uint64]*rounds{}
	}
	if p.agreements[context] == nil {
		p.agreements[context] = &rounds{process: p, context: context, reported: nobody}
	}
	return p.agreements[context]
}

func (a *rounds) idle() bool { return a != nil && len(a.queue) == 0 }

func (a *rounds) gone(rank int) bool { return a.process.gone(a.members.At(rank)) }

// heirs appends the nearest living descendants of a rank.
func (a *rounds) heirs(found []int, rank int) []int {
	for child := rank*roundsFanout + 1; child <= (rank+1)*roundsFanout && child < a.members.Size(); child++ {
		if a.gone(child) {
			found = a.heirs(found, child)
		} else {
			found = append(found, child)
		}
	}
	return found
}

// family returns this rank's parent as a process, or nobody, and its children as ranks.
func (a *rounds) family() (parent int32, children []int) {
	children = a.heirs(nil, a.rank)
	for rank := a.rank; rank > 0; {
		if rank = (rank - 1) / roundsFanout; !a.gone(rank) {
			return a.members.At(rank), children
		}
	}
	if a.rank == 0 {
		return nobody, children
	}
	orphans := a.heirs(nil, 0)
	if root := slices.Min(orphans); root != a.rank {
		return a.members.At(root), children
	}
	return nobody, slices.DeleteFunc(append(children, orphans...), func(rank int) bool { return rank == a.rank })
}

func (a *rounds) send(to int32, kind noticeKind, round uint32, t *tally) {
	// Without a loss, whoever is sent to is in the agreement or yet to enter it.
	a.process.sendNotice(to, notice{Kind: kind, Context: a.context, Round: round}, t, len(a.process.lost) > 0)
}

// advance does whatever has become possible.
func (a *rounds) advance() {
	if a.members == nil {
		return
	}
	parent, children := a.family()
	if a.last != nil && parent != nobody && parent != a.informed {
		a.informed = parent
		a.send(parent, decisionNotice, a.round-1, a.last)
	}
	if len(a.queue) == 0 || slices.ContainsFunc(children, func(rank int) bool { return !slices.Contains(a.heard, a.members.At(rank)) }) {
		return
	}
	own := *a.queue[0].brought
	own.failed = a.ranksOf(a.process.lost)
	if whole := a.sum.merge(&own); parent == nobody {
		a.decide(nobody, whole)
	} else if parent != a.reported {
		a.reported = parent
		a.send(parent, reportNotice, a.round, whole)
	}
}

// ranksOf returns the ranks of those processes that are members, in ascending order.
func (a *rounds) ranksOf(processes []int32) (ranks []int32) {
	for _, process := range processes {
		if rank := a.members.RankOf(process); rank != Undefined {
			ranks = append(ranks, int32(rank))
		}
	}
	slices.Sort(ranks)
	return ranks
}

func (a *rounds) hearReport(from int32, round uint32, t *tally) {
	switch round {
	case a.round:
		a.heard, a.sum = append(a.heard, from), a.sum.merge(t)
		a.advance()
	case a.round - 1:
		a.send(from, decisionNotice, round, a.last)
	}
}

func (a *rounds) hearDecision(from int32, round uint32, t *tally) {
	if round == a.round && len(a.queue) > 0 {
		a.decide(from, t)
	}
}

func (a *rounds) decide(from int32, t *tally) {
	for _, child := range a.heard {
		if child != from {
			a.send(child, decisionNotice, a.round, t)
		}
	}
	p, own := a.process, a.queue[0]
	a.round, a.last, a.informed = a.round+1, t, from
	a.queue, a.heard, a.sum, a.reported = a.queue[1:], a.heard[:0], nil, nobody
	known := len(p.lost)
	for _, rank := range t.failed {
		p.lose(a.members.At(int(rank)))
	}
	own.decided = t
	p.engine.Purge()
	if p.engine.Alert(); len(p.lost) > known {
		p.reroute()
	} else {
		a.advance()
	}
}
