package face

import (
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/msg/rma"
	"github.com/weft/weft/internal/sys"
)

// An access is described from the call's own words, so that the full path and the twin
// share the code. The thunk has checked the handles by then, and a twin that meets a bad
// one declines. The describing is hot.

func (w *wordsPut) access() rma.Access {
	return rma.Access{
		Kind: rma.Put, Origin: types.get(w.origin_datatype).buffer(w.origin_addr, w.origin_count),
		Rank: w.target_rank, Disp: w.target_disp, Count: w.target_count, Type: types.get(w.target_datatype).core(),
	}
}

func (w *wordsGet) access() rma.Access {
	return rma.Access{
		Kind: rma.Get, Result: types.get(w.origin_datatype).buffer(w.origin_addr, w.origin_count),
		Rank: w.target_rank, Disp: w.target_disp, Count: w.target_count, Type: types.get(w.target_datatype).core(),
	}
}

func (w *wordsAccumulate) access() rma.Access {
	return rma.Access{
		Kind: rma.Accumulate, Op: ops.get(w.op), Origin: types.get(w.origin_datatype).buffer(w.origin_addr, w.origin_count),
		Rank: w.target_rank, Disp: w.target_disp, Count: w.target_count, Type: types.get(w.target_datatype).core(),
	}
}

func (w *wordsGetAccumulate) access() rma.Access {
	return rma.Access{
		Kind: rma.GetAccumulate, Op: ops.get(w.op), Origin: types.get(w.origin_datatype).buffer(w.origin_addr, w.origin_count),
		Result: types.get(w.result_datatype).buffer(w.result_addr, w.result_count),
		Rank:   w.target_rank, Disp: w.target_disp, Count: w.target_count, Type: types.get(w.target_datatype).core(),
	}
}

func (w *wordsFetchAndOp) access() rma.Access {
	t := types.get(w.datatype)
	return rma.Access{
		Kind: rma.FetchAndOp, Op: ops.get(w.op), Origin: t.buffer(w.origin_addr, 1), Result: t.buffer(w.result_addr, 1),
		Rank: w.target_rank, Disp: w.target_disp, Count: 1, Type: t.core(),
	}
}

func (w *wordsCompareAndSwap) access() rma.Access {
	t := types.get(w.datatype)
	return rma.Access{
		Kind: rma.CompareAndSwap, Origin: t.buffer(w.origin_addr, 1), Result: t.buffer(w.result_addr, 1), Compare: t.buffer(w.compare_addr, 1),
		Rank: w.target_rank, Disp: w.target_disp, Count: 1, Type: t.core(),
	}
}

func (w *window) do(a rma.Access) error { return w.Do(&a) }

// request starts an access, unless the twin has done it and lacked only a request.
func (w *window) request(c *call, a rma.Access) (handle, error) {
	switch {
	case c.token != comm.Unfinished:
		return requestHandle(w.Request(&a))
	case a.Kind == rma.Get || a.Kind == rma.GetAccumulate:
		return requestHandle(w.Completed(a.Rank))
	}
	return requestHandle(w.Completed(comm.ProcNull))
}

func put(c *call, _ uintptr, _ int64, _ *typeObject, _ int, _, _ int64, _ *typeObject, w *window) error {
	return w.do(sys.At[wordsPut](c.words).access())
}

func rput(c *call, _ uintptr, _ int64, _ *typeObject, _ int, _, _ int64, _ *typeObject, w *window) (handle, error) {
	return w.request(c, sys.At[wordsPut](c.words).access())
}

func get(c *call, _ uintptr, _ int64, _ *typeObject, _ int, _, _ int64, _ *typeObject, w *window) error {
	return w.do(sys.At[wordsGet](c.words).access())
}

func rget(c *call, _ uintptr, _ int64, _ *typeObject, _ int, _, _ int64, _ *typeObject, w *window) (handle, error) {
	return w.request(c, sys.At[wordsGet](c.words).access())
}

func accumulate(c *call, _ uintptr, _ int64, _ *typeObject, _ int, _, _ int64, _ *typeObject, _ *reduce.Op, w *window) error {
	return w.do(sys.At[wordsAccumulate](c.words).access())
}

func raccumulate(c *call, _ uintptr, _ int64, _ *typeObject, _ int, _, _ int64, _ *typeObject, _ *reduce.Op, w *window) (handle, error) {
	return w.request(c, sys.At[wordsAccumulate](c.words).access())
}

func getAccumulate(c *call, _ uintptr, _ int64, _ *typeObject, _ uintptr, _ int64, _ *typeObject, _ int, _, _ int64, _ *typeObject, _ *reduce.Op, w *window) error {
	return w.do(sys.At[wordsGetAccumulate](c.words).access())
}

func rgetAccumulate(c *call, _ uintptr, _ int64, _ *typeObject, _ uintptr, _ int64, _ *typeObject, _ int, _, _ int64, _ *typeObject, _ *reduce.Op, w *window) (handle, error) {
	return w.request(c, sys.At[wordsGetAccumulate](c.words).access())
}

func fetchAndOp(c *call, _, _ uintptr, _ *typeObject, _ int, _ int64, _ *reduce.Op, w *window) error {
	return w.do(sys.At[wordsFetchAndOp](c.words).access())
}

func compareAndSwap(c *call, _, _, _ uintptr, _ *typeObject, _ int, _ int64, w *window) error {
	return w.do(sys.At[wordsCompareAndSwap](c.words).access())
}
