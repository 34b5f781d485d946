package face

import (
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/rma"
	"github.com/weft/weft/internal/msg/rma/remote"
	"github.com/weft/weft/internal/sys"
)

// The twins of one-sided calls. All is hot. The commonest accesses, of scalars of one
// type, take a short cut past the describing of buffers.

// core returns the datatype, or nil if the handle named nothing.
func (t *typeObject) core() *datatype.Type {
	if t == nil {
		return nil
	}
	return t.Type
}

// scalars holds, by handle, the size of each predefined type that is no pair, and again
// that of the integers which processors add atomically.
var scalars [predefinedHandles]struct{ size, addend uint8 }

func measureScalars() {
	for h, t := range types.predefined {
		if t != nil && t.Scalar().Format != datatype.NoFormat {
			if scalars[h].size = uint8(t.Size()); rma.Addend(t.Type) {
				scalars[h].addend = uint8(t.Size())
			}
		}
	}
}

func answer(done bool) token {
	if done {
		return finished
	}
	return declined
}

func tryAccess(h handle, a *rma.Access) token {
	w := windows.get(h)
	return answer(w != nil && w.Try(a))
}

// uniform reports whether both sides are the same modest number of one scalar type.
func (w *wordsPut) uniform() bool {
	return w.origin_datatype == w.target_datatype && w.origin_datatype.predefined() && scalars[w.origin_datatype].size != 0 &&
		w.origin_count == w.target_count && uint64(w.origin_count)>>48 == 0 && comm.Plain(w.origin_addr)
}

// bytes is the size of either side of a uniform access.
func (w *wordsPut) bytes() int64 {
	return w.origin_count * int64(scalars[w.origin_datatype%predefinedHandles].size)
}

func tryPut(w *wordsPut) token {
	if win := windows.get(w.win); win != nil && w.uniform() {
		return answer(win.TryPut(w.origin_addr, w.bytes(), w.target_rank, w.target_disp))
	}
	a := w.access()
	return tryAccess(w.win, &a)
}

func tryGet(w *wordsGet) token {
	if win := windows.get(w.win); win != nil && (*wordsPut)(w).uniform() && win.TryGet(w.origin_addr, (*wordsPut)(w).bytes(), w.target_rank, w.target_disp) {
		return finished
	}
	a := w.access()
	return tryAccess(w.win, &a)
}

// scalarOf returns a scalar type if the count is modest, or else nil.
func scalarOf(h handle, count int64) *datatype.Type {
	if h.predefined() && scalars[h].size != 0 && uint64(count)>>48 == 0 {
		return types.predefined[h].Type
	}
	return nil
}

// wordOf returns a scalar type that processors update atomically, or nil.
func wordOf(h handle) *datatype.Type {
	if h.predefined() && remote.IsWord(0, int64(scalars[h].size)) {
		return types.predefined[h].Type
	}
	return nil
}

func tryAccumulate(w *wordsAccumulate) token {
	win, t, op := windows.get(w.win), scalarOf(w.origin_datatype, w.origin_count), ops.get(w.op)
	if win != nil && t != nil && op != nil && w.op != MPI_NO_OP && comm.Plain(w.origin_addr) && w.origin_datatype == w.target_datatype && w.origin_count == w.target_count {
		if w.origin_count == 1 && remote.IsWord(0, t.Size()) {
			if _, ok := win.TryWord(op, t, w.target_rank, w.target_disp, remote.LoadWord(w.origin_addr, t.Size()), 0); ok {
				return finished
			}
		}
		if win.TryUpdate(op, t, w.origin_count, w.origin_addr, 0, w.target_rank, w.target_disp) {
			return finished
		}
	}
	a := w.access()
	return tryAccess(w.win, &a)
}

func tryGetAccumulate(w *wordsGetAccumulate) token {
	win, t, op := windows.get(w.win), scalarOf(w.target_datatype, w.target_count), ops.get(w.op)
	if win != nil && t != nil && op != nil && w.result_datatype == w.target_datatype && w.result_count == w.target_count && comm.Plain(w.result_addr) &&
		(w.op == MPI_NO_OP || w.origin_datatype == w.target_datatype && w.origin_count == w.target_count && comm.Plain(w.origin_addr)) &&
		win.TryUpdate(op, t, w.target_count, w.origin_addr, w.result_addr, w.target_rank, w.target_disp) {
		return finished
	}
	a := w.access()
	return tryAccess(w.win, &a)
}

func tryFetchAndOp(w *wordsFetchAndOp) token {
	win, width := windows.get(w.win), int64(scalars[w.datatype%predefinedHandles].addend)
	if win == nil || w.op != MPI_SUM || width == 0 || !w.datatype.predefined() || !comm.Plain(w.origin_addr) || !comm.Plain(w.result_addr) {
		return tryAnyFetchAndOp(w)
	}
	old, ok := win.TryAdd(width, w.target_rank, w.target_disp, remote.LoadWord(w.origin_addr, width))
	if !ok {
		return tryAnyFetchAndOp(w)
	}
	remote.StoreWord(w.result_addr, width, old)
	return finished
}

func tryAnyFetchAndOp(w *wordsFetchAndOp) token {
	win, t, op := windows.get(w.win), wordOf(w.datatype), ops.get(w.op)
	if win != nil && t != nil && op != nil && comm.Plain(w.result_addr) && (comm.Plain(w.origin_addr) || w.op == MPI_NO_OP) {
		var operand uint64
		if w.op != MPI_NO_OP {
			operand = remote.LoadWord(w.origin_addr, t.Size())
		}
		if old, ok := win.TryWord(op, t, w.target_rank, w.target_disp, operand, 0); ok {
			remote.StoreWord(w.result_addr, t.Size(), old)
			return finished
		}
	}
	a := w.access()
	return tryAccess(w.win, &a)
}

func tryCompareAndSwap(w *wordsCompareAndSwap) token {
	win, t := windows.get(w.win), wordOf(w.datatype)
	if win != nil && t != nil && comm.Plain(min(w.origin_addr, w.compare_addr, w.result_addr)) {
		operand, compare := remote.LoadWord(w.origin_addr, t.Size()), remote.LoadWord(w.compare_addr, t.Size())
		if old, ok := win.TryWord(nil, t, w.target_rank, w.target_disp, operand, compare); ok {
			remote.StoreWord(w.result_addr, t.Size(), old)
			return finished
		}
	}
	a := w.access()
	return tryAccess(w.win, &a)
}

// withoutRequest returns the words of a call's plain form, with which its own begin.
func withoutRequest[Plain, Words any](w *Words) *Plain { return sys.At[Plain](uintptr(sys.PtrTo(w))) }

// thenRequest gives a request for an access, if its twin has finished.
func thenRequest(answer token, win handle, fetchedFrom int, cell *handle) token {
	if answer != finished {
		return answer
	}
	if started(windows.get(win).TryCompleted(fetchedFrom), cell) != finished {
		return comm.Unfinished
	}
	return finished
}

func tryRput(w *wordsRput) token {
	if w.request == nil {
		return declined
	}
	return thenRequest(tryPut(withoutRequest[wordsPut](w)), w.win, comm.ProcNull, w.request)
}

func tryRget(w *wordsRget) token {
	if w.request == nil {
		return declined
	}
	return thenRequest(tryGet(withoutRequest[wordsGet](w)), w.win, w.target_rank, w.request)
}

func tryRaccumulate(w *wordsRaccumulate) token {
	if w.request == nil {
		return declined
	}
	return thenRequest(tryAccumulate(withoutRequest[wordsAccumulate](w)), w.win, comm.ProcNull, w.request)
}

func tryRgetAccumulate(w *wordsRgetAccumulate) token {
	if w.request == nil {
		return declined
	}
	return thenRequest(tryGetAccumulate(withoutRequest[wordsGetAccumulate](w)), w.win, w.target_rank, w.request)
}

func tryWinFence(w *wordsWinFence) token {
	if win := windows.get(w.win); win != nil {
		return win.TryFence(rma.Assert(w.assertion))
	}
	return declined
}

func tryWinPost(w *wordsWinPost) token {
	win, g := windows.get(w.win), groups.get(w.group)
	return answer(win != nil && g != nil && win.TryPost(g, rma.Assert(w.assertion)))
}

func tryWinStart(w *wordsWinStart) token {
	win, g := windows.get(w.win), groups.get(w.group)
	return answer(win != nil && g != nil && win.TryStart(g, rma.Assert(w.assertion)))
}

func tryWinComplete(w *wordsWinComplete) token {
	win := windows.get(w.win)
	return answer(win != nil && win.TryComplete())
}

func tryWinWait(w *wordsWinWait) token {
	win := windows.get(w.win)
	return answer(win != nil && win.TryWait())
}

func tryWinLock(w *wordsWinLock) token {
	win := windows.get(w.win)
	return answer(win != nil && win.TryLock(rma.LockType(w.lock_type), w.rank, rma.Assert(w.assertion)))
}

func tryWinUnlock(w *wordsWinUnlock) token {
	if win := windows.get(w.win); win != nil {
		return win.TryUnlock(w.rank)
	}
	return declined
}

func tryWinLockAll(w *wordsWinLockAll) token {
	if win := windows.get(w.win); win != nil {
		return win.TryLockAll(rma.Assert(w.assertion))
	}
	return declined
}

func tryWinUnlockAll(w *wordsWinUnlockAll) token {
	win := windows.get(w.win)
	return answer(win != nil && win.TryUnlockAll())
}

func tryWinFlush(w *wordsWinFlush) token {
	win := windows.get(w.win)
	return answer(win != nil && win.TryFlush(w.rank, rma.AtTarget))
}

func tryWinFlushLocal(w *wordsWinFlushLocal) token {
	win := windows.get(w.win)
	return answer(win != nil && win.TryFlush(w.rank, rma.AtOrigin))
}

func tryWinFlushAll(w *wordsWinFlushAll) token {
	win := windows.get(w.win)
	return answer(win != nil && win.TryFlushAll(rma.AtTarget))
}

func tryWinFlushLocalAll(w *wordsWinFlushLocalAll) token {
	win := windows.get(w.win)
	return answer(win != nil && win.TryFlushAll(rma.AtOrigin))
}

func tryWinSync(w *wordsWinSync) token {
	win := windows.get(w.win)
	return answer(win != nil && win.TrySync())
}
