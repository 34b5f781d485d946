package main

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"
)

// Each file lists the programs of one directory that do not pass, one a line with
// its reason. One that starts to pass fails the run until it is taken off the list,
// unless a question mark after its name says that this depends on timing.
//
//go:embed exceptions/*.txt
var exceptionFiles embed.FS

// notFor names the list that does not apply, by whether the programs are of another ABI.
// Those have kept the calls that MPI 3.0 removed.
var notFor = map[bool]string{true: "removed-calls.txt", false: "other-abis.txt"}

// exceptions returns the programs that are expected to fail.
func exceptions(foreign bool) (map[string]bool, error) {
	programs := map[string]bool{}
	return programs, fs.WalkDir(exceptionFiles, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == notFor[foreign] {
			return err
		}
		text, err := exceptionFiles.ReadFile(name)
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); len(fields) > 1 && fields[0] != "#" {
				programs[fields[0]] = true
			}
		}
		return err
	})
}

// run returns nil if the test exits well and prints nothing but the suite's verdict.
func (t test) run(ctx context.Context, o options, work string, w way) error {
	limit := min(t.limit*w.patience, o.limit)
	variables := []string{w.variable, "LD_LIBRARY_PATH=" + filepath.Join(o.launcher, "../../lib")}
	// Tests that spawn do nothing, and pass, unless the universe is larger than their job.
	variables = append(variables, "MPIEXEC_UNIVERSE_SIZE=100")
	if setting := settings[t.program]; setting != "" {
		variables = append(variables, setting)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, o.launcher, append([]string{"-n", strconv.Itoa(t.ranks), filepath.Join(work, t.program)}, t.args...)...)
	cmd.Dir, cmd.Env = filepath.Join(work, t.directory()), append(os.Environ(), variables...)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 5*time.Second
	output, err := cmd.CombinedOutput()
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("did not end within %v\n%s", limit, output)
	case t.aborts && err == nil:
		return fmt.Errorf("should have ended with a failure\n%s", output)
	case t.aborts:
		return nil
	case err != nil:
		return fmt.Errorf("%w\n%s", err, output)
	case !strings.EqualFold(strings.TrimSpace(string(output)), "No Errors"):
		return fmt.Errorf("printed\n%s", output)
	}
	return nil
}

// lacksName matches a compiler's or linker's complaint about a name of MPI.
var lacksName = regexp.MustCompile(`(?:undefined reference to|unknown type name|error:) \W+(Q?MPI\w+)`)

type counts struct{ passed, repaired, failed, excepted, skipped int }

// runAll prints each failure and a summary.
func runAll(ctx context.Context, o options, work string, tests []test, unbuilt map[string]error) error {
	summary := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(summary, "way\tdirectory\tpassed\tpassed repaired\tfailed\texceptions\tskipped")
	expected, err := exceptions(o.foreign)
	if err != nil {
		return err
	}
	failed := 0
	var lines []string
	for _, w := range o.ways {
		byDirectory := map[string]*counts{}
		for _, dir := range directories {
			byDirectory[dir] = new(counts)
		}
		for _, t := range tests {
			n := byDirectory[t.directory()]
			if t.memory > o.memory {
				fmt.Printf("skip %v (%s): needs %g GB; see -memory\n", t, w.name, t.memory)
				n.skipped++
				continue
			}
			start, err := time.Now(), unbuilt[t.program]
			if o.foreign && err != nil && lacksName.MatchString(err.Error()) {
				fmt.Printf("skip %v (%s): the other library has no %s\n", t, w.name, lacksName.FindStringSubmatch(err.Error())[1])
				n.skipped++
				continue
			}
			if err == nil {
				err = t.run(ctx, o, work, w)
			}
			switch {
			case ctx.Err() != nil:
				return fmt.Errorf("interrupted in %v (%s)", t, w.name)
			case expected[t.program] && err != nil || expected[t.program+"?"]:
				n.excepted++
			case expected[t.program]:
				fmt.Printf("FAIL %v (%s): passes, but is listed in exceptions/\n", t, w.name)
				n.failed++
			case err != nil:
				fmt.Printf("FAIL %v (%s): %s\n", t, w.name, excerpt(err.Error()))
				n.failed++
			default:
				if repairs[t.program] != nil {
					n.repaired++
				} else {
					n.passed++
				}
				if o.verbose {
					fmt.Printf("ok   %.2fs %v (%s)\n", time.Since(start).Seconds(), t, w.name)
				}
			}
		}
		for _, dir := range directories {
			if n := *byDirectory[dir]; n != (counts{}) {
				lines = append(lines, fmt.Sprintf("%s\t%s\t%d\t%d\t%d\t%d\t%d", w.name, dir, n.passed, n.repaired, n.failed, n.excepted, n.skipped))
				failed += n.failed
			}
		}
	}
	fmt.Fprintln(summary, strings.Join(lines, "\n"))
	if err := summary.Flush(); err != nil || failed == 0 {
		return err
	}
	return fmt.Errorf("%d tests failed", failed)
}

// excerpt is the start of a failure's text, indented.
func excerpt(text string) string {
	const most = 12
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("and %d more lines", len(lines)-most))
	}
	return strings.Join(lines, "\n    ")
}
