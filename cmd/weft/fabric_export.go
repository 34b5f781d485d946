package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/tools/survey/export"
)

func fabricExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export FABRIC", Short: "Write a fabric for Slurm, Graphviz, a spreadsheet or a later diff", Args: operands(1, 1),
		Long: `Write a fabric for another program. The format is that of --format, or else of the file's ending:

  slurm   .conf       topology.conf, for TopologyPlugin=topology/tree
  dot     .dot .gv    the cabling, for Graphviz
  json    .json       a snapshot, with any routes, which is itself a FABRIC
  csv     .csv        a row for each cable, with the routes on it if there are any`,
		Example: "  weft fabric export sm -o /etc/slurm/topology.conf\n  weft fabric export fabric.net --format dot | dot -Tsvg >fabric.svg",
	}
	in, flags := addFabricInput(cmd), cmd.Flags()
	output := flags.StringP("output", "o", "", "write to this `file`")
	format := flags.StringP("format", "f", "", "the `format`: slurm, dot, json or csv")
	asJSON := flags.Bool("json", false, "short for --format json")
	hostfile := flags.String("hostfile", "", "for slurm: only the hosts in this `file`, under those names")
	adapters := flags.Bool("adapters", false, "for dot: draw each adapter too")
	cmd.MarkFlagsMutuallyExclusive("json", "format")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name := strings.ToLower(*format)
		if *asJSON {
			name = "json"
		} else if name == "" {
			name = strings.ToLower(strings.TrimPrefix(filepath.Ext(*output), "."))
		}
		var write func(io.Writer, *survey.Network) error
		switch name {
		case "slurm", "conf":
			in.CablingOnly, write = true, func(w io.Writer, n *survey.Network) error { return exportSlurm(cmd, w, n, *hostfile) }
		case "dot", "gv", "graphviz":
			in.CablingOnly, write = true, func(w io.Writer, n *survey.Network) error { return export.Graphviz(w, n, *adapters) }
		case "json":
			write = func(w io.Writer, n *survey.Network) error { return n.WriteSnapshot(w) }
		case "csv":
			write = exportCSV
		default:
			return errors.New("give --format slurm, dot, json or csv, or a file that ends in .conf, .dot, .json or .csv")
		}
		load := in.open
		if in.engines != "" {
			load = in.load
		}
		n, err := load(cmd, args[0])
		if err != nil {
			return err
		}
		return writeFile(*output, func(w io.Writer) error { return write(w, n) })
	}
	return cmd
}

func exportCSV(w io.Writer, n *survey.Network) error {
	if !n.Routed() {
		return export.CSV(w, n, nil)
	}
	return export.CSV(w, n, n.AllToAll(nil))
}

func exportSlurm(cmd *cobra.Command, w io.Writer, n *survey.Network, hostfile string) (err error) {
	hosts := n.Hosts()
	if hostfile != "" {
		if hosts, _, err = listedHosts(n, hostfile); err != nil {
			return err
		}
	}
	var unnamed []survey.Host
	for _, host := range hosts {
		if host.Name == "" {
			unnamed = append(unnamed, host)
		}
	}
	if len(unnamed) > 0 && len(unnamed) < len(hosts) {
		fmt.Fprintf(cmd.ErrOrStderr(), "weft: left out %s whose description names no host, such as %s; --node-name-map can name them\n",
			survey.Count(len(unnamed), "adapter"), n.Fabric.PortName(unnamed[0].Ports[0]))
	}
	return export.Slurm(w, n, hosts)
}
