package mpi

import (
	"os"

	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/msg/trail"
)

// Each exported function that communicates starts with
//
//	defer c.trail().Enter().Leave()
//
// from which reports and profiles know its name and its caller's line. Those that take only
// nanoseconds try trail.Noted first. Some do without the defer, and so must forbid inlining themselves.

// This comes before main, so that a program's own debug.SetCrashOutput has the last word.
func init() {
	if os.Getenv(wire.LauncherVariable) != "" {
		trail.Process().CatchPanics()
	}
}

func (c *Comm) trail() *trail.Trail {
	if c == nil {
		return nil
	}
	return c.calls
}

func (w *Window[T]) trail() *trail.Trail { return w.plain().trail() }

func (w *window) trail() *trail.Trail {
	if w == nil {
		return nil
	}
	return w.comm.trail()
}

func (f *File) trail() *trail.Trail {
	if f == nil {
		return nil
	}
	return f.comm.trail()
}

func trailOf(requests []Request) *trail.Trail {
	for i := range requests {
		if c := requests[i].comm; c != nil {
			return c.calls
		}
	}
	return nil
}
