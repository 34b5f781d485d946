package launch

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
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

// verdict is a failure as the user will read it.
type verdict struct {
	failure
	subject string
	at      time.Time
	autopsy autopsy
}

func (v *verdict) String() string { return v.subject + v.What }

// conclude waits for the last output, and says how the run ended.
func (h *head) conclude() error {
	// Nothing is left to forward to, and output may be blocked for good.
	signal.Reset(append(endingSignals, unix.SIGHUP)...)
	defer h.tidy()
	var abandon <-chan time.Time
	if h.interruption != 0 {
		abandon = time.After(linger)
	}
	var last farewell
	select {
	case last = <-h.node.drain():
	case <-abandon:
		return &Failure{Status: 128 + int(h.interruption)}
	}

	outcome := &Failure{}
	switch lost := h.node.relay.Err(); {
	case lost != nil && (h.outputLost || len(h.verdicts) == 0):
		outcome.Status = 128 + int(unix.SIGPIPE) // quietly, as any program does before head
		if !errors.Is(lost, unix.EPIPE) {
			outcome = &Failure{1, []string{"the job's output was lost: " + lost.Error()}}
		}
	case h.interruption != 0 && (len(h.verdicts) > 0 || len(h.node.queue) > 0 || len(h.requests) > 0):
		outcome = &Failure{128 + int(h.interruption), []string{"the job was ended by " + signalName(h.interruption) + h.interruptedVia}}
		if len(h.verdicts) > 0 && !h.verdicts[0].Provisional {
			outcome.Status = h.verdicts[0].Status
		}
	case len(h.verdicts) > 0 && h.verdicts[0].Status == 0 && h.verdicts[0].What == "":
		// A rank has ended the job normally, and what befell the others is no news.
	case len(h.verdicts) > 0:
		outcome = &Failure{h.verdicts[0].Status, append(h.describeFailures(), h.details...)}
	case len(last.Lost) > 0:
		outcome = &Failure{1, last.Lost}
	}
	h.writeProfiles(outcome)
	outcome.Lines = append(outcome.Lines, h.leaks.describe()...)
	if outcome.Lines = append(outcome.Lines, last.Notes...); outcome.Status == 0 && len(outcome.Lines) == 0 {
		return nil
	}
	if len(outcome.Lines) > 0 && h.node.relay.MidLine() {
		fmt.Fprintln(os.Stderr)
	}
	h.dismissSpawner(outcome.Status)
	return outcome
}

// describeFailures gives the first cause a line, and sums up what followed.
func (h *head) describeFailures() []string {
	const shown = 4
	lines := append([]string{h.verdicts[0].String()}, h.verdicts[0].autopsy.Lines...)
	var kinds []*verdict
	alike := map[string]int{}
	for _, v := range h.verdicts[1:] {
		if alike[v.outcome()]++; alike[v.outcome()] == 1 {
			kinds = append(kinds, v)
		}
	}
	rest := len(h.verdicts) - 1
	for _, v := range kinds[:min(len(kinds), shown)] {
		line := "then " + v.subject + v.outcome()
		if others := alike[v.outcome()] - 1; others > 0 {
			line += fmt.Sprintf(", like %d more", others)
		}
		lines, rest = append(lines, line), rest-alike[v.outcome()]
	}
	if rest > 0 {
		lines = append(lines, fmt.Sprintf("then %d more failed", rest))
	}
	return append(lines, h.describeBystanders()...)
}
