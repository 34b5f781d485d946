package launch

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/job/inspect"
)

// rounds is the head's state for looking at all ranks.
type rounds struct {
	arbiter   inspect.Judge
	open      map[int]*round
	lastRound int
	weighing  bool     // a roll call, or the round that follows one, is under way
	details   []string // what follows the lines of the verdicts
}

type round struct {
	findings
	unheard map[int]bool // nodes
	timer   *time.Timer
	then    func(*round)
}

// roundLimit is how long the head waits for a host, which may have a large program's symbols to read.
const roundLimit = 20 * time.Second

// begin starts a round, which ends once every node has answered or is overdue.
func (h *head) begin(s survey, then func(*round)) {
	h.lastRound++
	s.Round = h.lastRound
	r := &round{then: then, unheard: map[int]bool{0: true}}
	for node, site := range h.byNode {
		if site.node == node && site.ready && !site.lost {
			r.unheard[node] = true
		}
	}
	if h.open == nil {
		h.open = map[int]*round{}
	}
	h.open[s.Round] = r
	h.node.obey(s)
	r.timer = time.AfterFunc(roundLimit, func() { h.node.post(func() { h.end(s.Round) }) })
}

func (h *head) collect(f findings) {
	if r := h.open[f.Round]; r != nil && r.unheard[f.Node] {
		r.Busy, r.Ranks = r.Busy || f.Busy, append(r.Ranks, f.Ranks...)
		if delete(r.unheard, f.Node); len(r.unheard) == 0 {
			h.end(f.Round)
		}
	}
}

func (h *head) end(number int) {
	if r := h.open[number]; r != nil {
		r.timer.Stop()
		delete(h.open, number)
		slices.SortFunc(r.Ranks, func(a, b sighting) int { return cmp.Or(a.Job-b.Job, a.Rank-b.Rank) })
		for _, seen := range r.Ranks {
			h.arbiter.Admit(seen.World, seen.Job)
		}
		r.then(r)
	}
}

func (r *round) looks() (looks []inspect.Look) {
	for _, seen := range r.Ranks {
		if seen.Look != nil {
			looks = append(looks, *seen.Look)
		}
	}
	return looks
}

// suspect looks for a deadlock, since some rank is stalled.
func (h *head) suspect() {
	if h.weighing || !h.arbiter.Due(time.Now()) || !h.settled() {
		return
	}
	h.weighing = true
	h.begin(survey{RollCall: true}, func(r *round) {
		if h.weighing = !r.Busy && len(r.unheard) == 0 && h.settled(); h.weighing {
			h.weigh()
		}
	})
}

// weigh has every rank looked at, and again soon if that makes half a proof.
func (h *head) weigh() {
	begun, era := time.Now(), h.era()
	depth := h.arbiter.Depth(begun)
	h.begin(survey{Depth: depth}, func(r *round) {
		looks := r.looks()
		if len(r.unheard) > 0 || len(looks) < len(r.Ranks) || era != h.era() || !h.settled() {
			looks = nil // not all who live were seen
		}
		h.pronounce(h.arbiter.Weigh(looks, depth, begun, time.Now()), looks)
		if h.weighing = h.arbiter.HalfProven() && h.settled(); h.weighing {
			time.AfterFunc(inspect.Pulse/2, func() { h.node.post(h.weigh) })
		}
	})
}

// era changes whenever the run gains a host or a job, or ranks are told of a departure.
func (h *head) era() int { return len(h.byNode) + h.lastJob + len(h.node.departures) }

// settled reports whether the head itself has nothing under way that ranks may be waiting for.
func (h *head) settled() bool { return len(h.requests) == 0 && !h.node.stopping() && !h.node.quitting }

func (h *head) pronounce(verdict inspect.Verdict, looks []inspect.Look) {
	switch verdict {
	case inspect.Deadlocked:
		report := h.arbiter.Report(verdict, looks)
		h.details = report[1:]
		h.giveUp(inspect.Status, report[0])
	case inspect.Overdue:
		fmt.Fprintln(os.Stderr, "weft:", strings.Join(h.arbiter.Report(verdict, looks), "\nweft: "))
	}
}

// portray calls then with the stacks and the pending operations of all ranks. It is
// joined that says whether any is an MPI process.
func (h *head) portray(then func(lines []string, joined bool)) {
	h.begin(survey{Depth: inspect.Stacks}, func(r *round) {
		var tree inspect.Tree
		var silences []string
		silent := map[string][]inspect.Who{}
		for _, seen := range r.Ranks {
			who := inspect.Who{Job: seen.World, Rank: seen.Rank}
			for _, stack := range seen.Stacks {
				tree.Add(who, stack)
			}
			if seen.Look == nil {
				if silent[seen.Silence] = append(silent[seen.Silence], who); len(silent[seen.Silence]) == 1 {
					silences = append(silences, seen.Silence)
				}
			}
		}
		lines := append(tree.Lines(h.arbiter.Name), h.arbiter.Operations(r.looks())...)
		for _, silence := range silences {
			ranks := silent[silence]
			if len(ranks) == 1 {
				silence = inspect.Singular(silence)
			}
			lines = append(lines, h.arbiter.Name(ranks)+" "+silence)
		}
		if len(r.unheard) > 0 {
			lines = append(lines, fmt.Sprintf("%d of the hosts did not answer", len(r.unheard)))
		}
		then(lines, len(r.unheard) > 0 || len(silent[unjoined]) < len(r.Ranks))
	})
}

// expire ends a run that is past its timeout, after a last look at it.
func (h *head) expire() {
	h.expires = time.Time{}
	h.verdicts = append(h.verdicts, &verdict{failure: failure{Status: StatusTimeout, What: fmt.Sprintf("the job ran past its timeout of %v", h.Timeout)}})
	h.portray(func(lines []string, joined bool) {
		if joined {
			h.details = lines
		}
		h.node.obey(stop{})
	})
}
