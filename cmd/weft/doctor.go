package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/job/command"
	"github.com/weft/weft/internal/job/doctor"
	"github.com/weft/weft/internal/job/launch"
	"github.com/weft/weft/internal/param"
)

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor [-H HOST,...] [--hostfile FILE] [--prefix DIR] [--mca NAME VALUE]...",
		Short: "Check that hosts can run jobs, and say how to mend them",
		Long: `Check that hosts can run jobs, and say how to mend them.

It takes the hosts that weft run would: those that are listed, or else those of the
Slurm job, or else this one. It checks that Weft starts on each, their releases, RDMA
devices and limits, and that they reach each other. The status is 1 if it finds a problem.`,
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			params, err := param.Load()
			if err != nil {
				return err
			}
			line, err := command.ParseFlags(args, params)
			if err != nil {
				return err
			} else if line.Help {
				return cmd.Help()
			}
			pool, way, err := line.Hosts()
			if err != nil {
				return err
			}
			problems, err := doctor.Check(os.Stdout, pool, way, line.Fanout())
			if err == nil && problems > 0 {
				return &launch.Failure{Status: 1}
			}
			return err
		},
	}
}
