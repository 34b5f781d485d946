// Command mpi4py builds mpi4py, unchanged, against a Weft tree and runs its test suite.
// Arguments go to the suite, and can name some of its files.
//
//	go run ./test/mpi4py [-prefix build] [-ranks 1,2,5] [test_rma ...]
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/weft/weft/test/debian"
)

var mpi4py = debian.Source{Suite: "trixie", Package: "mpi4py", Version: "4.0.3"}

// The suite skips the tests that need a package which is missing.
var packages = []string{"python=3.12", "cython=3.0", "setuptools", "numpy", "cffi", "pyyaml"}

// exceptions are the tests that fail through a fault in mpi4py itself.
var exceptions = []string{
	// It has no datatype for its own codes of MPI_REAL2 and MPI_COMPLEX4. This fails on MPICH 5 too.
	"TestDatatype.testCodeCharStr",
	// These reach code for the pairs without a name that MPI_Type_get_value_index may
	// give, and that MPICH does not. It calls a method that does not exist, frees a NumPy
	// type, and asserts that a predefined datatype is not one.
	"TestDatatypePickle.testValueIndex", "TestUtilDTLib.testPair", "TestDatatypeCreate.testValueIndex",
}

var (
	prefix = flag.String("prefix", "build", "the tree to test; mpi4py is built in its directory mpi4py")
	ranks  = flag.String("ranks", "1,2,5", "the sizes of the jobs")
	python = flag.String("python", "", "a Python with "+strings.Join(packages[1:], ", ")+"; by default micromamba installs one")
	limit  = flag.Duration("limit", 30*time.Minute, "the longest that a job may take")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "mpi4py:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	tree, err := filepath.Abs(*prefix)
	if err != nil {
		return err
	}
	source, err := mpi4py.Fetch(ctx)
	if err == nil && *python == "" {
		*python, err = installPython(ctx)
	}
	if err != nil {
		return err
	}
	built := filepath.Join(tree, "mpi4py")
	if err := build(ctx, source, tree, built); err != nil {
		return err
	}
	suite := []string{*python, source + "/test/main.py", "--no-builddir"}
	for _, name := range exceptions {
		fmt.Println("== leaving out", name)
		suite = append(suite, "-x", "*."+name)
	}
	for size := range strings.SplitSeq(*ranks, ",") {
		fmt.Printf("== mpi4py %s on %s ranks\n", mpi4py.Version, size)
		job := exec.CommandContext(ctx, tree+"/bin/mpiexec", slices.Concat([]string{"-n", size}, suite, flag.Args())...)
		job.Env = append(os.Environ(), "PYTHONPATH="+built+"/lib", "PATH="+tree+"/bin:"+os.Getenv("PATH"), fmt.Sprint("MPIEXEC_TIMEOUT=", int(limit.Seconds())))
		job.Dir, job.Stdout, job.Stderr = built, os.Stdout, os.Stderr
		job.Cancel = func() error { return job.Process.Signal(syscall.SIGTERM) }
		if err := job.Run(); err != nil {
			return fmt.Errorf("on %s ranks: %w", size, err)
		}
	}
	return nil
}

// build compiles mpi4py, unless it has done so since the tree's header changed.
func build(ctx context.Context, source, tree, built string) error {
	header, err := os.ReadFile(tree + "/include/mpi.h")
	if old, _ := os.ReadFile(built + "/mpi.h"); err != nil || bytes.Equal(header, old) {
		return err
	}
	// Without optimisation its one large C file compiles several times as fast.
	if err := debian.Command(ctx, source, "env", "MPICC="+tree+"/bin/mpicc", "CFLAGS=-O0 -g0",
		*python, "setup.py", "build", "--force", "--build-base", built, "--build-lib", built+"/lib"); err != nil {
		return err
	}
	return os.WriteFile(built+"/mpi.h", header, 0o644)
}

func installPython(ctx context.Context) (string, error) {
	cache, err := debian.Cache()
	if err != nil {
		return "", err
	}
	home := filepath.Join(cache, "python")
	if _, err = os.Stat(home + "/bin/cython"); err != nil {
		err = debian.Command(ctx, cache, "micromamba", append([]string{"create", "-y", "-q", "-p", home, "-c", "conda-forge"}, packages...)...)
	}
	return home + "/bin/python", err
}
