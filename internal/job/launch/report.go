package launch

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Exit statuses that are not a rank's own.
const (
	StatusTimeout   = 110 // as Open MPI 4
	StatusCannotRun = 126 // as the shell
	StatusNotFound  = 127
)

// Failure is the outcome of a job that did not end well.
type Failure struct {
	Status int
	Lines  []string // the first cause first; none if there is nothing to say
}

func (f *Failure) Error() string { return strings.Join(f.Lines, "\n") }

type failure struct {
	rank        *rank // nil if the job as a whole failed
	status      int
	what        string
	provisional bool // the rank's exit status will tell more
}

// conclude waits for the last output, and says how the job ended.
func (s *session) conclude() error {
	// Nothing is left to forward to, and output may be blocked for good.
	signal.Reset(append(endingSignals, unix.SIGHUP)...)
	var abandon <-chan time.Time
	if s.interruption != 0 {
		abandon = time.After(linger)
	}
	select {
	case <-s.relay.Finish():
	case <-abandon:
		return &Failure{Status: 128 + int(s.interruption)}
	}

	outcome := &Failure{}
	switch lost := s.relay.Err(); {
	case lost != nil && (s.outputLost || len(s.failures) == 0):
		outcome.Status = 128 + int(unix.SIGPIPE) // quietly, as any program does before head
		if !errors.Is(lost, unix.EPIPE) {
			outcome = &Failure{1, []string{"the job's output was lost: " + lost.Error()}}
		}
	case s.interruption != 0 && (len(s.failures) > 0 || s.started < len(s.ranks)):
		outcome = &Failure{128 + int(s.interruption), []string{"the job was ended by " + signalName(s.interruption)}}
		if len(s.failures) > 0 && !s.failures[0].provisional {
			outcome.Status = s.failures[0].status
		}
	case len(s.failures) > 0:
		outcome = &Failure{s.failures[0].status, s.describeFailures()}
	}
	if outcome.Lines = append(outcome.Lines, s.notes...); outcome.Status == 0 && len(outcome.Lines) == 0 {
		return nil
	}
	if len(outcome.Lines) > 0 && s.relay.MidLine() {
		fmt.Fprintln(os.Stderr)
	}
	return outcome
}

// describeFailures gives the first cause a line, and sums up what followed.
func (s *session) describeFailures() []string {
	const shown = 4
	lines := []string{s.describe(s.failures[0])}
	var kinds []*failure
	alike := map[string]int{}
	for _, f := range s.failures[1:] {
		if alike[f.what]++; alike[f.what] == 1 {
			kinds = append(kinds, f)
		}
	}
	rest := len(s.failures) - 1
	for _, f := range kinds[:min(len(kinds), shown)] {
		line := "then " + s.describe(f)
		if others := alike[f.what] - 1; others > 0 {
			line += fmt.Sprintf(", like %d more", others)
		}
		lines, rest = append(lines, line), rest-alike[f.what]
	}
	if rest > 0 {
		lines = append(lines, fmt.Sprintf("then %d more failed", rest))
	}
	return lines
}

func (s *session) describe(f *failure) string {
	if f.rank == nil {
		return f.what
	}
	return fmt.Sprintf("rank %d (%s) %s", f.rank.number, filepath.Base(s.Apps[f.rank.app].Args[0]), f.what)
}
