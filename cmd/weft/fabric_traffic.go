package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/job/hosts"
	"github.com/weft/weft/internal/traffic"
)

// trafficFlags is the flags that say who sends to whom.
type trafficFlags struct {
	pattern, matrix, hostfile string
	recorded                  *traffic.Matrix // once it has been read
}

func addTrafficFlags(cmd *cobra.Command) *trafficFlags {
	t, flags := &trafficFlags{}, cmd.Flags()
	flags.StringVar(&t.pattern, "pattern", "all-to-all", "the traffic's `name`: all-to-all, shift[:N], ring-allreduce or random[:SEED]")
	flags.StringVar(&t.matrix, "traffic", "", "the `directory` of weft run --profile, or a file with a traffic matrix")
	flags.StringVar(&t.hostfile, "hostfile", "", "`file` with the hosts of the pattern, in order (default: all, by name)")
	cmd.MarkFlagsMutuallyExclusive("traffic", "pattern")
	cmd.MarkFlagsMutuallyExclusive("traffic", "hostfile")
	return t
}

// listedHosts returns the hosts of a hostfile, each once, and their slots.
func listedHosts(n *survey.Network, path string) (found []survey.Host, slots []int, err error) {
	entries, err := hosts.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	var listed []string
	index := map[string]int{}
	for _, entry := range entries {
		if _, known := index[entry.Name]; !known {
			index[entry.Name], listed, slots = len(listed), append(listed, entry.Name), append(slots, 0)
		}
		slots[index[entry.Name]] += max(entry.Slots, 1)
	}
	if found, err = n.FindHosts(listed); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return found, slots, nil
}

func (t *trafficFlags) job(n *survey.Network) (job *survey.Job, err error) {
	if info, err := os.Stat(t.matrix); err == nil && info.IsDir() {
		t.matrix = filepath.Join(t.matrix, "traffic.txt")
	}
	if t.matrix != "" {
		if t.recorded, err = readWith(t.matrix, traffic.Read); err != nil {
			return nil, err
		}
		if job, err = n.Recorded(t.recorded); err != nil {
			return nil, fmt.Errorf("%s: %w", t.matrix, err)
		}
		return job, nil
	}
	if t.hostfile == "" {
		return survey.Pattern(t.pattern, n.Hosts())
	}
	listed, slots, err := listedHosts(n, t.hostfile)
	if err == nil {
		job, err = survey.Pattern(t.pattern, listed)
	}
	if err == nil {
		job.Ranks = slots
	}
	return job, err
}

// load lays the traffic on the routes.
func (t *trafficFlags) load(n *survey.Network) (*survey.Load, error) {
	job, err := t.job(n)
	if err != nil {
		return nil, err
	}
	return n.Carry(job), nil
}
