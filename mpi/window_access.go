package mpi

import (
	"runtime"
	"unsafe"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/msg/rma"
	"github.com/weft/weft/internal/sys"
)

// Replace is the operator of a window that gives an element the origin's value.
func Replace[T any]() Op[T] { return Op[T]{reduce.Replace} }

// NoOp is the operator of a window that leaves an element alone, to fetch it atomically.
func NoOp[T any]() Op[T] { return Op[T]{reduce.NoOp} }

// aim gives an access its target: count elements of a type, from an index on.
func (w *window) aim(a *rma.Access, rank, index int, count int64, t *datatype.Type) error {
	if index < 0 && rank != ProcNull {
		return errs.New(errs.RMARange, "index %d is negative", index)
	}
	a.Rank, a.Disp, a.Count, a.Type = rank, w.displacement(index), count, t
	return nil
}

// describe fills in an access whose target is as long as its slices.
func (w *window) describe(a *rma.Access, src, dst memory, rank, index int) error {
	switch a.Kind {
	case rma.Put:
		a.Origin = w.bytes(src)
		return w.aim(a, rank, index, a.Origin.Count, datatype.Byte)
	case rma.Get:
		a.Result = w.bytes(dst)
		return w.aim(a, rank, index, a.Result.Count, datatype.Byte)
	case rma.Accumulate:
		a.Origin = src.buffer()
		return w.aim(a, rank, index, a.Origin.Count, w.datatype)
	}
	if src.count != dst.count && a.Op != reduce.NoOp {
		return errs.New(errs.Count, "the operands are %d elements, and the slice for the old values %d", src.count, dst.count)
	}
	if src.overlaps(dst) {
		return errs.New(errs.Buffer, "the operands and the slice for the old values overlap")
	}
	a.Origin, a.Result = src.buffer(), dst.buffer()
	return w.aim(a, rank, index, a.Result.Count, w.datatype)
}

func (w *Window[T]) access(name string, kind rma.Kind, op *reduce.Op, src, dst []T, rank, index int, request *Request) error {
	return w.call(name, func(core *rma.Window) error {
		return w.start(core, kind, op, partOf(src, w.element), partOf(dst, w.element), rank, index, request)
	})
}

func (w *window) start(core *rma.Window, kind rma.Kind, op *reduce.Op, src, dst memory, rank, index int, request *Request) error {
	a := rma.Access{Kind: kind, Op: op}
	if err := w.describe(&a, src, dst, rank, index); err != nil {
		return err
	}
	if request == nil {
		return core.Do(&a)
	}
	id, err := core.Request(&a)
	*request = Request{comm: w.comm, state: state{id: id}}
	return err
}

// Put starts to copy src to a rank's elements from an index on.
func (w *Window[T]) Put(src []T, rank, index int) error {
	return putWith(putAny, w.plain(), putting{unsafe.Pointer(unsafe.SliceData(src)), len(src), rank, index})
}

func (w *window) put(p putting) error {
	if w.untimed() && w.core.TryPut(sys.HeapAddress(p.first), int64(p.count)*int64(w.size), p.rank, int64(p.index)) {
		runtime.KeepAlive(p.first)
		return nil
	}
	defer w.trail().Enter().Leave()
	return w.call("Window.Put", func(core *rma.Window) error {
		return w.start(core, rma.Put, nil, memory{p.first, p.count, w.element}, memory{}, p.rank, p.index, nil)
	})
}

// Get starts to fill dst with a rank's elements from an index on.
func (w *Window[T]) Get(dst []T, rank, index int) error {
	if first := unsafe.Pointer(unsafe.SliceData(dst)); w.untimed() && w.core.TryGet(sys.HeapAddress(first), int64(len(dst))*int64(unsafe.Sizeof(dst[0])), rank, int64(index)) {
		runtime.KeepAlive(first)
		return nil
	}
	defer w.trail().Enter().Leave()
	return w.access("Window.Get", rma.Get, nil, nil, dst, rank, index, nil)
}

// completed returns the request for an access that a short cut has done.
func (w *window) completed(name string) (Request, error) {
	id, err := w.core.Completed(ProcNull)
	return Request{comm: w.comm, state: state{id: id}}, w.comm.report(name, err)
}

// tryUpdate is the short cut of an accumulate of numbers, which fetches unless old is nil.
func (w *Window[T]) tryUpdate(op Op[T], src, old []T, rank, index int) bool {
	if !w.untimed() || op.core == nil || w.datatype.Scalar().Format == datatype.NoFormat || partOf(src, w.element).overlaps(partOf(old, w.element)) {
		return false
	}
	from, to := unsafe.Pointer(unsafe.SliceData(src)), unsafe.Pointer(unsafe.SliceData(old))
	done := w.core.TryUpdate(op.core, w.datatype, int64(len(src)), sys.HeapAddress(from), sys.HeapAddress(to), rank, int64(index))
	runtime.KeepAlive(from)
	runtime.KeepAlive(to)
	return done
}

// Accumulate starts to combine src into a rank's elements from an index on. Each element
// changes atomically, and one rank's accumulates take effect in order. The operator
// cannot be one of [NewOp].
func (w *Window[T]) Accumulate(src []T, rank, index int, op Op[T]) error {
	if w.tryUpdate(op, src, nil, rank, index) {
		return nil
	}
	defer w.trail().Enter().Leave()
	return w.access("Window.Accumulate", rma.Accumulate, op.core, src, nil, rank, index, nil)
}

// GetAccumulate is [Window.Accumulate] that also fills old, which is as long as src,
// with what the elements were. With [NoOp], src may be nil.
func (w *Window[T]) GetAccumulate(src, old []T, rank, index int, op Op[T]) error {
	if len(old) == len(src) && w.tryUpdate(op, src, old, rank, index) {
		return nil
	}
	defer w.trail().Enter().Leave()
	return w.access("Window.GetAccumulate", rma.GetAccumulate, op.core, src, old, rank, index, nil)
}

// Rput is [Window.Put] with a request, after which src may be reused.
func (w *Window[T]) Rput(src []T, rank, index int) (r Request, err error) {
	if first := unsafe.Pointer(unsafe.SliceData(src)); w.untimed() && w.core.TryPut(sys.HeapAddress(first), int64(len(src))*int64(w.size), rank, int64(index)) {
		runtime.KeepAlive(first)
		return w.completed("Window.Rput")
	}
	defer w.trail().Enter().Leave()
	err = w.access("Window.Rput", rma.Put, nil, src, nil, rank, index, &r)
	return r, err
}

// Rget is [Window.Get] with a request, after which dst is filled.
func (w *Window[T]) Rget(dst []T, rank, index int) (r Request, err error) {
	if first := unsafe.Pointer(unsafe.SliceData(dst)); w.untimed() && w.core.TryGet(sys.HeapAddress(first), int64(len(dst))*int64(w.size), rank, int64(index)) {
		runtime.KeepAlive(first)
		return w.completed("Window.Rget")
	}
	defer w.trail().Enter().Leave()
	err = w.access("Window.Rget", rma.Get, nil, nil, dst, rank, index, &r)
	return r, err
}

// Raccumulate is [Window.Accumulate] with a request, after which src may be reused.
func (w *Window[T]) Raccumulate(src []T, rank, index int, op Op[T]) (r Request, err error) {
	defer w.trail().Enter().Leave()
	err = w.access("Window.Raccumulate", rma.Accumulate, op.core, src, nil, rank, index, &r)
	return r, err
}

// RgetAccumulate is [Window.GetAccumulate] with a request, after which old is filled.
func (w *Window[T]) RgetAccumulate(src, old []T, rank, index int, op Op[T]) (r Request, err error) {
	defer w.trail().Enter().Leave()
	err = w.access("Window.RgetAccumulate", rma.GetAccumulate, op.core, src, old, rank, index, &r)
	return r, err
}

// FetchAndOp atomically combines a value into one element, and returns what that was.
// Unlike the calls with slices, it waits for the answer.
//
//go:noinline
func (w *Window[T]) FetchAndOp(value T, rank, index int, op Op[T]) (T, error) {
	if unsafe.Sizeof(value) == 8 && op.core == reduce.Sum && w != nil && w.addend {
		if old, ok := rma.TryAddWord(w.core, rank, index, bitsOf(value)); ok {
			return fromBits[T](old), nil
		}
	}
	if op.core != nil && w.hasWords() {
		if old, ok := w.core.TryWord(op.core, w.datatype, rank, int64(index), bitsOf(value), 0); ok {
			return fromBits[T](old), nil
		}
	}
	visit := w.trail().Enter()
	old, err := w.exchange("Window.FetchAndOp", rma.FetchAndOp, op.core, value, value, rank, index)
	visit.Leave()
	return old, err
}

// CompareAndSwap atomically sets one element to value if it equals expected, and returns
// what it was, once it has the answer. T must be an integer or a boolean.
func (w *Window[T]) CompareAndSwap(expected, value T, rank, index int) (T, error) {
	if w.hasWords() {
		if old, ok := w.core.TryWord(nil, w.datatype, rank, int64(index), bitsOf(value), bitsOf(expected)); ok {
			return fromBits[T](old), nil
		}
	}
	defer w.trail().Enter().Leave()
	return w.exchange("Window.CompareAndSwap", rma.CompareAndSwap, nil, value, expected, rank, index)
}

// hasWords reports whether the elements are scalars that bitsOf can take.
func (w *Window[T]) hasWords() bool {
	size := unsafe.Sizeof(w.local[0])
	return (size == 8 || size == 4) && w.untimed() && w.datatype.Scalar().Format != datatype.NoFormat
}

func bitsOf[T any](value T) uint64 {
	if unsafe.Sizeof(value) == 4 {
		return uint64(*(*uint32)(unsafe.Pointer(&value)))
	}
	return *(*uint64)(unsafe.Pointer(&value))
}

// fromBits takes the low bytes, which come first on the processors that Weft runs on.
func fromBits[T any](word uint64) T { return *(*T)(unsafe.Pointer(&word)) }

func (w *Window[T]) exchange(name string, kind rma.Kind, op *reduce.Op, value, expected T, rank, index int) (old T, err error) {
	operands, e := borrowPair[T]()
	results, _ := borrowPair[T]()
	operands[0], operands[1], results[0] = value, expected, old
	one := func(p *T) comm.Buffer { return comm.GoBuffer(unsafe.Pointer(p), 1, e.datatype) }
	err = w.call(name, func(core *rma.Window) error {
		a := rma.Access{Kind: kind, Op: op, Origin: one(&operands[0]), Compare: one(&operands[1]), Result: one(&results[0])}
		if err := w.aim(&a, rank, index, 1, e.datatype); err != nil {
			return err
		}
		return core.Await(&a)
	})
	if err != nil {
		return old, err
	}
	old = results[0]
	e.pairs.Put(operands)
	e.pairs.Put(results)
	return old, nil
}
