package mpi

import (
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/rma"
)

// An Assert is a promise about an epoch, which can save work. The standard says what
// each means to each call; a program is right without any.
type Assert int

// The promises.
const (
	NoCheck   = Assert(rma.NoCheck)   // the matching Post has been called, or no lock will conflict
	NoPrecede = Assert(rma.NoPrecede) // the fence ends no accesses
	NoSucceed = Assert(rma.NoSucceed) // the fence opens no epoch
	NoPut     = Assert(rma.NoPut)     // nobody will change this rank's elements
	NoStore   = Assert(rma.NoStore)   // this rank has not written its own elements
)

func allOf(asserts []Assert) (all rma.Assert) {
	for _, a := range asserts {
		all |= rma.Assert(a)
	}
	return all
}

// Fence completes every rank's accesses, and opens an epoch on all ranks. It is collective.
func (w *Window[T]) Fence(asserts ...Assert) error {
	defer w.trail().Enter().Leave()
	return w.call("Window.Fence", func(core *rma.Window) error {
		switch core.TryFence(allOf(asserts)) {
		case comm.Done:
			return nil
		case comm.Unfinished:
			return core.ResumeFence()
		}
		return core.Fence(allOf(asserts))
	})
}

// Lock opens an epoch on one rank, during which no other rank has a lock on it. The
// lock belongs to this rank, not to a goroutine.
func (w *Window[T]) Lock(rank int, asserts ...Assert) error {
	defer w.trail().Enter().Leave()
	return w.lock("Window.Lock", rma.Exclusive, rank, allOf(asserts))
}

// LockShared is [Window.Lock] that excludes only exclusive locks.
func (w *Window[T]) LockShared(rank int, asserts ...Assert) error {
	defer w.trail().Enter().Leave()
	return w.lock("Window.LockShared", rma.SharedLock, rank, allOf(asserts))
}

func (w *Window[T]) lock(name string, kind rma.LockType, rank int, assert rma.Assert) error {
	if w.made() && w.core.TryLock(kind, rank, assert) {
		return nil
	}
	return w.call(name, func(core *rma.Window) error { return core.Lock(kind, rank, assert) })
}

// Unlock completes the accesses to a rank, and ends the epoch of either kind of lock.
func (w *Window[T]) Unlock(rank int) error {
	defer w.trail().Enter().Leave()
	return w.call("Window.Unlock", func(core *rma.Window) error {
		switch core.TryUnlock(rank) {
		case comm.Done:
			return nil
		case comm.Unfinished:
			return core.ResumeUnlock(rank)
		}
		return core.Unlock(rank)
	})
}

// LockAll is [Window.LockShared] on every rank. It is not collective.
func (w *Window[T]) LockAll(asserts ...Assert) error {
	defer w.trail().Enter().Leave()
	return w.call("Window.LockAll", func(core *rma.Window) error {
		switch core.TryLockAll(allOf(asserts)) {
		case comm.Done:
			return nil
		case comm.Unfinished:
			return core.ResumeLockAll()
		}
		return core.LockAll(allOf(asserts))
	})
}

// UnlockAll completes all accesses, and ends the epoch of [Window.LockAll].
func (w *Window[T]) UnlockAll() error {
	defer w.trail().Enter().Leave()
	if w.made() && w.core.TryUnlockAll() {
		return nil
	}
	return w.call("Window.UnlockAll", (*rma.Window).UnlockAll)
}

// Flush completes the accesses to a rank that this one has locked.
func (w *Window[T]) Flush(rank int) error {
	return flushWith(isFlushed, (*window).flush, w.plain(), rank, rma.AtTarget)
}

// FlushLocal waits only until the slices of the accesses to a rank may be used again.
func (w *Window[T]) FlushLocal(rank int) error {
	return flushWith(isFlushed, (*window).flush, w.plain(), rank, rma.AtOrigin)
}

func (w *window) flush(rank int, stage rma.Stage) error {
	if w.made() && w.core.TryFlush(rank, stage) {
		return nil
	}
	defer w.trail().Enter().Leave()
	name := "Window.Flush"
	if stage == rma.AtOrigin {
		name = "Window.FlushLocal"
	}
	return w.call(name, func(core *rma.Window) error { return core.Flush(rank, stage) })
}

// FlushAll is [Window.Flush] for every locked rank.
func (w *Window[T]) FlushAll() error {
	defer w.trail().Enter().Leave()
	if w.made() && w.core.TryFlushAll(rma.AtTarget) {
		return nil
	}
	return w.call("Window.FlushAll", func(core *rma.Window) error { return core.FlushAll(rma.AtTarget) })
}

// FlushLocalAll is [Window.FlushLocal] for every locked rank.
func (w *Window[T]) FlushLocalAll() error {
	defer w.trail().Enter().Leave()
	if w.made() && w.core.TryFlushAll(rma.AtOrigin) {
		return nil
	}
	return w.call("Window.FlushLocalAll", func(core *rma.Window) error { return core.FlushAll(rma.AtOrigin) })
}

// Sync orders this rank's own loads and stores on the window against the accesses of others.
func (w *Window[T]) Sync() error {
	defer w.trail().Enter().Leave()
	return w.call("Window.Sync", (*rma.Window).Sync)
}

// Post opens this rank's elements to a group of origins, each of which calls [Window.Start].
func (w *Window[T]) Post(origins Group, asserts ...Assert) error {
	defer w.trail().Enter().Leave()
	if w.made() && w.core.TryPost(origins.core(), allOf(asserts)) {
		return nil
	}
	return w.call("Window.Post", func(core *rma.Window) error { return core.Post(origins.core(), allOf(asserts)) })
}

// Start opens an epoch on a group of targets, once each has called [Window.Post].
func (w *Window[T]) Start(targets Group, asserts ...Assert) error {
	defer w.trail().Enter().Leave()
	if w.made() && w.core.TryStart(targets.core(), allOf(asserts)) {
		return nil
	}
	return w.call("Window.Start", func(core *rma.Window) error { return core.Start(targets.core(), allOf(asserts)) })
}

// Complete ends the epoch of [Window.Start]. The slices of its accesses may then be used again.
func (w *Window[T]) Complete() error {
	defer w.trail().Enter().Leave()
	if w.made() && w.core.TryComplete() {
		return nil
	}
	return w.call("Window.Complete", (*rma.Window).Complete)
}

// Wait ends the epoch of [Window.Post], once every origin has called [Window.Complete]
// and its accesses have taken effect.
func (w *Window[T]) Wait() error {
	defer w.trail().Enter().Leave()
	if w.made() && w.core.TryWait() {
		return nil
	}
	return w.call("Window.Wait", (*rma.Window).Wait)
}

// Test is [Window.Wait] if that need not wait, and reports whether it was.
func (w *Window[T]) Test() (done bool, err error) {
	defer w.trail().Enter().Leave()
	err = w.call("Window.Test", func(core *rma.Window) (err error) {
		done, err = core.Test()
		return err
	})
	return done, err
}
