// Package abi finds out which MPI library a program was built for, and puts Weft's
// front for that ABI in its place.
//
// The front is preloaded under the library's own soname. The loader then takes it for
// the one that the program needs, wherever the program's RPATH points.
package abi

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/param"
)

// The values of the tunable abi, besides the names of the other ABIs.
const (
	auto     = "auto"
	none     = "none"
	standard = "standard"
)

const standardLibrary = "libmpi_abi.so.1"

// Command is a program about to be started on this host.
type Command struct {
	Path string
	Args []string
	Env  []string
	// Find returns the program that a word of the command line would start, if any.
	Find func(word string) string
}

// mostWords is how far a wrapper's command line is searched for a program.
const mostWords = 64

// Environment returns the one in which the command will load Weft. The choice is that of
// the tunable abi, and applies unless the program itself says what it needs.
func (c Command) Environment(choice string) ([]string, error) {
	// A rank may have started this launcher.
	env := slices.DeleteFunc(slices.Clone(c.Env), isTripwire)
	if choice == none {
		return env, nil
	}
	found, err := inspect(c.Path, c.Env)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Args[0], err)
	}
	if found.abi == "" && choice != auto {
		found.abi = choice
	} else if found.abi == "" {
		found = c.wrapped(found)
	}
	libraries, err := found.replacements()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Args[0], err)
	}
	if !found.findsWeft && (len(libraries) == 0 || found.ignoresPreload) {
		for _, tripwire := range tripwires {
			name, value, _ := strings.Cut(tripwire, "=")
			env = with(env, name, value)
		}
	}
	given := strings.FieldsFunc(lookUp(env, "LD_PRELOAD"), func(r rune) bool { return r == ':' || r == ' ' })
	if found.abi != "" || found.otherMachine {
		given = slices.DeleteFunc(given, isOurs)
	} else if slices.ContainsFunc(given, isOurs) {
		libraries = nil
	}
	if found.sanitized && len(libraries) > 0 { // or it refuses to run behind a preloaded library
		env = with(env, "ASAN_OPTIONS", "verify_asan_link_order=0:"+lookUp(env, "ASAN_OPTIONS"))
	}
	// The user's own come first, since profilers among them replace MPI's functions.
	return with(env, "LD_PRELOAD", strings.Join(slices.Concat(given, libraries), ":")), nil
}

// tripwires stop another MPI library where watch.so cannot. Each is a setting that the
// library refuses as it starts, and quotes.
var tripwires = []string{
	"MPIR_CVAR_BARRIER_INTRA_ALGORITHM=" + param.Tripwire + "mpich",
	"OMPI_MCA_op=" + param.Tripwire + "openmpi",
}

func isTripwire(variable string) bool { return slices.Contains(tripwires, variable) }

// with sets a variable, or for the empty value removes it.
func with(env []string, name, value string) []string {
	env = slices.DeleteFunc(env, func(variable string) bool { return strings.HasPrefix(variable, name+"=") })
	if value == "" {
		return env
	}
	return append(env, name+"="+value)
}

// wrapped looks for an MPI program among the arguments, as of env, numactl or sh -c.
func (c Command) wrapped(wrapper linkage) linkage {
	words := strings.Fields(strings.Join(c.Args[1:], " "))
	env := c.Env
	for _, word := range words[:min(len(words), mostWords)] {
		if strings.HasPrefix(word, "LD_LIBRARY_PATH=") {
			env = append(slices.Clone(env), word)
		}
		if path := c.Find(strings.Trim(word, `"';`)); path != "" {
			// The word may be only the name of some input.
			if found, _ := inspect(path, env); found.abi != "" {
				return found
			}
		}
	}
	return wrapper
}

func lookUp(env []string, name string) (value string) {
	for _, variable := range env {
		if rest, ok := strings.CutPrefix(variable, name+"="); ok {
			value = rest
		}
	}
	return value
}

func isOurs(library string) bool {
	dir := filepath.Dir(library)
	return besideCore(dir) || filepath.Base(dir) == "weft" && besideCore(dir+"/..") || filepath.Base(filepath.Dir(dir)) == "weft" && besideCore(dir+"/../..")
}

func besideCore(dir string) bool { return exists(dir + "/libweft.so") }

func exists(path string) bool { return unix.Access(path, unix.R_OK) == nil }

// libraryDir is the lib of this program's tree, by a name that LD_PRELOAD can hold.
var libraryDir = sync.OnceValue(func() string {
	executable, _ := os.Executable() // without it no library is found, which is reported
	dir := filepath.Join(filepath.Dir(filepath.Dir(executable)), "lib")
	if strings.ContainsAny(dir, " :") {
		if fd, err := unix.Open(dir, unix.O_PATH|unix.O_CLOEXEC, 0); err == nil {
			return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), fd)
		}
	}
	return dir
})

// replacements returns the libraries to preload.
func (l linkage) replacements() (paths []string, err error) {
	lib := libraryDir()
	switch l.abi {
	case "":
		// The program may have been installed alone, for ranks in Go.
		if watch := lib + "/weft/watch.so"; exists(watch) && !l.otherMachine {
			paths = append(paths, watch)
		}
		return paths, nil
	case standard:
		if l.findsWeft {
			return nil, nil
		}
		if path := lib + "/" + standardLibrary; exists(path) {
			paths = append(paths, path)
		}
	default:
		dir := lib + "/weft/" + l.abi
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			paths = append(paths, dir+"/"+file.Name())
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("it needs the %s ABI, and %s has no library for that; use `make install PREFIX=DIR`", l.abi, lib)
	}
	if l.abi == standard {
		return paths, nil
	}
	for _, name := range l.needed {
		if !slices.Contains(paths, lib+"/weft/"+l.abi+"/"+name) {
			return nil, fmt.Errorf("it needs %s, which this build of Weft does not replace; rebuild it with Weft's compiler wrappers", name)
		}
	}
	// The script or interpreter that is given the wrong ABI may still load another library.
	return append(paths, lib+"/weft/watch.so"), nil
}
