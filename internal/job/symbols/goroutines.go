package symbols

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/msg/trail"
)

// Goroutine is one stack of what Go's runtime prints.
type Goroutine struct {
	ID     int
	State  string  // such as "chan receive"
	Frames []Frame // innermost first
}

// inOurModule reports whether a Go function is the library's, and not an example's or a test's.
func inOurModule(function string) bool {
	module, _, _ := strings.Cut(reflect.TypeFor[Frame]().PkgPath(), "internal/")
	rest, ok := strings.CutPrefix(function, module)
	return ok && (strings.HasPrefix(rest, "internal/") || strings.HasPrefix(rest, "mpi.") || strings.HasPrefix(rest, "shmem."))
}

// InGo returns the frames that a Go program has named.
func InGo(named []trail.GoFrame) (frames []Frame) {
	for _, f := range named {
		frames = append(frames, Frame{Function: trail.NameInGo(f.Function), File: f.File, Line: f.Line, Ours: inOurModule(f.Function)})
	}
	return frames
}

// Goroutines reads the text of runtime.Stack, or of a panic.
func Goroutines(text string) (all []Goroutine) {
	var function string
	within := false
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		switch rest, heading := strings.CutPrefix(line, "goroutine "); {
		case heading && strings.HasSuffix(rest, "]:"):
			number, _, _ := strings.Cut(rest, " ")
			_, state, _ := strings.Cut(strings.TrimSuffix(rest, "]:"), "[")
			state, _, _ = strings.Cut(state, ",")
			id, _ := strconv.Atoi(number) // 0 is as good as any
			all, within = append(all, Goroutine{ID: id, State: state}), true
		case line == "" || strings.HasPrefix(line, "created by "):
			within = false
		case !within:
		case line[0] != '\t':
			function = line[:max(strings.LastIndexByte(line, '('), 0)]
		case function != "":
			place, _, _ := strings.Cut(line[1:], " +0x")
			place, _, _ = strings.Cut(place, " fp=0x")
			colon := max(strings.LastIndexByte(place, ':'), 0)
			number, _ := strconv.Atoi(strings.TrimPrefix(place[colon:], ":"))
			g := &all[len(all)-1]
			g.Frames = append(g.Frames, Frame{Function: trail.NameInGo(function), File: place[:colon], Line: number, Ours: inOurModule(function)})
		}
	}
	return all
}
