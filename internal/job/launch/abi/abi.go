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

// Preload returns the command's LD_PRELOAD. The choice is that of the tunable abi, and
// applies unless the program itself says what it needs.
func (c Command) Preload(choice string) (string, error) {
	given := strings.FieldsFunc(lookUp(c.Env, "LD_PRELOAD"), func(r rune) bool { return r == ':' || r == ' ' })
	if choice == none {
		return strings.Join(given, ":"), nil
	}
	found, err := inspect(c.Path, c.Env)
	if err != nil {
		return "", fmt.Errorf("%s: %w", c.Args[0], err)
	}
	if found.abi == "" && choice != auto {
		found.abi = choice
	} else if found.abi == "" {
		found = c.wrapped()
	}
	libraries, err := found.replacements()
	if err != nil {
		return "", fmt.Errorf("%s: %w", c.Args[0], err)
	}
	// A rank may have started this launcher.
	if found.abi != "" {
		given = slices.DeleteFunc(given, isOurs)
	} else if slices.ContainsFunc(given, isOurs) {
		libraries = nil
	}
	// The user's own come first, since profilers among them replace MPI's functions.
	return strings.Join(slices.Concat(given, libraries), ":"), nil
}

// wrapped looks for an MPI program among the arguments, as of env, numactl or sh -c.
func (c Command) wrapped() linkage {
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
	return linkage{}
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
		// With only the program installed there are Go ranks, and no C library to confuse.
		if watch := lib + "/weft/watch.so"; exists(watch) {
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
