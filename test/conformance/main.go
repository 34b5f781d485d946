// Command conformance runs MPICH's test suite against a Weft tree. It fetches the
// suite from the distribution's source package into the user's cache.
//
//	go run ./test/conformance [-quick] [-dirs rma,errors/rma] [-run REGEXP] [-prefix build]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/test/debian"
)

// mpich is the suite that the exceptions describe.
var mpich = debian.Source{Suite: "bookworm", Package: "mpich", Version: "4.0.2", Directory: "test/mpi"}

// directories are those of the suite's programs that its own `make testing` runs
// against any MPI. The rest are for MPICH alone (impls), or are switched off in the
// suite itself (basic, perf, ft, ckpoint, manual, errors/faults).
var directories = append(strings.Fields(`
	pt2pt coll datatype comm group attr info topo part errhan init rma io spawn mpi_t
	errors/attr errors/coll errors/comm errors/datatype errors/group errors/io errors/pt2pt errors/rma errors/spawn errors/topo
	threads/coll threads/comm threads/init threads/mpi_t threads/part threads/pt2pt threads/rma threads/spawn`), fortranDirectories...)

type options struct {
	compiler, launcher string
	fortran            string
	ways               []way
	dirs               []string
	keep               string
	limit              time.Duration
	quick, verbose     bool
	foreign            bool
	selected           *regexp.Regexp
	memory             float64 // in GB
}

// way is a setting under which every test runs.
type way struct {
	name, variable string
	patience       time.Duration // what the suite's time limits are multiplied by
}

// The pools call MPI_Type_size for each element that they check, which through cgo
// makes the largest tests several times as slow.
var ways = []way{{"trampoline", "WEFT_FAST_CALLS=true", 1}, {"cgo", "WEFT_FAST_CALLS=false", 4}}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := conform(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "conformance:", err)
		os.Exit(1)
	}
}

func parseFlags() (o options, err error) {
	var system unix.Sysinfo_t
	if err := unix.Sysinfo(&system); err != nil {
		return o, err
	}
	prefix := flag.String("prefix", "build", "the tree to test, which may be another MPI's")
	compiler := flag.String("cc", "mpicc", "the tree's C compiler, or another's by its absolute path")
	fortran := flag.String("fc", "mpifort", "the tree's Fortran compiler, or another's by its absolute path")
	pattern := flag.String("run", "", "run only the tests whose line matches, such as ^coll/allred")
	dirs := flag.String("dirs", "", "run only these directories and those below them, such as rma,errors/rma or threads")
	flag.StringVar(&o.keep, "keep", "", "keep the programs in this directory, and reuse those that are there")
	flag.DurationVar(&o.limit, "limit", time.Hour, "give no test longer than this")
	only := flag.String("way", "", "run only one way: trampoline or cgo")
	flag.BoolVar(&o.quick, "quick", false, "leave out the tests that sleep, or take a gigabyte of memory or long random datatypes")
	flag.BoolVar(&o.foreign, "foreign", false, "the compilers are another MPI's: skip the tests of what it lacks, and expect the calls that MPI 3.0 removed")
	flag.BoolVar(&o.verbose, "v", false, "print every test")
	flag.Float64Var(&o.memory, "memory", 0.5e-9*float64(system.Totalram)*float64(system.Unit), "skip tests that need more gigabytes than this")
	flag.Parse()

	o.ways = slices.DeleteFunc(slices.Clone(ways), func(w way) bool { return *only != "" && w.name != *only })
	if len(o.ways) == 0 || flag.NArg() > 0 {
		return o, errors.New("bad arguments; see -help")
	}
	if o.dirs, err = chooseDirectories(*dirs); err != nil {
		return o, err
	}
	bin, err := filepath.Abs(filepath.Join(*prefix, "bin"))
	if err != nil {
		return o, err
	}
	inTree := func(name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(bin, name)
	}
	o.compiler, o.fortran, o.launcher = inTree(*compiler), inTree(*fortran), inTree("mpiexec")
	o.selected, err = regexp.Compile(*pattern)
	return o, err
}

func chooseDirectories(list string) ([]string, error) {
	if list == "" {
		return directories, nil
	}
	var chosen []string
	for name := range strings.SplitSeq(list, ",") {
		below := slices.DeleteFunc(slices.Clone(directories), func(dir string) bool { return !strings.HasPrefix(dir+"/", name+"/") })
		if len(below) == 0 {
			return nil, fmt.Errorf("the suite has no directory %q; it has %v", name, directories)
		}
		chosen = append(chosen, below...)
	}
	return chosen, nil
}

func conform(ctx context.Context) error {
	o, err := parseFlags()
	if err != nil {
		return err
	}
	suite, err := mpich.Fetch(ctx)
	if err != nil {
		return err
	}
	work, err := filepath.Abs(o.keep)
	if o.keep == "" {
		work, err = os.MkdirTemp("", "weft-conformance")
		defer func() { _ = os.RemoveAll(work) }()
	}
	if err != nil {
		return err
	}
	tests, err := listTests(ctx, suite, work, o.dirs)
	if err != nil {
		return err
	}
	tests = slices.DeleteFunc(tests, func(t test) bool { return !o.selected.MatchString(t.String()) })
	if o.foreign { // another library's mpi_f08 is not served
		tests = slices.DeleteFunc(tests, func(t test) bool { return bindingOf(t.program) == "f08" })
	}
	if o.quick {
		tests = quickPart(suite, tests)
	}
	if len(tests) == 0 {
		return errors.New("no test is selected")
	}
	b := builder{suite: suite, work: work, compiler: o.compiler, fortran: o.fortran}
	failures, err := b.build(ctx, tests)
	if err != nil {
		return err
	}
	return runAll(ctx, o, work, tests, failures)
}
