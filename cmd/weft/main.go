// Command weft runs parallel jobs and manages InfiniBand fabrics.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/job/launch"
	"github.com/weft/weft/internal/job/pmi/release"
)

// links gives the subcommand that each link to the program stands for.
var links = map[string]string{
	"mpirun": "run", "mpiexec": "run",
	"mpicc": "cc", "mpicxx": "cxx", "mpic++": "cxx", "mpiCC": "cxx",
	"mpifort": "fort", "mpif90": "fort", "mpif77": "fort",
	"oshrun": "run", "oshcc": "oshcc", "oshcxx": "oshcxx", "oshc++": "oshcxx", "oshCC": "oshcxx",
}

// manualCommand is nil but in the build that writes the manual.
var manualCommand *cobra.Command

func main() {
	root := &cobra.Command{
		Use:           "weft",
		Short:         "Run parallel jobs and manage InfiniBand fabrics",
		Version:       release.Name(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate(versionLine() + "\n")
	root.AddCommand(runCommand(), stacksCommand(), ccCommand(), cxxCommand(), fortranCommand(), infoCommand(), versionCommand(), doctorCommand(), daemonCommand())
	root.AddCommand(shmemCompilerCommands()...)
	root.AddCommand(smCommand(), simCommand(), fabricCommand())
	if manualCommand != nil {
		root.AddCommand(manualCommand)
	}
	// Packages add a suffix, to stand beside other libraries' programs.
	if subcommand, ok := links[strings.TrimSuffix(filepath.Base(os.Args[0]), ".weft")]; ok {
		root.SetArgs(append([]string{subcommand}, os.Args[1:]...))
	}
	err := root.Execute()
	if err == nil {
		return
	}
	failure, ok := errors.AsType[*launch.Failure](err)
	if !ok {
		failure = &launch.Failure{Status: 1, Lines: []string{err.Error()}}
	}
	for _, line := range failure.Lines {
		fmt.Fprintln(os.Stderr, "weft:", line)
	}
	os.Exit(failure.Status)
}
