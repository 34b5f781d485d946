// Command weft runs parallel jobs and manages InfiniBand fabrics.
package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

func main() {
	root := &cobra.Command{
		Use:           "weft",
		Short:         "Run parallel jobs and manage InfiniBand fabrics",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(smCommand())
	if err := root.Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "weft:", err)
		os.Exit(1)
	}
}
