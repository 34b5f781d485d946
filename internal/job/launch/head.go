package launch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/pmi/names"
	weft "github.com/weft/weft/internal/job/pmi/release"
	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/job/tree"
)

// head makes a run's decisions. It hears reports, and gives orders to the root node.
type head struct {
	Config
	node *node
	fleet
	rounds
	requests []*request // that wait for hosts
	jobs     map[int]*record
	lastJob  int
	profiles map[int]*measurements // by job
	names    *names.Registry

	verdicts       []*verdict // the first cause first
	expires        time.Time
	interruption   unix.Signal
	interruptedAt  time.Time
	interruptedVia string
	outputLost     bool
	leaks          leaks
	mourning
}

// record is what the head knows of a job that has not ended.
type record struct {
	*jobSpec
	shares    map[*site]int
	spawned   func(error)      // until its ranks have joined
	cancelled error            // why they cannot, which is the answer once all have ended
	verdicts  map[int]*verdict // by rank
	release   hello
	joined    bool // by all its ranks
}

func newHead(n *node, config Config) *head {
	h := &head{Config: config, node: n, jobs: map[int]*record{}, names: names.NewRegistry(config.NameDirectory)}
	if h.Timeout > 0 {
		h.expires = time.Now().Add(h.Timeout)
	}
	h.prepareFleet()
	return h
}

func (h *head) hear(report any) {
	switch m := report.(type) {
	case ready:
		h.arrived(m.Hosts)
	case opened:
		h.node.obey(m)
	case hello:
		h.compare(m)
	case tree.Reached:
		h.reached(h.jobs[m.Job], m.Stage)
	case failure:
		h.judge(m)
	case wire.Departure:
		h.hearDeparture(m)
	case stalled:
		h.suspect()
	case findings:
		h.collect(m)
	case question:
		h.answer(m)
	case autopsy:
		h.hearAutopsy(m)
	case measured:
		h.hearMeasured(m)
	case leaked:
		h.leaks.add(m)
	case notice:
		fmt.Fprintln(os.Stderr, "weft:", m.Text)
	case interrupted:
		// A scheduler signals every process at once, which is no second request.
		if !h.node.stopping() {
			h.interruptedVia = " to the daemon on " + h.byNode[m.Node].Name
			h.interrupt(m.Signal)
		}
	}
}

func (h *head) reached(j *record, stage tree.Stage) {
	if j == nil {
		return
	}
	j.joined = j.joined || stage == tree.Joined
	if j.spawned != nil && (stage == tree.Joined) == (j.cancelled == nil) {
		j.spawned(j.cancelled)
		j.spawned = nil
	}
	if stage == tree.Ended {
		for s, ranks := range j.shares {
			s.used -= ranks
		}
		h.arbiter.Admit(int(j.Place.Job), j.Number)
		delete(h.jobs, j.Number)
		go h.names.Withdraw(j.Number)
		if h.quitIfIdle(); !h.node.quitting {
			h.node.obey(forget{j.Number})
		}
	}
}

func (h *head) quitIfIdle() {
	if len(h.jobs) == 0 && len(h.requests) == 0 {
		h.node.obey(quit{})
	}
}

// compare refuses ranks of two releases, whose messages need not agree.
func (h *head) compare(m hello) {
	j := h.jobs[m.Job]
	switch {
	case j == nil || m.Release == weft.Unnamed:
	case j.release.Release == "":
		j.release = m
	case j.release.Release != m.Release:
		h.judge(failure{Node: j.nodeOf(m.Rank), Job: m.Job, Rank: m.Rank, Status: 1, What: fmt.Sprintf(
			"has Weft %.60s, and %shas Weft %.60s; all ranks of a job need one release",
			m.Release, h.subject(j, failure{Node: j.nodeOf(j.release.Rank), Rank: j.release.Rank}), j.release.Release)})
	}
}

func (j *record) nodeOf(rank int) int { return j.Nodes.At(j.Place.Map.Of(rank)) }

// judge decides what a failure means. In a job that is still being spawned it
// fails the spawn. Anywhere else it is the run's.
func (h *head) judge(f failure) {
	j := h.jobs[f.Job]
	v := &verdict{failure: f, subject: h.subject(j, f), at: time.Now()}
	switch {
	case h.outlives(v):
		return
	case f.Job == 0:
		// Ranks that talk to a lost host may be first to say so, but it is the cause.
		at := slices.IndexFunc(h.verdicts, func(e *verdict) bool { return e.Job != 0 && v.at.Sub(e.at) < time.Second })
		if at < 0 {
			at = len(h.verdicts)
		}
		h.verdicts = slices.Insert(h.verdicts, at, v)
	case j == nil || j.cancelled != nil || h.node.signalled:
		return
	case j.spawned != nil && !f.Mild && !h.node.stopping():
		j.cancelled = errors.New(v.String())
		h.node.obey(cancel{j.Number})
		return
	case j.verdicts[f.Rank] == nil || f.Rank < 0:
		j.verdicts[f.Rank], h.verdicts = v, append(h.verdicts, v)
	case j.verdicts[f.Rank].Provisional:
		j.verdicts[f.Rank].failure = f
	}
	if !f.Mild && !h.node.stopping() {
		h.node.obey(stop{lastWords})
	}
}

// subject starts the sentence that a failure completes.
func (h *head) subject(j *record, f failure) string {
	host, where := h.byNode[f.Node].Name, ""
	if len(h.byNode) > 1 {
		where = " on " + host
	}
	switch {
	case j != nil && f.Rank >= 0 && j.Number == 1 && h.Spawner != 0:
		return "the process that spawned (" + filepath.Base(j.Apps[0].Args[0]) + ") "
	case j != nil && f.Rank >= 0:
		return fmt.Sprintf("%s (%s)%s ", rankName(j.Number, f.Rank), filepath.Base(j.Apps[appOf(j.Apps, f.Rank)].Args[0]), where)
	case where == "":
		return ""
	case j != nil:
		return "on " + host + ": "
	}
	return "host " + host + " "
}

// giveUp ends the run for a reason that is no rank's or host's.
func (h *head) giveUp(status int, what string) {
	h.verdicts = append(h.verdicts, &verdict{failure: failure{Status: status, What: what}})
	h.node.obey(stop{})
}

// interrupt forwards a signal that asks the job to end.
func (h *head) interrupt(caught unix.Signal) {
	switch {
	case h.interruption == 0 && !h.node.stopping():
		h.interruption, h.interruptedAt = caught, time.Now()
		h.node.obey(forward{Signal: caught})
	case time.Since(h.interruptedAt) > echo && (h.interruptedVia == "" || time.Since(h.interruptedAt) > time.Second):
		h.node.obey(forward{Signal: caught, Again: true})
	}
}

// graceOver notes that ranks are about to be killed.
func (h *head) graceOver() {
	if h.interruption != 0 && !h.node.signalled {
		h.verdicts = append(h.verdicts, &verdict{failure: failure{Status: 128 + int(h.interruption)}})
	}
}

// tidy leaves nothing of the run behind.
func (h *head) tidy() {
	h.names.Close()
	for _, step := range h.steps {
		grace := helperGrace
		if slices.ContainsFunc(h.verdicts, func(v *verdict) bool { return v.Job == 0 }) {
			grace = 0 // srun would wait for a host that cannot answer
		}
		step.End(grace)
	}
}
