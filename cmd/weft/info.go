package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/param"
)

// tunable is an entry of weft info.
type tunable struct {
	Name     string   `json:"name"`
	Type     string   `json:"type"`
	Help     string   `json:"help"`
	Value    string   `json:"value"`
	Source   string   `json:"source"`
	Default  string   `json:"default"`
	Variable string   `json:"variable"`
	OpenMPI  []string `json:"open_mpi,omitempty"`
}

func infoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "info [--json] [--mca NAME VALUE]... [NAME]...",
		Short: "Print each tunable's type, help and value, and where the value came from",
		// --mca takes two values, which pflag cannot.
		DisableFlagParsing: true,
		RunE:               runInfo,
	}
}

func runInfo(command *cobra.Command, args []string) error {
	params, err := param.Load()
	if err != nil {
		return err
	}
	var chosen []*param.Info
	asJSON := false
	for ; len(args) > 0; args = args[1:] {
		switch arg := args[0]; {
		case arg == "-h" || arg == "--help":
			return command.Help()
		case arg == "--json":
			asJSON = true
		case (arg == "--mca" || arg == "-mca") && len(args) > 2:
			err = params.Assign(args[1], args[2], param.CommandLine)
			args = args[2:]
		case strings.HasPrefix(arg, "-"):
			err = fmt.Errorf("cannot use %.40q; usage: weft %s", arg, command.Use)
		default:
			var info *param.Info
			info, err = param.Lookup(arg)
			chosen = append(chosen, info)
		}
		if err != nil {
			return err
		}
	}
	var ignored []param.Ignored
	if chosen == nil {
		chosen, ignored = param.All(), params.Ignored()
	}
	var tunables []tunable
	for _, info := range chosen {
		value, source := params.Value(info)
		tunables = append(tunables, tunable{info.Name, info.Type, info.Help, value, source, info.Default, info.Variable(), info.OpenMPI})
	}
	if asJSON {
		return json.NewEncoder(os.Stdout).Encode(tunables)
	}
	_, err = fmt.Print(describe(tunables, ignored))
	return err
}

func describe(tunables []tunable, ignored []param.Ignored) string {
	var text strings.Builder
	for _, t := range tunables {
		fmt.Fprintf(&text, "%s = %s  (%s)\n    %s\n    type: %s; variable: %s", t.Name, t.Value, t.Source, t.Help, t.Type, t.Variable)
		if len(t.OpenMPI) > 0 {
			fmt.Fprintf(&text, "; Open MPI: %s", strings.Join(t.OpenMPI, ", "))
		}
		text.WriteString("\n")
	}
	if len(ignored) > 0 {
		text.WriteString("\nAccepted, with no effect:\n")
	}
	for _, setting := range ignored {
		fmt.Fprintf(&text, "%s = %s  (%s)\n", setting.Name, setting.Value, setting.Source)
		if setting.Warning != "" {
			fmt.Fprintf(&text, "    %s\n", setting.Warning)
		}
	}
	return text.String()
}
