package faults

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// trial is one run of a program, and what must come of it.
type trial struct {
	args           []string
	status, lines  int
	expected, bans []string
	only           bool
	until          string
}

var (
	directive = regexp.MustCompile(`^(?://|!) (build:|run:|status:|never:|lines:|until:|only$|>) ?(.*)$`)
	marker    = regexp.MustCompile(`@(\w+)$`)
)

// read returns what a file of testdata says of itself, and what its markers stand for.
func read(t *testing.T, source string) (flags []string, trials []*trial, marks *strings.Replacer) {
	t.Helper()
	text, err := os.ReadFile("testdata/" + source)
	if err != nil {
		t.Fatal(err)
	}
	var places []string
	for i, line := range strings.Split(string(text), "\n") {
		m := directive.FindStringSubmatch(line)
		switch {
		case m == nil:
			if m = marker.FindStringSubmatch(line); m != nil {
				places = append(places, "{"+m[1]+"}", fmt.Sprintf("%s:%d", source, i+1))
			}
		case m[1] == "build:":
			flags = strings.Fields(m[2])
		case m[1] == "run:":
			trials = append(trials, &trial{args: strings.Fields(m[2])})
		case len(trials) == 0:
			t.Fatalf("%s:%d: this line needs a run before it", source, i+1)
		default:
			if err := trials[len(trials)-1].expect(m[1], m[2]); err != nil {
				t.Fatalf("%s:%d: %v", source, i+1, err)
			}
		}
	}
	return flags, trials, strings.NewReplacer(places...)
}

func (r *trial) expect(what, text string) (err error) {
	switch what {
	case "status:":
		r.status, err = strconv.Atoi(text)
	case "lines:":
		r.lines, err = strconv.Atoi(text)
	case "never:":
		r.bans = append(r.bans, text)
	case "until:":
		r.until = text
	case "only":
		r.only = true
	default:
		r.expected = append(r.expected, text)
	}
	return err
}

func (r *trial) judge(t *testing.T, output string, status int, marks *strings.Replacer) {
	t.Helper()
	t.Logf("weft run %s ended with %d:\n%s", strings.Join(r.args, " "), status, output)
	if status != r.status {
		t.Errorf("want status %d", r.status)
	}
	lines := slices.Collect(strings.Lines(output))
	if r.only && len(lines) != len(r.expected) || r.lines > 0 && len(lines) > r.lines {
		t.Errorf("the output has %d lines, and should have %d", len(lines), max(r.lines, len(r.expected)))
	}
	for _, ban := range r.bans {
		if strings.Contains(output, ban) {
			t.Errorf("the output has %q", ban)
		}
	}
	for _, expected := range r.expected {
		expected = marks.Replace(expected)
		pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(expected), `\.\.\.`, ".*") + "\n?$")
		at := slices.IndexFunc(lines, pattern.MatchString)
		if at < 0 {
			t.Errorf("this line is missing or out of order:\n%s", expected)
		}
		lines = lines[at+1:]
	}
}

func TestDiagnoses(t *testing.T) {
	files, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	// Most of a run is spent waiting, so more go at once than t.Parallel would allow.
	turns := make(chan struct{}, 10)
	var running sync.WaitGroup
	defer running.Wait()
	for _, file := range files {
		if file.IsDir() {
			continue
		}
		flags, trials, marks := read(t, file.Name())
		for i, r := range trials {
			turns <- struct{}{}
			running.Go(func() {
				defer func() { <-turns }()
				t.Run(fmt.Sprint(file.Name(), "/", i+1), func(t *testing.T) {
					program, args := compile(t, file.Name(), flags...), []string{"run"}
					for _, arg := range r.args {
						args = append(args, strings.ReplaceAll(arg, "{}", program))
					}
					output, status := start(t, weft(t, args...)).end(r.until)
					r.judge(t, output, status, marks)
				})
			})
		}
	}
}
