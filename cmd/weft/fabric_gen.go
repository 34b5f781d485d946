package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/topo"
)

func fabricGenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "gen SPECIFICATION", Short: "Generate a fabric, as ibnetdiscover would print it", Args: operands(1, 1),
		Long: "Generate a fabric, as ibnetdiscover would print it. SPECIFICATION is one of:\n\n" + topo.SpecHelp,
		Example: `  weft fabric gen fat-tree:1024,radix=64,taper=3 -o tapered.net
  weft fabric gen fat-tree:128,radix=64,rails=8,rate=4xNDR -o rails.net`,
	}
	output := cmd.Flags().StringP("output", "o", "", "write to this `file`")
	asJSON := cmd.Flags().Bool("json", false, "write a snapshot in JSON, as for a file that ends in .json")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		t, err := topo.Generate(args[0])
		if err != nil {
			return err
		}
		if *asJSON || strings.EqualFold(filepath.Ext(*output), ".json") {
			return writeFile(*output, survey.New(t.Fabric, t.LIDs, topo.Routing{}).WriteSnapshot)
		}
		return writeFile(*output, t.Write)
	}
	return cmd
}
