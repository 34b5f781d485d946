package engine

import (
	"time"

	"github.com/weft/weft/internal/sys"
)

// glances is what is known of a program's tests. It may test in a tight loop or
// once between long stretches of work, so peers are nudged by the clock.
type glances struct {
	fruitless uint32 // in a row
	count     uint32 // since the last nudge
	moved     bool   // something has, since then
	nudged    time.Duration
	interval  time.Duration
}

const (
	soonestNudge = 200 * time.Microsecond
	latestNudge  = 5 * time.Millisecond

	// Handing over a core costs about as much as this many tests, and a program that
	// tests once for each small piece of work has better things to do.
	glancesPerYield = 16
	tightLoop       = 64 // tests between nudges
)

// Glance makes what progress it can for a caller that only tests.
func (e *Engine) Glance() error {
	progress := e.Progress()
	if progress { // it may have led to more, as the answer to a rank's own offer does
		e.Progress()
	}
	if e.noteGlance(progress) || e.config.SharedProcess && e.glances.fruitless > 0 {
		pause := Waiter{idle: e.glances.fruitless}
		e.lock.unlock()
		e.pauseGoroutine(&pause)
		e.Lock()
	}
	return e.Err()
}

// TryGlance is Glance for C callers. If it returns false the lock is released, and
// Glance must do it. Hot.
func (e *Engine) TryGlance() bool {
	if e.lights.pending != 0 {
		e.Unlock()
		return false
	}
	return e.TryGlanceAsOwner()
}

// TryGlanceAsOwner is TryGlance for the caller that does the work of the light requests. Hot.
func (e *Engine) TryGlanceAsOwner() bool {
	// Only a Task looks into why it is stalled.
	if e.needsRuntime() || e.lights.pending != 0 && e.glances.fruitless > spins {
		e.Unlock()
		return false
	}
	progress := e.Poll()
	if progress {
		e.Poll()
	}
	if e.noteGlance(progress) {
		e.lock.unlock()
		return e.yield() && e.lock.try()
	}
	return true
}

// noteGlance reports whether the caller should give up its core.
func (e *Engine) noteGlance(progress bool) bool {
	g := &e.glances
	e.grace = 0
	if g.fruitless++; progress {
		g.fruitless, g.interval, g.moved = 0, soonestNudge, true
	} else if g.fruitless > spins || e.config.Crowded {
		e.boredom += yieldBoredom
	}
	// The clock costs several glances, so a tight loop reads it ever more rarely.
	if g.count++; g.count&(g.count-1) == 0 {
		if now := sys.Now(); now-g.nudged > g.interval {
			// A tight loop in which messages move has peers that need no help.
			if !g.moved || g.count < tightLoop {
				e.nudgePeers()
			}
			g.count, g.moved, g.nudged, g.interval = 0, false, now, min(2*g.interval+soonestNudge, latestNudge)
		}
	}
	return !progress && e.config.Crowded && g.fruitless%glancesPerYield == 0
}
