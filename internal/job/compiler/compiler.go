// Package compiler runs the C, C++ and Fortran compilers with the flags that MPI programs need.
package compiler

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Language says how to find its compiler.
type Language struct {
	compiler  string
	flag      string   // MPICH's, to choose another
	variables []string // the first that is set chooses another
	libraries []string
	fortran   bool
}

// The languages. CC, CXX and FC are not consulted: build systems set them to the wrapper.
var (
	C   = Language{"cc", "-cc=", []string{"WEFT_CC", "OMPI_CC", "MPICH_CC"}, []string{"mpi_abi"}, false}
	CXX = Language{"c++", "-cxx=", []string{"WEFT_CXX", "OMPI_CXX", "MPICH_CXX"}, []string{"mpi_abi"}, false}

	Fortran = Language{"gfortran", "-fc=", []string{"WEFT_FC", "OMPI_FC", "MPICH_FC"}, []string{"mpi_fortran", "mpi_abi"}, true}
)

// WithSHMEM is the language for programs that use OpenSHMEM, and maybe MPI too.
func (l Language) WithSHMEM() Language {
	l.variables = slices.Insert(slices.Clone(l.variables), 1, strings.Replace(l.variables[0], "WEFT", "OSHMEM", 1))
	l.libraries = slices.Concat([]string{"shmem"}, l.libraries, []string{"m"})
	return l
}

// Run replaces this process with the compiler, or answers a query such as -show.
func (l Language) Run(args []string, version string) error {
	executable, err := os.Executable() // with links resolved
	if err != nil {
		return err
	}
	prefix := filepath.Dir(filepath.Dir(executable))
	include, lib := filepath.Join(prefix, "include"), filepath.Join(prefix, "lib")
	if _, err := os.Stat(filepath.Join(include, "mpi.h")); err != nil {
		return fmt.Errorf("%s is not in an installed tree, since there is no mpi.h in %s; use `make install PREFIX=DIR`", executable, include)
	}
	compile := []string{"-I" + include}
	link := []string{"-L" + lib, "-Wl,-rpath," + lib}
	for _, library := range l.libraries {
		link = append(link, "-l"+library)
	}
	if strings.Contains(lib, ",") { // -Wl would split it
		link = slices.Replace(link, 1, 2, "-Xlinker", "-rpath", "-Xlinker", lib)
	}

	compiler, query, args := l.split(args)
	if l.fortran && query != "showme:version" {
		flags, err := l.fortranFlags(compiler, include)
		if err != nil {
			return err
		}
		compile = append(flags, compile...)
	}
	command := slices.Concat(compiler, compile, args)
	if links(args) || query != "" && !stopsEarly(args) {
		command = append(command, link...)
	}
	switch query {
	case "":
		if links(args) && slices.ContainsFunc(own(args), isStatic) {
			return errStatic
		}
		return l.execute(command)
	case "show", "showme", "link-info", "link_info":
	case "compile-info", "compile_info":
		command = slices.Concat(compiler, compile, args)
	case "showme:command":
		command = compiler
	case "showme:compile", "show-compile-info":
		command = compile
	case "showme:link", "show-link-info":
		command = link
	case "showme:incdirs":
		command = []string{include}
	case "showme:libdirs":
		command = []string{lib}
	case "showme:libs":
		command = l.libraries
	case "showme:version":
		command = []string{"Weft", version}
	default:
		return fmt.Errorf("unknown query %.40q; after --showme: comes command, compile, link, incdirs, libdirs, libs or version", query)
	}
	_, err = fmt.Println(quote(command))
	return err
}

// split takes the wrapper's own arguments from the compiler's.
func (l Language) split(args []string) (compiler []string, query string, rest []string) {
	chosen := ""
	for _, arg := range args {
		name := strings.TrimLeft(arg, "-")
		if value, ok := strings.CutPrefix(arg, l.flag); ok {
			chosen = value
		} else if name != arg && (strings.HasPrefix(name, "showme") || slices.Contains(mpichQueries, name)) {
			query = name
		} else {
			rest = append(rest, arg)
		}
	}
	compiler = strings.Fields(chosen) // such as "ccache gcc"
	for _, variable := range l.variables {
		if len(compiler) == 0 {
			compiler = strings.Fields(os.Getenv(variable))
		}
	}
	if len(compiler) == 0 {
		compiler = []string{l.compiler}
	}
	return compiler, query, rest
}

var mpichQueries = []string{"show", "link-info", "link_info", "compile-info", "compile_info", "show-compile-info", "show-link-info"}

// own yields the arguments that are not values passed through to another tool.
func own(args []string) (kept []string) {
	for i := 0; i < len(args); i++ {
		if kept = append(kept, args[i]); args[i] == "-Xlinker" || args[i] == "-Xassembler" || args[i] == "-Xpreprocessor" {
			i++
		}
	}
	return kept
}

func stopsEarly(args []string) bool {
	return slices.ContainsFunc(own(args), func(arg string) bool {
		return slices.Contains([]string{"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"}, arg)
	})
}

// links is false too for a run with no input, such as -v, which a library would turn into a link.
func links(args []string) bool {
	return !stopsEarly(args) && slices.ContainsFunc(args, func(arg string) bool {
		return arg == "-" || !strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "-l") || strings.HasPrefix(arg, "-Wl,")
	})
}

func isStatic(arg string) bool { return arg == "-static" || arg == "--static" || arg == "-static-pie" }

var errStatic = errors.New("a program cannot be linked with -static, since Weft's libraries load libweft.so as it runs; " +
	"leave the flag out, or put other libraries between -Wl,-Bstatic and -Wl,-Bdynamic")

// callerVariable stops a wrapper that was told to use itself as the compiler.
const callerVariable = "WEFT_WRAPPED_COMPILER"

func (l Language) find(compiler string) (string, error) {
	path, err := exec.LookPath(compiler)
	if err != nil {
		return "", fmt.Errorf("no compiler: %w; install %s, or name another in %s", err, l.compiler, l.variables[0])
	}
	if os.Getenv(callerVariable) == path {
		return "", fmt.Errorf("the compiler %s calls this wrapper again; name a real one in %s", path, l.variables[0])
	}
	return path, nil
}

func (l Language) execute(command []string) error {
	path, err := l.find(command[0])
	if err != nil {
		return err
	}
	if err := os.Setenv(callerVariable, path); err != nil {
		return err
	}
	return fmt.Errorf("cannot run %s: %w", path, syscall.Exec(path, command, os.Environ()))
}

// quote returns words as a shell would need them.
func quote(words []string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=@_%"
	quoted := slices.Clone(words)
	for i, word := range words {
		if word != "" && strings.Trim(word, plain) == "" {
			continue
		}
		// CMake finds a quoted directory only as -I"...".
		flag := ""
		for _, known := range []string{"-I", "-L", "-Wl,"} {
			if rest, ok := strings.CutPrefix(word, known); ok {
				flag, word = known, rest
				break
			}
		}
		quoted[i] = flag + `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(word) + `"`
	}
	return strings.Join(quoted, " ")
}
