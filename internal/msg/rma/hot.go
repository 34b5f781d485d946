package rma

import (
	"math/bits"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/msg/rma/remote"
	"github.com/weft/weft/internal/sys"
)

// The twins, which are mostly for parts that are direct. All is hot.

// holds reports whether a part has size bytes from disp units on, and where they start.
func (t *target) holds(disp, size int64) (offset uint64, ok bool) {
	high, offset := bits.Mul64(uint64(disp), uint64(t.unit))
	return offset, high == 0 && offset < uint64(t.size) && uint64(size) <= uint64(t.size)-offset
}

// locate returns the address of size bytes, disp units into a rank's part, if they may
// be accessed directly now. Otherwise it returns 0.
func (w *Window) locate(rank int, disp, size int64) uintptr {
	if t := w.at(rank); t != nil && t.isOpen() {
		if offset, ok := t.holds(disp, size); ok {
			return t.base + uintptr(offset)
		}
	}
	return 0
}

// TryPut is the twin of a Put of plain bytes.
func (w *Window) TryPut(origin uintptr, size int64, rank int, disp int64) bool {
	if !w.has(rank) || w.checks != nil {
		return false
	}
	t := sys.Index(w.targets, rank)
	offset, ok := t.holds(disp, size)
	switch addr := t.base + uintptr(offset); {
	case !ok:
		return false
	case !t.isOpen():
		return !t.direct && w.accessible(t) && w.tryBatch(rank, addr, origin, size)
	case size == 8:
		*sys.At[uint64](addr) = *sys.At[uint64](origin)
	default:
		sys.Copy(addr, origin, size)
	}
	w.engine.Stored()
	return true
}

// tryBatch is TryPut for a part that is not direct.
func (w *Window) tryBatch(rank int, addr, origin uintptr, size int64) bool {
	if size == 0 || !w.engine.TryLock() {
		return false
	}
	done := w.port.TryPut(rank, addr, origin, size)
	w.engine.Unlock()
	return done
}

// TryGet is the twin of a Get of plain bytes.
func (w *Window) TryGet(result uintptr, size int64, rank int, disp int64) bool {
	addr := w.locate(rank, disp, size)
	if addr == 0 || w.checks != nil || w.tick() {
		return false
	}
	w.engine.BeforeLoad()
	sys.Copy(result, addr, size)
	return true
}

// Addend reports whether a type is an integer that processors add atomically.
func Addend(t *datatype.Type) bool {
	return t.Predefined() && remote.IsWord(0, t.Size()) && reduce.Sum.Kernel(t).AddsWords()
}

// TryAdd is TryWord for a sum of Addends.
func (w *Window) TryAdd(width int64, rank int, disp int64, operand uint64) (old uint64, ok bool) {
	if !w.has(rank) {
		return 0, false
	}
	t := sys.Index(w.targets, rank)
	offset, ok := t.holds(disp, width)
	addr := t.base + uintptr(offset)
	// Adding zero is a way to poll, which must tick.
	if !ok || !t.isOpen() || addr&uintptr(width-1) != 0 || operand == 0 || !w.engine.TryLock() {
		return 0, false
	}
	if ok = sys.LoadAcquire(w.updates.Get()) == lockFree; ok {
		old = remote.AddWord(addr, width, operand)
	}
	w.engine.Unlock()
	return old, ok
}

// TryWord is the twin of an update of one scalar, whose values it takes and returns as
// their bits. With a nil operator it is a compare-and-swap.
func (w *Window) TryWord(op *reduce.Op, t *datatype.Type, rank int, disp int64, operand, compare uint64) (old uint64, ok bool) {
	width, verb, kernel := t.Size(), remote.Combine, reduce.Kernel(0)
	switch op {
	case nil:
		verb, ok = remote.Swap, bitwise(t)
	case reduce.NoOp:
		verb, ok = remote.Read, true
	case reduce.Replace:
		verb, ok = remote.Replace, true
	default:
		kernel = op.Kernel(t)
		ok = kernel != 0
	}
	addr := w.locate(rank, disp, width)
	if !ok || addr == 0 || !remote.IsWord(addr, width) || w.tick() || !w.engine.TryLock() {
		return 0, false
	}
	if ok = sys.LoadAcquire(w.updates.Get()) == lockFree; ok {
		old = w.port.UpdateWord(verb, kernel, addr, width, operand, compare)
	}
	w.engine.Unlock()
	return old, ok
}

// Try is the twin of Do.
func (w *Window) Try(a *Access) bool {
	var p plan
	if w.describe(&p, a) != sound {
		return false
	}
	t := p.target.Get()
	switch {
	case t == nil:
		return true
	case !t.isOpen() || p.fetched > p.Size || p.Verb != remote.Put && w.tick():
		return false
	case p.Verb <= remote.Get:
		w.copy(&p.Op)
		return true
	case w.intrinsic || !w.engine.TryLock():
		return false
	}
	done := w.tryUpdate(t, &p.Op)
	w.engine.Unlock()
	return done
}

// TryCompleted returns the request for an access that a twin has done, or 0. Then the
// full path must call Completed.
func (w *Window) TryCompleted() (request comm.Request) {
	if w.engine.TryLock() {
		request = w.completed()
		w.engine.Unlock()
	}
	return request
}

// Flushed reports whether a flush of a rank is allowed, and would have nothing to do.
func (w *Window) Flushed(rank int) bool {
	return sys.StoresInOrder && w.checks == nil && uint(rank) < uint(sys.LoadAcquire(&w.quick)) && sys.LoadAcquire(&sys.Index(w.targets, rank).epoch) >= unchecked
}

// TryFlush is the twin of Flush.
func (w *Window) TryFlush(rank int) bool {
	fence()
	t := w.at(rank)
	return t != nil && t.direct && w.checks == nil && sys.LoadAcquire(&t.epoch) >= unchecked && !w.tick()
}

// TryFlushAll is the twin of FlushAll.
func (w *Window) TryFlushAll() bool {
	fence()
	return sys.LoadAcquire(&w.quick) != 0 && sys.LoadAcquire(&w.passive) != 0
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
	epoch := held(kind == Exclusive)
	if assert&NoCheck != 0 {
		epoch = unchecked
	}
	done := t.epoch == closed && !w.access.open && w.passive != allRanks && (epoch == unchecked || t.control.Get().tryLock(kind == Exclusive))
	if done {
		w.enterPassive(w.passive + 1)
		w.setEpoch(t, epoch)
	}
	w.engine.Unlock()
	return done
}

// TryUnlock is the twin of Unlock. After comm.Unfinished, ResumeUnlock must follow.
func (w *Window) TryUnlock(rank int) comm.Token {
	t := w.at(rank)
	if t == nil || !t.direct || w.tick() || !w.engine.TryLock() {
		return comm.Declined
	}
	token := comm.Declined
	if epoch := t.epoch; epoch >= unchecked && w.passive != allRanks {
		w.setEpoch(t, closed)
		sys.StoreRelease(&w.passive, w.passive-1)
		if token = comm.Done; epoch == unchecked {
			fence()
		} else if w.unlockMapped(t, epoch == heldAlone) {
			token = comm.Unfinished
		}
	}
	w.engine.Unlock()
	return token
}
