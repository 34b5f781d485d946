package launch

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/internal/job/profile"
	"github.com/weft/weft/internal/job/profile/profilepage"
	"github.com/weft/weft/internal/msg/trail"
)

// measured is a rank's part of the profile, on its way to the head.
type measured struct {
	Job    int
	Record *profile.Record
}

// measurements are what the head has of one job's profile.
type measurements struct {
	command string
	hosts   []string
	records []*profile.Record
}

// collectProfile reads the meter of a rank's process that has ended.
func (n *node) collectProfile(r *rank) {
	w := r.witness
	if n.ProfileDir == "" || w == nil || w == r.profiled {
		return
	}
	r.profiled = w
	before, after, finalized := r.job.began, trail.ReadClock(), r.finalized || !r.exited
	n.study(func() any {
		if record := w.Record(r.number, before, after, finalized); record != nil {
			return measured{r.job.Number, record}
		}
		return nil
	})
}

// expectProfile notes where a job's ranks are, which the head forgets as the job ends.
func (h *head) expectProfile(j *jobSpec) {
	if h.ProfileDir == "" {
		return
	}
	m := &measurements{command: strings.Join(j.Apps[0].Args, " ")}
	for rank := range j.Place.Map.Size() {
		m.hosts = append(m.hosts, h.byNode[j.Nodes.At(j.Place.Map.Of(rank))].Name)
	}
	if h.profiles == nil {
		h.profiles = map[int]*measurements{}
	}
	h.profiles[j.Number] = m
}

func (h *head) hearMeasured(m measured) {
	if job := h.profiles[m.Job]; job != nil {
		job.records = append(job.records, m.Record)
	}
}

// writeProfiles adds to a run's outcome where its profiles are, or why they are not.
func (h *head) writeProfiles(outcome *Failure) {
	var failure string
	if outcome.Status != 0 && len(outcome.Lines) > 0 {
		failure = outcome.Lines[0]
	}
	for _, number := range slices.Sorted(maps.Keys(h.profiles)) {
		m, dir := h.profiles[number], h.ProfileDir
		if number > 1 {
			dir = filepath.Join(dir, fmt.Sprint("job-", number))
		}
		if len(m.records) == 0 {
			outcome.Lines = append(outcome.Lines, fmt.Sprintf("there is no profile in %s, since no rank recorded one", dir))
			continue
		}
		p := profile.Merge(m.hosts, m.records)
		p.Command, p.Failure = m.command, failure
		files := p.Files(m.records)
		files[profilepage.File] = func(w io.Writer) error { return profilepage.Write(w, p) }
		if err := profile.Save(dir, files); err != nil {
			outcome.Status, outcome.Lines = max(outcome.Status, 1), append(outcome.Lines, "the profile was lost: "+err.Error())
		} else if number == 1 {
			outcome.Lines = append(outcome.Lines, p.Headline()+"; see "+filepath.Join(dir, profile.SummaryFile))
		}
	}
}
