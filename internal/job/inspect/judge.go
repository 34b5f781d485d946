package inspect

import (
	"cmp"
	"slices"
	"time"
)

// A deadlock is proven by two rounds, the second begun after the first has ended, in
// which every living rank is Still and without Doubt, and gives the same marks.
//
// Suppose that some rank acts after its first answer, and take the earliest such act. The
// marks are equal, so it comes after that rank's second answer. The rank has no doubt, so
// only the end of a wait can cause it, and only a packet or a store of some rank can end
// a wait. As this act is the earliest, that packet or store came before its rank's first
// answer, which said that it had arrived. So it was there throughout the second round, in
// which each caller looked again at all that it waits for, and found nothing. There is
// therefore no such act.
//
// Nothing in this depends on time. A rank that is slow, stopped or polling gives no such
// answer, and a rank that has ended can do nothing more.

// Verdict is what a round shows.
type Verdict int

// The verdicts.
const (
	Running    Verdict = iota // or not yet known to be anything else
	Overdue                   // all ranks have long been waiting, but one might go on; given once
	Deadlocked                // proven
)

// Judge weighs the rounds of one run. The zero value is ready.
type Judge struct {
	// Jobs numbers the jobs of the run from 1, by their identities.
	Jobs map[int]int

	marks, threads int // of the latest round in which all ranks waited
	proven         bool
	overdue, next  time.Time
	warned         bool
}

// Due reports whether a round is worth its cost now.
func (j *Judge) Due(now time.Time) bool { return !now.Before(j.next) }

// HalfProven reports whether one more round like the last would prove a deadlock.
func (j *Judge) HalfProven() bool { return j.proven }

// Depth is that of the next round: details are needed only if it may end in a report.
func (j *Judge) Depth(now time.Time) Depth {
	if j.proven || !j.warned && !j.overdue.IsZero() && now.After(j.overdue) {
		return Details
	}
	return Proof
}

// Weigh judges a round that took a Look of some depth from every living rank. It sorts them.
func (j *Judge) Weigh(looks []Look, depth Depth, begun, now time.Time) Verdict {
	j.arrange(looks)
	marks, threads, proven, waiting := 0, 0, true, len(looks) > 0
	for i := range looks {
		l := &looks[i]
		marks, threads = Mix(Mix(Mix(marks, uint64(l.Job)), uint64(l.Rank)), uint64(l.Mark)), Mix(threads, uint64(l.Threads))
		proven, waiting = proven && l.Doubt == "", waiting && l.Still && (l.Callers > 0 || l.Doubt == "")
	}
	again := j.proven && marks == j.marks && threads == j.threads
	// Rounds that prove nothing may go on for days, and must cost the job next to nothing.
	pause := max(2*Pulse, 10*now.Sub(begun))
	if len(looks) == 0 || depth == Details { // the time went on a slow host or on symbols, and not in the ranks
		pause = min(pause, 10*Pulse)
	}
	if j.proven, j.next = proven && waiting, now.Add(pause); j.proven {
		j.next = now.Add(Pulse / 2)
	}
	if !waiting {
		return Running
	}
	if j.threads = threads; marks != j.marks {
		j.marks, j.overdue = marks, now.Add(time.Duration(looks[0].Patience)-Pulse)
		return Running
	}
	switch {
	case depth != Details:
	case proven && again:
		return Deadlocked
	case !proven && !j.warned && now.After(j.overdue):
		j.warned = true
		return Overdue
	}
	return Running
}

// Admit notes one of the run's jobs, which is not outside it even once it has ended.
func (j *Judge) Admit(identity, number int) {
	if j.Jobs == nil {
		j.Jobs = map[int]int{}
	}
	j.Jobs[identity] = number
}

// arrange sorts looks, and casts doubt on those that a job outside the run could send to.
func (j *Judge) arrange(looks []Look) {
	for i := range looks {
		if l := &looks[i]; slices.ContainsFunc(l.Ties, func(job int) bool { return j.Jobs[job] == 0 }) {
			l.Doubt = cmp.Or(l.Doubt, "is connected to another job")
		}
	}
	slices.SortFunc(looks, func(a, b Look) int { return cmp.Or(j.Jobs[a.Job]-j.Jobs[b.Job], a.Rank-b.Rank) })
}
