package rma

import (
	"cmp"
	"math"
	"slices"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/rma/remote"
	"github.com/weft/weft/internal/sys"
)

// A rank that can map a target's control takes its lock there. For any other, the
// target stands proxy: it takes a ticket in the same queue, and signals the grant.

// LockType is shared or exclusive, numbered as in the standard ABI.
type LockType int

// The types of lock.
const (
	Exclusive  LockType = 301
	SharedLock LockType = 302
)

// allRanks is Window.passive in the epoch of LockAll.
const allRanks = math.MaxUint32

// proxy is a ticket that this rank holds for another.
type proxy struct {
	origin int
	ticket uint64
	alone  bool
}

func held(alone bool) uint32 {
	if alone {
		return heldAlone
	}
	return heldShared
}

// signalFor returns the shared or the exclusive one of a pair of signals.
func signalFor(shared uint8, alone bool) uint8 {
	if alone {
		return shared + 1
	}
	return shared
}

func (w *Window) seatFor(alone bool) seat {
	if alone {
		return seat(w.comm.Rank()+1) | seatAlone
	}
	return seat(w.comm.Rank() + 1)
}

// Lock opens an epoch on one rank, and returns once the lock is held.
func (w *Window) Lock(kind LockType, rank int, assert Assert) error {
	return w.locked(func() error {
		if kind != Exclusive && kind != SharedLock {
			return errs.New(errs.Locktype, "lock_type %d is neither MPI_LOCK_EXCLUSIVE nor MPI_LOCK_SHARED", kind)
		}
		if err := assert.check(); err != nil || rank == comm.ProcNull {
			return err
		}
		t := w.at(rank)
		switch {
		case t == nil:
			return w.errRank(rank)
		case w.access.open:
			return w.checkNoAccess()
		case t.epoch != closed || w.passive == allRanks:
			return errs.New(errs.RMASync, "this rank holds a lock on rank %d already", rank)
		}
		w.enterPassive(w.passive + 1)
		return w.acquire(rank, kind == Exclusive, assert)
	})
}

// enterPassive notes a lock, which ends the epoch of a fence that was the last. Hot.
func (w *Window) enterPassive(passive uint32) {
	w.setFenced(NoSucceed)
	sys.StoreRelease(&w.passive, passive)
	w.port.Urgent = true
}

// LockAll takes a shared lock on every rank. Where that needs a message it waits for
// the first access, so a rank pays only for the targets that it uses.
func (w *Window) LockAll(assert Assert) error {
	return w.locked(func() error {
		if err := cmp.Or(assert.check(), w.checkNoAccess()); err != nil {
			return err
		}
		w.enterPassive(allRanks)
		return w.acquireAll(assert)
	})
}

// ResumeLockAll finishes what TryLockAll began.
func (w *Window) ResumeLockAll() error { return w.locked(func() error { return w.acquireAll(0) }) }

func (w *Window) acquireAll(assert Assert) (err error) {
	for rank := 0; rank < len(w.targets) && err == nil; rank++ {
		if t := &w.targets[rank]; t.epoch == closed && (t.control != 0 || assert&NoCheck != 0) {
			err = w.acquire(rank, false, assert)
		}
	}
	return err
}

// lockLate takes a lock that LockAll has put off.
func (w *Window) lockLate(rank int) error {
	t := &w.targets[rank]
	if w.passive != allRanks || t.epoch > asking {
		return nil
	}
	if t.epoch == closed {
		return w.acquire(rank, false, 0)
	}
	return w.until(func() bool { return t.epoch != asking }) // another thread has asked
}

func (w *Window) acquire(rank int, alone bool, assert Assert) error {
	t := &w.targets[rank]
	if w.tryAcquire(t, alone, assert) {
		return nil
	}
	w.setEpoch(t, asking)
	c := t.control.Get()
	if c == nil {
		if err := w.port.Signal(rank, signalFor(lockSharedSignal, alone)); err != nil {
			return err
		}
		return w.until(func() bool { return t.epoch != asking })
	}
	who := w.seatFor(alone)
	ticket := c.queue(who, len(w.targets))
	err := w.until(func() bool { return c.admits(ticket, alone) })
	if c.leave(ticket, who, len(w.targets)); err != nil {
		return err
	}
	w.setEpoch(t, held(alone))
	return nil
}

// Unlock completes the accesses to a rank, and ends the epoch that Lock opened.
func (w *Window) Unlock(rank int) error {
	return w.locked(func() error {
		t := w.at(rank)
		switch {
		case rank == comm.ProcNull:
			return nil
		case t == nil:
			return w.errRank(rank)
		case w.passive == allRanks:
			return errs.New(errs.RMASync, "the locks were taken all at once, and must be released so")
		case t.epoch < unchecked:
			return errs.New(errs.RMASync, "this rank holds no lock on rank %d", rank)
		}
		w.land(rank)
		err := cmp.Or(w.yield(rank), w.port.Flush(rank, remote.Complete), w.fenceAndTick())
		sys.StoreRelease(&w.passive, w.passive-1)
		return err
	})
}

// ResumeUnlock finishes what TryUnlock began.
func (w *Window) ResumeUnlock(rank int) error {
	return w.locked(func() error { return w.wakeProxy(rank) })
}

// UnlockAll completes all accesses, and ends the epoch that LockAll opened.
func (w *Window) UnlockAll() error {
	return w.locked(func() (err error) {
		if w.passive != allRanks {
			return errs.New(errs.RMASync, "this rank has not locked all ranks at once")
		}
		w.land(everyRank)
		if slices.ContainsFunc(w.targets, func(t target) bool { return t.control != 0 && !t.direct }) {
			err = w.port.FlushAll(remote.Complete) // together, since yield waits for each of these
		}
		for rank := range w.targets {
			err = cmp.Or(err, w.yield(rank))
		}
		sys.StoreRelease(&w.passive, 0)
		return cmp.Or(err, w.port.FlushAll(remote.Complete), w.fenceAndTick())
	})
}

// yield gives up a lock, if one is held. The caller must then flush the rank.
func (w *Window) yield(rank int) (err error) {
	t := &w.targets[rank]
	switch {
	case t.epoch < heldShared:
	case t.control == 0:
		err = w.port.SignalAfter(rank, signalFor(unlockSharedSignal, t.epoch == heldAlone))
	default:
		if err = w.port.Flush(rank, remote.Complete); w.yieldMapped(t) {
			err = cmp.Or(err, w.wakeProxy(rank))
		}
	}
	w.setEpoch(t, closed)
	return err
}

// yieldMapped is yield once the accesses are complete, and reports what unlockMapped does. Hot.
func (w *Window) yieldMapped(t *target) (proxied bool) {
	epoch := t.epoch
	if w.setEpoch(t, closed); epoch < heldShared {
		fence()
		return false
	}
	return w.unlockMapped(t, epoch == heldAlone)
}

// unlockMapped releases a lock whose control is mapped here, and wakes the ranks whose
// turn it may be. It reports whether the target needs telling too. Hot.
func (w *Window) unlockMapped(t *target, alone bool) (proxied bool) {
	c, ranks := t.control.Get(), len(w.targets)
	next := c.unlock(alone)
	for i := uint32(0); sys.LoadAcquire(&c.seated) != 0 && i < min(numberOf(c.asked.Load())-next, seatCount(ranks)); i++ {
		who := seat(sys.LoadAcquire(c.seat(next+i, ranks)))
		if who != 0 && (i == 0 || who&seatAlone == 0) {
			w.engine.Stir(w.comm.Peer(who.rank()))
		}
		if who&seatAlone != 0 {
			break
		}
	}
	return sys.LoadAcquire(&c.proxied) != 0
}

// wakeProxy has a target pass its lock on to a rank that it stands proxy for.
func (w *Window) wakeProxy(rank int) error {
	err := w.port.Signal(rank, wakeSignal)
	w.engine.Summon() // it may be computing
	return err
}

// hearOfLock drops the errors of its signals, which fail only if the engine has stopped.
func (w *Window) hearOfLock(from int, signal uint8) {
	c := w.own().control.Get()
	switch signal {
	case grantSharedSignal, grantAloneSignal:
		w.setEpoch(&w.targets[from], held(signal == grantAloneSignal))
		return
	case lockSharedSignal, lockAloneSignal:
		sys.Add(&c.proxied, 1)
		w.proxies = append(w.proxies, proxy{from, c.take(signal == lockAloneSignal), signal == lockAloneSignal})
	case unlockSharedSignal, unlockAloneSignal:
		w.unlockMapped(w.own(), signal == unlockAloneSignal)
	}
	granted := 0
	for _, p := range w.proxies {
		if !c.admits(p.ticket, p.alone) {
			break
		}
		sys.Add(&c.proxied, ^uint32(0))
		_ = w.port.Signal(p.origin, signalFor(grantSharedSignal, p.alone))
		granted++
	}
	w.proxies = slices.Delete(w.proxies, 0, granted)
}
