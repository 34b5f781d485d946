package rma

import (
	"github.com/weft/weft/internal/msg/rma/remote"
	"github.com/weft/weft/internal/sys"
)

// Atomic instructions suit counters that many ranks contend for, and vector kernels
// under a guard suit arrays, but the two do not exclude each other. So a window has a
// regime, in a word that all of its ranks share. The first update chooses it, and it
// changes at most once more. A window with a part that some rank cannot map is
// guarded from the start, since its owner's engine then updates it too.
const (
	undecided = iota
	lockFree  // every update so far has been remote.Op.Native
	draining  // no lock-free update starts any more, but some may be under way
	guarded
)

// tryUpdate does an update on memory that is mapped here, if it need not wait. It needs
// the engine's lock, which is how others know that it is over. Hot.
func (w *Window) tryUpdate(t *target, o *remote.Op) bool {
	switch regime := sys.LoadAcquire(w.updates.Get()); {
	case regime == guarded && w.port.TryGuarded(o, &t.control.Get().guard):
		w.engine.Stored()
	case regime == lockFree && o.Native():
		w.port.UpdateWords(o)
	default:
		return false
	}
	return true
}

// update is tryUpdate that waits.
func (w *Window) update(t *target, o *remote.Op) error {
	for !w.tryUpdate(t, o) {
		if sys.LoadAcquire(w.updates.Get()) == guarded {
			w.port.UpdateGuarded(o, &t.control.Get().guard)
			w.engine.Stored()
			return nil
		}
		if err := w.changeRegime(o.Native()); err != nil {
			return err
		}
	}
	return nil
}

// changeRegime takes a step towards a regime that allows an update. It needs the lock.
func (w *Window) changeRegime(native bool) error {
	regime := w.updates.Get()
	switch now := sys.LoadAcquire(regime); {
	case now == undecided && native:
		sys.CompareAndSwap(regime, undecided, lockFree)
	case now == undecided:
		sys.CompareAndSwap(regime, undecided, guarded)
	case now == lockFree && !native:
		sys.CompareAndSwap(regime, lockFree, draining)
	case now == draining:
		for rank := range w.targets {
			if rank == w.comm.Rank() {
				continue
			}
			if err := w.port.Ping(rank); err != nil {
				return err
			}
		}
		if err := w.port.FlushAll(remote.Complete); err != nil {
			return err
		}
		sys.StoreRelease(regime, guarded)
	}
	return nil
}
