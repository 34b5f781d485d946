package rma

import (
	"cmp"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/rma/remote"
	"github.com/weft/weft/internal/sys"
)

// Between neighbours a fence asks for no answers. Calls are in their target's rings before the
// barrier, and the target serves them after it and then counts the fence in its control. An
// origin looks at that count before its next access, which could otherwise overtake a third rank's.

// handsOver reports whether fences work so. Only a dynamic window's targets refuse accesses.
func (w *Window) handsOver() bool { return w.near != 0 && w.quick == 0 && w.flavor != Dynamic }

// caughtUp reports whether a target has served all that came before this rank's last fence. Hot.
func (w *Window) caughtUp(t *target) bool {
	if t.fences != w.fences && (len(w.targets) <= 2 /* there is no third */ || sys.LoadAcquire(&t.control.Get().fences) == w.fences) {
		t.fences = w.fences
	}
	return t.fences == w.fences
}

func (w *Window) awaitCaughtUp(t *target) (err error) {
	for waiter := (engine.Waiter{Subject: w}); err == nil && !w.caughtUp(t); {
		err = w.engine.Doze(&waiter)
	}
	return err
}

// Fence completes every rank's accesses, and unless told NoSucceed opens an epoch on all.
func (w *Window) Fence(assert Assert) error {
	var refused error
	err := w.locked(func() error {
		if err := cmp.Or(assert.check(), w.checkQuiet()); err != nil {
			return err
		}
		// The others are waiting, so the fence goes on whatever became of an access.
		w.land(everyRank)
		w.port.Urgent = false
		if w.handsOver() {
			refused = w.port.Hand()
		} else {
			refused = w.port.FlushAll(remote.Complete)
		}
		w.setFenced(assert)
		return nil
	})
	if err != nil {
		return err
	}
	if err = w.comm.RunSoon(&comm.Collective{Kind: comm.Barrier}); err == nil && w.handsOver() {
		w.engine.Lock()
		defer w.engine.Unlock()
		w.engine.ServeArrived()
		w.fences++
		sys.StoreRelease(&w.own().control.Get().fences, w.fences)
	}
	return cmp.Or(err, refused)
}

// TryFence is the twin of Fence. After comm.Unfinished, ResumeFence must follow. Hot.
func (w *Window) TryFence(assert Assert) comm.Token {
	if w.quick == 0 || w.checks != nil || assert&^anyAssert != 0 || w.passive != 0 || w.access.open || w.exposure.open {
		return comm.Declined
	}
	w.setFenced(assert)
	return w.comm.TryRun(&comm.Collective{Kind: comm.Barrier})
}

// ResumeFence finishes what TryFence began.
func (w *Window) ResumeFence() error { return w.comm.Resume(nil) }
