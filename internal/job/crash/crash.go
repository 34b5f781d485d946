// Package crash writes the report of a rank's death.
package crash

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/symbols"
	"github.com/weft/weft/internal/job/witness"
)

// Death is what the launcher has seen of a rank's end.
type Death struct {
	Host        string
	Signal      unix.Signal   // that killed it, or 0
	Aborted     bool          // it has said why it ends the job
	Time        time.Duration // on the monotonic clock
	OutOfMemory bool          // the kernel has killed for memory on this host during the job
}

// Report explains a death.
type Report struct {
	Lines []string
	Brief string // where it happened, in a few words, or empty
}

// A handler that exits does so within this time. An older fault was survived.
const lastGasp = 5 * time.Second

// Examine returns the report of a rank's death, which is empty if there is nothing to add.
func Examine(r *witness.Rank, d Death) (report Report) {
	var cause string
	var stack []symbols.Frame
	thread := 0
	if f := r.Fault(); f != nil && (unix.Signal(f.Signal) == d.Signal || d.Time-f.Time < lastGasp) {
		cause, stack, thread = explain(f, d, r.PID), f.Stack, int(f.Thread)
	} else if words := r.LastWords(); words != "" {
		cause, stack = readPanic(words)
	} else if d.Aborted {
		return report
	} else {
		cause = explainSilence(d)
	}
	process := fmt.Sprintf("process %d on %s", r.PID, d.Host)
	if thread != 0 && thread != r.PID {
		process = fmt.Sprintf("thread %d of %s", thread, process)
	}
	if cause != "" {
		report.Lines = []string{process + ": " + cause}
	}
	if stack = withoutMachinery(stack); len(stack) > 0 {
		report.Lines = append(report.Lines, list("stack:", describeStack(stack))...)
		own := slices.IndexFunc(stack, func(f symbols.Frame) bool { return f.Line > 0 && !f.Ours && !inLibc(f) })
		report.Brief = printable(stack[max(own, 0)].String())
	}
	report.Lines = append(report.Lines, list("last calls, latest first:", describeCalls(r.LastCalls(thread)))...)
	for i, line := range report.Lines {
		report.Lines[i] = "  " + printable(line)
	}
	return report
}

// printable keeps a name from a file from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func list(heading string, items []string) (lines []string) {
	for i, item := range items {
		if i == 0 {
			lines = append(lines, heading)
		}
		lines = append(lines, "  "+item)
	}
	return lines
}

func inLibc(f symbols.Frame) bool { return strings.Contains(f.Object, "/libc.so") }

// withoutMachinery drops the frames with which abort or raise sends its signal.
func withoutMachinery(stack []symbols.Frame) []symbols.Frame {
	from := 0
	for i, f := range stack {
		if !inLibc(f) {
			break
		} else if name := strings.TrimPrefix(f.Function, "__GI_"); name == "raise" || name == "abort" {
			from, stack[i].Function = i, name
		}
	}
	return stack[from:]
}

// describeStack folds recursion, and keeps both ends of what is still too long.
func describeStack(stack []symbols.Frame) (lines []string) {
	const longestCycle, inner, outer = 8, 20, 6
	for len(stack) > 0 {
		period, repeated := 1, 1
		for p := 1; p <= longestCycle && repeated == 1; p++ {
			n := p
			for n+p <= len(stack) && slices.Equal(stack[:p], stack[n:n+p]) {
				n += p
			}
			if n >= 4*p {
				period, repeated = p, n/p
			}
		}
		for _, f := range stack[:period] {
			lines = append(lines, f.String())
		}
		if stack = stack[period*repeated:]; repeated > 1 {
			lines = append(lines, fmt.Sprintf("(the %s above, at least %d times)", map[bool]string{true: "frame", false: fmt.Sprint(period, " frames")}[period == 1], repeated))
		}
	}
	if len(lines) > inner+outer+1 {
		return slices.Concat(lines[:inner], []string{"(more frames)"}, lines[len(lines)-outer:])
	}
	return lines
}

func describeCalls(calls []witness.Site) (lines []string) {
	const shown = 5
	for len(calls) > 0 && len(lines) < shown {
		line, times := calls[0].String(), 1
		for times < len(calls) && calls[times].String() == line {
			times++
		}
		if calls = calls[times:]; times > 1 && len(calls) == 0 {
			line += fmt.Sprintf(", at least %d times", times)
		} else if times > 1 {
			line += fmt.Sprintf(", %d times", times)
		}
		lines = append(lines, line)
	}
	return lines
}
