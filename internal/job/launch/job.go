package launch

import (
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/place"
	"github.com/weft/weft/internal/job/tree"
	"github.com/weft/weft/internal/job/witness"
	"github.com/weft/weft/internal/msg/trail"
)

// job is a node's part of a job. A node on the way to others may have no ranks of it.
type job struct {
	*jobSpec
	ranks    []*rank
	programs map[int]*program // by app
	cpus     int
	began    trail.Clock
	ledger   place.HostLedger

	unjoined, unended int      // ranks
	worlds            []*world // the nth is made of every rank's nth join
	opened            int      // worlds, on any host
	releases          map[string]bool
}

// rank is what a node knows of one of its ranks.
type rank struct {
	job                *job
	number, local, app int
	spot               place.Spot
	address            string // from which it joins
	pid                int    // of the process that was started, and of its group; 0 once reaped
	exited             bool
	activity

	joins             int // a wrapper may run several programs in turn
	socket            int // or -1
	member            int // the process that has joined: pid, or one below a wrapper
	finalized         bool
	witness, profiled *witness.Rank // of the process that joined last; the last one whose meter was read
	examined          bool
	failed            bool
	published, lost   bool
}

func (n *node) newJob(spec *jobSpec) *job {
	j := &job{jobSpec: spec, programs: map[int]*program{}, releases: map[string]bool{}}
	if spec.Place.Parent != "" {
		j.opened = 1 // its parents wait for it
	}
	n.jobs[spec.Number], j.began = j, trail.ReadClock()
	if n.head != nil {
		n.head.expectProfile(spec)
	}
	n.tree.Spread(spec.Number, spec.Nodes, spec)
	if host := spec.Nodes.Index(n.tree.ID); host >= 0 {
		for local, number := range spec.Place.Map.Ranks(host) {
			j.ranks = append(j.ranks, &rank{job: j, number: int(number), local: local, app: appOf(spec.Apps, int(number)), socket: -1})
		}
	}
	j.unjoined, j.unended = len(j.ranks), len(j.ranks)
	return j
}

func appOf(apps []App, rank int) (app int) {
	for ; rank >= apps[app].Ranks; app++ {
		rank -= apps[app].Ranks
	}
	return app
}

func (n *node) startJob(spec *jobSpec) {
	j := n.newJob(spec)
	n.passInput(j)
	if len(j.ranks) == 0 {
		return
	}
	if err := n.prepareJob(j); err != nil {
		n.tell(failure{Node: n.tree.ID, Job: j.Number, Rank: -1, Status: statusOf(err), What: err.Error()})
		n.ended(j, len(j.ranks))
		return
	}
	n.enrol(j.ranks)
	n.queue = append(n.queue, j.ranks...)
}

// prepareJob finds a job's programs and CPUs, so that nothing starts if any is missing.
func (n *node) prepareJob(j *job) error {
	others := n.running + len(n.queue)
	if err := reserve(others+len(j.ranks), len(n.branches)); err != nil {
		return err
	}
	machine, err := n.usable()
	if err != nil {
		return err
	}
	for _, r := range j.ranks {
		if j.programs[r.app] == nil {
			if j.programs[r.app], err = n.prepareProgram(j, &j.Apps[r.app]); err != nil {
				return err
			}
		}
	}
	plan, err := place.Place(machine, j.Policy, len(j.ranks), &j.ledger)
	if err != nil {
		return err
	}
	j.cpus = max(1, plan.CPUs-others)
	for i, r := range j.ranks {
		if r.spot = plan.Spots[i]; n.ReportBindings {
			n.tell(notice{fmt.Sprintf("%s%s starts on CPU %d and may use %v", rankName(j.Number, r.number), n.here(), r.spot.Home, r.spot.Mask)})
		}
	}
	return nil
}

// here places a message that a daemon writes.
func (n *node) here() string {
	if n.parent == nil {
		return ""
	}
	return " on " + n.name
}

func rankName(job, rank int) string {
	if job == 1 {
		return fmt.Sprint("rank ", rank)
	}
	return fmt.Sprintf("rank %d of spawned job %d", rank, job)
}

// ended notes that so many more of a job's ranks will not run again.
func (n *node) ended(j *job, ranks int) {
	if j.unended -= ranks; j.unended == 0 && ranks > 0 {
		j.ledger.Release()
		n.tree.Reach(tree.Reached{Job: j.Number, Stage: tree.Ended})
	}
}

// unqueue keeps the rest of a job's ranks from starting.
func (n *node) unqueue(j *job) {
	before := len(n.queue)
	n.queue = slices.DeleteFunc(n.queue, func(r *rank) bool { return r.job == j })
	n.ended(j, before-len(n.queue))
}

// open notes that a job has so many worlds, and reports whether that is news.
func (n *node) open(j *job, worlds int) bool {
	if j == nil || worlds <= j.opened {
		return false
	}
	j.opened = worlds
	for _, r := range j.ranks {
		n.checkDeserter(r)
	}
	return true
}

func (n *node) cancel(j *job) {
	if j == nil {
		return
	}
	n.unqueue(j)
	for _, r := range j.ranks {
		if r.pid != 0 {
			_ = unix.Kill(-r.pid, unix.SIGKILL) // it may have just ended
		}
		if r.socket >= 0 {
			_ = unix.Kill(r.member, unix.SIGKILL)
		}
	}
}

// forget frees what a job holds, since a run may spawn without end.
func (n *node) forget(j *job) {
	if j == nil {
		return
	}
	for _, r := range j.ranks {
		delete(n.byAddress, r.address)
	}
	for _, w := range j.worlds {
		if w.members < len(j.ranks) {
			release(w.segment)
		}
	}
	for _, p := range j.programs {
		p.close()
	}
	delete(n.jobs, j.Number)
	n.tree.Forget(j.Number)
}
