package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/job/command"
	"github.com/weft/weft/internal/param"
)

const runHelp = `Run a parallel job. mpirun and mpiexec are the same command.

Usage:
  weft run [FLAGS] PROGRAM [ARGS] [: [FLAGS] PROGRAM [ARGS]]...

PROGRAM is a binary, a script, or a Go package or file, which is built first.

Examples:
  weft run -n 4 ./solver input.dat
  weft run -n 1 ./coordinator : -n 7 ./worker
  weft run -n 2 --map-by socket:PE=8 -x OMP_NUM_THREADS=8 ./hybrid

Flags, with one dash or two:
`

func runCommand() *cobra.Command {
	run := &cobra.Command{
		Use:                   "run [FLAGS] PROGRAM [ARGS] [: [FLAGS] PROGRAM [ARGS]]...",
		DisableFlagsInUseLine: true,
		Short:                 "Run a parallel job (also mpirun and mpiexec)",
		DisableFlagParsing:    true,
		ValidArgsFunction: func(_ *cobra.Command, before []string, word string) ([]string, cobra.ShellCompDirective) {
			return command.Complete(before, word), cobra.ShellCompDirectiveDefault
		},
		RunE: func(run *cobra.Command, args []string) error {
			params, err := param.Load()
			if err != nil {
				return err
			}
			line, err := command.Parse(args, params)
			switch {
			case err != nil:
				return err
			case line.Help:
				return run.Help()
			case line.Version:
				_, err := fmt.Println(versionLine())
				return err
			}
			return line.Run()
		},
	}
	run.SetHelpFunc(func(*cobra.Command, []string) { fmt.Fprint(run.OutOrStdout(), runHelp, command.Usage()) })
	return run
}
