// Package witness is what a launcher can learn of a rank on its host without the rank's
// help: its last calls, its stacks, and the state that it died in.
package witness

import (
	"runtime"
	"slices"
	"strconv"

	"github.com/weft/weft/internal/job/symbols"
	"github.com/weft/weft/internal/msg/trail"
)

// Rank is a process that has joined a job. Any goroutine may use it, also after the process's end.
type Rank struct {
	PID   int
	trail *trail.Trail
	table *symbols.Table
}

// Open takes the descriptor of a rank's trail, which may be closed afterwards.
func Open(file, pid int, table *symbols.Table) (*Rank, error) {
	t, err := trail.Open(file)
	if err != nil {
		return nil, err
	}
	r := &Rank{pid, t, table}
	runtime.AddCleanup(r, (*trail.Trail).Close, t)
	return r, nil
}

// Site is a call of one of Weft's functions, and the frame that made it.
type Site struct {
	Call string
	symbols.Frame
}

func (s Site) String() string { return s.Call + " at " + s.Place() }

// site reads the program's files only for addresses that are not among the names.
func (r *Rank) site(mappings trail.Mappings, names map[uint64][]trail.GoFrame, call trail.Call) Site {
	framesAt := func(address uint64) []symbols.Frame {
		if named, ok := names[address]; ok {
			return symbols.InGo(named)
		}
		return r.table.Frames(mappings, address)
	}
	frames := framesAt(r.trail.Site(call) - 1)
	if own := slices.IndexFunc(frames, func(f symbols.Frame) bool { return !f.Ours }); own > 0 {
		return Site{frames[own-1].Function, frames[own]} // a function that is inlined has called a helper
	}
	s := Site{Frame: frames[0]}
	if callee := r.trail.Callee(call); callee == 0 {
		s.Call = r.trail.NameInC(call)
	} else if frames := framesAt(callee); frames[0].Function != "" {
		s.Call = frames[len(frames)-1].Function
	} else {
		s.Call = "a call"
	}
	return s
}

// lane returns that of a thread, or nil.
func (r *Rank) lane(thread int32) *trail.Lane {
	lanes := r.trail.Lanes()
	if i := slices.IndexFunc(lanes, func(l *trail.Lane) bool { return l.Thread == thread }); i >= 0 {
		return lanes[i]
	}
	return nil
}

// LastCalls returns the calls that are remembered, latest first: those of a thread if it has
// made any, and otherwise those of the first thread that did, or of all goroutines.
func (r *Rank) LastCalls(thread int) (sites []Site) {
	defer runtime.KeepAlive(r)
	lane, lanes := r.lane(int32(thread)), r.trail.Lanes()
	if len(lanes) == 0 {
		return nil
	} else if lane == nil || thread == 0 {
		lane = lanes[0]
	}
	mappings := r.trail.Mappings()
	for _, call := range slices.Backward(lane.Calls()) {
		if s := r.site(mappings, nil, call); !s.Ours || !r.trail.IsGo() {
			sites = append(sites, s)
		}
	}
	return sites
}

// LastWords returns what the runtime said as a Go program died.
func (r *Rank) LastWords() string {
	defer runtime.KeepAlive(r)
	return r.trail.LastWords()
}

// Fault is a fatal signal that reached a C program.
type Fault struct {
	trail.Fault
	Mappings trail.Mappings
	Stack    []symbols.Frame // innermost first
}

// Fault returns the signal that the program has not recovered from, or nil.
func (r *Rank) Fault() *Fault {
	defer runtime.KeepAlive(r)
	saved, ok := r.trail.Fault()
	if !ok {
		return nil
	}
	f := &Fault{Fault: saved, Mappings: r.trail.Mappings()}
	u := &symbols.Unwinder{Table: r.table, Mappings: f.Mappings, Word: func(at uint64) (uint64, bool) { return r.trail.StackWord(&saved, at) }}
	f.Stack = r.stack(u, &symbols.Cursor{PC: f.PC, Registers: f.Registers, Returns: f.InCore != 0}, r.lane(f.Thread))
	return f
}

func (r *Rank) procPath(name string) string { return "/proc/" + strconv.Itoa(r.PID) + "/" + name }

// InGo reports whether the rank is a Go program, whose threads' stacks would say little.
func (r *Rank) InGo() bool { return r.trail.IsGo() }
