// Package guard proves, from the machine code of an amd64 program, that hot
// functions use nothing of the Go runtime and fit a bounded stack.
//
// Allocations, write barriers, panics, defers and maps all compile to calls into
// the runtime, so it is enough to follow every call and jump.
package guard

import (
	"fmt"
	"slices"
	"strings"
)

// harmless are the runtime's leaf routines, which are checked like any other.
var harmless = []string{"runtime.memmove", "runtime.memclrNoHeapPointers", "runtime.memequal"}

// onOwnStack calls a C library, on a stack that is not the caller's.
const onOwnStack = "/internal/sys.CallC"

// Verdict is what Check found.
type Verdict struct {
	// Faults says, for each forbidden thing, where it is and how it is reached.
	Faults []string
	// Reached is the number of functions that can run.
	Reached int
	// Stack bounds the bytes of stack that Deepest, the worst chain of calls, uses.
	Stack   int64
	Deepest []string
}

// Check examines all that the named functions can reach.
func (p *Program) Check(roots ...string) Verdict {
	w := walk{program: p, done: map[*function]*chain{}}
	for _, name := range roots {
		root := p.byName[name]
		if root == nil {
			w.verdict.Faults = append(w.verdict.Faults, name+" is not in the program")
		} else if c := w.visit(root); c.stack > w.verdict.Stack {
			w.verdict.Stack, w.verdict.Deepest = c.stack, c.names
		}
	}
	w.verdict.Reached = len(w.done)
	return w.verdict
}

type walk struct {
	program *Program
	path    []string
	done    map[*function]*chain // nil while the function is on the path
	verdict Verdict
}

// chain is the deepest run of calls from a function.
type chain struct {
	stack int64
	names []string
}

func (w *walk) visit(f *function) *chain {
	if c := w.done[f]; c != nil {
		return c
	}
	w.done[f], w.path = nil, append(w.path, f.shortName())
	body := w.program.scan(f)
	deepest := &chain{}
	for _, call := range body.calls {
		c, seen := w.done[call.target]
		switch {
		case strings.Contains(call.target.name, onOwnStack):
		case inRuntime(call.target.name):
			body.fault(call.at, "calls "+call.target.name)
		case seen && c == nil:
			body.fault(call.at, "recurses into "+call.target.shortName())
		case w.visit(call.target).stack > deepest.stack:
			deepest = w.done[call.target]
		}
	}
	for _, fault := range body.faults {
		w.verdict.Faults = append(w.verdict.Faults, fmt.Sprintf("%s: %s\n\tvia %s", w.program.position(fault.at), fault.what, strings.Join(w.path, " > ")))
	}
	const returnAddress = 8
	w.done[f] = &chain{returnAddress + body.frame + deepest.stack, append([]string{f.shortName()}, deepest.names...)}
	w.path = w.path[:len(w.path)-1]
	return w.done[f]
}

func inRuntime(name string) bool {
	for _, prefix := range []string{"runtime.", "runtime/", "internal/runtime/", "gcWriteBarrier", "syscall.", "sync."} {
		if strings.HasPrefix(name, prefix) {
			return !slices.Contains(harmless, name)
		}
	}
	return false
}
