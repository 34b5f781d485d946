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
	ledgerFanout = 8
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

// ledger is a rank's part in one communicator's agreements, which take place one after
// the other. In a job that survives it outlasts the communicator, since a rank may yet ask
// for the last decision.
type ledger struct {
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

func (p *Process) ledgerOf(context uint64) *ledger {
	if p.ledgers == nil {
		p.ledgers = map[uint64]*ledger{}
	}
	if p.ledgers[context] == nil {
		p.ledgers[context] = &ledger{process: p, context: context, reported: nobody}
	}
	return p.ledgers[context]
}

func (l *ledger) idle() bool { return l != nil && len(l.queue) == 0 }

func (l *ledger) gone(rank int) bool { return l.process.gone(l.members.At(rank)) }

// heirs appends the nearest living descendants of a rank.
func (l *ledger) heirs(found []int, rank int) []int {
	for child := rank*ledgerFanout + 1; child <= (rank+1)*ledgerFanout && child < l.members.Size(); child++ {
		if l.gone(child) {
			found = l.heirs(found, child)
		} else {
			found = append(found, child)
		}
	}
	return found
}

// family returns this rank's parent as a process, or nobody, and its children as ranks.
func (l *ledger) family() (parent int32, children []int) {
	children = l.heirs(nil, l.rank)
	for rank := l.rank; rank > 0; {
		if rank = (rank - 1) / ledgerFanout; !l.gone(rank) {
			return l.members.At(rank), children
		}
	}
	if l.rank == 0 {
		return nobody, children
	}
	orphans := l.heirs(nil, 0)
	if root := slices.Min(orphans); root != l.rank {
		return l.members.At(root), children
	}
	return nobody, slices.DeleteFunc(append(children, orphans...), func(rank int) bool { return rank == l.rank })
}

func (l *ledger) send(to int32, kind noticeKind, round uint32, t *tally) {
	// Without a loss, whoever is sent to is in the agreement or yet to enter it.
	l.process.sendNotice(to, notice{Kind: kind, Context: l.context, Round: round}, t, len(l.process.lost) > 0)
}

// advance does whatever has become possible.
func (l *ledger) advance() {
	if l.members == nil {
		return
	}
	parent, children := l.family()
	if l.last != nil && parent != nobody && parent != l.informed {
		l.informed = parent
		l.send(parent, decisionNotice, l.round-1, l.last)
	}
	if len(l.queue) == 0 || slices.ContainsFunc(children, func(rank int) bool { return !slices.Contains(l.heard, l.members.At(rank)) }) {
		return
	}
	own := *l.queue[0].brought
	own.failed = l.ranksOf(l.process.lost)
	if whole := l.sum.merge(&own); parent == nobody {
		l.decide(nobody, whole)
	} else if parent != l.reported {
		l.reported = parent
		l.send(parent, reportNotice, l.round, whole)
	}
}

// ranksOf returns the ranks of those processes that are members, in ascending order.
func (l *ledger) ranksOf(processes []int32) (ranks []int32) {
	for _, process := range processes {
		if rank := l.members.RankOf(process); rank != Undefined {
			ranks = append(ranks, int32(rank))
		}
	}
	slices.Sort(ranks)
	return ranks
}

func (l *ledger) hearReport(from int32, round uint32, t *tally) {
	switch round {
	case l.round:
		l.heard, l.sum = append(l.heard, from), l.sum.merge(t)
		l.advance()
	case l.round - 1:
		l.send(from, decisionNotice, round, l.last)
	}
}

func (l *ledger) hearDecision(from int32, round uint32, t *tally) {
	if round == l.round && len(l.queue) > 0 {
		l.decide(from, t)
	}
}

func (l *ledger) decide(from int32, t *tally) {
	for _, child := range l.heard {
		if child != from {
			l.send(child, decisionNotice, l.round, t)
		}
	}
	p, own := l.process, l.queue[0]
	l.round, l.last, l.informed = l.round+1, t, from
	l.queue, l.heard, l.sum, l.reported = l.queue[1:], l.heard[:0], nil, nobody
	known := len(p.lost)
	for _, rank := range t.failed {
		p.lose(l.members.At(int(rank)))
	}
	own.decided = t
	p.engine.Purge()
	if p.engine.Alert(); len(p.lost) > known {
		p.reroute()
	} else {
		l.advance()
	}
}
