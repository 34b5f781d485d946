package rma

import (
	"cmp"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/rma/remote"
	"github.com/weft/weft/internal/sys"
)

// Stage is how far a flush takes the accesses before it.
type Stage = remote.Stage

// The stages.
const (
	AtOrigin = remote.Local    // their buffers may be used again
	AtTarget = remote.Complete // they have taken effect
)

// Flush completes the accesses to a rank that this one has locked.
func (w *Window) Flush(rank int, stage Stage) error {
	return w.locked(func() error {
		switch t := w.at(rank); {
		case rank == comm.ProcNull:
			return nil
		case t == nil:
			return w.errRank(rank)
		case t.epoch < unchecked && w.passive != allRanks:
			return errs.New(errs.RMASync, "a flush needs a lock, and this rank holds none on rank %d", rank)
		}
		w.land(rank)
		return cmp.Or(w.port.Flush(rank, stage), w.fenceAndTick())
	})
}

// FlushAll is Flush for every rank that this one has locked.
func (w *Window) FlushAll(stage Stage) error {
	return w.locked(func() error {
		if w.passive == 0 {
			return errs.New(errs.RMASync, "a flush needs a lock, and this rank holds none")
		}
		w.land(everyRank)
		return cmp.Or(w.port.FlushAll(stage), w.fenceAndTick())
	})
}

// Sync orders this rank's loads and stores on the window, and makes some progress.
func (w *Window) Sync() error {
	return w.locked(func() error {
		sys.Fence()
		return w.fenceAndTick()
	})
}

// A program may poll a window for as long as another rank takes, with calls that never
// have to wait. So now and then a call that reads or synchronises serves others, and lets
// them have its core. Each adds a tick, which is larger if some of the window's accesses need serving.
const (
	ticksPerGlance = 1024
	directTick     = 1
	servedTick     = 16
)

// tick reports whether a glance is due. Threads may lose each other's ticks. Hot.
func (w *Window) tick() bool {
	ticks := sys.LoadAcquire(&w.ticks) + w.tickSize
	sys.StoreRelease(&w.ticks, min(ticks, ticksPerGlance))
	if w.tickSize == directTick {
		return ticks >= ticksPerGlance
	}
	sys.StoreRelease(w.pulse.Get(), ticks)
	return ticks >= ticksPerGlance || w.engine.Called()
}

// fence completes the direct accesses, unless that can wait: see engine.Stored. Hot.
func fence() {
	if !sys.StoresInOrder {
		sys.Fence()
	}
}

// fenceAndTick ends a call that completes accesses. It needs the lock.
func (w *Window) fenceAndTick() error {
	if fence(); !w.tick() {
		return nil
	}
	sys.StoreRelease(&w.ticks, 0)
	return w.engine.Glance()
}
