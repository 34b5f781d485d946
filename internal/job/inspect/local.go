package inspect

import (
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

// Local does the launcher's part for a job whose ranks are all in this process.
type Local struct {
	Judge
	Look     func(Depth) []Look // of all living ranks
	End      func(report []string)
	Warnings io.Writer

	busy atomic.Bool
}

// Stalled is for each rank to call in place of saying so. It does not wait.
func (l *Local) Stalled() {
	if l.busy.Swap(true) {
		return
	}
	go func() {
		if begun := time.Now(); l.Due(begun) {
			depth := l.Depth(begun)
			looks := l.Look(depth)
			switch verdict := l.Weigh(looks, depth, begun, time.Now()); verdict {
			case Deadlocked:
				l.End(l.Report(verdict, looks))
				return
			case Overdue:
				for _, line := range l.Report(verdict, looks) {
					fmt.Fprintln(l.Warnings, "weft:", line)
				}
			}
		}
		l.busy.Store(false)
	}()
}
