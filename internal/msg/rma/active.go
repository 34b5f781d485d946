package rma

import (
	"cmp"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
	"github.com/weft/weft/internal/msg/rma/remote"
	"github.com/weft/weft/internal/sys"
)

// Assert is the promises that a program makes about an epoch, numbered as in the
// standard ABI.
type Assert int

// The promises.
const (
	NoCheck Assert = 1024 << iota
	NoPrecede
	NoPut
	NoStore
	NoSucceed

	anyAssert = NoCheck | NoPrecede | NoPut | NoStore | NoSucceed
)

// check accepts a promise that the standard gives only to other calls: programs make
// such, and one that a call does not know cannot mislead it.
func (a Assert) check() error {
	if a&^anyAssert != 0 {
		return errs.New(errs.Assert, "assert %#x is not made of the MPI_MODE_NO constants", int(a))
	}
	return nil
}

// The epochs in which this rank can be on one target, beside that of a fence.
const (
	closed    = iota
	asking    // for a lock
	started   // by Start
	unchecked // a lock with NoCheck, for which nobody was asked
	heldShared
	heldAlone
)

// What ranks signal to each other.
const (
	postSignal = iota
	completeSignal
	lockSharedSignal
	lockAloneSignal
	unlockSharedSignal
	unlockAloneSignal
	grantSharedSignal
	grantAloneSignal
	wakeSignal // a lock that the receiver waits for, or stands proxy for, may be its own now
)

func (w *Window) hear(from int, signal uint8) {
	switch signal {
	case postSignal:
		w.targets[from].posts++
	case completeSignal:
		w.origins--
	default:
		w.hearOfLock(from, signal)
	}
}

// accessible reports whether an epoch is open on a target. Hot.
func (w *Window) accessible(t *target) bool {
	return sys.LoadAcquire(&t.epoch) >= started || sys.LoadAcquire(&w.fenced) != 0
}

// isOpen reports whether a target is direct, and an epoch is open on it. Hot.
func (t *target) isOpen() bool { return sys.LoadAcquire(&t.open) != 0 }

// setEpoch changes the epoch on a target. It needs the lock. Hot.
func (w *Window) setEpoch(t *target, epoch uint32) {
	sys.StoreRelease(&t.epoch, epoch)
	if t.direct && w.accessible(t) {
		sys.StoreRelease(&t.open, 1)
	} else {
		sys.StoreRelease(&t.open, 0)
	}
}

// setFenced opens the epoch of a fence, or with NoSucceed ends it. Hot.
func (w *Window) setFenced(assert Assert) {
	if fenced := uint32(^assert & NoSucceed); fenced != w.fenced {
		sys.StoreRelease(&w.fenced, fenced)
		for _, rank := range w.mapped {
			t := sys.Index(w.targets, rank)
			w.setEpoch(t, t.epoch)
		}
	}
}

// checkNoAccess reports an access epoch that is open, other than a fence's.
func (w *Window) checkNoAccess() error {
	switch {
	case w.passive != 0:
		return errs.New(errs.RMASync, "this rank still holds a lock on the window; unlock it first")
	case w.accessed != nil:
		return errs.New(errs.RMASync, "the epoch that a start opened is still open; complete it first")
	}
	return nil
}

var errExposed = errs.New(errs.RMASync, "the epoch that a post opened is still open; wait for it first")

// checkQuiet reports any epoch that is open, other than a fence's.
func (w *Window) checkQuiet() error {
	if err := w.checkNoAccess(); err != nil || !w.exposed {
		return err
	}
	return errExposed
}

// Fence completes every rank's accesses, and unless told NoSucceed opens an epoch on all.
func (w *Window) Fence(assert Assert) error {
	var refused error
	err := w.locked(func() error {
		if err := cmp.Or(assert.check(), w.checkQuiet()); err != nil {
			return err
		}
		// The others are waiting, so the fence goes on whatever became of an access.
		refused = w.port.FlushAll(remote.Complete)
		w.setFenced(assert)
		return nil
	})
	if err != nil {
		return err
	}
	return cmp.Or(w.comm.Barrier(), refused)
}

// TryFence is the twin of Fence. After comm.Unfinished, ResumeFence must follow. Hot.
func (w *Window) TryFence(assert Assert) comm.Token {
	if w.quick == 0 || assert&^anyAssert != 0 || w.passive != 0 || w.accessed != nil || w.exposed {
		return comm.Declined
	}
	w.setFenced(assert)
	return w.comm.TryRun(&comm.Collective{Kind: comm.Barrier})
}

// ResumeFence finishes what TryFence began.
func (w *Window) ResumeFence() error { return w.comm.Resume() }

// ranksOf returns the window's ranks for a group's members. It is never nil.
func (w *Window) ranksOf(g *group.Group) ([]int, error) {
	ranks := make([]int, g.Size())
	for i := range ranks {
		if ranks[i] = w.Group().RankOf(g.At(i)); ranks[i] == group.Undefined {
			return nil, errs.New(errs.Group, "rank %d of the group is not in the window", i)
		}
	}
	return ranks, nil
}

// signal is the port's, for this rank too. It needs the lock.
func (w *Window) signal(rank int, signal uint8) error {
	if rank == w.comm.Rank() {
		w.hear(rank, signal)
		w.engine.Interrupt() // another thread may be waiting for it
		return nil
	}
	return w.port.Signal(rank, signal)
}

// Post opens this rank's part to a group of origins, until Wait or Test ends that.
func (w *Window) Post(origins *group.Group, assert Assert) error {
	return w.locked(func() error {
		ranks, err := w.ranksOf(origins)
		if err = cmp.Or(err, assert.check()); err != nil {
			return err
		}
		if w.exposed {
			return errExposed
		}
		w.exposed, w.origins = true, w.origins+len(ranks)
		for i := 0; i < len(ranks) && assert&NoCheck == 0 && err == nil; i++ {
			err = w.signal(ranks[i], postSignal)
		}
		return err
	})
}

// Start opens an epoch on a group of targets, once each has posted.
func (w *Window) Start(targets *group.Group, assert Assert) error {
	return w.locked(func() error {
		ranks, err := w.ranksOf(targets)
		if err = cmp.Or(err, assert.check(), w.checkNoAccess()); err != nil {
			return err
		}
		w.accessed = ranks
		w.setFenced(NoSucceed)
		for _, rank := range ranks {
			t := &w.targets[rank]
			if assert&NoCheck == 0 {
				if err := w.until(func() bool { return t.posts > 0 }); err != nil {
					return err
				}
				t.posts--
			}
			w.setEpoch(t, started)
		}
		return nil
	})
}

// Complete ends the epoch that Start opened.
func (w *Window) Complete() error {
	return w.locked(func() error {
		if w.accessed == nil {
			return errs.New(errs.RMASync, "there is no epoch to complete; a start must come first")
		}
		// A signal follows what was sent before it, so only a refusal is worth waiting for.
		stage := remote.Local
		if w.flavor == Dynamic {
			stage = remote.Complete
		}
		err := w.port.FlushAll(stage)
		for _, rank := range w.accessed {
			w.setEpoch(&w.targets[rank], closed)
			err = cmp.Or(err, w.signal(rank, completeSignal))
		}
		w.accessed = nil
		return err
	})
}

var errNotExposed = errs.New(errs.RMASync, "there is no epoch to wait for; a post must come first")

// Wait ends the epoch that Post opened, once every origin has completed.
func (w *Window) Wait() error {
	return w.locked(func() error {
		if !w.exposed {
			return errNotExposed
		}
		err := w.until(func() bool { return w.origins <= 0 })
		w.exposed = false
		return err
	})
}

// Test is Wait that reports whether it could do so without waiting.
func (w *Window) Test() (done bool, err error) {
	err = w.locked(func() (err error) {
		if !w.exposed {
			return errNotExposed
		}
		if w.origins > 0 {
			err = w.engine.Glance()
		}
		done = w.origins <= 0
		w.exposed = !done
		return err
	})
	return done, err
}
