package rma

import (
	"github.com/weft/weft/internal/msg/errs"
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
	postSignal = iota + 1
	completeSignal
	lockSharedSignal
	lockAloneSignal
	unlockSharedSignal
	unlockAloneSignal
	grantSharedSignal
	grantAloneSignal
	wakeSignal // a lock that the receiver stands proxy for may be free
)

func (w *Window) hear(from int, signal uint8) {
	switch signal {
	case postSignal:
		sys.Add(w.own().control.Get().posts(from), 1)
	case completeSignal:
		sys.Add(&w.own().control.Get().completions, 1)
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
		sys.StoreRelease(&t.words, t.capacity)
	} else {
		sys.StoreRelease(&t.open, 0)
		sys.StoreRelease(&t.words, 0)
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
	case w.access.open:
		return errs.New(errs.RMASync, "the epoch that a start opened is still open; complete it first")
	}
	return nil
}

var errExposed = errs.New(errs.RMASync, "the epoch that a post opened is still open; wait for it first")

// checkQuiet reports any epoch that is open, other than a fence's.
func (w *Window) checkQuiet() error {
	if err := w.checkNoAccess(); err != nil || !w.exposure.open {
		return err
	}
	return errExposed
}
