package face

import (
	"runtime"
	"sync/atomic"

	"github.com/weft/weft/internal/sys"
)

// crowded is set for good once two threads may use handles at once.
var crowded atomic.Bool

// latch is a lock that hot code can take too. It is for brief work, as waiting for it spins.
type latch struct{ taken uint32 }

func (l *latch) Lock() {
	for !sys.CompareAndSwap(&l.taken, 0, 1) {
		// The holder may be a goroutine or a thread that is waiting for this core.
		runtime.Gosched()
		sys.Yield()
	}
}

// enter takes the latch, unless that would mean waiting. A caller that is alone need not mark it. Hot.
func (l *latch) enter() bool { return !crowded.Load() || sys.CompareAndSwap(&l.taken, 0, 1) }

// Unlock follows Lock or enter. Hot.
func (l *latch) Unlock() { sys.StoreRelease(&l.taken, 0) }
