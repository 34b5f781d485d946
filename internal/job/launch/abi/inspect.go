package abi

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// linkage is what a program needs of MPI.
type linkage struct {
	abi       string
	needed    []string // sonames
	findsWeft bool     // the loader will find Weft's standard library by itself

	sanitized      bool // by AddressSanitizer
	ignoresPreload bool
	otherMachine   bool // such as a 32-bit one, whose loader would complain of Weft's libraries
}

// abis gives the ABI of each soname. The libraries of the C++ bindings are left out:
// they only call these.
var abis = map[string]string{
	standardLibrary: standard,
	"libmpi.so.12":  "mpich", "libmpich.so.12": "mpich", "libmpifort.so.12": "mpich", "libmpichfort.so.12": "mpich",
	"libmpi.so.40": "openmpi", "libmpi_mpifh.so.40": "openmpi", "libmpi_usempif08.so.40": "openmpi",
}

var (
	anyMPI = regexp.MustCompile(`^libmpi(ch|_abi)?\.so\.\d+$`)
	// These need no MPI, so a program with no others need not be traced.
	basic = regexp.MustCompile(`^(ld-linux.*|lib(c|m|dl|rt|pthread|util|gcc_s|stdc\+\+|gfortran|quadmath|gomp|tinfo))\.so`)
	// A loader from elsewhere may not know how to trace, and would run the program.
	systemLoader = regexp.MustCompile(`^(/usr)?/lib[^/]*/([^/.]+/)?ld-linux[^/]*$`)
)

func (l *linkage) add(soname string) error {
	abi, known := abis[soname]
	switch {
	case !known && anyMPI.MatchString(soname):
		return fmt.Errorf("it needs %s, an MPI library whose ABI Weft does not have; rebuild it with Weft's compiler wrappers", soname)
	case !known || slices.Contains(l.needed, soname):
	case l.abi != "" && l.abi != abi:
		return fmt.Errorf("it needs two MPI libraries, %s and %s", l.needed[0], soname)
	default:
		l.abi, l.needed = abi, append(l.needed, soname)
	}
	return nil
}

// inspect reads a program's dependencies. What is no ELF file, or cannot be read, has none.
func inspect(path string, env []string) (l linkage, err error) {
	program, err := elf.Open(path)
	if err != nil {
		return l, nil //nolint:nilerr // a script, or a file of which exec will complain
	}
	defer func() { _ = program.Close() }()
	direct, _ := program.ImportedLibraries()
	l.noteLoading(program, path, direct)
	indirect := false
	for _, soname := range direct {
		if err := l.add(soname); err != nil {
			return linkage{}, err
		}
		indirect = indirect || abis[soname] == "" && !basic.MatchString(soname)
	}
	if l.abi == standard && besideCore(searchPaths(program, path, env)) {
		l.findsWeft = true
		return l, nil
	}
	if indirect || l.abi == standard {
		for soname, file := range trace(program, path, env) {
			if err := l.add(soname); err != nil {
				return linkage{}, err
			}
			l.findsWeft = l.findsWeft || soname == standardLibrary && besideCore(filepath.Dir(file))
		}
	}
	if l.abi != "" && l.otherMachine {
		return linkage{}, fmt.Errorf("it is built for %v, and Weft's libraries for %s", program.Machine, runtime.GOARCH)
	}
	if l.abi == "" && holdsMPI(program) {
		return l, errors.New("another MPI library is linked into it statically, so each rank would be a job of its own; " +
			"link it dynamically, or give --abi none")
	}
	return l, nil
}

// noteLoading notes how the program takes to preloaded libraries.
func (l *linkage) noteLoading(program *elf.File, path string, needed []string) {
	own := map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[runtime.GOARCH]
	l.otherMachine = program.Class != elf.ELFCLASS64 || program.Machine != own
	l.sanitized = slices.ContainsFunc(needed, func(soname string) bool {
		return strings.HasPrefix(soname, "libasan.") || strings.HasPrefix(soname, "libclang_rt.asan")
	})
	file, err := os.Stat(path)
	privileged := err == nil && file.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0
	l.ignoresPreload = privileged || loaderOf(program) == "" && !isGo(program)
}

func isGo(program *elf.File) bool { return program.Section(".go.buildinfo") != nil }

// searchPaths returns the directory in which the program's own paths first lead to the
// standard library. It spares programs from Weft's mpicc the time of a trace.
func searchPaths(program *elf.File, path string, env []string) string {
	before, _ := program.DynString(elf.DT_RPATH)
	after, _ := program.DynString(elf.DT_RUNPATH)
	for _, list := range slices.Concat(before, []string{lookUp(env, "LD_LIBRARY_PATH")}, after) {
		for _, dir := range filepath.SplitList(list) {
			if dir = strings.ReplaceAll(dir, "$ORIGIN", filepath.Dir(path)); exists(dir + "/" + standardLibrary) {
				return dir
			}
		}
	}
	return os.DevNull
}

// trace has the loader list all that a program needs, as ldd does. It runs none of it.
func trace(program *elf.File, path string, env []string) func(yield func(soname, file string) bool) {
	var listing []byte
	if loader := loaderOf(program); systemLoader.MatchString(loader) {
		// The loader takes $ORIGIN from the name that it is given.
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
		command := exec.Command(loader, path)
		command.Env = []string{"LD_TRACE_LOADED_OBJECTS=1", "LD_LIBRARY_PATH=" + lookUp(env, "LD_LIBRARY_PATH")}
		listing, _ = command.Output() // the loader will say the same when the rank starts
	}
	return func(yield func(string, string) bool) {
		for line := range strings.Lines(string(listing)) {
			soname, rest, ok := strings.Cut(strings.TrimSpace(line), " => ")
			if file, _, _ := strings.Cut(rest, " (0x"); ok && !yield(soname, file) {
				return
			}
		}
	}
}

func loaderOf(program *elf.File) string {
	for _, part := range program.Progs {
		if part.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(io.LimitReader(part.Open(), 4096))
			return strings.TrimRight(string(name), "\x00")
		}
	}
	return ""
}

// holdsMPI looks among the symbols for the function with which MPICH or Open MPI starts.
func holdsMPI(program *elf.File) bool {
	section := program.Section(".strtab")
	if section == nil || isGo(program) {
		return false
	}
	names, _ := section.Data()
	return bytes.Contains(names, []byte("\x00MPII_Init_thread\x00")) || bytes.Contains(names, []byte("\x00MPIR_Init_thread\x00")) ||
		bytes.Contains(names, []byte("\x00ompi_mpi_init\x00"))
}
