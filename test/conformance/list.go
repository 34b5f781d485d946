package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/test/debian"
)

// test is one line of a testlist.
type test struct {
	program string // with its directory, as in coll/allred
	ranks   int
	args    []string
	limit   time.Duration
	memory  float64 // in GB
	aborts  bool    // it passes by ending the job with a failure
}

func (t test) String() string {
	return strings.Join(append([]string{t.program, strconv.Itoa(t.ranks)}, t.args...), " ")
}

func (t test) directory() string { return filepath.Dir(t.program) }

// The suite's own defaults.
const (
	defaultLimit = 180 * time.Second
	pooledTypes  = "MPI_INT,MPI_INT:4+MPI_DOUBLE:8"
)

// listTests reads the suite's lists, and those of its random datatypes, which the
// suite's script writes below work.
func listTests(ctx context.Context, suite, work string, dirs []string) ([]test, error) {
	for _, dir := range slices.Concat(directories, []string{"cxx/attr", "cxx/datatype"}) {
		if err := os.MkdirAll(filepath.Join(work, dir), 0o755); err != nil {
			return nil, err
		}
	}
	if err := debian.Command(ctx, work, "bash", suite+"/maint/gentests_dtp.sh", "--with-dtpools-datatypes="+pooledTypes); err != nil {
		return nil, err
	}
	var tests []test
	seen := map[string]bool{}
	for _, dir := range dirs {
		for _, name := range []string{suite + "/" + dir + "/testlist", suite + "/" + dir + "/testlist.in", work + "/" + dir + "/testlist.dtp"} {
			text, err := os.ReadFile(name)
			if err != nil && !errors.Is(err, os.ErrNotExist) {
				return nil, err
			}
			for line := range strings.Lines(fortranSettings.Replace(string(text))) {
				t, err := parseTest(dir, line)
				if err != nil {
					return nil, fmt.Errorf("%s: %q: %w", name, line, err)
				}
				if t.program != "" && !seen[t.String()] {
					seen[t.String()], tests = true, append(tests, t)
				}
			}
		}
	}
	return tests, nil
}

// option matches the switches of the suite's configure script, which are all on.
var option = regexp.MustCompile(`^@\w+@`)

// parseTest gives the zero test for a comment. It drops the variables, which tune
// only MPICH, and runs what MPICH itself expects to fail.
func parseTest(dir, line string) (t test, err error) {
	line, _, _ = strings.Cut(option.ReplaceAllString(line, ""), "#")
	fields := strings.Fields(line)
	if len(fields) == 0 {
		return t, nil
	}
	if len(fields) == 1 {
		return t, errors.New("no number of ranks")
	}
	t = test{program: dir + "/" + fields[0], limit: defaultLimit}
	t.ranks, err = strconv.Atoi(fields[1])
	for _, field := range fields[2:] {
		var bad error
		switch key, value, _ := strings.Cut(field, "="); key {
		case "arg":
			t.args = append(t.args, value)
		case "resultTest":
			t.aborts = value == "TestStatus" || value == "TestErrFatal"
		case "mem":
			t.memory, bad = strconv.ParseFloat(value, 64)
		case "timeLimit":
			t.limit, bad = time.ParseDuration(value + "s")
		}
		err = errors.Join(err, bad)
	}
	return t, err
}

var (
	// manyElements matches the arguments of a test that checks hundreds of elements of
	// each random datatype, or sends millions again and again. Partitions and windows
	// make many more operations of each datatype, so only their simplest are light.
	manyElements = regexp.MustCompile(`-(sendcnt|count)=(\d{3,} .*-seed=|\d{7,})|^(part|rma)/.*MPI_DOUBLE.*-seed=`)
	sleeps       = regexp.MustCompile(`\b(MTestSleep|sleep)\(`)
)

// heavy reports whether a test takes much memory or time.
func (t test) heavy(suite string) bool {
	source, _ := os.ReadFile(filepath.Join(suite, t.program+".c")) // a variant has none of its own
	return t.memory >= 1 || t.limit > defaultLimit || manyElements.MatchString(t.String()) || sleeps.Match(source) || slow[t.program]
}

// slow has the other programs that take seconds.
var slow = map[string]bool{
	"rma/lockcontention2": true, "rma/win_large_shm": true,
	"spawn/disconnect_reconnect": true, "spawn/disconnect_reconnect2": true, "spawn/disconnect_reconnect3": true,
	"threads/pt2pt/alltoall":                 true,
	"errors/spawn/connect_timeout_no_accept": true, "errors/spawn/connect_timeout_mismatch": true,
}

// quickPart leaves out the heavy tests, but keeps one in a directory that has no others.
func quickPart(suite string, tests []test) []test {
	light := slices.DeleteFunc(slices.Clone(tests), func(t test) bool {
		return t.heavy(suite) || bindingOf(t.program) != "" && !quickFortran.MatchString(t.program)
	})
	for _, t := range tests {
		if bindingOf(t.program) == "" && !slices.ContainsFunc(light, func(kept test) bool { return kept.directory() == t.directory() }) {
			light = append(light, t)
		}
	}
	return light
}
