package main

import (
	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/job/compiler"
	"github.com/weft/weft/internal/job/pmi/release"
)

func ccCommand() *cobra.Command {
	return compilerCommand("cc", "Compile and link an MPI program in C (also mpicc)", compiler.C)
}

func cxxCommand() *cobra.Command {
	return compilerCommand("cxx", "Compile and link an MPI program in C++ (also mpicxx and mpic++)", compiler.CXX)
}

func fortranCommand() *cobra.Command {
	return compilerCommand("fort", "Compile and link an MPI program in Fortran (also mpifort, mpif90 and mpif77)", compiler.Fortran)
}

func shmemCompilerCommands() []*cobra.Command {
	return []*cobra.Command{
		compilerCommand("oshcc", "Compile and link an OpenSHMEM program in C", compiler.C.WithSHMEM()),
		compilerCommand("oshcxx", "Compile and link an OpenSHMEM program in C++ (also oshc++)", compiler.CXX.WithSHMEM()),
	}
}

func compilerCommand(name, short string, language compiler.Language) *cobra.Command {
	return &cobra.Command{
		Use:   name + " [COMPILER ARGUMENTS]",
		Short: short,
		Long: short + `.

All arguments go to the compiler, which WEFT_CC, WEFT_CXX or WEFT_FC can name, apart from:
  -show, --showme     print the command and do not run it
  --showme:compile    print the flags for compiling
  --showme:link       print the flags for linking`,
		DisableFlagParsing: true,
		RunE:               func(_ *cobra.Command, args []string) error { return language.Run(args, release.Name()) },
	}
}
