package launch

import (
	"fmt"
	"io"
	"maps"
	"os"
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

func filesOf(p *profile.Profile, records []*profile.Record) profile.Files {
	files := p.Files(records)
	files[profilepage.File] = func(w io.Writer) error { return profilepage.Write(w, p) }
	return files
}

// discardSpawned removes the profiles of an earlier run's spawned jobs, which would pass for this run's.
func discardSpawned(dir string) {
	entries, _ := os.ReadDir(dir) // saving reports what is wrong with it
	for _, entry := range entries {
		if number, ok := strings.CutPrefix(entry.Name(), "job-"); ok && entry.IsDir() && strings.Trim(number, "0123456789") == "" {
			profile.Discard(filepath.Join(dir, entry.Name()), filesOf(new(profile.Profile), nil))
		}
	}
}

// writeProfiles adds to a run's outcome where its profiles are, or why they are not.
func (h *head) writeProfiles(outcome *Failure) {
	var failure string
	if outcome.Status != 0 && len(outcome.Lines) > 0 {
		failure = outcome.Lines[0]
	}
	if first := h.profiles[1]; first != nil && len(first.records) > 0 {
		discardSpawned(h.ProfileDir)
	}
	for _, number := range slices.Sorted(maps.Keys(h.profiles)) {
		m, dir := h.profiles[number], h.ProfileDir
		if number > 1 {
			dir = filepath.Join(dir, fmt.Sprint("job-", number))
		}
		if len(m.records) == 0 {
			outcome.Lines = append(outcome.Lines, fmt.Sprintf("no profile was written to %s, since no rank recorded one", dir))
			continue
		}
		p := profile.Merge(m.hosts, m.records)
		p.Command, p.Failure = m.command, failure
		if err := profile.Save(dir, filesOf(p, m.records)); err != nil {
			outcome.Status, outcome.Lines = max(outcome.Status, 1), append(outcome.Lines, "the profile was lost: "+err.Error())
		} else if number == 1 {
			outcome.Lines = append(outcome.Lines, p.Headline()+"; see "+filepath.Join(dir, profile.SummaryFile))
		}
	}
}
