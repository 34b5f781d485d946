package rma

import (
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/sys"
)

// The twins of locks and flushes. All is hot.

// Flushed reports whether a flush of a rank is allowed, and would have nothing to do.
func (w *Window) Flushed(rank int) bool {
	return sys.StoresInOrder && w.checks == nil && uint(rank) < uint(sys.LoadRelaxed(&w.quick)) && sys.LoadRelaxed(&sys.Index(w.targets, rank).epoch) >= unchecked
}

// TryFlush is the twin of Flush.
func (w *Window) TryFlush(rank int, stage Stage) bool {
	fence()
	t := w.at(rank)
	if t == nil || w.checks != nil || sys.LoadAcquire(&t.epoch) < unchecked || w.tick() {
		return false
	}
	done := t.direct
	if !done && w.engine.TryLock() {
		done = w.port.TryFlush(rank, stage)
		w.engine.Unlock()
	}
	return done
}

// TryFlushAll is the twin of FlushAll.
func (w *Window) TryFlushAll(stage Stage) bool {
	if fence(); sys.LoadAcquire(&w.passive) == 0 || w.checks != nil {
		return false
	}
	done := sys.LoadAcquire(&w.quick) != 0
	if !done && !w.tick() && w.engine.TryLock() {
		done = !w.freed() && w.port.TryFlushAll(stage)
		w.engine.Unlock()
	}
	return done
}

// TrySync is the twin of Sync.
func (w *Window) TrySync() bool {
	sys.Fence()
	return !w.freed() && !w.tick()
}

// TryLock is the twin of Lock.
func (w *Window) TryLock(kind LockType, rank int, assert Assert) bool {
	t := w.at(rank)
	if t == nil || t.control == 0 || kind != Exclusive && kind != SharedLock || assert&^anyAssert != 0 || !w.engine.TryLock() {
		return false
	}
	done := t.epoch == closed && !w.access.open && w.passive != allRanks && w.tryAcquire(t, kind == Exclusive, assert)
	if done {
		w.enterPassive(w.passive + 1)
	}
	w.engine.Unlock()
	return done
}

// tryAcquire is acquire, if that needs no waiting.
func (w *Window) tryAcquire(t *target, alone bool, assert Assert) bool {
	switch {
	case assert&NoCheck != 0:
		w.setEpoch(t, unchecked)
	case t.control != 0 && t.control.Get().tryLock(alone):
		w.setEpoch(t, held(alone))
	default:
		return false
	}
	return true
}

// TryUnlock is the twin of Unlock. After comm.Unfinished, ResumeUnlock must follow.
func (w *Window) TryUnlock(rank int) comm.Token {
	t := w.at(rank)
	if t == nil || t.control == 0 || w.checks != nil || w.tick() || !w.engine.TryLock() {
		return comm.Declined
	}
	token := comm.Declined
	if t.epoch >= unchecked && w.passive != allRanks && (t.direct || w.port.TryFlush(rank, AtTarget)) {
		sys.StoreRelease(&w.passive, w.passive-1)
		if token = comm.Done; w.yieldMapped(t) {
			token = comm.Unfinished
		}
	}
	w.engine.Unlock()
	return token
}

// TryLockAll is the twin of LockAll. After comm.Unfinished, ResumeLockAll must follow.
func (w *Window) TryLockAll(assert Assert) comm.Token {
	if !w.enter(assert) {
		return comm.Declined
	}
	token := comm.Declined
	if w.passive == 0 && !w.access.open {
		w.enterPassive(allRanks)
		token = comm.Done
		for i := 0; i < len(w.targets) && token == comm.Done; i++ {
			if !w.tryAcquire(&w.targets[i], false, assert) {
				token = comm.Unfinished
			}
		}
	}
	w.engine.Unlock()
	return token
}

// TryUnlockAll is the twin of UnlockAll.
func (w *Window) TryUnlockAll() bool {
	if w.freed() || w.tick() || !w.enter(0) {
		return false
	}
	done := w.passive == allRanks && w.port.TryFlushAll(AtTarget)
	if done {
		for i := range w.targets {
			w.yieldMapped(sys.Index(w.targets, i)) // all ranks are neighbours, so nobody stands proxy
		}
		sys.StoreRelease(&w.passive, 0)
	}
	w.engine.Unlock()
	return done
}
