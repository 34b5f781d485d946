package launch

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/inspect"
	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/job/witness"
)

// This is a node's part in looking at ranks. The head's is in rounds.go.

type (
	// stalled tells the head that some rank is.
	stalled struct{}
	// survey starts a round. In a roll call no rank is asked: a node only says whether all
	// of its own seem idle, so that a job in which any rank works is never disturbed.
	survey struct {
		Round    int
		Depth    inspect.Depth
		RollCall bool
	}
	findings struct {
		Round, Node int
		Busy        bool // in a roll call
		Ranks       []sighting
	}
	// sighting is what a node has learned of a living rank.
	sighting struct {
		Job, Rank int
		World     int // the job's identity
		Look      *inspect.Look
		Stacks    [][]string // each with its innermost frame first
		Silence   string     // why there is no Look; a phrase with a verb in the plural

		answer  wire.Message // these stay on the node
		witness *witness.Rank
	}
)

const unjoined = "have not called MPI_Init"

// answerLimit is how long a node waits for its ranks' answers.
const answerLimit = 2 * time.Second

// watching is a node's state for that.
type watching struct {
	toldAt   time.Time
	inquests map[int]*inquest        // by round
	mute     map[*rank]time.Duration // the CPU time of each, when last sampled
}

type inquest struct {
	findings
	depth   inspect.Depth
	awaited map[*rank]int // an index into Ranks
	timer   *time.Timer
}

// activity is what a node knows of how busy a rank is.
type activity struct {
	stalledAt, sampledAt time.Time
	cpu                  time.Duration
	heard                int // departures that it has acted on
}

func (n *node) noteStall(r *rank) {
	r.stalledAt = time.Now()
	n.report(stalled{})
}

// noteMute has the node speak for a rank that may stall without saying so.
func (n *node) noteMute(r *rank) {
	if n.mute == nil {
		n.mute = map[*rank]time.Duration{}
		n.sampleMute()
	}
	n.mute[r] = 0
}

func (n *node) sampleMute() {
	const period = 2 * inspect.Pulse
	maps.DeleteFunc(n.mute, func(r *rank, _ time.Duration) bool { return r.socket < 0 })
	idle := len(n.mute) > 0
	for r, before := range n.mute {
		used, known := r.cpuTime()
		n.mute[r], idle = used, idle && known && used-before < period/idleShare
	}
	if idle {
		n.report(stalled{})
	}
	time.AfterFunc(period, func() { n.post(n.sampleMute) })
}

// An idle rank uses less than one part in idleShare of a CPU.
const idleShare = 100

func (r *rank) cpuTime() (used time.Duration, known bool) {
	const processClock = 2
	var spec unix.Timespec
	err := unix.ClockGettime(int32(^r.member<<3|processClock), &spec)
	return time.Duration(spec.Nano()), err == nil
}

// stallIsNews lets a whole subtree tell of a stall only a few times a second.
func (w *watching) stallIsNews() bool {
	if time.Since(w.toldAt) < inspect.Pulse/2 {
		return false
	}
	w.toldAt = time.Now()
	return true
}

// living yields the ranks that could still do something, those yet to start too.
func (n *node) living(yield func(*rank) bool) {
	for _, j := range n.jobs {
		for _, r := range j.ranks {
			if j.unended > 0 && (!r.exited || r.socket >= 0 && !r.finalized) && !yield(r) {
				return
			}
		}
	}
}

// seemsIdle reports whether a rank has lately said that it is stalled, or has used no CPU to
// speak of since the last roll call, as when all its goroutines wait for each other.
func (r *rank) seemsIdle(now time.Time) bool {
	if r.socket < 0 || now.Sub(r.stalledAt) < 3*inspect.Pulse {
		return r.socket >= 0
	}
	used, known := r.cpuTime()
	if !known {
		return false
	}
	before := r.activity
	r.sampledAt, r.cpu = now, used
	return !before.sampledAt.IsZero() && r.cpu-before.cpu < now.Sub(before.sampledAt)/idleShare
}

func (n *node) survey(s survey) {
	q, now := &inquest{findings: findings{Round: s.Round, Node: n.tree.ID}, depth: s.Depth, awaited: map[*rank]int{}}, time.Now()
	for r := range n.living {
		if s.RollCall {
			q.Busy = !r.seemsIdle(now) || q.Busy
			continue
		}
		seen := sighting{Job: r.job.Number, Rank: r.number, World: int(r.job.identity(r.joins))}
		if r.socket >= 0 {
			seen.witness = r.witness
		}
		switch {
		case r.joins == 0:
			seen.Silence = unjoined
		case r.heard < len(n.departures) && s.Depth != inspect.Stacks:
			seen.Silence = "have yet to hear of a loss"
		case r.socket >= 0 && stopped(r.member):
			seen.Silence = "are stopped"
		case r.address != "" && r.order(wire.Message{Kind: inspect.Ask, Numbers: []int{s.Round, int(s.Depth)}}):
			q.awaited[r] = len(q.Ranks)
			seen.Silence = "do not answer"
		default:
			seen.Silence = "are out of reach"
		}
		q.Ranks = append(q.Ranks, seen)
	}
	if len(q.awaited) == 0 {
		n.present(q)
		return
	}
	if n.inquests == nil {
		n.inquests = map[int]*inquest{}
	}
	n.inquests[s.Round], q.timer = q, time.AfterFunc(answerLimit, func() { n.post(func() { n.adjourn(s.Round) }) })
}

// stopped reports whether a signal has stopped a process.
func stopped(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // then it is asked
	return bytes.Contains(status, []byte("\nState:\tT"))
}

// hearLook takes a rank's answer, and reports whether it made sense.
func (n *node) hearLook(r *rank, m wire.Message) bool {
	look, round, err := inspect.ReadLook(m)
	q := n.inquests[round]
	if err != nil || q == nil {
		return err == nil
	}
	if at, awaited := q.awaited[r]; awaited {
		seen := &q.Ranks[at]
		seen.Look, seen.answer, seen.Silence = &look, m, ""
		// On a crowded host answers take long, but keep coming.
		q.timer.Reset(answerLimit)
		if delete(q.awaited, r); len(q.awaited) == 0 {
			n.adjourn(round)
		}
	}
	return true
}

func (n *node) adjourn(round int) {
	if q := n.inquests[round]; q != nil {
		q.timer.Stop()
		delete(n.inquests, round)
		n.present(q)
	}
}

// present gives the head a round's findings, with source lines in place of addresses.
func (n *node) present(q *inquest) {
	if q.depth == inspect.Proof {
		n.tell(q.findings)
		return
	}
	n.study(func() any {
		for i := range q.Ranks {
			seen := &q.Ranks[i]
			if q.depth == inspect.Stacks {
				seen.Stacks = seen.stacks()
			}
			seen.answer.Text = n.symbols.Expand(seen.answer.Text)
			if look, _, err := inspect.ReadLook(seen.answer); err == nil {
				seen.Look, look.Goroutines = &look, ""
			}
		}
		return q.findings
	})
}
