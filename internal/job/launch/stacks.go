package launch

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/job/symbols"
)

// stacks returns those of a rank's goroutines if it has sent them, and otherwise of its threads.
func (s *sighting) stacks() (stacks [][]string) {
	switch {
	case s.Look != nil && s.Look.Goroutines != "":
		for _, g := range symbols.Goroutines(s.Look.Goroutines) {
			stacks = append(stacks, frameNames(outsideLibrary(g.Frames)))
		}
	case s.witness != nil && !s.witness.InGo():
		threads, err := s.witness.Threads()
		if err != nil {
			return [][]string{{"(its memory cannot be read)"}}
		}
		for _, t := range threads {
			stacks = append(stacks, frameNames(t.Frames))
		}
	}
	return stacks
}

// outsideLibrary keeps of each run of the library's frames only the call that the program made.
func outsideLibrary(frames []symbols.Frame) (kept []symbols.Frame) {
	frames = slices.DeleteFunc(frames, func(f symbols.Frame) bool { return strings.HasPrefix(f.Function, "sync.runtime_") })
	if first := slices.IndexFunc(frames, aboveRuntime); first > 0 && frames[first].Ours {
		frames = frames[first:]
	}
	for i, f := range frames {
		switch {
		case !f.Ours:
			kept = append(kept, f)
		case i+1 < len(frames) && !frames[i+1].Ours:
			kept = append(kept, symbols.Frame{Function: f.Function})
		}
	}
	return kept
}

func aboveRuntime(f symbols.Frame) bool {
	return !slices.ContainsFunc([]string{"syscall.", "unix.", "runtime.", "sync."}, func(pkg string) bool { return strings.HasPrefix(f.Function, pkg) })
}

func frameNames(frames []symbols.Frame) (names []string) {
	for _, frame := range frames {
		names = append(names, frame.String())
	}
	if names == nil {
		return []string{"(it cannot be traced)"}
	}
	return names
}
