package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/job/command"
	"github.com/weft/weft/internal/job/doctor"
	"github.com/weft/weft/internal/job/launch"
	"github.com/weft/weft/internal/job/link"
	"github.com/weft/weft/internal/job/pmi"
	"github.com/weft/weft/internal/param"
)

// daemonCommand is what Weft itself starts: on the other hosts of a job, and for a
// program that spawns with no launcher.
func daemonCommand() *cobra.Command {
	var listen bool
	daemon := &cobra.Command{
		Use:    "daemon ROLE",
		Hidden: true,
		Args:   cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if args[0] == pmi.SpawnerRole && len(args) == 2 {
				params, err := param.Load()
				if err != nil {
					return err
				}
				return command.SpawnFor(pmi.SpawnerSocket, args[1], params)
			}
			serve := map[link.Role]func(*link.Link) error{link.RunRanks: launch.Serve, link.Examine: doctor.Serve}[link.Role(args[0])]
			if serve == nil {
				return errors.New("only weft itself starts a daemon")
			}
			connect := link.Answer
			if listen {
				connect = link.Listen
			}
			parent, err := connect()
			if err != nil {
				return err
			}
			return serve(parent)
		},
	}
	daemon.Flags().BoolVar(&listen, "listen", false, "wait on a port, as under Slurm")
	return daemon
}
