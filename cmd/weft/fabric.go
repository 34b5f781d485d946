package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/ib/tools/source"
	"github.com/weft/weft/internal/ib/tools/survey"
)

func fabricCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "fabric", Short: "Check a fabric, and try a change before making it", Args: cobra.NoArgs,
		Long: "Check a fabric, and try a change before making it. Nothing here writes to a fabric.\n\n" + source.Help,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	// Every job starts this program, and should not wait for these flags to be set up.
	if slices.Contains(os.Args, "fabric") || manualCommand != nil {
		cmd.AddCommand(fabricCommands()...)
	}
	return cmd
}

func fabricCommands() []*cobra.Command {
	return []*cobra.Command{
		fabricGenCommand(), fabricCheckCommand(), fabricRouteCommand(), fabricWhatIfCommand(),
		fabricDiffCommand(), fabricLoadCommand(), fabricExportCommand(), fabricReportCommand(),
	}
}

// operands requires so many arguments, or more if most is 0, and says which.
func operands(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most > 0 && len(args) > most {
			return fmt.Errorf("expected `weft fabric %s`, and got %s; see --help", cmd.Use, survey.Count(len(args), "argument"))
		}
		return nil
	}
}

// writeFile replaces a file whole or not at all. An empty path, or -, is standard output.
func writeFile(path string, write func(io.Writer) error) error {
	if path == "" || path == "-" {
		return write(os.Stdout)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // such as a pipe, or /dev/null
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		defer file.Close() //nolint:errcheck // a device or a pipe keeps nothing back
		return write(file)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, cmp.Or(errors.Unwrap(err), err)) // without the temporary name
	}
	defer file.Cleanup() //nolint:errcheck // the first error is the one to tell
	defer onInterrupt(func() { _ = os.Remove(file.Name()) })()
	if err := write(file); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return file.CloseAtomicallyReplace()
}
