package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/job/launch"
)

func stacksCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stacks [JOB]",
		Short: "Show where the ranks of a running job are, and what they wait for",
		Long: `Show the stacks of a running job's ranks, merged into a tree, and their pending operations.

Run it on the launcher's host, as the job's owner. JOB is the process ID of weft run or mpirun,
and can be left out if you have only one job there. The job runs on.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			job, err := chooseJob(args)
			if err != nil {
				return err
			}
			text, err := job.Stacks()
			if err != nil {
				return fmt.Errorf("job %d: %w", job.PID, err)
			}
			_, err = fmt.Println(text)
			return err
		},
	}
}

func chooseJob(args []string) (launch.Running, error) {
	jobs, err := launch.List()
	if err != nil {
		return launch.Running{}, err
	}
	if at := slices.IndexFunc(jobs, func(j launch.Running) bool { return slices.Contains(args, strconv.Itoa(j.PID)) }); at >= 0 {
		return jobs[at], nil
	}
	jobs = slices.DeleteFunc(jobs, func(j launch.Running) bool { return !j.Own })
	lines := []string{"you have several jobs on this host; name one by its number:"}
	switch {
	case len(args) > 0 && len(jobs) == 0:
		return launch.Running{}, fmt.Errorf("%q is not the process ID of a launcher on this host", args[0])
	case len(args) > 0:
		lines[0] = fmt.Sprintf("%q is not the process ID of a launcher on this host; your jobs are:", args[0])
	case len(jobs) == 0:
		return launch.Running{}, errors.New("you have no job whose launcher is on this host")
	case len(jobs) == 1:
		return jobs[0], nil
	}
	for _, j := range jobs {
		lines = append(lines, fmt.Sprintf("  %d  %s", j.PID, strings.Trim(fmt.Sprintf("%.100q", j.Command), `"`)))
	}
	return launch.Running{}, &launch.Failure{Status: 1, Lines: lines}
}
