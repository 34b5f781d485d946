// Package built gives tests an installed tree of the checkout. They all share one build,
// which is the Makefile's.
package built

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

// Watch makes Go's test cache notice a change to the product, which it otherwise does only
// for the files that the test's own process looks at.
func Watch(checkout string) error {
	for _, source := range []string{"Makefile", "capi", "cmd", "examples", "internal", "mpi", "shmem", "test/rigs"} {
		err := filepath.WalkDir(filepath.Join(checkout, source), func(name string, _ fs.DirEntry, _ error) error {
			_, err := os.Stat(name)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Into brings the build up to date, and copies it to a new directory.
func Into(prefix, checkout string) error {
	if err := Watch(checkout); err != nil {
		return err
	}
	const script = `make -j2 all && mkdir -p "$1" && cp -a build/bin build/include build/lib "$1"`
	build := exec.Command("flock", "Makefile", "sh", "-c", script, "sh", prefix)
	build.Dir, build.Env = checkout, append(os.Environ(), "BUILD=build", "MAKEFLAGS=")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build: %w\n%s", err, output)
	}
	return nil
}
