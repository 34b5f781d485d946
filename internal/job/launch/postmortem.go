package launch

import (
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/crash"
	"github.com/weft/weft/internal/job/symbols"
	"github.com/weft/weft/internal/job/witness"
	"github.com/weft/weft/internal/sys"
)

// Reading a large program's symbols can take seconds. So a failure is reported, and the job
// ended, at once; the details follow, and the node stays until they have.

// studyLimit is for a file system that hangs.
const studyLimit = time.Minute

// examiner is a node's side of crash reports and profiles.
type examiner struct {
	symbols     symbols.Table
	studying    int
	memoryKills string // as the first rank joined
}

// autopsy follows a rank's failure up to the head.
type autopsy struct {
	Job, Rank int
	crash.Report
	Bystanders int // the job's other ranks, unless they may have finished
}

// meet takes the trail that came with a rank's Hello.
func (n *node) meet(r *rank, fds []int) {
	if n.memoryKills == "" {
		n.memoryKills = crash.MemoryKills()
	}
	n.collectProfile(r)
	if r.witness, r.examined = nil, false; len(fds) == 1 {
		r.witness, _ = witness.Open(fds[0], r.member, &n.symbols) // then reports say less
	}
}

// study sends the head what some slow work returns, unless that is nil.
func (n *node) study(work func() any) {
	n.studying++
	result := make(chan any, 1)
	go func() { result <- work() }()
	go func() {
		var message any
		select {
		case message = <-result:
		case <-time.After(studyLimit):
		}
		n.post(func() {
			if n.studying--; message != nil {
				n.tell(message)
			}
		})
	}()
}

// examine follows up a rank's failure.
func (n *node) examine(r *rank, f failure) {
	w := r.witness
	if w == nil || r.examined || f.Provisional && r.member == r.pid || f.Status == 0 {
		return
	}
	r.examined = true
	d := crash.Death{Host: n.name, Time: sys.Now(), Signal: f.Signal, Aborted: !f.Provisional && !r.exited || f.Mild}
	if n.head != nil {
		d.Host, _ = os.Hostname() // it has no way to fail
	}
	d.OutOfMemory = d.Signal == unix.SIGKILL && crash.MemoryKills() != n.memoryKills
	found := autopsy{Job: r.job.Number, Rank: r.number}
	if !r.finalized {
		found.Bystanders = r.job.Place.Map.Size() - 1
	}
	n.study(func() any {
		if found.Report = crash.Examine(w, d); len(found.Lines) == 0 {
			return nil
		}
		return found
	})
}

func (h *head) hearAutopsy(f autopsy) {
	concerns := func(v *verdict) bool { return v.Job == f.Job && v.Rank == f.Rank }
	if i := slices.IndexFunc(h.verdicts, concerns); i >= 0 {
		h.verdicts[i].autopsy = f
	} else if slices.ContainsFunc(h.losses, concerns) {
		fmt.Fprintf(os.Stderr, "weft: what is known of %s:\n", rankName(f.Job, f.Rank))
		for _, line := range f.Lines {
			fmt.Fprintln(os.Stderr, "weft:", line)
		}
	}
}

// outcome is what befell a rank, and where in its program.
func (v *verdict) outcome() string {
	if v.autopsy.Brief == "" {
		return v.What
	}
	return v.What + " in " + v.autopsy.Brief
}

// describeBystanders sums up the ranks that a crash took with it.
func (h *head) describeBystanders() []string {
	first := h.verdicts[0]
	others := first.autopsy.Bystanders + 1
	for _, v := range h.verdicts {
		if v.Job == first.Job {
			others--
		}
	}
	switch {
	case others <= 0 || first.autopsy.Brief == "" && first.Signal == 0:
		return nil
	case others == 1:
		return []string{"1 other rank was stopped"}
	}
	return []string{fmt.Sprintf("%d other ranks were stopped", others)}
}
