package engine

import (
	"slices"

	"github.com/weft/weft/internal/msg/trail"
)

// Trail has the program's last calls. No lock is needed. Hot.
func (e *Engine) Trail() *trail.Trail { return e.config.Trail }

// Unmeter keeps a context's messages out of a profile, or lets them in again. It is for
// those that carry one-sided operations, which are counted as such.
func (e *Engine) Unmeter(context uint64, out bool) {
	if e.unmetered = slices.DeleteFunc(e.unmetered, func(c uint64) bool { return c == context }); out && e.Trail().Meter() != nil {
		e.unmetered = append(e.unmetered, context)
	}
}

// meter counts a message in the profile. Hot.
func (e *Engine) meter(m *trail.Meter, what Happening, peer int32, context uint64, bytes int64) {
	if context&^CallBit == noticeContext { // Weft's own, whose number depends on how long ranks wait
		return
	}
	for _, c := range e.unmetered {
		if c == context&^CallBit {
			return
		}
	}
	if what == Sent {
		m.Moved(int(peer), uint64(bytes))
	} else {
		m.Received(uint64(bytes))
	}
}
