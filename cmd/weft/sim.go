package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/ib/judge/sim"
	"github.com/weft/weft/internal/ib/judge/sim/live"
	"github.com/weft/weft/internal/ib/manager/api"
	"github.com/weft/weft/internal/ib/names"
	"github.com/weft/weft/internal/ib/topo"
	"github.com/weft/weft/internal/job/launch"
)

// Only here can the main goroutine be kept on the main thread, as live needs.
func init() {
	if len(os.Args) > 1 && os.Args[1] == "sim" {
		runtime.LockOSThread()
	}
}

func simCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sim",
		Short: "Run InfiniBand management programs on a simulated fabric",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var name string
	cmd.PersistentFlags().StringVar(&name, "name", "", "the simulation's `name`; inside one, $"+live.NameVariable+" holds it")
	running := func() string { return cmp.Or(name, os.Getenv(live.NameVariable)) }
	cmd.AddCommand(simRunCommand(&name), simAttachCommand(running), simFaultCommand(running), simCheckCommand(running))
	return cmd
}

const nodeFlagHelp = "the `node` or port to run on, as does $" + live.NodeVariable + " (default: the first host)"

func simRunCommand(name *string) *cobra.Command {
	var node, faults string
	cmd := &cobra.Command{
		Use:   "run FABRIC [-- COMMAND [ARGS]]",
		Short: "Switch a fabric on, and run a command on one of its nodes",
		Long: `Switch a fabric on, and run a command on one of its nodes.

The command and all that it starts see a simulated adapter through libibumad.
When it exits, so does the simulation, with its status. Without a command, the
simulation runs until it is interrupted, for weft sim attach.

FABRIC is a file from ibnetdiscover, or one of:
` + topo.SpecHelp,
		Example: `  weft sim run fat-tree:648 -- opensm -o -f stdout
  weft sim run cluster.net -- sh -c 'weft sm & weft sim check --wait 10s; WEFT_SIM_NODE=node07 saquery'
  weft sim run torus:4x4 -- bash`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if dash := cmd.ArgsLenAtDash(); dash != 1 && (dash >= 0 || len(args) != 1) {
				return errors.New("the form is: weft sim run FABRIC -- COMMAND, such as: weft sim run fat-tree:648 -- ibnetdiscover")
			}
			config := live.Config{Name: cmp.Or(*name, strconv.Itoa(os.Getpid())), Stderr: os.Stderr}
			if config.Faults, config.Seed, err = sim.ParseFaults(faults); err != nil {
				return fmt.Errorf("--faults: %w", err)
			}
			if config.Topology, err = topo.Load(args[0]); err != nil {
				return err
			}
			if len(args) == 1 {
				return simulateUntilInterrupted(config, node)
			}
			server, err := live.Start(config)
			if err != nil {
				return err
			}
			status, err := live.Run(append([]string{"weft", "sim", "attach", "--name=" + config.Name, "--node=" + node, "--"}, args[1:]...))
			if err = cmp.Or(err, server.Close()); err == nil && status != 0 {
				return &launch.Failure{Status: status}
			}
			return err
		},
	}
	cmd.Flags().StringVar(&node, "node", "", nodeFlagHelp)
	cmd.Flags().StringVar(&faults, "faults", "", "`chances` of loss, delay, reorder, duplicate, foreign, reboot and liar, such as loss=0.05,seed=7")
	return cmd
}

func simulateUntilInterrupted(config live.Config, node string) error {
	if node != "" {
		return errors.New("--node needs a command")
	}
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	server, err := live.Start(config)
	if err != nil {
		return err
	}
	fmt.Printf("The fabric is on. To use it: weft sim attach --name %s -- COMMAND\n", config.Name)
	<-interrupted.Done()
	return server.Close()
}

func simAttachCommand(name func() string) *cobra.Command {
	var node string
	cmd := &cobra.Command{
		Use:   "attach [--node NODE] -- COMMAND [ARGS]",
		Short: "Run a command on a node of a running simulation",
		Long:  "Run a command on a node of a running simulation. It ends with the simulation at the latest.\n\n" + names.Help,
		Args:  cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			// A simulated manager must touch neither the LIDs nor the socket of a real one.
			err := live.Attach(name(), node, []string{"OSM_CACHE_DIR", "OSM_TMP_DIR", api.DirVariable}, args)
			if errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist) {
				return &launch.Failure{Status: 127, Lines: []string{err.Error()}} // as a shell does
			}
			return err
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&node, "node", "", nodeFlagHelp)
	return cmd
}

func simFaultCommand(name func() string) *cobra.Command {
	return &cobra.Command{
		Use:   "fault FAULT ARGS",
		Short: "Break or mend a running simulation",
		Long:  "Break or mend a running simulation.\n\n" + live.FaultHelp() + "\n" + names.Help,
		Example: `  weft sim fault unplug S0/19
  weft sim fault count S0/19 SymbolErrorCounter 500
  weft sim fault chances loss=0.01,delay=0.001`,
		RunE: func(_ *cobra.Command, args []string) error { return live.Fault(name(), args) },
	}
}

func simCheckCommand(name func() string) *cobra.Command {
	var wait time.Duration
	var lanes bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Judge a running simulation by what its devices hold",
		Long: `Judge a running simulation by what its devices hold: every link active, LIDs
distinct, routes complete, and no credit loop. It fails with the first fault found.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			for deadline := time.Now().Add(wait); ; {
				began := time.Now()
				verdict, err := live.Check(name(), lanes)
				if err == nil {
					_, err = fmt.Println(verdict)
					return err
				}
				if time.Now().After(deadline) {
					return err
				}
				time.Sleep(10*time.Millisecond + 4*time.Since(began)) // the fabric stands still while it is checked
			}
		},
	}
	cmd.Flags().DurationVar(&wait, "wait", 0, "keep trying for this `time`, such as 10s")
	cmd.Flags().BoolVar(&lanes, "lanes", false, "the routes may rely on virtual lanes, so do not fail for a credit loop")
	return cmd
}
