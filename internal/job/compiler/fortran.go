package compiler

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var gfortranVersion = regexp.MustCompile(`^GNU Fortran .*\) (\d+)\.`)

// The versions of gfortran that brought C's array descriptors, and that made it an
// error to pass one routine of mpif.h buffers of two types.
const (
	oldestForModules = 9
	firstStrict      = 10
)

// fortranFlags returns what a compiler needs before the tree's own include directory.
// Any but gfortran gets nothing, and can use mpif.h.
func (l Language) fortranFlags(compiler []string, include string) (flags []string, err error) {
	path, err := l.find(compiler[0])
	if err != nil {
		return nil, err
	}
	run := func(args ...string) *exec.Cmd {
		cmd := exec.Command(path, slices.Concat(compiler[1:], args)...)
		cmd.Env = append(os.Environ(), callerVariable+"="+path)
		return cmd
	}
	banner, _ := run("--version").Output() // a compiler without this flag is no gfortran
	match := gfortranVersion.FindSubmatch(banner)
	if match == nil {
		return nil, nil
	}
	version, _ := strconv.Atoi(string(match[1]))
	if version >= firstStrict {
		flags = []string{"-fallow-argument-mismatch"}
	}
	installed, _ := os.ReadFile(filepath.Join(include, "mpi.mod.gfortran")) // missing if the tree was built without one
	if version < oldestForModules || strings.TrimSpace(string(installed)) == strconv.Itoa(version) {
		return flags, nil
	}
	modules, err := cachedModules(filepath.Join(include, "mpi.f90"), version, run)
	if err != nil {
		return nil, fmt.Errorf("the modules in %s are not for gfortran %d, and compiling them for it failed: %w", include, version, err)
	}
	return append(flags, "-I"+modules), nil
}

// cachedModules returns a directory of the user's with the modules for a version of gfortran.
func cachedModules(source string, version int, run func(...string) *exec.Cmd) (string, error) {
	text, err := os.ReadFile(source)
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(text)
	dir := filepath.Join(cache, "weft", fmt.Sprintf("gfortran-%d-%x", version, sum[:8]))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "draft")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	// A module is looked for first in the current directory, and then beside the source.
	if err := os.WriteFile(filepath.Join(draft, "mpi.f90"), text, 0o644); err != nil {
		return "", err
	}
	cmd := run("-fsyntax-only", "mpi.f90")
	cmd.Dir = draft
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%.2000s", err, output)
	}
	// In a parallel build, another wrapper may have been first.
	failure := os.Rename(draft, dir)
	if _, err := os.Stat(dir); err != nil {
		return "", failure
	}
	return dir, nil
}
