// Package built is what the tests of whole programs share: an installed tree of the
// checkout, which is the Makefile's build, and ways to run commands and to ask for peers.
package built

import (
	"cmp"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// ScratchVariable hands Scratch, with its tree built, to a test that is started again in a rig.
const ScratchVariable = "WEFT_TEST_SCRATCH"

// Scratch is a directory that lasts for all tests of a package.
var Scratch = cmp.Or(os.Getenv(ScratchVariable), filepath.Join(os.TempDir(), "weft-test-"+rand.Text()[:10]))

var prefix = flag.String("prefix", "", "a built tree to test, in place of a fresh one")

// Main is the body of a TestMain. The cleanups run before Scratch is removed.
func Main(m *testing.M, cleanups ...func()) {
	if os.Getenv(ScratchVariable) == "" {
		if err := os.Mkdir(Scratch, 0o700); err != nil {
			panic(err)
		}
		defer func() { _ = os.RemoveAll(Scratch) }()
	}
	m.Run()
	for _, cleanup := range cleanups {
		cleanup()
	}
}

// Tree returns the prefix of a fresh copy of the build.
func Tree(t testing.TB) string {
	t.Helper()
	if err := buildTree(); err != nil {
		t.Fatal(err)
	}
	return Scratch + "/tree"
}

var buildTree = sync.OnceValue(func() error {
	if os.Getenv(ScratchVariable) != "" {
		return nil
	}
	checkout, err := watchCheckout()
	if err != nil {
		return err
	}
	script, from := `make -j2 all && `, "build"
	if *prefix != "" {
		script = ""
		if from, err = filepath.Abs(*prefix); err != nil {
			return err
		}
	}
	script += `mkdir "$2" && cp -a "$1/bin" "$1/include" "$1/lib" "$2"`
	build := exec.Command("flock", "Makefile", "sh", "-c", script, "sh", from, Scratch+"/tree")
	build.Dir, build.Env = checkout, append(os.Environ(), "BUILD=build", "MAKEFLAGS=")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build: %w\n%s", err, output)
	}
	return nil
})

// ProgramPath is where Program builds.
var ProgramPath = Scratch + "/weft"

// Program returns the path of a fresh weft program, for tests that need none of the libraries.
func Program(t testing.TB) string {
	t.Helper()
	checkout, err := watchCheckout()
	if err != nil {
		t.Fatal(err)
	}
	Once(t, "env", "CGO_ENABLED=0", "go", "build", "-C", checkout, "-trimpath", "-o", ProgramPath, "./cmd/weft")
	return ProgramPath
}

// watchCheckout finds the checkout, and makes Go's test cache notice a change to the product.
// It otherwise does so only for the files that the test's own process looks at.
var watchCheckout = sync.OnceValues(func() (string, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	checkout := filepath.Dir(strings.TrimSpace(string(module)))
	for _, source := range []string{"Makefile", "capi", "cmd", "examples", "internal", "mpi", "shmem", "test/rigs"} {
		err = errors.Join(err, filepath.WalkDir(filepath.Join(checkout, source), func(name string, _ fs.DirEntry, _ error) error {
			_, err := os.Stat(name)
			return err
		}))
	}
	return checkout, err
})
