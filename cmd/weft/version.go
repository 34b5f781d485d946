package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/job/pmi/release"
)

func versionLine() string {
	return fmt.Sprintf("Weft %s (%s, %s/%s)", release.Name(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Println(versionLine())
			return err
		},
	}
}
