package rma

import (
	"math/bits"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/msg/rma/remote"
	"github.com/weft/weft/internal/sys"
)

// The twins of accesses. All is hot.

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

// HasWord reports whether eight bytes, disp units into a rank's part, may be accessed directly now.
func (w *Window) HasWord(rank, disp int) bool {
	return uint(rank) < uint(len(w.targets)) && uint(disp) < uint(sys.LoadRelaxed(&w.targets[rank].words))
}

// PutWord stores where HasWord allows.
func (w *Window) PutWord(word uint64, rank, disp int) {
	t := sys.Index(w.targets, rank)
	*sys.At[uint64](t.base + uintptr(disp)*uintptr(t.unit)) = word
	w.engine.Stored()
}

// TryPut is the twin of a Put of plain bytes.
func (w *Window) TryPut(origin uintptr, size int64, rank int, disp int64) bool {
	if !w.has(rank) || w.checks != nil {
		return false
	}
	t := sys.Index(w.targets, rank)
	offset, ok := t.holds(disp, size)
	if !ok {
		return false
	}
	addr := t.base + uintptr(offset)
	if !t.isOpen() {
		return !t.direct && w.accessible(t) && size > 0 &&
			w.tryRemote(rank, &remote.Op{Width: 1, Size: size, Target: datatype.Bytes(addr), Origin: datatype.Bytes(origin)})
	}
	sys.Copy(addr, origin, size)
	w.engine.Stored()
	return true
}

// tryRemote starts an operation on a part that is not direct.
func (w *Window) tryRemote(rank int, o *remote.Op) bool {
	if rank == w.comm.Rank() || w.intrinsic || !w.engine.TryLock() {
		return false
	}
	done := w.caughtUp(sys.Index(w.targets, rank)) && w.port.TryStart(rank, o)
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

// verbFor returns how an operator updates a scalar type, if it does. Nil is a compare-and-swap.
func verbFor(op *reduce.Op, t *datatype.Type) (remote.Verb, reduce.Kernel, bool) {
	switch op {
	case nil:
		return remote.Swap, 0, bitwise(t)
	case reduce.NoOp:
		return remote.Read, 0, true
	case reduce.Replace:
		return remote.Replace, 0, true
	}
	kernel := op.Kernel(t)
	return remote.Combine, kernel, kernel != 0
}

// TryUpdate is the twin of an accumulate of scalars on a direct part, all of one type and
// fewer than 2^48. It fetches too unless result is 0. The operator is not nil.
func (w *Window) TryUpdate(op *reduce.Op, t *datatype.Type, count int64, origin, result uintptr, rank int, disp int64) bool {
	size := count * t.Size()
	addr := w.locate(rank, disp, size)
	verb, kernel, ok := verbFor(op, t)
	if !ok || addr == 0 || count == 0 || verb == remote.Read && result == 0 || w.checks != nil || w.intrinsic {
		return false
	}
	part := sys.Index(w.targets, rank)
	if sys.LoadAcquire(w.updates.Get()) == guarded && origin != result {
		done := !w.tick() && part.control.Get().guard.TryPlain(verb, kernel, addr, origin, result, size)
		w.engine.Stored()
		return done
	}
	return w.tryDirectUpdate(part, &remote.Op{
		Verb: verb, Fetch: result != 0, Kernel: kernel, Width: t.Size(), Size: size,
		Target: datatype.Bytes(addr), Origin: datatype.Bytes(origin), Result: datatype.Bytes(result),
	})
}

func (w *Window) tryDirectUpdate(t *target, o *remote.Op) bool {
	if w.intrinsic || w.tick() || !w.engine.TryLock() {
		return false
	}
	done := w.tryUpdate(t, o)
	w.engine.Unlock()
	return done
}

// TryWord is the twin of an update of one scalar, whose values it takes and returns as
// their bits. With a nil operator it is a compare-and-swap.
func (w *Window) TryWord(op *reduce.Op, t *datatype.Type, rank int, disp int64, operand, compare uint64) (old uint64, ok bool) {
	width := t.Size()
	verb, kernel, ok := verbFor(op, t)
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

// Try is the twin of Do. It keeps nothing alive, and a fetch may outlast it.
func (w *Window) Try(a *Access) bool {
	var p plan
	if w.describe(&p, a) != sound {
		return false
	}
	t := p.target.Get()
	switch {
	case t == nil:
		return true
	case p.fetched > p.Size:
		return false
	case !t.isOpen():
		return !t.direct && w.accessible(t) && w.tryRemote(a.Rank, &p.Op)
	case p.Verb > remote.Get:
		return w.tryDirectUpdate(t, &p.Op)
	case p.Verb == remote.Get && w.tick():
		return false
	}
	w.copy(&p.Op)
	return true
}

// TryCompleted returns the request for an access that a twin has started, or 0. Then the
// full path must call Completed. It takes the target of a fetch, and otherwise comm.ProcNull.
func (w *Window) TryCompleted(fetchedFrom int) (request comm.Request) {
	if w.engine.TryLock() {
		if t := w.at(fetchedFrom); t == nil || t.direct || w.port.TryFlush(fetchedFrom, AtOrigin) {
			request = w.engine.Completed(w.comm.Context(), 0)
		}
		w.engine.Unlock()
	}
	return request
}
