package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/ib/manager/daemon"
	"github.com/weft/weft/internal/ib/manager/settings"
	"github.com/weft/weft/internal/ib/topo"
	"github.com/weft/weft/internal/ib/umad"
	"github.com/weft/weft/internal/job/pmi/release"
)

func smCommand() *cobra.Command {
	config := daemon.Config{Version: release.Name(), Stdout: os.Stdout, Stderr: os.Stderr}
	var template string
	var recordMiB uint32
	cmd := &cobra.Command{
		Use:   "sm",
		Short: "Bring up an InfiniBand subnet and keep it routed, in OpenSM's place",
		Long: `Bring up an InfiniBand subnet and keep it routed, in OpenSM's place.

It takes OpenSM's flags and files, and reports those that it does not act on.

--sim takes a file from ibnetdiscover, or one of:
` + topo.SpecHelp,
		Example: `  weft sm                                  manage the fabric on the first local port
  weft sm --sim fat-tree:648 --once        try it without hardware
  ibsim-run weft sm -o -f stdout           under ibsim`,
		DisableFlagParsing: true, // until OpenSM's spellings are undone
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := cmd.Flags().Parse(settings.Respell(cmd.Flags(), args)); err != nil {
				return err
			}
			config.RecordLimit = int64(recordMiB) << 20
			config.Load = func() (*settings.Settings, error) { return settings.Load(cmd.Flags(), config.Sim != "") }
			switch {
			case cmd.Flags().Changed("help"):
				return cmd.Help()
			case cmd.Flags().Changed("version"):
				_, err := fmt.Println(versionLine())
				return err
			case cmd.Flags().NArg() > 0:
				return cobra.NoArgs(cmd, cmd.Flags().Args())
			case template != "":
				return writeSMTemplate(config, template)
			case config.Sim == "" && (cmd.Flags().Changed("sim") || config.SimFaults != ""):
				return errors.New("a simulation needs a fabric, such as --sim fat-tree:648")
			case recordMiB == 0:
				return errors.New("--record-limit must be at least 1")
			}
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(50) // the heap is mostly tables, which cost nothing to scan
			}
			return runSM(config)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVarP(&config.Once, "once", "o", false, "bring the subnet up, print a summary and exit")
	flags.StringVar(&config.Sim, "sim", "", "manage a simulated `fabric`")
	flags.StringVar(&config.SimFaults, "sim-faults", "",
		"`chances` of loss, delay, reorder, duplicate, foreign, reboot and liar, such as loss=0.05,seed=7")
	flags.StringVar(&config.Record, "record", "", "keep the events in a `file`, for weft sm replay")
	flags.Uint32Var(&recordMiB, "record-limit", 256, "largest record in `MiB`; the one before is kept as FILE.1")
	flags.StringVarP(&template, "create-config", "c", "", "write the settings to a `file` and exit")
	flags.Bool("version", false, "print the version and exit")
	settings.AddFlags(flags)
	cmd.AddCommand(append(smClientCommands(), smReplayCommand())...)
	return cmd
}

// runSM returns only to a caller that has put the manager in the background.
func runSM(config daemon.Config) error {
	if tell := daemon.Detached(); tell != nil {
		config.Started = func() { tell(nil) }
		err := daemon.Run(config)
		tell(err)
		exitSM(err)
	}
	// The first reading is kept, as a file such as a pipe can be read only once.
	first, err := config.Load()
	if err == nil && first.Background {
		return daemon.Detach()
	}
	load, loaded := config.Load, false
	config.Load = func() (*settings.Settings, error) {
		if loaded {
			return load()
		}
		loaded = true
		return first, err
	}
	exitSM(daemon.Run(config))
	return nil
}

func writeSMTemplate(config daemon.Config, path string) error {
	s, err := config.Load()
	if err != nil {
		return err
	}
	for _, line := range s.Ignored {
		fmt.Fprintln(os.Stderr, "weft sm:", line)
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, s.Format(), 0o644) // such as /dev/stdout, which must not be replaced
	}
	if s.HasSecrets() {
		// A file that is replaced hands on its mode.
		if err := os.Chmod(path, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return renameio.WriteFile(path, s.Format(), 0o600)
	}
	return renameio.WriteFile(path, s.Format(), 0o644)
}

// exitSM ends the process itself, because libibumad must be left through libc.
func exitSM(err error) {
	if err == nil {
		umad.Exit(0)
	}
	fmt.Fprintln(os.Stderr, "weft sm:", err)
	if errors.Is(err, daemon.ErrIncomplete) {
		umad.Exit(2)
	}
	umad.Exit(1)
}

func smReplayCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "replay FILE",
		Short: "Reproduce a run that --record kept, without a fabric",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			record, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer record.Close() //nolint:errcheck // only read
			if err := daemon.Replay(record, cmd.OutOrStdout()); err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			return nil
		},
	}
}
